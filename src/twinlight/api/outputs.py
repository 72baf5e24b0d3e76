"""Writing a command's table, with its list of what was left out."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from twinlight.api.source import Source
from twinlight.core.errors import TwinlightError
from twinlight.io.embeddings import vectors_of
from twinlight.io.writing import write_csv, write_parquet

log = logging.getLogger(__name__)


def _reasons_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.dropped.csv")


def protect(out: Path, inputs: Iterable[Any], model: str | None) -> None:
    """Refuse an `out` that would replace a file that is read."""
    files = [file for place in inputs if place for file in Source(place).files()]
    if model and Path(model).exists():
        files += Path(Source(None, model).model.folder or "").iterdir()
    existing = [path for path in (out, _reasons_file(out)) if path.exists()]
    if out.is_dir() or any(path.samefile(file) for path in existing for file in files):
        raise TwinlightError(
            f"--out {out} is a folder or one of the inputs. Name a file apart from the inputs."
        )


def write_result(table: pd.DataFrame, out: Path) -> None:
    """Parquet or CSV, by the suffix. Embeddings are Parquet unless it is `.csv`."""
    dropped, suffix = table.attrs.pop("dropped", {}), out.suffix.lower()
    if suffix in (".parquet", ".pq") or ("embedding" in table and suffix != ".csv"):
        write_parquet(table, out)
    elif "embedding" in table:
        vectors = pd.DataFrame(vectors_of(table)).add_prefix("e")
        write_csv(table.drop(columns="embedding").join(vectors), out)
    else:
        write_csv(table, out)
    if dropped:
        write_csv(
            pd.DataFrame(dropped.items(), columns=["source_id", "reason"]), _reasons_file(out)
        )
        log.warning("%s lists what was left out.", _reasons_file(out))
    else:
        _reasons_file(out).unlink(missing_ok=True)
