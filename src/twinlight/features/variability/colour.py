"""Whether an evenly sampled curve is more than white noise."""

import numpy as np
lazy from scipy.special import gammaincc

_FALSE_ALARM, _LEAST_EXCESS = 1e-6, 1.3
_BANDS, _MAD_LIMIT, _SLOWEST_DAYS = 8, 6, 10


def is_coloured(time: np.ndarray, mag: np.ndarray) -> bool:
    """Whether any band of frequencies, or any one of them, has more power than the quietest band.

    Changes slower than ten days are left out, since a telescope makes those too.
    """
    centred = mag - np.median(mag)
    limit = _MAD_LIMIT * np.median(np.abs(centred))
    power = np.abs(np.fft.rfft(centred.clip(-limit, limit) * np.hanning(len(mag)) ** 0.25)) ** 2
    first = max(int(len(mag) * np.median(np.diff(time)) / _SLOWEST_DAYS), 2)
    edges = np.unique(np.geomspace(first, len(power), _BANDS + 1).astype(int))
    counts = np.diff(edges)
    means = np.add.reduceat(power[: edges[-1]], edges[:-1]) / counts
    floor = _LEAST_EXCESS * means[-2:].min() + 1e-30
    of_peak = len(power) * np.exp(-power[first:].max() / floor)
    return bool(min(of_peak, *gammaincc(counts, counts * means / floor)) < _FALSE_ALARM)
