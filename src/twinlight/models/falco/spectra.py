"""The tokens of `coding: spectra`: a window seen by frequency, by lag, by phase and by flux."""

from functools import cache

import numpy as np
from scipy import fft, ndimage

TOKENS, TOKEN_SIZE = 18, 16
SIZES, SPECTRUM = slice(0, 1), slice(2, 5)  # the tokens of amplitudes, and of all but slow power
_PADDED = 4096
_LOWEST = 4  # of the padded frequencies: 21 days at Kepler's cadence
_BAND_WIDTH = 0.12  # of the frequency. Narrower bands give a giant's log g more noise.
_SPIKE_SIGMAS, _TINY = 3, 1e-7
_SHARES = (1 + np.tanh(np.linspace(-3.4, 3.4, TOKEN_SIZE))) / 2
_PEAK_EDGES = np.rint(np.geomspace(22, _PADDED // 2 + 20, TOKEN_SIZE + 1) - 20).astype(int)
_LAG_EDGES = np.rint(np.geomspace(4, 704, TOKEN_SIZE + 1) - 3).astype(int)
_RANKS = np.rint(np.geomspace(3, 2000, TOKEN_SIZE)).astype(int)


@cache
def _bands() -> np.ndarray:
    """(frequencies, bands): Gaussians that are evenly spaced in log frequency."""
    centres = np.geomspace(6, _PADDED / 2, 4 * TOKEN_SIZE)
    offsets = np.arange(_PADDED // 2 + 1)[:, None] - centres
    weights = np.exp(-0.5 * (offsets / np.hypot(_BAND_WIDTH * centres, 1.5)) ** 2)
    weights[weights < 1e-9] = 0  # denormal numbers are slow
    return np.asarray(weights / weights.sum(0), np.float32)


def _running_mean(flux: np.ndarray, cadences: int) -> np.ndarray:
    return np.asarray(ndimage.uniform_filter1d(flux, cadences))


def running_median(flux: np.ndarray, cadences: int) -> np.ndarray:
    """Of each row. SciPy is quick only in one dimension."""
    return np.array([ndimage.median_filter(row, cadences, mode="mirror") for row in flux])


def _distributions(series: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (windows, filters, cadences): the quantiles in units of their spread, and its log."""
    ordered = np.sort(np.where(measured[:, None], series, np.inf))
    ranks = np.rint(_SHARES * (measured.sum(1)[:, None, None] - 1)).astype(int)
    cuts = np.take_along_axis(ordered, ranks, 2)
    middle, spread = cuts[..., 7:9].mean(2, keepdims=True), cuts[..., 9:10] - cuts[..., 6:7] + _TINY
    return np.arcsinh((cuts - middle) / spread), np.log10(spread[..., 0])


def _folded(
    flux: np.ndarray, measured: np.ndarray, frequency: np.ndarray, bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean fold from its minimum, in standard deviations; and the log of what it leaves."""
    phase = (frequency[:, None] * bins * np.arange(flux.shape[1])).astype(int) % bins
    cells = (phase + bins * np.arange(len(flux))[:, None])[measured]
    counts, sums = (
        np.bincount(cells, weights, len(flux) * bins).reshape(-1, bins)
        for weights in (None, flux[measured])
    )
    means, total = sums / np.maximum(counts, 1), (flux**2 * measured).sum(1) + _TINY**2
    order = (means.argmin(1)[:, None] + np.arange(bins)) % bins
    fold = np.take_along_axis(means, order, 1) / np.sqrt(total / measured.sum(1))[:, None]
    return fold, np.log10((1 - (sums * means).sum(1) / total).clip(0) + 1e-6) / 2


def _strongest(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest peak's place between the frequencies, and its height."""
    peak = _LOWEST + logs[:, _LOWEST:-1].argmax(1)
    left, top, right = np.take_along_axis(logs, peak[:, None] + np.arange(-1, 2), 1).T
    shift = (left - right) / np.minimum(2 * (left - 2 * top + right), -1e-9)
    return peak + shift.clip(-0.5, 0.5), top[:, None]


def spectral_tokens(flux: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """(windows, `TOKENS`, `TOKEN_SIZE`) of relative flux, (windows, cadences), with gaps filled."""
    ramp = np.linspace(-1, 1, flux.shape[1], dtype=np.float32)
    slope = (flux * ramp).sum(1) / (ramp @ ramp)
    flux = flux - flux.mean(1, keepdims=True) - slope[:, None] * ramp
    steps, smooth = np.diff(flux, prepend=flux[:, :1]), running_median(flux, 5)
    is_spike = np.abs(flux - smooth) > _SPIKE_SIGMAS * steps.std(1, keepdims=True)
    taper = np.sin(np.minimum(12 * (1 - np.abs(ramp)) + 1e-3, 1) * np.pi / 2) ** 2
    waves = fft.rfft(np.where(is_spike, smooth, flux) * taper, _PADDED)
    power = (waves.real**2 + waves.imag**2) / (taper**2 * measured).sum(1, keepdims=True) + 1e-16
    logs, spectrum = np.log10(power), np.log10(power @ _bands())

    filtered = [
        *(flux, flux - _running_mean(flux, 97), flux - _running_mean(flux, 13)),
        *(steps, _running_mean(steps, 5), smooth - running_median(flux, 49)),
    ]
    shapes, spreads = _distributions(np.stack(filtered, 1), measured)
    peak, height = _strongest(logs)
    fold, left = _folded(flux, measured, peak / _PADDED, TOKEN_SIZE)
    _, left_by_double = _folded(flux, measured, peak / _PADDED / 2, 2 * TOKEN_SIZE)
    harmonics = peak[:, None] * np.arange(1, TOKEN_SIZE + 1) / 2
    aliased = np.rint(np.abs((harmonics + _PADDED / 2) % _PADDED - _PADDED / 2)).astype(int)
    echoes = fft.irfft(power)[:, : _LAG_EDGES[-1]]
    echoes /= echoes[:, :1]
    size = flux.std(1) + _TINY
    parts = [
        *(spreads, spreads[:, 1:] - spreads[:, :1]),
        np.log10([size, np.abs(slope) / size + 0.01, peak]).T,
        np.transpose([left, left_by_double]),
        spectrum,
        spectrum.reshape(-1, TOKEN_SIZE, 4).mean(2) - spectrum.mean(1, keepdims=True),
        np.maximum.reduceat(logs[:, :-1], _PEAK_EDGES[:-1], 1)
        - np.add.reduceat(logs[:, :-1], _PEAK_EDGES[:-1], 1) / np.diff(_PEAK_EDGES),
        np.sort(logs)[:, -_RANKS] - height,
        *(own.reduceat(echoes, _LAG_EDGES[:-1], 1) for own in (np.maximum, np.minimum)),
        shapes.reshape(len(flux), -1),
        fold,
        np.take_along_axis(logs, aliased, 1) - height,
    ]
    return np.hstack(parts, dtype=np.float32).reshape(len(flux), TOKENS, TOKEN_SIZE)
