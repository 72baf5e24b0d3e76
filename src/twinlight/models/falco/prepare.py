"""Raw quarters to evenly spaced, scaled flux (Sect. 2.4)."""

import numpy as np
import pandas as pd

from twinlight.curves.bands import mission
from twinlight.curves.container import Curves, from_points
from twinlight.curves.measurements import era, usable_magnitudes
from twinlight.models.falco.settings import PrepareSettings

INTERPOLATED = 1
"""The `flags` value of a prepared cadence that was not measured."""

ALL_QUARTERS = 18
_LONGEST_GAP_DAYS = 20  # no gap within a Kepler quarter is longer, so this starts a new segment
_QUARTER_GAP_DAYS, _LEVEL_DAYS = 0.5, 5
_SAME_CADENCE = 0.1
_LEAST_LEVEL = 0.5  # in MADs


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
    if (np.diff(time[rows]) <= 0).any():
        rows = rows[np.lexsort((flux[rows], time[rows]))]
    earliest, latest = era(time[rows])
    rows = rows[(time[rows] >= earliest) & (time[rows] <= latest)]
    return time[rows], flux[rows]


def _averaged(
    time: np.ndarray, flux: np.ndarray, cadence_days: float
) -> tuple[np.ndarray, np.ndarray]:
    """A faster cadence as the slower would have seen it, where half of an exposure is covered."""
    steps = np.diff(time)
    exposures = np.minimum(np.append(steps, np.inf), np.insert(steps, 0, np.inf))
    edges = time[0] + cadence_days * np.arange((time[-1] - time[0]) // cadence_days + 1)
    covered = np.histogram(time, edges, weights=exposures)[0] >= cadence_days / 2
    # Each exposure is shared between the cadences that it overlaps, or the times would jitter.
    ends = np.column_stack([time - exposures / 2, time + exposures / 2]).ravel()
    light, seen = (
        np.diff(np.interp(edges, ends, np.repeat(np.cumsum(np.append(0, own)), 2)[1:-1]))
        for own in (flux * exposures, exposures)
    )
    if covered.sum() < 2:
        raise Unusable("shorter than two cadences")
    return edges[:-1][covered] + cadence_days / 2, light[covered] / seen[covered]


def _usual_step(time: np.ndarray) -> float:
    if not ((steps := np.diff(time)) > 0).any():
        raise Unusable("no measured flux")
    return float(np.median(steps[steps > 0]))


def _segment(
    time: np.ndarray, flux: np.ndarray, settings: PrepareSettings
) -> tuple[tuple[np.ndarray, ...], float]:
    """Points on the cadence grid, and the amplitude (MAD over median)."""
    if (usual := _usual_step(time)) > (1 + _SAME_CADENCE) * settings.cadence_days:
        raise Unusable(
            f"a cadence of {1440 * usual:.0f} minutes, not {1440 * settings.cadence_days:.0f}"
        )
    if usual < (1 - _SAME_CADENCE) * settings.cadence_days:
        time, first = np.unique(time, return_index=True)
        time, flux = _averaged(time, flux[first], usual := settings.cadence_days)
    # Step by step, as the barycentric correction makes the spacing drift.
    cadence = np.concatenate([[0], np.cumsum(np.rint(np.diff(time) / usual))]).astype(int)
    cadence, first = np.unique(cadence, return_index=True)
    time, flux = time[first], flux[first]
    if len(cadence) < cadence[-1] / 4:
        raise Unusable("more than three quarters of its cadences missing")
    median = np.median(flux)
    if not (mad := np.median(np.abs(flux - median))):
        raise Unusable("constant flux")
    if settings.scale == "median" and median < _LEAST_LEVEL * mad:
        raise Unusable("flux about zero, which gives no amplitude; add the star's mean flux")
    grid = np.arange(cadence[-1] + 1)
    flags = np.full(len(grid), INTERPOLATED)
    flags[cadence] = 0
    scaled = np.interp(
        grid, cadence, (flux - median) / (mad if settings.scale == "mad" else median)
    )
    points = np.interp(grid, cadence, time), scaled, np.zeros(len(grid)), flags
    return points, mad / max(abs(median), mad)


def _cuts(time: np.ndarray, flux: np.ndarray, is_one_quarter: bool) -> np.ndarray:
    """The rows that start a segment. Unnamed quarters show as a jump in level across a gap."""
    gaps = np.flatnonzero(np.diff(time) > _QUARTER_GAP_DAYS) + 1
    is_cut = time[gaps] - time[gaps - 1] > _LONGEST_GAP_DAYS
    for number, row in enumerate(() if is_one_quarter else gaps):
        first, last = np.searchsorted(time, time[[row - 1, row]] + [-_LEVEL_DAYS, _LEVEL_DAYS])
        (low, high), (next_low, next_high) = (
            np.quantile(own, [0.1, 0.9]) for own in (flux[first:row], flux[row:last])
        )
        apart = max(next_low - high, low - next_high)
        is_cut[number] |= apart > max(high - low, next_high - next_low) > 0
    return gaps[is_cut]


def prepare(
    curves: Curves, settings: PrepareSettings, quarters_asked: int | None = None
) -> tuple[Curves, pd.DataFrame]:
    """Bring each quarter to one cadence, scale it, fill its gaps, and drop short stars.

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
        cuts = _cuts(time, flux, mission(quarter) != quarter)
        for part in zip(np.split(time, cuts), np.split(flux, cuts), strict=True):
            try:
                points, amplitude = _segment(*part, settings)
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
