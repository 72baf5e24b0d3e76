"""The numbers behind one source's three plots."""

from typing import Any

import numpy as np

from twinlight.curves.bands import ALL_BANDS, stitched
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import GentleSettings
from twinlight.features.pooled import pool_bands
from twinlight.features.variability.measure import Row, measure_sources
from twinlight.periodogram.binned import bin_edges_days, bin_maxima
from twinlight.periodogram.settings import PeriodogramSettings

_MOST_DRAWN = 80_000  # in a band: all of Kepler's long cadence
_AS_MEASURED = GentleSettings()
_FREQUENCIES = (1000, 2_000_000)


def plot_data(raw: Curves, period_days: float | None = None) -> dict[str, Any] | None:
    """Magnitudes by band, a period to fold at, and the binned periodogram of the bands together."""
    clean, _ = preprocess(stitched(raw), ALL_BANDS, _AS_MEASURED)
    if not len(clean):
        return None
    usual = PeriodogramSettings()
    if period_days:
        frequency = np.full((1, 2), 1 / period_days)
    else:  # even what does not repeat is shown folded, at its best peak
        row = Row(*measure_sources(clean, usual.min_period_days)[0, :-3])
        frequency = np.full((1, 2), 1 / row.period if row.period > 0 else row.fold_frequency)
    pooled = pool_bands(clean, clean.bands[:1], frequency)
    time, mag, weight = pooled.points[1:4]
    grid = PeriodogramSettings(
        frequencies=int(np.clip(5 * time[-1] / usual.min_period_days, *_FREQUENCIES))
    )
    edges, bands = bin_edges_days(grid), []
    for index, band in enumerate(clean.band):
        own_time, own_mag, _ = (own[:: len(own) // _MOST_DRAWN + 1] for own in clean.points(index))
        bands.append(
            {
                "band": band,
                "time": own_time.round(6).tolist(),
                "mag": own_mag.astype(float).round(6).tolist(),
            }
        )
    return {
        "bands": bands,
        "relative": raw.kind == "flux",
        "time_system": raw.time_system,
        "period": period_days or 1 / pooled.frequency[0, 0],
        "periods": np.sqrt(edges[1:] * edges[:-1]).round(5).tolist(),
        "power": bin_maxima(time, mag, weight**-0.5, grid).astype(float).round(4).tolist(),
    }
