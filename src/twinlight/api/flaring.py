"""`flares`: a table with one row a flare."""

from typing import Any

import pandas as pd

from twinlight.api.source import Source
from twinlight.core.errors import TwinlightError
from twinlight.io.embeddings import model_name
from twinlight.io.rows import Columns
from twinlight.models.location import SPACE_MODEL


def flares(
    curves: Any,
    model: Any = None,
    *,
    threshold: float | None = None,
    band: str | None = None,
    columns: Columns = None,
    keep_flagged: bool = False,
    threads: int | None = None,
) -> pd.DataFrame:
    """Find the flares in Kepler, K2 or TESS light curves.

    Parameters
    ----------
    curves, band, columns, keep_flagged, threads
        As for `embed`, but not embeddings.
    model
        One with a flare head. The default is `kepler`.
    threshold
        The least probability of a flare. The default is the model's own, which is 0.5 for `kepler`.

    Returns
    -------
    DataFrame
        `source_id, time, begin, end, duration, amplitude, steepest_rise, probability`.
        `attrs["dropped"]` says why any source was not searched.
    """
    source = Source(curves, model or SPACE_MODEL, columns, keep_flagged)
    if "flare" not in (own := source.model).heads:
        raise TwinlightError(f"The model {own.folder} has no flare head. Use --model kepler.")
    parts, dropped, searched = [], dict[str, str](), 0
    for raw in source.batches():
        table = own.embed(raw, band, threads)
        dropped, searched = dropped | table.attrs.pop("dropped"), searched + len(table)
        parts.append(own.flares(raw, band, threshold))
    if not searched:
        why = next(iter(dropped.values()), "")
        raise TwinlightError(f"{source.name} has no source that can be searched for flares: {why}.")
    found = pd.concat(parts, ignore_index=True).assign(model=model_name(table))
    found.attrs = table.attrs | {"dropped": dropped | source.problems}
    return found
