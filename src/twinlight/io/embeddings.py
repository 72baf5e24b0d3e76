"""The table of embeddings that every model gives, and its file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from twinlight.io.limits import check_parquet
lazy from twinlight.io.catalog import read_catalog

FORMAT_VERSION = 1
BRIEF = ("band", "period", "amplitude", "variability", "flags")  # what a list shows of a source
_HEADER_BYTES = 65_536


def vectors_of(table: pd.DataFrame) -> np.ndarray:
    """An embedding table's vectors, (sources, dimensions)."""
    return np.concatenate(table["embedding"].to_numpy()).reshape(len(table), -1)


def model_name(table: pd.DataFrame) -> str:
    """Such as `catalina d597faad`: the training data, and the start of the checksum."""
    trained_on = table.attrs.get("trained_on", {})
    name = "simulated" if trained_on.get("simulated") else trained_on.get("name", "unnamed")
    return f"{name} {table.attrs.get('model_sha256', '')[:8]}".strip()


def holds_embeddings(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(_HEADER_BYTES)
        if start.startswith(b"PAR1"):
            return "embedding" in pq.read_schema(path).names
    except pa.ArrowException, OSError:
        return False
    return all(re.search(rb"\b%b\b" % name, start) for name in (b"source_id", b"e0", b"e1"))


def spread_out(table: pd.DataFrame) -> pd.DataFrame:
    """For formats without lists: a column `e0`, `e1`, ... for each dimension."""
    vectors = pd.DataFrame(vectors_of(table), table.index).add_prefix("e")
    checksum = table.attrs.get("model_sha256", "")
    return table.drop(columns="embedding").join(vectors).assign(model_sha256=checksum)


def read_embeddings(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        if file.read(4) == b"PAR1":
            check_parquet(path, pq.read_schema(path).names)
            return pd.read_parquet(path)
    table = read_catalog(path)
    vectors = table.filter(regex=r"^e\d+$")
    checksums = set(table.pop("model_sha256").dropna()) if "model_sha256" in table else set()
    table = table.drop(columns=vectors.columns)
    table.insert(1, "embedding", list(vectors.to_numpy(np.float32)))
    for name in table.columns.intersection(["band", "flags"]):
        table[name] = table[name].astype("string").fillna("").astype("str")
    table.attrs = {"model_sha256": checksums.pop()} if len(checksums) == 1 else {}
    return table
