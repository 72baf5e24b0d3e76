"""How well a Fourier series of the best length explains a curve, at chosen frequencies."""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.periodogram.exact import phasor

_FAST = {"contract", "reassoc", "nsz"}
_MOST_HARMONICS = 10
_RIDGE_POINTS = 0.05  # keeps a fit from swinging through gaps in phase


@compiled(fastmath=_FAST)
def harmonic_sums(
    time: np.ndarray, residual: np.ndarray, weight: np.ndarray, frequency: float, harmonics: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sums of w z^k up to k = 2 * harmonics, and of w y z^k, where z = exp(2 pi i f t)."""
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
def _explained(window: np.ndarray, signal: np.ndarray, ridge: float) -> np.ndarray:
    """The variance explained by 0, 1, 2, ... harmonics, all from one Cholesky factor."""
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
    return np.cumsum(projected**2)[::2]


@compiled(error_model="numpy")
def evidence(
    time: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    frequencies: np.ndarray,
) -> np.ndarray:
    """Twice the log likelihood ratio over a constant, less a penalty for each harmonic used."""
    points, baseline = len(time), time.max()
    # Real scatter is neither Gaussian nor independent, so spurious gains grow with the points.
    penalty = 8 + 0.03 * points
    best = np.full(len(frequencies), -np.inf)
    for i, frequency in enumerate(frequencies):
        # Over few cycles, many harmonics would fit any slow change at all.
        harmonics = max(min(_MOST_HARMONICS, points // 8, int(frequency * baseline / 4)), 1)
        window, signal = harmonic_sums(time, residual, weight, frequency, harmonics)
        explained = _explained(window, signal, _RIDGE_POINTS / points)
        for k in range(1, harmonics + 1):
            gain = -(points - 2 * k) * np.log(max(1 - explained[k], 1e-5))
            best[i] = max(best[i], gain - penalty * k)
    return best
