"""The best period of a curve, on a grid that resolves peaks at any baseline."""

from typing import NamedTuple

import numpy as np

from twinlight.core.errors import TwinlightError
from twinlight.core.kernels import compiled
from twinlight.periodogram.gls import Series, normalise
from twinlight.periodogram.harmonics import evidence, harmonic_sums
from twinlight.periodogram.nufft import nufft_power
from twinlight.periodogram.settings import MOST_FREQUENCIES

SAMPLES_PER_PEAK = 3
_PEAKS, _SUMMED_PEAKS, _FINALISTS = 6, 4, 2
_REFINEMENTS = (0.15, 0.05, 0.017)  # in peak widths


class Period(NamedTuple):
    """Cycles a day. `dominant` is `frequency`, or twice it if the curve dips twice a cycle."""

    frequency: float
    dominant: float


@compiled()
def softened(mag: np.ndarray, mag_err: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Magnitudes and errors in which neither an outlier nor a tiny error can rule a fit."""
    ordered = np.sort(mag)
    bright, faint = ordered[int(0.03 * len(mag))], ordered[-1 - int(0.02 * len(mag))]
    reach = faint - bright  # more room on the faint side, where eclipses are
    clipped = np.minimum(np.maximum(mag, bright - 0.1 * reach), faint + 0.2 * reach)
    return clipped, np.hypot(mag_err, 1.5 * np.median(mag_err))


@compiled(error_model="numpy")
def _tops(power: np.ndarray, count: int) -> np.ndarray:
    """Fractional indices of the highest local maxima."""
    index, height = np.ones(count, np.int64), np.full(count, -1.0, np.float32)
    lowest = np.float32(-1)
    for i in range(1, len(power) - 1):
        if power[i] > lowest and power[i] >= power[i - 1] and power[i] > power[i + 1]:
            weakest = height.argmin()
            index[weakest], height[weakest] = i, power[i]
            lowest = height.min()
    before, at, after = power[index - 1], power[index], power[index + 1]
    return index + np.clip(0.5 * (before - after) / (before - 2 * at + after - 1e-12), -0.5, 0.5)


@compiled()
def _sum_harmonics(power: np.ndarray) -> None:
    """In place: the power in four harmonics, at the fourth. Narrow eclipses show only here."""
    for i in range(len(power) - 1, -1, -1):  # downwards, as each needs those below it
        lower = np.uintp((3 * i + 2) >> 2), np.uintp((i + 1) >> 1), np.uintp((i + 2) >> 2)
        power[np.uintp(i)] += power[lower[0]] + power[lower[1]] + power[lower[2]]


@compiled()
def peaks_of(power: np.ndarray, step: float, last: int) -> np.ndarray:
    """The frequencies of the highest peaks before index `last`. This overwrites `power`."""
    power[: SAMPLES_PER_PEAK // 2 + 1] = 0
    peaks = _tops(power[:last], _PEAKS)
    _sum_harmonics(power[: 4 * last])
    return np.append(peaks, _tops(power[: 4 * last], _SUMMED_PEAKS) / 4) * step


@compiled()
def refined(series: Series, frequency: float, width: float) -> tuple[float, float]:
    """The top and the height of the peak in `evidence`, `width` wide, that is near `frequency`."""
    height = evidence(series, np.array([frequency]))[0]
    for reach in _REFINEMENTS:
        around = frequency + reach * width * np.array([-1.0, 1.0])
        scores = evidence(series, around)
        if scores.max() > height:
            frequency, height = around[scores.argmax()], scores.max()
    return frequency, height


@compiled()
def dominant(series: Series, frequency: float) -> float:
    signal = harmonic_sums(series, frequency, 1)[1]
    return frequency * (2 if abs(signal[2]) > abs(signal[1]) else 1)


@compiled()
def best_peak(series: Series, peaks: np.ndarray, width: float) -> float:
    trials = np.maximum(np.append(peaks, peaks / 2), width / 2)
    scores, best, best_score = evidence(series, trials), trials[0], -np.inf
    for _ in range(_FINALISTS):
        frequency, score = refined(series, trials[scores.argmax()], width)
        scores[scores.argmax()] = -np.inf
        if score > best_score:
            best, best_score = frequency, score
    return best


def search_series(time: np.ndarray, mag: np.ndarray, mag_err: np.ndarray) -> Series:
    return normalise(time, *softened(mag.astype(np.float64), mag_err.astype(np.float64)))


def search_power(series: Series, min_period_days: float) -> tuple[np.ndarray, float]:
    """GLS power from zero frequency up, and the grid's step."""
    step = 1 / (SAMPLES_PER_PEAK * max(series.time.max(), 2 * min_period_days))
    if (count := int(1 / min_period_days / step) + 2) > MOST_FREQUENCIES:
        raise TwinlightError(
            f"periodogram.min_period_days is {min_period_days:g}, which on a baseline of "
            f"{series.time.max():.0f} days needs {count:,} frequencies. The limit is "
            f"{MOST_FREQUENCIES:,}, so raise it to {1.1 / step / MOST_FREQUENCIES:.2g} or more."
        )
    return nufft_power(*series, 0.0, step, count), step


def best_period(series: Series, min_period_days: float) -> Period:
    """Choose among the highest peaks, their halves and their aliases by multi-harmonic fits.

    Every curve gets a period, whether or not it repeats; the longest is twice the baseline.
    """
    power, step = search_power(series, min_period_days)
    best = best_peak(series, peaks_of(power, step, len(power)), SAMPLES_PER_PEAK * step)
    return Period(best, dominant(series, best))
