"""Eclipses too narrow for a Fourier series, as two boxes in phase."""

from typing import NamedTuple

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.periodogram.gls import Series

_BINS = 256
_STEPS = np.array([0.0, -1, 1, -2, 2])
_WIDTHS = (1, 2, 3, 5, 8, 12, 18, 28)  # bins


class Boxes(NamedTuple):
    explained: float  # of the variance
    start: float  # of the first, in phase
    width: float
    second: float  # what it explains, over what the first does
    apart: float  # in phase, up to a half


@compiled(error_model="numpy")
def _deepest(sums: np.ndarray, weights: np.ndarray) -> tuple[float, int, int]:
    totals = np.zeros((2, _BINS + _WIDTHS[-1] + 1))
    for i in range(_BINS + _WIDTHS[-1]):
        totals[0, i + 1] = totals[0, i] + sums[i % _BINS]
        totals[1, i + 1] = totals[1, i] + weights[i % _BINS]
    best, start, width = 0.0, 0, 1
    for own in _WIDTHS:
        for i in range(_BINS):
            signal, share = totals[0, i + own] - totals[0, i], totals[1, i + own] - totals[1, i]
            if signal * abs(signal) > best * (share * (1 - share) + 1e-9):
                best, start, width = signal * signal / (share * (1 - share) + 1e-9), i, own
    return best, start, width


@compiled(error_model="numpy")
def boxes_at(series: Series, frequency: float) -> Boxes:
    """Kovács et al. 2002, A&A 391, 369, for the primary and then for the secondary."""
    sums, weights = np.zeros(_BINS), np.zeros(_BINS)
    for j in range(len(series.time)):
        i = int(frequency * series.time[j] * _BINS) & (_BINS - 1)
        sums[i] += series.weight[j] * series.residual[j]
        weights[i] += series.weight[j]
    first, start, width = _deepest(sums, weights)
    for i in range(start - width // 2 - 1, start + width + width // 2 + 1):
        sums[i % _BINS] = weights[i % _BINS] = 0
    sums -= weights * sums.sum() / (weights.sum() + 1e-9)
    second, other, other_width = _deepest(sums, weights)
    apart = abs((other + other_width / 2 - start - width / 2) / _BINS) % 1
    return Boxes(
        min(first + second, 0.999),
        start / _BINS,
        width / _BINS,
        second / (first + 1e-9),
        min(apart, 1 - apart),
    )


@compiled()
def _best_of(series: Series, trials: np.ndarray, margin: float) -> float:
    """A later trial must explain `margin` times as much."""
    best, most = trials[0], -1.0
    for trial in trials:
        explained = boxes_at(series, abs(trial)).explained
        if explained > margin * most:
            best, most = abs(trial), explained
    return best


def best_boxes(series: Series, peaks: np.ndarray, lowest: float, width: float) -> float:
    """The frequency, among some peaks and their fractions, at which boxes explain most."""
    tops = [_best_of(series, peak + 0.04 * width * _STEPS, 1.0) for peak in peaks]
    best = _best_of(series, np.outer(tops, 1 / np.arange(1, 6)).ravel().clip(lowest), 1.03)
    for reach in (0.03, 0.01, 0.003):
        best = _best_of(series, best + reach * width * _STEPS, 1.0)
    return float(best)


def in_primary(series: Series, frequency: float) -> np.ndarray:
    boxes = boxes_at(series, frequency)
    return np.asarray((frequency * series.time - boxes.start) % 1 < boxes.width)
