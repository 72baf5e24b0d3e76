"""The periodogram that the network sees: maxima in logarithmic period bins (Sect. 3.1.4)."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy import torch

from twinlight.core.errors import TwinlightError
from twinlight.core.settings import checked
from twinlight.curves.measurements import usable_errors
from twinlight.periodogram.exact import exact_power
from twinlight.periodogram.gls import Series, dense_power, normalise
from twinlight.periodogram.settings import PeriodogramSettings
lazy from twinlight.periodogram.batched import Batch

_POWERS_AT_ONCE = 2**23  # about a gigabyte of a GPU's memory


class _Bins(NamedTuple):
    filled: np.ndarray  # bins that hold a grid frequency, by rising frequency
    first_frequency: np.ndarray  # the grid index at which each of those starts
    empty: np.ndarray
    empty_frequency: np.ndarray  # whose power each empty bin takes


def bin_edges_days(settings: PeriodogramSettings) -> np.ndarray:
    return np.geomspace(settings.min_period_days, settings.max_period_days, settings.bins + 1)


@cache
def _bins(settings: PeriodogramSettings) -> _Bins:
    edges = bin_edges_days(settings)
    frequency = settings.min_frequency + settings.frequency_step * np.arange(settings.frequencies)
    bin_of = np.searchsorted(edges[1:-1], 1 / frequency, side="right")
    first = np.flatnonzero(np.diff(bin_of, prepend=-1))
    empty = np.setdiff1d(np.arange(settings.bins), bin_of[first])
    centres = 1 / np.sqrt(edges[empty] * edges[empty + 1])
    if settings.empty_bins == "nearest":
        steps = np.rint((centres - settings.min_frequency) / settings.frequency_step)
        centres = frequency[steps.astype(int)]
    return _Bins(bin_of[first], first, empty, centres)


def _on_cpu(series: Series, settings: PeriodogramSettings) -> np.ndarray:
    bins = _bins(settings)
    maxima = np.empty(settings.bins, np.float32)
    maxima[bins.filled] = np.maximum.reduceat(dense_power(series, settings), bins.first_frequency)
    maxima[bins.empty] = exact_power(*series, bins.empty_frequency)
    return maxima


def _in_torch(series: Sequence[Series], settings: PeriodogramSettings, device: str) -> np.ndarray:
    bins = _bins(settings)
    sizes = np.diff(bins.first_frequency, append=settings.frequencies)
    bin_of, empty, centres = (
        torch.from_numpy(own).to(device)
        for own in (np.repeat(bins.filled, sizes), bins.empty, bins.empty_frequency)
    )
    order, parts = np.argsort([len(own.time) for own in series]), []  # for the least padding
    size = max(_POWERS_AT_ONCE // settings.frequencies, 1)
    for rows in np.split(order, range(size, len(order), size)):
        batch = Batch([series[row] for row in rows], device)
        power, curves = batch.dense_power(settings), torch.arange(len(rows), device=device)
        maxima = power.new_zeros(len(rows), settings.bins)
        maxima.scatter_reduce_(1, bin_of.expand_as(power), power, "amax")
        central = batch.exact_power(curves.repeat_interleave(len(empty)), centres.repeat(len(rows)))
        parts.append(maxima.index_copy_(1, empty, central.view(len(rows), len(empty))))
    return np.asarray(torch.cat(parts).cpu().numpy()[np.argsort(order)])


def many_bin_maxima(
    curves: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray | None]],
    settings: PeriodogramSettings,
    device: str = "cpu",
) -> np.ndarray:
    """(curves, bins): `binned_periodogram` of curves that are already clean."""
    series = [normalise(time, mag, err if settings.weighted else None) for time, mag, err in curves]
    if settings.engine == "torch" or (settings.engine == "fast" and device != "cpu"):
        return _in_torch(series, settings, device)
    return np.stack([_on_cpu(own, settings) for own in series])


def bin_maxima(
    time: np.ndarray, mag: np.ndarray, mag_err: np.ndarray | None, settings: PeriodogramSettings
) -> np.ndarray:
    return np.asarray(many_bin_maxima([(time, mag, mag_err)], settings)[0])


def bin_peaks(
    time: np.ndarray, mag: np.ndarray, mag_err: np.ndarray, settings: PeriodogramSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The period and the power of each bin's highest point, by rising period, to fold at."""
    power = dense_power(normalise(time, mag, mag_err), settings)
    edges = (1 / bin_edges_days(settings)[1:] - settings.min_frequency) / settings.frequency_step
    first = np.unique(edges.clip(0, len(power) - 1).astype(int))
    maxima = np.maximum.reduceat(power, first)
    tops = np.flatnonzero(power == np.repeat(maxima, np.diff(first, append=len(power))))
    tops = tops[np.searchsorted(tops, first)]
    left, right = (power[(tops + step).clip(0, len(power) - 1)] for step in (-1, 1))
    shift = (right - left) / np.maximum(2 * (2 * maxima - left - right), 1e-9)
    places = tops + np.where(np.maximum(left, right) < maxima, shift, 0).astype(float)
    return 1 / (settings.min_frequency + settings.frequency_step * places)[::-1], maxima[::-1]


def binned_periodogram(
    time: ArrayLike, mag: ArrayLike, mag_err: ArrayLike | None = None, **settings: Any
) -> np.ndarray:
    """The highest GLS power in each of 1000 logarithmic period bins (Sect. 3.1.4).

    Parameters
    ----------
    time, mag : (points,)
        Days from any origin, and magnitudes, in any order. Rows that are not finite are
        ignored. Nothing else is cleaned, so fluxes serve as well.
    mag_err : (points,), optional
        Gives inverse-variance weights. A missing or non-positive error counts as the median one.
    **settings
        Any `periodogram` setting, such as `frequencies=300_000` or `engine="nifty-ls"`.

    Returns
    -------
    (bins,) float32
        Power in [0, 1] by rising period, before median scaling. A bin too narrow to hold a grid
        frequency has the power at its centre.
    """
    time, mag = np.asarray(time, np.float64), np.asarray(mag, np.float64)
    errors = np.ones_like(mag) if mag_err is None else np.asarray(mag_err, np.float64)
    if time.ndim != 1 or not time.shape == mag.shape == errors.shape:
        raise TwinlightError(
            "time, mag and mag_err must be one-dimensional and equally long; their shapes are "
            f"{time.shape}, {mag.shape} and {errors.shape}."
        )
    usable = np.isfinite(time) & np.isfinite(mag)
    if not usable.any():
        raise TwinlightError("The curve has no row with a finite time and magnitude.")
    errors = usable_errors(errors[usable], np.inf)
    return bin_maxima(time[usable], mag[usable], errors, checked(PeriodogramSettings, settings))


def median_scaled(maxima: np.ndarray) -> np.ndarray:
    """Put the noise floor at zero and in units of itself; (..., bins) to the same shape."""
    floor = np.median(maxima, axis=-1, keepdims=True)
    return np.asarray((maxima - floor) / np.maximum(floor, np.float32(1e-6)))
