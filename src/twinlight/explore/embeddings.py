"""Embeddings of whatever a user points at: light curves, an embedding file, or a run's folder."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from twinlight.curves.container import Curves
from twinlight.curves.formats import Source, describe, is_path
from twinlight.curves.read import Reading
from twinlight.curves.rows import Columns
from twinlight.errors import TwinlightError
from twinlight.files import require_format
from twinlight.models import DEFAULT_MODEL, Model, load
from twinlight.training.saved import EMBEDDING_FORMAT_VERSION

log = logging.getLogger(__name__)


def embedding_file(source: Source) -> Path | None:
    """The file itself if it holds embeddings, or a run's; None for anything else."""
    if not is_path(source):
        return None
    path = Path(source)
    is_run = (path / "model").is_dir()
    try:
        path = path / "embeddings.parquet" if is_run else path
        return path if path.is_file() and "embedding" in pq.read_schema(path).names else None
    except pa.ArrowException, OSError:
        return None


def model_for(source: Source, model: Any) -> Model:
    """The model named; or else the one beside a run's embeddings; or else the bundled one."""
    if model is None:
        file = embedding_file(source)
        model = (
            file.parent / "model" if file and (file.parent / "model").is_dir() else DEFAULT_MODEL
        )
    return load(model) if is_path(model) else model


def require_same_model(table: pd.DataFrame, model: Model, source: Source) -> None:
    if table.attrs.get("model_sha256", model.checksum) != model.checksum:
        raise TwinlightError(
            f"{describe(source)} holds the embeddings of another model than {model.folder}. "
            "Name the model that made them with --model."
        )


def embed_batches(
    batches: Iterable[Curves],
    problems: Mapping[str, str],
    source: Source,
    model: Model,
    band: str | None,
    threads: int | None,
) -> pd.DataFrame:
    """Embed, and say what was left out. `problems` may grow as the batches are read."""
    tables, dropped = [], dict[str, str]()
    with tqdm(desc="Embedding", unit=" sources", leave=False, disable=None, delay=1) as progress:
        for batch in batches:
            tables.append(model.embed(batch, band, threads))
            dropped |= tables[-1].attrs.pop("dropped")
            progress.update(len(set(batch.source_id)))
    table = pd.concat(tables, ignore_index=True)
    table.attrs["dropped"] = dropped | dict(problems)
    _report_dropped(table, source)
    return table


def embed(
    curves: Source,
    model: Any = None,
    *,
    band: str | None = None,
    columns: Columns = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Embed light curves a batch at a time, so that they need not fit in memory.

    Parameters
    ----------
    curves
        Anything that `read` takes or returns. Embeddings, or a run's folder, are taken as they are.
    model
        A folder, a loaded model, or `catalina`, which is the default.

    Returns
    -------
    DataFrame
        As from the model's own `embed`. `attrs["dropped"]` says why any source or file is missing.
    """
    file = embedding_file(curves)
    if file or (isinstance(curves, pd.DataFrame) and "embedding" in curves):
        table = pd.read_parquet(file) if file else curves.reset_index(drop=True)
        require_format(table.attrs.get("format_version", 1), EMBEDDING_FORMAT_VERSION, file or "It")
        if "source_id" not in table or table.empty:
            raise TwinlightError(f"{describe(curves)} has no rows, or no column source_id.")
        if model is not None:
            require_same_model(table, model_for(curves, model), curves)
        return table.astype({"source_id": "str"})
    model = model_for(None, model)
    if isinstance(curves, Curves):
        return embed_batches([curves], {}, curves, model, band, threads)
    reading = Reading(curves, columns)
    return embed_batches(reading.batches(), reading.problems, curves, model, band, threads)


def _report_dropped(table: pd.DataFrame, source: Source) -> None:
    dropped = table.attrs["dropped"]
    reasons = "; ".join(f"{n:,}: {why}" for why, n in Counter(dropped.values()).most_common(3))
    if table.empty:
        raise TwinlightError(f"{describe(source)} has no source that can be embedded. {reasons}")
    if dropped:
        log.warning("Left out %d of %d. %s", len(dropped), len(dropped) + len(table), reasons)
