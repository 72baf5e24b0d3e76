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
_FILTERS = len(TIMESCALES) * len(STRENGTHS)
# Rows of one array, since LLVM vectorises only where it can see that nothing overlaps.
_STRENGTH, _KEPT, _STATE, _LEVEL, _SPREAD, _NEWS, _BOTH, _UNIT, _PRODUCT, _LOGS = range(
    0, 10 * _FILTERS, _FILTERS
)
_FORGOTTEN = 40  # timescales


@compiled(error_model="numpy", fastmath={"contract", "arcp", "nsz", "afn"})
def _take_in(work: np.ndarray, value: float, white: float) -> None:
    """One point, in every filter. Each also runs on a constant, whose size is then fitted."""
    for i in range(_FILTERS):
        kept, strength = work[_KEPT + i], work[_STRENGTH + i]
        doubt = strength + kept * kept * (work[_SPREAD + i] - strength)
        trust = 1 / (doubt + white)
        state, level = kept * work[_STATE + i], kept * work[_LEVEL + i]
        news, unit, gain = value - state, 1 - level, doubt * trust
        work[_STATE + i], work[_LEVEL + i] = state + gain * news, level + gain * unit
        work[_SPREAD + i] = gain * white
        work[_NEWS + i] += trust * news * news
        work[_BOTH + i] += trust * news * unit
        work[_UNIT + i] += trust * unit * unit
        work[_PRODUCT + i] *= trust


@compiled(error_model="numpy", fastmath={"contract", "arcp", "nsz", "afn"})
def noise_fits(time: np.ndarray, value: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Twice the log likelihood, (timescales, strengths), by a Kalman filter for each."""
    work, points, last_step = np.zeros(10 * _FILTERS), len(time), -1.0
    for i in range(_FILTERS):
        work[_STRENGTH + i] = work[_SPREAD + i] = STRENGTHS[i % len(STRENGTHS)]
        work[_PRODUCT + i] = 1
    for j in range(points):
        step = time[j] - time[max(j - 1, 0)]
        if abs(step - last_step) > 1e-4 * step:  # from space, it seldom changes
            last_step = step
            for row in range(len(TIMESCALES)):
                age = step / TIMESCALES[row]
                kept = np.exp(-age) if age < _FORGOTTEN else 0.0
                for i in range(len(STRENGTHS)):
                    work[_KEPT + row * len(STRENGTHS) + i] = kept
        _take_in(work, value[j], 1 / (weight[j] * points))
        if j % 24 == 23 or j == points - 1:  # before the product underflows
            for i in range(_FILTERS):
                work[_LOGS + i] += np.log(work[_PRODUCT + i])
                work[_PRODUCT + i] = 1
    fits = np.empty(_FILTERS)
    for i in range(_FILTERS):
        left = max(work[_NEWS + i] - work[_BOTH + i] ** 2 / work[_UNIT + i], 1e-12)
        fits[i] = work[_LOGS + i] - points * np.log(left)
    return fits.reshape(len(TIMESCALES), len(STRENGTHS))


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
