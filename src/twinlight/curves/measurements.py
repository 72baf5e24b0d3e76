"""What counts as a measurement, as opposed to a survey's placeholder."""

import numpy as np

from twinlight.core.kernels import compiled

_YEAR_DAYS = 365.25
_FAINTEST_MAG = 40.0  # beyond it lie only placeholders: 99, 99.99, 100, -99, -999
_ASAS_PLACEHOLDER_MAG = 29.999
_LARGEST_ERROR_MAG = 9.0  # 9.99, 99.99 and 100 stand for "unknown"


@compiled()
def usable_magnitudes(mag: np.ndarray) -> np.ndarray:
    """False where a magnitude is not finite or is a placeholder."""
    return (np.abs(mag) < _FAINTEST_MAG) & (np.abs(mag - _ASAS_PLACEHOLDER_MAG) > 1e-5)


@compiled()
def known_errors(mag_err: np.ndarray, largest: float = _LARGEST_ERROR_MAG) -> np.ndarray:
    return (mag_err > 0) & (mag_err < largest)


@compiled()
def usable_errors(mag_err: np.ndarray, largest: float = _LARGEST_ERROR_MAG) -> np.ndarray:
    """One curve's errors, with missing, non-positive and placeholder ones set to the median."""
    known = known_errors(mag_err, largest)
    filled = mag_err.copy()
    if not known.all():
        filled[~known] = np.median(mag_err[known]) if known.any() else 1.0
    return filled


@compiled()
def era(time: np.ndarray) -> tuple[float, float]:
    """The earliest and latest believable time of a curve, from its sorted finite times.

    The reach is 20 interquartile ranges from the median, so that it does not depend on the time
    origin; at least 20 years, for curves taken mostly in one night; and at most 300.
    """
    last = len(time) - 1
    middle, spread = time[last // 2], time[last - last // 4] - time[last // 4]
    reach = min(max(20 * spread, 20 * _YEAR_DAYS), 300 * _YEAR_DAYS)
    return middle - reach, middle + reach
