"""How well noise explains a curve: white noise plus a damped random walk.

The walk stands for whatever is correlated: a night's bad calibration, or a quasar. The overall
size of the noise is fitted, so it does not matter if the stated errors are too small.
"""

from math import lgamma

import numpy as np

from twinlight.core.kernels import compiled

TIMESCALES = np.array([0.004, 0.03, 0.25, 2.0, 15.0, 100.0, 800.0])  # days
WITHIN_A_NIGHT = 3  # so many of them
STRENGTHS = np.array([0.0, 0.1, 0.35, 1.2, 4.0, 15.0, 100.0, 2000.0])  # variance, over the white


@compiled(error_model="numpy", fastmath={"contract", "arcp", "nsz", "afn"})
def noise_fits(time: np.ndarray, value: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Twice the log likelihood, (timescales, strengths), by a Kalman filter."""
    fits, points, lanes = np.empty((len(TIMESCALES), len(STRENGTHS))), len(time), len(STRENGTHS)
    white = 1 / (weight * points)
    for row, timescale in enumerate(TIMESCALES):
        # The filter also runs on a constant, whose size is then fitted.
        state, level, spread = np.zeros(lanes), np.zeros(lanes), STRENGTHS.copy()
        sums, product = np.zeros((4, lanes)), np.ones(lanes)
        for j in range(points):
            kept = np.exp((time[max(j - 1, 0)] - time[j]) / timescale)
            for i in range(lanes):
                doubt = STRENGTHS[i] + kept * kept * (spread[i] - STRENGTHS[i])
                trust = 1 / (doubt + white[j])
                news, unit = value[j] - kept * state[i], 1 - kept * level[i]
                state[i] = kept * state[i] + doubt * trust * news
                level[i] = kept * level[i] + doubt * trust * unit
                spread[i] = doubt * trust * white[j]
                sums[0, i] += trust * news * news
                sums[1, i] += trust * news * unit
                sums[2, i] += trust * unit * unit
                product[i] *= trust
            if j % 16 == 15 or j == points - 1:  # before the product underflows
                for i in range(lanes):
                    sums[3, i], product[i] = sums[3, i] + np.log(product[i]), 1.0
        for i in range(lanes):
            left = max(sums[0, i] - sums[1, i] ** 2 / sums[2, i], 1e-12)
            fits[row, i] = sums[3, i] - points * np.log(left)
    return fits


@compiled()
def log_false_alarm(gain: float, harmonics: int, points: int, trials: float) -> float:
    """The log of the expected number of peaks with which noise alone would gain so much.

    `gain` is twice a log likelihood ratio. After Baluev 2009, MNRAS 395, 1541, a peak is
    chi-squared with two degrees of freedom a harmonic, and the trials grow with its height.
    """
    z = max(gain * max(points - 2 * harmonics - 3, 0) / points / 2, 1e-9)
    tail = -np.inf
    for k in range(harmonics):
        tail = np.logaddexp(tail, k * np.log(z) - lgamma(k + 1) - z)
    return float(tail + np.log(max(trials, 1.0) * harmonics * np.sqrt(1 + z)))
