"""What a fold does not show: the spread of the magnitudes, outbursts, dips and a second period."""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.periodogram.gls import Series

_SHARES = np.array([0.01, 0.03, 0.1, 0.25, 0.75, 0.9, 0.97, 0.99])
_LAG_DAYS = np.array([0.02, 0.3, 2.5, 7, 15, 30, 60, 150, 500])
_RATIOS = np.array([0.62, 0.68, 0.72, 0.7405, 0.7495, 0.76, 0.79, 0.83])  # of two modes' periods
_STRETCHES, _NIGHT_DAYS = 12, 0.3


@compiled()
def _quantiles(values: np.ndarray) -> np.ndarray:
    """About the median, and with the two greatest and least."""
    ordered, last = np.sort(values), len(values) - 1
    found = np.empty(len(_SHARES) + 4)
    for i, share in enumerate(_SHARES):
        found[i + 2] = ordered[int(share * last + 0.5)]
    found[0], found[1] = ordered[0], ordered[min(1, last)]
    found[-1], found[-2] = ordered[last], ordered[max(last - 1, 0)]
    return found - (ordered[last // 2] + ordered[(last + 1) // 2]) / 2


@compiled(error_model="numpy")
def _about_the_peak(time: np.ndarray, height: np.ndarray, error: np.ndarray) -> np.ndarray:
    """The curve by lag from its highest point, on a scale of 0 to 1; and its other high points."""
    peak, lags = (height - error).argmax(), len(_LAG_DAYS) + 1
    floor = np.sort(height)[len(height) // 5]
    level = ((height - floor) / (height[peak] - floor + 1e-6)).clip(-1, 1.5)
    sums, counts, others = np.zeros(2 * lags), np.zeros(2 * lags), np.zeros((2, 4))
    for j in range(len(time)):
        if j != peak:
            i = np.searchsorted(_LAG_DAYS, abs(time[j] - time[peak])) + lags * (j > peak)
            sums[i], counts[i] = sums[i] + level[j], counts[i] + 1
    for row, bar in enumerate((0.35, 0.65)):
        last = -np.inf
        for j in range(len(time)):
            if level[j] > bar:
                is_new_night = time[j] - last > _NIGHT_DAYS
                others[row, 0] += 1
                others[row, 1] += is_new_night
                others[row, 2] += is_new_night and (j == 0 or level[j - 1] <= bar)
                others[row, 3], last = max(others[row, 3], abs(time[j] - time[peak])), time[j]
    means = 2 * sums / np.maximum(counts, 1)
    return np.concatenate((means, np.minimum(counts, 2) / 2, np.log1p(others.ravel())))


@compiled(error_model="numpy")
def spread_and_events(time: np.ndarray, mag: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Times count from the first point."""
    nights, counts = np.zeros(len(time)), np.zeros(len(time))
    course, shares = np.zeros(_STRETCHES), np.zeros(_STRETCHES)
    night, dusk, within, pairs = 0, 0.0, 0.0, 0
    for j in range(len(time)):
        if time[j] - dusk > _NIGHT_DAYS:
            night, dusk = night + 1, time[j]
        elif j:
            within, pairs = within + abs(mag[j] - mag[j - 1]), pairs + 1
        nights[night], counts[night] = nights[night] + mag[j], counts[night] + 1
        i = int(_STRETCHES * time[j] / (1.0001 * time[-1] + 1e-9))
        course[i], shares[i] = course[i] + mag[j], shares[i] + 1
    spread, own = mag.std() + 1e-6, _quantiles(mag)
    nightly = _quantiles(nights[: night + 1] / counts[: night + 1])
    core = own[6] - own[5] + 0.05 * spread
    sizes = np.array([(within + spread) / (pairs + 1), core, np.median(error)])
    return np.concatenate(
        (
            np.arcsinh(own / core),
            np.arcsinh(own / 0.2),
            np.arcsinh(nightly / spread),
            np.log(sizes / spread + 0.01),
            np.arcsinh((course - shares * mag.mean()) / np.maximum(shares, 1) / spread),
            _about_the_peak(time, -mag, error),
            _about_the_peak(time, mag, error),
        )
    )


@compiled(error_model="numpy")
def second_modes(left: Series, power: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """The greatest `power` in what the fold has `left`, by `ratio` of frequency to the fold's."""
    tops = np.zeros(2 * len(_RATIOS) + 1)
    for i in range(len(power)):
        slower = min(ratio[i], 1 / ratio[i])
        if slower > 0.97:
            tops[-1] = max(tops[-1], power[i])
        elif slower > _RATIOS[0]:
            place = np.searchsorted(_RATIOS, slower) - 1 + len(_RATIOS) * (ratio[i] > 1)
            tops[place] = max(tops[place], power[i])
    gains = -len(left.time) * np.log(1 - np.minimum(tops, 0.99))
    return np.concatenate((np.log1p(gains / 20), 3 * np.log((gains + 5) / (np.median(gains) + 5))))
