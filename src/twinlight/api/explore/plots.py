"""The numbers behind one source's three plots, and behind its small fold in a gallery."""

from typing import Any

import numpy as np

from twinlight.curves.bands import ALL_BANDS, stitched
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import GentleSettings
from twinlight.features.pooled import pool_bands
from twinlight.features.variability.measure import Row, measure_sources
from twinlight.periodogram.binned import bin_peaks
from twinlight.periodogram.settings import PeriodogramSettings

_MOST_DRAWN, _IN_A_GALLERY = 80_000, 400  # in a band: all of Kepler's long cadence
_AS_MEASURED = GentleSettings()
_FREQUENCIES = (1000, 2_000_000)


def _why_unused(raw: Curves, clean: Curves) -> dict[str, str]:
    """For each band that the cleaning leaves nothing of."""
    reasons = {}
    for band in sorted(set(raw.bands) - set(clean.bands)):
        (report,) = preprocess(raw, band, _AS_MEASURED)[1].to_dict("records")
        kept = f"only {report['rows_kept']} of its {report['rows_read']} rows can be used"
        reasons[band] = kept if report["reason"].startswith("fewer") else report["reason"] or kept
    return reasons


def _bands(clean: Curves, most: int, with_errors: bool) -> list[dict[str, Any]]:
    bands = []
    for index, band in enumerate(clean.band):
        time, mag, error = (
            own[:: len(own) // most + 1].astype(float) for own in clean.points(index)
        )
        bands.append({"band": band, "time": time.round(6).tolist(), "mag": mag.round(6).tolist()})
        if with_errors and np.median(error) < 1:  # which stands for none
            bands[-1]["error"] = error.round(6).tolist()
    return bands


def small_plot(raw: Curves) -> list[dict[str, Any]]:
    return _bands(preprocess(stitched(raw), ALL_BANDS, _AS_MEASURED)[0], _IN_A_GALLERY, False)


def plot_data(raw: Curves, period_days: float | None = None) -> dict[str, Any] | None:
    """Magnitudes by band, a period to fold at, and the periodogram of the bands together."""
    clean, _ = preprocess(raw := stitched(raw), ALL_BANDS, _AS_MEASURED)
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
    periods, power = bin_peaks(time, mag, weight**-0.5, grid)
    return {
        "bands": _bands(clean, _MOST_DRAWN, True),
        "unused_bands": _why_unused(raw, clean),
        "relative": raw.kind == "flux",
        "time_system": raw.time_system,
        "period": period_days or 1 / pooled.frequency[0, 0],
        "periods": periods.round(9).tolist(),
        "power": power.astype(float).round(4).tolist(),
    }
