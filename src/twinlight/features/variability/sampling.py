"""What the times of a curve allow to be known."""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.periodogram.exact import phasor

_ROUND_STEPS = (1.0, 0.5, 0.25, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_NIGHT_GAP_DAYS = 0.3
_MONTH_DAYS, _YEAR_DAYS = 29.5306, 365.25


@compiled()
def highest_frequency(time: np.ndarray) -> float:
    """Past it every frequency has a slower twin, as the times are rounded or evenly spaced."""
    for step in _ROUND_STEPS:
        total = 0.0
        for j in range(min(len(time), 64)):
            total += phasor(time[j * len(time) // min(len(time), 64)] / step)[0]
        if total > 0.98 * min(len(time), 64):
            return 0.5 / step
    steps = time[1:] - time[:-1]
    usual, even = np.median(steps), 0
    for step in steps:
        even += abs(step - usual) < 0.005 * usual
    return 0.5 / usual if even > 0.8 * len(steps) else np.inf


@compiled()
def count_nights(time: np.ndarray) -> int:
    """A run from space counts one a day."""
    nights, dusk = 1, time[0]
    for j in range(1, len(time)):
        if time[j] - time[j - 1] > _NIGHT_GAP_DAYS or time[j] - dusk > 1:
            nights, dusk = nights + 1, time[j]
    return nights


@compiled()
def from_the_calendar(frequency: float, baseline: float) -> tuple[float, float]:
    """In peak widths: how far from a day or its fractions; and from a month or a year."""
    daily = np.inf
    for day in (1.0, 1.002738):
        daily = min(daily, abs(frequency - day * max(np.rint(frequency / day), 1)))
    slow = abs(frequency - np.rint(frequency))  # these too have aliases a day away
    return daily * baseline, baseline * min(abs(slow - 1 / _MONTH_DAYS), abs(slow - 1 / _YEAR_DAYS))
