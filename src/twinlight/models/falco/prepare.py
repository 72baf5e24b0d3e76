"""Raw quarters to evenly spaced, MAD-scaled flux (Sect. 2.4)."""

import numpy as np
import pandas as pd

from twinlight.curves.container import Curves, from_points
from twinlight.curves.measurements import era, usable_magnitudes
from twinlight.models.falco.settings import PrepareSettings

INTERPOLATED = 1
"""The `flags` value of a prepared cadence that was not measured."""

ALL_QUARTERS = 18
_LONGEST_GAP_DAYS = 20  # no gap within a Kepler quarter is longer, so this starts a new segment


class Unusable(Exception):
    """Says why a quarter cannot be used."""


def _measured(time: np.ndarray, value: np.ndarray, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Finite times and fluxes, in order."""
    flux = value.astype(np.float64)
    if kind == "magnitude":
        flux = 10 ** (-0.4 * np.where(usable_magnitudes(flux), flux, np.nan))
    rows = np.flatnonzero(np.isfinite(time) & np.isfinite(flux))
    if len(rows) < 2:
        raise Unusable("no measured flux")
    rows = rows[np.lexsort((flux[rows], time[rows]))]
    earliest, latest = era(time[rows])
    rows = rows[(time[rows] >= earliest) & (time[rows] <= latest)]
    return time[rows], flux[rows]


def _segment(
    time: np.ndarray, flux: np.ndarray, cadence_days: float
) -> tuple[tuple[np.ndarray, ...], float]:
    """Points on the cadence grid, and the amplitude (MAD over median) that scaling removed."""
    steps = np.diff(time)
    if not (steps > 0).any():
        raise Unusable("no measured flux")
    if abs((usual := np.median(steps[steps > 0])) / cadence_days - 1) > 0.1:
        raise Unusable(f"a cadence of {1440 * usual:.0f} minutes, not {1440 * cadence_days:.0f}")
    # Step by step, as the barycentric correction makes the spacing drift.
    cadence = np.concatenate([[0], np.cumsum(np.rint(steps / usual))]).astype(int)
    cadence, first = np.unique(cadence, return_index=True)
    time, flux = time[first], flux[first]
    if len(cadence) < cadence[-1] / 4:
        raise Unusable("more than three quarters of its cadences missing")
    median = np.median(flux)
    if not (mad := np.median(np.abs(flux - median))):
        raise Unusable("constant flux")
    grid = np.arange(cadence[-1] + 1)
    flags = np.full(len(grid), INTERPOLATED)
    flags[cadence] = 0
    scaled = np.interp(grid, cadence, (flux - median) / mad)
    return (np.interp(grid, cadence, time), scaled, np.zeros(len(grid)), flags), mad / max(
        abs(median), mad
    )


def prepare(
    curves: Curves, settings: PrepareSettings, quarters_asked: int | None = None
) -> tuple[Curves, pd.DataFrame]:
    """Scale each quarter, fill its gaps, and drop stars with too few points.

    Each curve of `curves` is one quarter. `min_points` applies to all 18, and in proportion to
    `quarters_asked`, which is by default the number of usable quarters that the star has.

    Returns
    -------
    Curves
        One for each segment kept, which is a quarter unless that has a gap of weeks.
    DataFrame
        One row a segment: `source_id, quarter, cadences, measured, amplitude`, and the `reason`
        that it was dropped ('' if it was kept).
    """
    rows, segments = [], []
    for index, (source_id, quarter) in enumerate(zip(curves.source_id, curves.band, strict=True)):
        try:
            time, flux = _measured(*curves.points(index)[:2], curves.kind)
        except Unusable as reason:
            rows.append((source_id, quarter, 0, 0, np.nan, str(reason)))
            continue
        cuts = np.flatnonzero(np.diff(time) > _LONGEST_GAP_DAYS) + 1
        for part in zip(np.split(time, cuts), np.split(flux, cuts), strict=True):
            try:
                points, amplitude = _segment(*part, settings.cadence_days)
            except Unusable as reason:
                rows.append((source_id, quarter, 0, 0, np.nan, str(reason)))
            else:
                rows.append(
                    (source_id, quarter, len(points[0]), (points[3] == 0).sum(), amplitude, "")
                )
                segments.append(points)

    report = pd.DataFrame(
        rows, columns=["source_id", "quarter", "cadences", "measured", "amplitude", "reason"]
    )
    usable = report[report["reason"] == ""]
    stars = usable.groupby("source_id")
    needed = (
        settings.min_points
        * (quarters_asked or stars["quarter"].transform("nunique"))
        / ALL_QUARTERS
    )
    short = stars["measured"].transform("sum") < needed
    report.loc[short.index[short], "reason"] = "the star has too few points"
    report.loc[short.index[usable["source_id"] == ""], "reason"] = "rows with no source id"
    prepared = from_points(
        list(usable["source_id"]), list(usable["quarter"]), segments, "flux", curves.time_system
    )
    return prepared.select((report["reason"][usable.index] == "").to_numpy()), report
