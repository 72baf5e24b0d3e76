"""A source as the network sees it. Neither its brightness nor its colour is shown, as those
depend on its distance, on the dust before it and on the survey."""

import numpy as np

from twinlight.curves.bands import wavelength_nm
from twinlight.features import portrait
from twinlight.features.variability.measure import Star
from twinlight.models.sky.events import second_modes, spread_and_events
from twinlight.periodogram.gls import normalise
from twinlight.periodogram.harmonics import fourier_series, series_at
from twinlight.periodogram.nufft import nufft_power
from twinlight.periodogram.search import SAMPLES_PER_PEAK, dominant

_PERIOD_KNOTS = np.linspace(-1.5, 3.3, 56, dtype=np.float32)
_ORBIT_KNOTS = np.linspace(-1.5, 3.3, 24, dtype=np.float32)
_RANGE_KNOTS = np.linspace(-3.0, 0.8, 17, dtype=np.float32)
_WIDEST_RATIO, _MOST_FREQUENCIES = 0.62, 200_000


def band_slope(star: Star, sizes: np.ndarray) -> tuple[float, float]:
    """Of log amplitude on log wavelength; and how well the bands can show it, from 0 to 1."""
    x, weight = np.log([wavelength_nm(band) for band in star.bands]), np.bincount(star.band)
    known = np.isfinite(x) & (sizes > 0)
    if known.sum() < 2:
        return 0.0, 0.0
    x, y, weight = x[known], np.log(sizes[known] * star.scales[known]), weight[known]
    x = x - weight @ x / weight.sum()
    grip = weight @ x**2
    return float(np.clip(weight @ (x * y) / (grip + 1e-9), -3, 3)), float(grip / (grip + 0.5))


def _by_band(star: Star, model: np.ndarray) -> list[float]:
    """Pulsators vary more in the blue, binaries about equally, and heated stars more in the red."""
    if len(star.bands) == 1:
        return [0.0] * 4
    _, residual, weight = star.search.series
    sums = [np.bincount(star.band, weight * own) for own in (model * residual, model**2)]
    folded, grip = band_slope(star, sums[0] / (sums[1] + 1e-12))
    return [grip, grip * folded, grip * band_slope(star, np.ones(len(star.bands)))[0], folded]


def describe(star: Star) -> np.ndarray:
    search, choice = star.search, star.choice
    series, frequency = choice.trial.series, dominant(choice.trial.series, choice.frequency)
    drawn, whole = np.empty(portrait.SIZE, np.float32), search.series
    mag, weight = whole.residual * search.spread, whole.weight.astype(np.float32)
    portrait.portrait(whole.time, mag, weight, frequency, drawn)

    terms = fourier_series(series, choice.frequency, max(min(len(mag) // 10, 10), 1), 6.0)
    model = series_at(terms, choice.frequency * whole.time)[0]
    left = normalise(whole.time, series.residual - model, series.weight**-0.5)
    start, reach = _WIDEST_RATIO * frequency, (1 / _WIDEST_RATIO - _WIDEST_RATIO) * frequency
    count = int(np.clip(reach * SAMPLES_PER_PEAK * search.baseline, 200, _MOST_FREQUENCIES))
    power = nufft_power(*left, start, reach / count, count)
    ratio = (start + reach / count * np.arange(count)) / frequency

    parts = [
        drawn,
        2 * portrait.soft_bins(-np.log10([frequency]), _PERIOD_KNOTS)[0],
        portrait.soft_bins(-np.log10([choice.frequency]), _ORBIT_KNOTS)[0],
        portrait.soft_bins(drawn[-2:], _RANGE_KNOTS).ravel(),
        choice.trial.descriptions[choice.chosen],
        choice.evidence,
        np.log(star.chances + 1e-3),
        [choice.is_eclipse, frequency > choice.frequency, choice.chances[choice.chosen]],
        np.arcsinh((search.noise.max(1) - search.noise.max()) / len(mag) * 20),
        spread_and_events(whole.time, search.mag, search.error),
        second_modes(left, power, ratio),
        _by_band(star, model),
    ]
    return np.nan_to_num(np.concatenate(parts, dtype=np.float32)).clip(-50, 50)
