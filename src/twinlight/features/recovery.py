"""GLS periods of sources with known ones, raw and at several grid widths (Appendix C)."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.features.measure import Curve, measure
from twinlight.periodogram.settings import PeriodogramSettings

RAW = "raw"
_TOLERANCE = 1e-3
_HARMONICS = (1 / 3, 1 / 2, 2, 3)


def at_width(settings: PreprocessSettings, width_mag: float | None) -> PreprocessSettings:
    """`settings` on a magnitude grid of this width, or with no aggregation."""
    if width_mag is None:
        return settings.model_copy(update={"aggregation": "none"})
    mode = settings.aggregation if "grid" in settings.aggregation else "magnitude_grid"
    return settings.model_copy(update={"aggregation": mode, "grid_width_mag": width_mag})


def _peak(curve: Curve) -> dict[str, float]:
    return {"gls_period": 1 / curve.frequencies[0], "points": len(curve.time)}


def recover_periods(
    shards: Iterable[Curves],
    band: str,
    reference: pd.Series,
    widths_mag: Sequence[float],
    preprocessing: PreprocessSettings,
    periodogram: PeriodogramSettings,
    threads: int = 1,
) -> pd.DataFrame:
    """One row a source and preprocessing, for the sources that survive them all.

    `reference` gives periods in days by source id. Adds whether the peak is `exact` or `harmonic`.
    """
    parts, reference = [], reference[reference > 0]
    names = {RAW: None} | {f"grid {width:g}": width for width in widths_mag}
    for shard in shards:
        known = shard.of_sources(reference.index)
        for name, width in names.items():
            clean, _ = preprocess(known, band, at_width(preprocessing, width))
            peaks = measure(clean, _peak, periodogram, threads)
            parts.append(peaks.assign(preprocessing=name, width_mag=width or np.nan))
    rows = pd.concat(parts, ignore_index=True)
    rows = rows[rows.groupby("source_id")["source_id"].transform("size") == len(names)]
    rows = rows.assign(period=rows["source_id"].map(reference))
    ratio = (rows["gls_period"] / rows["period"]).to_numpy()
    harmonic = (np.abs(ratio[:, None] / np.array(_HARMONICS) - 1) < _TOLERANCE).any(axis=1)
    rows = rows.assign(exact=np.abs(ratio - 1) < _TOLERANCE, harmonic=harmonic)
    rows.attrs = {"band": band, "preprocess": preprocessing.model_dump()}
    return rows
