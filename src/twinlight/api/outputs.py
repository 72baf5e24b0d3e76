"""Writing a command's table, with its list of what was left out."""

import logging
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from twinlight.api.source import Source
from twinlight.core.errors import TwinlightError
from twinlight.io.embeddings import model_name, spread_out
from twinlight.io.exports import export, format_of
from twinlight.io.writing import write_csv

_BESIDE = {
    "dropped": "what was left out",
    "scores": "the classifier's scores",
    "flares": "the flares",
}

log = logging.getLogger(__name__)


def _beside(out: Path, name: str) -> Path:
    return out.with_name(f"{out.name}.{name}.csv")


def protect(out: Path, inputs: Iterable[Any], model: str | None) -> None:
    """Refuse an `out` that would replace a file that is read."""
    files = [file for place in inputs if place for file in Source(place).files()]
    if model and Path(model).exists():
        files += Path(Source(None, model).model.folder or "").iterdir()
    existing = [path for path in (out, *(_beside(out, own) for own in _BESIDE)) if path.exists()]
    if out.is_dir() or any(path.samefile(file) for path in existing for file in files):
        raise TwinlightError(
            f"--out {out} is a folder or one of the inputs. Name a file apart from the inputs."
        )


def write_result(table: pd.DataFrame, out: Path) -> None:
    """In the format of the suffix; and beside it, what was left out, any scores and any flares."""
    dropped = pd.DataFrame(table.attrs.pop("dropped", {}).items(), columns=["source_id", "reason"])
    scores = pd.DataFrame(table.attrs.pop("scores", []))
    flares = pd.DataFrame(table.attrs.pop("flares", {}))
    models = (
        ", ".join(table["model"].unique()) if "twinlight_version" in table else model_name(table)
    )
    origin = {"creator": f"twinlight {version('twinlight')}", "model": models}
    is_flat = "embedding" not in table or format_of(out) == "parquet"
    export(table if is_flat else spread_out(table), out, origin)
    for (name, says), own in zip(_BESIDE.items(), (dropped, scores, flares), strict=True):
        if len(own):
            write_csv(own, _beside(out, name))
            log.info("%s lists %s.", _beside(out, name), says)
        else:
            _beside(out, name).unlink(missing_ok=True)
