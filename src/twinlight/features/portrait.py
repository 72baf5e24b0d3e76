"""A fixed-size picture of a curve or of a random half of it: folded, and by time lag.

Magnitudes are in units of the view's own standard deviation, so the picture is of shape alone.
"""

import numpy as np

from twinlight.core.kernels import compiled
from twinlight.features.pooled import Points
from twinlight.periodogram.exact import phasor

_BINS, _SCATTER_BINS, _LAGS = 32, 16, 14
FOLD, LAGS = 2 * _BINS + _SCATTER_BINS + 1, 3 * _LAGS
SIZE = FOLD + LAGS + 2  # the last two are log10 of the range and of the standard deviation
_HALF_FRACTIONS = (0.3, 0.5)
_FEWEST_POINTS, _MOST_POINTS = 8, 1000  # in a half
_FAST = {"contract", "reassoc", "nsz", "afn", "arcp"}
_WIDE, _NARROW = (np.exp(-5 * np.linspace(-1, 1, size) ** 2) for size in (9, 5))
_LAG_BLUR = 0.15 ** np.abs(np.subtract.outer(np.arange(_LAGS), np.arange(_LAGS)))


@compiled(fastmath=_FAST)
def _blur(values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Circular; the length is a power of two."""
    blurred = np.zeros(len(values))
    for i in range(len(values)):
        for k in range(len(kernel)):
            blurred[i] += kernel[k] * values[(i + k - len(kernel) // 2) & (len(values) - 1)]
    return blurred


@compiled(fastmath=_FAST, error_model="numpy")
def _fold(
    time: np.ndarray, mag: np.ndarray, weight: np.ndarray, frequency: float, out: np.ndarray
) -> np.ndarray:
    """The mean cycle, how alternate cycles differ, and the scatter by phase. Returns residuals.

    Phase zero is the faintest of the best sinusoid. Folding two cycles shows a binary's two minima.
    """
    size, real, imaginary = 2 * _BINS, 0.0, 0.0
    for j in range(len(time)):
        cosine, sine = phasor(frequency * time[j])
        real, imaginary = real + weight[j] * mag[j] * cosine, imaginary + weight[j] * mag[j] * sine
    place = (frequency * time - np.arctan2(imaginary, real) / (2 * np.pi) + 2) * _BINS
    cell = place.astype(np.int64)
    beyond = place - cell
    sums, weights = np.zeros(size), np.zeros(size)
    for j in range(len(time)):
        for i, share in ((cell[j], 1 - beyond[j]), (cell[j] + 1, beyond[j])):
            sums[i & (size - 1)] += share * weight[j] * mag[j]
            weights[i & (size - 1)] += share * weight[j]

    # A bin with few points leans on its neighbours.
    both, both_weights = sums[:_BINS] + sums[_BINS:], weights[:_BINS] + weights[_BINS:]
    smooth = _blur(both, _WIDE) / (_blur(both_weights, _WIDE) + 0.05)
    even = (both + 0.7 * smooth) / (both_weights + 0.7)
    left = _blur(sums - np.concatenate((even, even)) * weights, _NARROW) / (
        _blur(weights, _NARROW) + 1
    )
    odd = left[:_BINS] - left[_BINS:]
    out[:_BINS] = even
    out[_BINS:size] = odd if odd[:3].sum() > odd[-2:].sum() else -odd  # deeper minimum first

    model = np.concatenate((even + odd / 2, even - odd / 2))
    residual = np.empty(len(time))
    scatter, counts = np.zeros(_SCATTER_BINS), np.zeros(_SCATTER_BINS)
    for j in range(len(time)):
        before, after = model[cell[j] & (size - 1)], model[(cell[j] + 1) & (size - 1)]
        residual[j] = mag[j] - before - beyond[j] * (after - before)
        i = ((cell[j] + 1) >> 1) & (_SCATTER_BINS - 1)
        scatter[i] += abs(residual[j])
        counts[i] += 1
    usual = scatter.sum() / len(time) + 1e-3
    out[size : FOLD - 1] = 2 * np.log((scatter / usual + 3) / (counts + 3))
    out[FOLD - 1] = 3 * np.log10(usual) + 1.5
    return residual / usual


@compiled(fastmath=_FAST, error_model="numpy")
def _lags(time: np.ndarray, mag: np.ndarray, residual: np.ndarray, out: np.ndarray) -> None:
    """By lag from half an hour to years: the size of changes, their skew, and the residuals'."""
    sums, apart = np.zeros((_LAGS, 4)), 1
    while apart < len(time):  # a logarithmic choice of pairs, so that the cost is N log N
        for j in range(len(time) - apart):
            log_lag = np.log(np.float32(time[j + apart] - time[j] + 1e-4))
            i = min(max(int((log_lag + 4.2) * 1.15), 0), _LAGS - 1)
            change = mag[j + apart] - mag[j]
            sums[i, 0] += 1
            sums[i, 1] += abs(change)
            sums[i, 2] += change * abs(change)
            sums[i, 3] += abs(residual[j + apart] - residual[j])
        apart = int(1.6 * apart) + 1
    for i in range(_LAGS):  # lags that the cadence lacks take their neighbours' values
        pairs = size = skew = unexplained = 0.0
        for k in range(_LAGS):
            share = _LAG_BLUR[i, k]
            pairs, size = pairs + share * sums[k, 0], size + share * sums[k, 1]
            skew, unexplained = skew + share * sums[k, 2], unexplained + share * sums[k, 3]
        out[i] = 2 * np.log(size / pairs + 0.05)
        out[_LAGS + i] = skew / (pairs + 20)
        out[2 * _LAGS + i] = 3 * np.log(unexplained / pairs / np.sqrt(2) + 0.05)


@compiled(error_model="numpy")
def portrait(
    time: np.ndarray, mag: np.ndarray, weight: np.ndarray, frequency: float, out: np.ndarray
) -> None:
    """Fill `out`, of `SIZE`."""
    weight = weight / weight.mean()
    mag = mag - (weight * mag).mean()
    spread = np.sqrt((mag**2).mean()) + 1e-5
    mag /= spread
    _lags(time, mag, _fold(time, mag, weight, frequency, out[:FOLD]), out[FOLD:])
    out[-2], out[-1] = np.log10(spread * np.ptp(out[:_BINS]) + 1e-5), np.log10(spread)


@compiled()
def _draw(points: Points, rows: np.ndarray, frequency: float, out: np.ndarray) -> None:
    mag = points.mag[rows].astype(np.float64)
    portrait(points.time[rows], mag, points.weight[rows], frequency, out)


@compiled()
def whole_portraits(points: Points, frequency: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """(sources, SIZE)."""
    out = np.empty((len(sources), SIZE), np.float32)
    for n, i in enumerate(sources):
        _draw(points, np.arange(points.offsets[i], points.offsets[i + 1]), frequency[i], out[n])
    return out


@compiled()
def half_portraits(
    points: Points, frequency: np.ndarray, sources: np.ndarray, shown: np.ndarray, seed: int
) -> np.ndarray:
    """(2 * sources, SIZE): two disjoint random parts of each, in the bands that `shown` allows."""
    np.random.seed(seed)  # noqa: NPY002 (numba's generator, which each thread has its own of)
    out = np.empty((2 * len(sources), SIZE), np.float32)
    for n, i in enumerate(sources):
        start, count = points.offsets[i], points.offsets[i + 1] - points.offsets[i]
        lot, band = np.random.random(count), points.band[start : start + count]  # noqa: NPY002
        for view in (2 * n, 2 * n + 1):
            fraction = min(np.random.uniform(*_HALF_FRACTIONS), _MOST_POINTS / count)  # noqa: NPY002
            rows = np.flatnonzero((lot < fraction) & shown[view][band])
            if len(rows) < _FEWEST_POINTS:
                rows = np.sort(np.argsort(lot)[:_FEWEST_POINTS])
            _draw(points, start + rows, frequency[i], out[view])
            lot = 1 - lot
    return out


def soft_bins(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A network finds a narrow range in these more easily than in one number."""
    apart = (values.astype(np.float32).clip(knots[0], knots[-1])[:, None] - knots) / (
        knots[1] - knots[0]
    )
    return np.asarray(np.exp(-0.5 * np.minimum(apart**2, 60)))  # no subnormals, which are slow
