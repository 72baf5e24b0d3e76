"""Measures of a light curve folded at a period."""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.periodogram.exact import phasor


@compiled()
def harmonic_design(time: np.ndarray, frequency: float, harmonics: int) -> np.ndarray:
    """(1 + 2 * harmonics, points): ones, then the cosine and sine of each harmonic."""
    design = np.ones((1 + 2 * harmonics, len(time)))
    for k in range(1, harmonics + 1):
        for j in range(len(time)):
            design[2 * k - 1, j], design[2 * k, j] = phasor(k * frequency * time[j])
    return design


def fourier_fit(
    time: np.ndarray, mag: np.ndarray, weight: np.ndarray, frequency: float, harmonics: int
) -> tuple[np.ndarray, np.ndarray]:
    """Complex amplitudes c, with mag = mean + sum Re(c_k exp(2 pi i k f t)), and residuals."""
    design = harmonic_design(time, frequency, harmonics)
    weighted = design * weight
    normal = weighted @ design.T
    normal.flat[:: len(normal) + 1] += 1e-6 * normal[0, 0]  # gaps in phase make it singular
    terms = np.linalg.solve(normal, weighted @ mag)
    return terms[1::2] - 1j * terms[2::2], mag - terms @ design


def periodicity_q(time: np.ndarray, mag: np.ndarray, mag_err: np.ndarray, period: float) -> float:
    """Q of Cody et al. (2014): 0 if strictly periodic, 1 if folding explains nothing.

    It is the share of the variance above the noise that is left after subtracting the folded curve
    smoothed by a boxcar a quarter of a period wide. NaN if no variance exceeds the noise.
    """
    phase = (time - time[0]) / period % 1
    order = np.argsort(phase)
    phase, folded = phase[order], mag[order] - mag.mean()
    wrapped = np.concatenate([phase - 1, phase, phase + 1])
    sums = np.concatenate([[0], np.cumsum(np.concatenate([folded] * 3))])
    start, end = np.searchsorted(wrapped, phase - 0.125), np.searchsorted(wrapped, phase + 0.125)
    residual = folded - (sums[end] - sums[start]) / (end - start)
    noise = np.mean(mag_err) ** 2
    return (
        float((residual.var() - noise) / (folded.var() - noise)) if folded.var() > noise else np.nan
    )
