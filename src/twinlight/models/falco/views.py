"""Other ways in which a window might have come out, for `coding: spectra` to learn from."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import map_coordinates

from twinlight.models.falco.settings import SHORTEST_SPECTRUM
from twinlight.models.falco.spectra import spectral_tokens
from twinlight.models.falco.windows import Windows

_SHORTEST_SHARE = 0.3
_LOG_SPEEDS, _LOG_SIZE = (-1, 0.8), 0.6
_FAINT_STAR_NOISE, _CLEAR_SIGMAS, _LEAST_LIGHT = 3e-4, 3, 0.02


def _noise_of(flux: np.ndarray) -> np.ndarray:
    """A fast pulsator's steps are no noise, hence the cap."""
    return np.minimum(np.median(np.abs(np.diff(flux, 3)), 1, keepdims=True) / 3, _FAINT_STAR_NOISE)


def _length(whole: int, rng: Generator) -> int:
    least = max(_SHORTEST_SHARE * whole, SHORTEST_SPECTRUM)
    return int(rng.triangular(least - 1, whole, whole))


def _with_gaps(flux: np.ndarray, measured: np.ndarray, rng: Generator) -> Windows:
    """Half of them lose a stretch, and a quarter lose single cadences too."""
    cadence, flux = np.arange(flux.shape[1]), flux.astype(np.float32)
    start, share = rng.random((2, len(flux), 1))
    is_lost = np.abs(cadence / len(cadence) - start) < (share - 0.5) / 6
    is_lost |= rng.random(flux.shape) < (share - 0.75) / 3
    kept = measured & ~is_lost
    kept |= kept.sum(1, keepdims=True) < SHORTEST_SPECTRUM / 4
    for row, own in zip(flux, kept, strict=True):
        row[:] = np.interp(cadence, cadence[own], row[own])
    return flux, kept


def observed_again(windows: Windows, rng: Generator) -> Windows:
    """The same stars for a shorter time, with more noise and other gaps."""
    count, whole = windows[0].shape
    length = _length(whole, rng)
    rows = rng.integers(whole - length + 1, size=(count, 1)) + np.arange(length)
    flux, measured = (np.take_along_axis(own, rows, 1) for own in windows)
    noise = _noise_of(flux) * rng.uniform(-1.5, 1.5, (count, 1)).clip(0)
    return _with_gaps(rng.normal(flux * rng.lognormal(0, 0.1, (count, 1)), noise), measured, rng)


def diluted(windows: Windows, rng: Generator) -> Windows:
    """The same stars with much of another's light, though still well above the noise."""
    flux, measured = windows
    noise = _FAINT_STAR_NOISE * 10 ** rng.uniform(-1, 0, (len(flux), 1))
    least = (_CLEAR_SIGMAS * noise / flux.std(1, keepdims=True)).clip(_LEAST_LIGHT, 1)
    share = least ** rng.random(least.shape)
    return observed_again((rng.normal(flux * share, noise * (1 - share)), measured), rng)


def kindred(windows: Windows, rng: Generator) -> Windows:
    """Stars of the same kind that are faster or slower, and stronger or weaker."""
    flux, _ = windows
    count, whole = flux.shape
    length = _length(whole, rng)
    speed = np.exp(rng.uniform(*_LOG_SPEEDS, (count, 1))).clip(max=(whole - 1) / length)
    places = rng.random((count, 1)) * (whole - 1 - speed * length) + speed * np.arange(length)
    drawn = [
        map_coordinates(*own, mode="mirror") for own in zip(flux, places[:, None], strict=True)
    ]
    size, noise = rng.lognormal(0, _LOG_SIZE, (count, 1)), rng.lognormal(-0.2, 0.5, (count, 1))
    flux = rng.normal(size * drawn, noise * _noise_of(flux))
    return _with_gaps(flux, np.ones(flux.shape, bool), rng)


def token_views(windows: Windows, same: int, kin: int, rng: Generator) -> np.ndarray:
    """(windows, 1 + same + kin, tokens, size): as they are, `observed_again`, and `kindred`."""
    makers = [observed_again] * same + [kindred] * kin
    others = (spectral_tokens(*make(windows, rng)) for make in makers)
    return np.stack([spectral_tokens(*windows), *others], 1)
