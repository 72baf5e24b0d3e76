"""How well a Fourier series of the best length explains a curve, at chosen frequencies."""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.periodogram.exact import phasor
from twinlight.periodogram.gls import Series

_FAST = {"contract", "reassoc", "nsz"}
_MOST_HARMONICS = 10
_RIDGE_POINTS = 0.05  # keeps a fit from swinging through gaps in phase


@compiled(fastmath=_FAST)
def harmonic_sums(
    series: Series, frequency: float, harmonics: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sums of w z^k up to k = 2 * harmonics, and of w y z^k, where z = exp(2 pi i f t)."""
    time, residual, weight = series.time, series.residual, series.weight
    work = np.empty((5, len(time)), np.float32)
    cosine, sine, real, imaginary, value = work[0], work[1], work[2], work[3], work[4]
    for j in range(len(time)):
        cosine[j], sine[j] = phasor(frequency * time[j])
    real[:], imaginary[:], value[:] = weight, 0, residual
    window, signal = np.empty((2, 2 * harmonics + 1), np.complex128)
    for k in range(2 * harmonics + 1):
        wc = ws = yc = ys = np.float32(0)
        for j in range(len(time)):
            a, b = real[j], imaginary[j]
            wc, ws, yc, ys = wc + a, ws + b, yc + a * value[j], ys + b * value[j]
            real[j], imaginary[j] = a * cosine[j] - b * sine[j], a * sine[j] + b * cosine[j]
        window[k], signal[k] = complex(wc, ws), complex(yc, ys)
    return window, signal


@compiled(fastmath=_FAST, error_model="numpy")
def _solve(window: np.ndarray, signal: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """A Cholesky factor with its diagonal inverted, and the curve's projections on its columns."""
    size = len(window)  # columns: 1, cos, sin, cos 2, sin 2, ...
    factor, projected = np.empty((size, size)), np.empty(size)
    for row in range(size):
        k, sine = (row + 1) // 2, row > 0 and row % 2 == 0
        for column in range(row + 1):
            m = (column + 1) // 2
            if column > 0 and column % 2 == 0:
                both = window[k - m] - window[k + m]
                entry = (both.real if sine else -both.imag) / 2
            else:
                both = window[k - m] + window[k + m]
                entry = (both.imag if sine else both.real) / 2
            for inner in range(column):
                entry -= factor[row, inner] * factor[column, inner]
            if column < row:
                factor[row, column] = entry * factor[column, column]
            else:
                factor[row, row] = 1 / np.sqrt(max(entry, 0.0) + ridge * (1 + k))
        entry = signal[k].imag if sine else signal[k].real
        for inner in range(row):
            entry -= factor[row, inner] * projected[inner]
        projected[row] = entry * factor[row, row]
    return factor, projected


@compiled()
def explained_by(window: np.ndarray, signal: np.ndarray, points: int) -> np.ndarray:
    """The variance explained by 0, 1, 2, ... harmonics, all from one Cholesky factor."""
    return np.cumsum(_solve(window, signal, _RIDGE_POINTS / points)[1] ** 2)[::2]


@compiled(error_model="numpy")
def best_length(explained: np.ndarray, points: int, penalty: float) -> tuple[int, float]:
    """The number of harmonics with the most evidence, and that evidence."""
    length, best = 1, -np.inf
    for k in range(1, len(explained)):
        gain = -(points - 2 * k) * np.log(max(1 - explained[k], 1e-5)) - penalty * k
        if gain > best:
            length, best = k, gain
    return length, best


@compiled()
def usual_penalty(points: int) -> float:
    """Real scatter is neither Gaussian nor independent, so spurious gains grow with the points."""
    return 8 + 0.03 * points


@compiled()
def usual_harmonics(points: int, cycles: float) -> int:
    """Over few cycles, many harmonics would fit any slow change at all."""
    return max(min(_MOST_HARMONICS, points // 8, int(cycles / 4)), 1)


@compiled(fastmath=_FAST)
def fourier_series(
    series: Series, frequency: float, most_harmonics: int, penalty: float
) -> np.ndarray:
    """The terms of 1, cos, sin, cos 2, sin 2, ... in the series of the best length."""
    points = len(series.time)
    window, signal = harmonic_sums(series, frequency, most_harmonics)
    factor, projected = _solve(window, signal, _RIDGE_POINTS / points)
    length = best_length(np.cumsum(projected**2)[::2], points, penalty)[0]
    terms = projected[: 2 * length + 1].copy()
    for row in range(2 * length, -1, -1):
        terms[row] *= factor[row, row]
        for column in range(row):
            terms[column] -= factor[row, column] * terms[row]
    return terms


@compiled(fastmath=_FAST)
def series_at(terms: np.ndarray, phase: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Fourier series and its slope, at phases in cycles."""
    work = np.zeros((6, len(phase)))
    value, slope, cosine, sine, real, imaginary = (
        work[0],
        work[1],
        work[2],
        work[3],
        work[4],
        work[5],
    )
    for j in range(len(phase)):
        cosine[j], sine[j] = phasor(phase[j])
        value[j], real[j] = terms[0], 1
    for k in range(1, len(terms) // 2 + 1):
        for j in range(len(phase)):
            a = real[j] * cosine[j] - imaginary[j] * sine[j]
            b = real[j] * sine[j] + imaginary[j] * cosine[j]
            value[j] += terms[2 * k - 1] * a + terms[2 * k] * b
            slope[j] += 2 * np.pi * k * (terms[2 * k] * a - terms[2 * k - 1] * b)
            real[j], imaginary[j] = a, b
    return value, slope


@compiled(error_model="numpy")
def evidence(series: Series, frequencies: np.ndarray) -> np.ndarray:
    """Twice the log likelihood ratio over a constant, less a penalty for each harmonic used."""
    points, baseline = len(series.time), series.time.max()
    best = np.empty(len(frequencies))
    for i, frequency in enumerate(frequencies):
        harmonics = usual_harmonics(points, frequency * baseline)
        window, signal = harmonic_sums(series, frequency, harmonics)
        best[i] = best_length(explained_by(window, signal, points), points, usual_penalty(points))[
            1
        ]
    return best
