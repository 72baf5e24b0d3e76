"""The steps of preprocessing on one curve, compiled. `preprocess.py` is their public face."""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.curves.measurements import era, known_errors, usable_errors, usable_magnitudes

ROW_REASONS = ("not_a_measurement", "outside_era", "flagged", "clipped", "aggregated")
COMBINE = ("keep", "mean", "median")
_KEEP, _MEAN = 0, 1
_LONGEST_INSERTION_SORT = 32
_MAX_NEGATIVE_FLUX_FRACTION = 0.02
_MAD_TO_SIGMA = 1.4826
# Catalogues round to the very values at which bins and nights are cut. These margins keep such
# values on one side, whatever float32 or a change of time origin does to their last bit.
_MAG_MARGIN = 5e-6
_TIME_MARGIN_DAYS = 1e-7


@compiled()
def _sorted_by(key: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` in stable order of `key[rows]`."""
    for i in range(1, len(rows)):
        if not key[rows[i - 1]] <= key[rows[i]]:
            return rows[np.argsort(key[rows], kind="mergesort")]
    return rows


@compiled()
def _where(keep: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows[keep[rows]]`, in one pass with no branch."""
    kept, count = np.empty_like(rows), 0
    for row in rows:
        kept[count] = row
        count += keep[row]
    return kept[:count]


@compiled(inline="always")
def _run_end(key: np.ndarray, rows: np.ndarray, start: int, stop: int, gap: float) -> int:
    """Where the run from `start` ends, when a step in `key` above `gap` begins a new one."""
    end = start + 1
    while end < stop and key[rows[end]] - key[rows[end - 1]] <= gap:
        end += 1
    return end


@compiled()
def _within(residual: np.ndarray, sigmas: float) -> np.ndarray:
    distance = np.abs(residual)
    limit = sigmas * _MAD_TO_SIGMA * np.median(distance)
    return (distance <= limit) | (limit == 0)


@compiled()
def _local_residual(mag: np.ndarray, neighbours: int) -> np.ndarray:
    """Each magnitude less the median of its neighbours on both sides."""
    residual = np.empty_like(mag)
    for i in range(len(mag)):
        around = np.concatenate((mag[max(i - neighbours, 0) : i], mag[i + 1 : i + 1 + neighbours]))
        residual[i] = mag[i] - np.median(around)
    return residual


@compiled()
def _combine(
    time: np.ndarray, mag: np.ndarray, error: np.ndarray, group: np.ndarray, best: int, combine: int
) -> None:
    """Overwrite the row `best` with the group's mean or median."""
    weight = error[group] ** -2.0
    if combine == _MEAN:
        mag[best] = (weight * mag[group]).sum() / weight.sum()
        time[best] += (weight * (time[group] - time[best])).sum() / weight.sum()
    else:
        mag[best], time[best] = np.median(mag[group]), np.median(time[group])
    error[best] = weight.sum() ** -0.5


@compiled(error_model="numpy")
def _aggregate(
    time: np.ndarray,
    mag: np.ndarray,
    error: np.ndarray,
    rows: np.ndarray,
    width: float,
    combine: int,
    night_gap: float,
) -> np.ndarray:
    """One row for each night and magnitude bin. Its loops take no slices, which cost more here
    than the work does."""
    cell = np.floor((mag + _MAG_MARGIN) / width) if np.isfinite(width) else np.zeros(len(mag))
    keep, by_cell = np.zeros(len(time), np.bool_), rows.copy()
    dawn = 0
    while dawn < len(rows):
        dusk, dawn = dawn, _run_end(time, rows, dawn, len(rows), night_gap + _TIME_MARGIN_DAYS)
        if dawn == dusk + 1 or time[rows[dawn - 1]] - time[rows[dusk]] > 1 + _TIME_MARGIN_DAYS:
            for i in range(dusk, dawn):  # one visit, or from space, where there are no nights
                keep[rows[i]] = True
            continue
        if dawn - dusk > _LONGEST_INSERTION_SORT:
            by_cell[dusk:dawn] = _sorted_by(cell, rows[dusk:dawn])
        for i in range(dusk + 1, dawn):
            while i > dusk and cell[by_cell[i - 1]] > cell[by_cell[i]]:
                by_cell[i - 1], by_cell[i], i = by_cell[i], by_cell[i - 1], i - 1
        end = dusk
        while end < dawn:
            start, end = end, _run_end(cell, by_cell, end, dawn, 0.5)
            best = by_cell[start]
            for i in range(start + 1, end):
                if error[by_cell[i]] < error[best]:
                    best = by_cell[i]
            keep[best] = True
            if end - start > 1 and combine != _KEEP:
                _combine(time, mag, error, by_cell[start:end], best, combine)
    return _sorted_by(time, _where(keep, rows))


@compiled()
def _clean_curve(
    time: np.ndarray,
    mag: np.ndarray,
    error: np.ndarray,
    flagged: np.ndarray,
    global_sigma: float,
    local_sigma: float,
    neighbours: int,
    width: float,
    combine: int,
    night_gap: float,
    remaining: np.ndarray,
) -> np.ndarray:
    """The rows to keep, by time; `remaining` gets their number after each of `ROW_REASONS`.

    The three float64 columns are changed in place. A sigma or width of zero skips its step.
    """
    rows = _where(np.isfinite(time) & usable_magnitudes(mag), np.arange(len(time)))
    remaining[:] = len(rows)
    if len(rows) == 0:
        return rows
    rows = _sorted_by(time, rows)
    earliest, latest = era(time[rows])
    if time[rows[0]] < earliest or time[rows[-1]] > latest:
        rows = _where((time >= earliest) & (time <= latest), rows)
    remaining[1:] = len(rows)
    rows = _where(~flagged, rows)
    remaining[2:] = len(rows)
    if not known_errors(error).all():
        error[rows] = usable_errors(error[rows])

    start = 0
    while start < len(rows):  # so that the order of rows with equal times cannot matter
        end = _run_end(time, rows, start, len(rows), 0.0)
        if end - start > 1:
            rows[start:end] = _sorted_by(mag, _sorted_by(error, rows[start:end]))
        start = end

    if global_sigma > 0 and len(rows) > 2:
        rows = rows[_within(mag[rows] - np.median(mag[rows]), global_sigma)]
    if local_sigma > 0 and len(rows) > 2:
        rows = rows[_within(_local_residual(mag[rows], neighbours), local_sigma)]
    remaining[3:] = len(rows)
    if width > 0:
        rows = _aggregate(time, mag, error, rows, width, combine, night_gap)
    remaining[4] = len(rows)
    return rows


@compiled()
def clean_curves(
    offsets: np.ndarray,
    chosen: np.ndarray,
    time: np.ndarray,
    mag: np.ndarray,
    error: np.ndarray,
    flags: np.ndarray,
    drop_flags: int,
    steps: tuple[float, float, int, float, int, float],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows that each `chosen` curve has left after each step, and the clean columns."""
    size = (offsets[chosen + 1] - offsets[chosen]).sum()
    out = (
        np.empty(size),
        np.empty(size, np.float32),
        np.empty(size, np.float32),
        np.empty(size, np.int64),
    )
    remaining, filled = np.empty((len(chosen), len(ROW_REASONS)), np.int64), 0
    for number, curve in enumerate(chosen):
        span = slice(offsets[curve], offsets[curve + 1])
        own = time[span].copy(), mag[span].astype(np.float64), error[span].astype(np.float64)
        own_flags = flags[span]
        for row in _clean_curve(*own, own_flags & drop_flags != 0, *steps, remaining[number]):
            out[0][filled], out[1][filled], out[2][filled] = own[0][row], own[1][row], own[2][row]
            out[3][filled] = own_flags[row]
            filled += 1
    return remaining, out[0][:filled], out[1][:filled], out[2][:filled], out[3][:filled]


@compiled(error_model="numpy")
def as_magnitudes(
    offsets: np.ndarray, chosen: np.ndarray, owner: np.ndarray, flux: np.ndarray, error: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Magnitudes and errors of the `chosen` curves' rows, and which curves are difference flux.

    They are about the median flux, so that no unit of flux looks like a placeholder. A source's
    later bands take the median of its first, to keep their colours.
    """
    mag, mag_err = np.empty(len(flux), np.float32), np.empty(len(flux), np.float32)
    is_difference, reference = np.zeros(len(chosen), np.bool_), 0.0
    for number, curve in enumerate(chosen):
        span = slice(offsets[curve], offsets[curve + 1])
        own = flux[span].astype(np.float64)
        is_difference[number] = (own < 0).sum() > _MAX_NEGATIVE_FLUX_FRACTION * len(own)
        usable = np.isfinite(own) & (own > 0)
        if number and owner[number] != owner[number - 1]:
            reference = 0.0
        if not reference and usable.any():
            reference = np.median(own[usable])
        own[~usable] = np.nan
        mag[span], mag_err[span] = (
            -2.5 * np.log10(own / reference),
            2.5 / np.log(10) * error[span] / own,
        )
    return mag, mag_err, is_difference
