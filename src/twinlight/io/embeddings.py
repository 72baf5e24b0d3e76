"""The table of embeddings that every model gives, and its file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from twinlight.io.limits import check_parquet

FORMAT_VERSION = 1


def vectors_of(table: pd.DataFrame) -> np.ndarray:
    """An embedding table's vectors, (sources, dimensions)."""
    return np.concatenate(table["embedding"].to_numpy()).reshape(len(table), -1)


def holds_embeddings(path: Path) -> bool:
    try:
        return path.is_file() and "embedding" in pq.read_schema(path).names
    except pa.ArrowException, OSError:
        return False


def read_embeddings(path: Path) -> pd.DataFrame:
    check_parquet(path, pq.read_schema(path).names)
    return pd.read_parquet(path)
