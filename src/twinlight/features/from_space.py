"""Hand-made features of an evenly sampled curve: the rival that FALCO's embedding has to beat."""

from itertools import pairwise

import numpy as np
from scipy import fft, ndimage, signal

_BAND_EDGES = np.geomspace(1 / 700, 0.5, 17)  # cycles a cadence
_PEAKS, _SHARES = 5, (0.5, 5, 25, 75, 95, 99.5)


def _shape(values: np.ndarray) -> list[float]:
    spread = np.median(np.abs(values - np.median(values))) + 1e-12
    scaled = (values - values.mean()) / (values.std() + 1e-12)
    cuts = (np.percentile(values, _SHARES) - np.median(values)) / spread
    moments = np.mean(scaled**3), np.mean(scaled**4)
    crossings = np.log10(np.diff(scaled > 0).mean() + 1e-3)
    return [*np.log10([spread, values.std() + 1e-12]), crossings, *np.arcsinh([*moments, *cuts])]


def space_features(flux: np.ndarray) -> np.ndarray:
    """Of relative flux: its power in bands, its strongest peaks and their harmonics, its shape."""
    trend, flux = np.std(flux), signal.detrend(flux.astype(np.float64))
    size = fft.next_fast_len(max(4 * len(flux), 4096), real=True)
    power = np.abs(fft.rfft(flux * signal.windows.tukey(len(flux), 0.1), size)) ** 2 / len(flux)
    logs, edges = np.log10(power + 1e-20), np.rint(_BAND_EDGES * size).astype(int)
    bands = [np.log10(power[low:high].mean() + 1e-20) for low, high in pairwise(edges)]
    tops = ndimage.maximum_filter1d(logs, 9)
    peaks = np.argsort(-np.where(logs == tops, logs, -np.inf)[1:])[:_PEAKS] + 1
    harmonics = np.rint(peaks[0] * np.array([0.5, 1.5, 2, 3, 4])).astype(int).clip(max=size // 2)
    found = [
        *bands,
        *np.log10(peaks / size),
        logs[peaks[0]],
        *(np.array([*logs[peaks[1:]], *tops[harmonics], np.median(logs)]) - logs[peaks[0]]),
        *np.log10((np.array([trend, np.diff(flux).std()]) + 1e-12) / (flux.std() + 1e-12)),
        *_shape(flux),
        *_shape(np.diff(flux)),
        *_shape(flux - ndimage.median_filter(flux, 25)),
    ]
    return np.array(found, np.float32)
