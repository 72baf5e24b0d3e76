"""A source without its survey: a function that gives its magnitudes at any times."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from twinlight.curves.bands import wavelength_nm
from twinlight.features.variability.measure import PERIODIC, Star
from twinlight.features.variability.noise import STRENGTHS, TIMESCALES, noise_fits
from twinlight.models.sky.classes import CONSTANT, NEVER_PERIODIC, kind_of
from twinlight.periodogram.gls import normalise
from twinlight.periodogram.harmonics import fourier_series, series_at
from twinlight.simulate import rarities, variables
from twinlight.simulate.walks import bridge, red_noise

type Signal = Callable[[np.ndarray, Generator], np.ndarray]

_MOST_KNOTS, _FEWEST_POINTS = 150, 40
_VISUAL_NM = 560.0
_IRREGULAR = ("LPV", "YSO", "RS CVn", "AGN", "Blazar", "CV/Nova")


def _of(simulator: Callable[..., variables.Variable]) -> Signal:
    return lambda time, rng: simulator(time, rng).delta_mag


SIMULATORS: dict[str, list[Signal]] = {
    "RRab": [_of(variables.rr_ab)],
    "RRc": [_of(variables.rr_c)],
    "T2CEP": [rarities.w_virginis],
    "ACEP": [rarities.anomalous_cepheid],
    "DSCT": [rarities.many_modes, rarities.many_modes, rarities.high_amplitude],
    "LPV": [*[rarities.red_giant] * 3, rarities.mira, _of(variables.long_period)],
    "EA": [rarities.detached],
    "EB/EW": [rarities.close_binary, rarities.close_binary, _of(variables.contact_binary)],
    "RS CVn": [_of(variables.spotted), rarities.changing_spots],
    "Reflection": [rarities.reflecting],
    "YSO": [_of(variables.young_star)],
    "AGN": [rarities.quasar],
    "Blazar": [_of(variables.blazar)],
    "CV/Nova": [*[rarities.dwarf_nova] * 4, rarities.polar],
    "SN": [rarities.supernova],
    "Flare": [rarities.flare_star],
    "Microlensing": [rarities.microlensed],
    CONSTANT: [lambda time, _: np.zeros(len(time))],
}


def wavelengths_nm(bands: np.ndarray) -> np.ndarray:
    """A band that is not known is taken to be visual."""
    return np.asarray(np.nan_to_num([wavelength_nm(own) for own in bands], nan=_VISUAL_NM))


class Template(NamedTuple):
    signal: Signal
    nanometres: float = _VISUAL_NM
    roughness: float = 0.0  # what it keeps of its survey's noise, which no view may show
    period: float = 0.0


def _nightly(time: np.ndarray, mag: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    night = np.cumsum(np.diff(time, prepend=time[0]) > min(0.3, time[-1] / _MOST_KNOTS))
    night = night * min(night[-1] + 1, _MOST_KNOTS) // (night[-1] + 1)
    counts = np.bincount(night)
    return np.bincount(night, time) / counts, np.bincount(night, mag) / counts


def _wandering(time: np.ndarray, mag: np.ndarray, keeps_peaks: bool) -> Signal | None:
    """A random walk through the nightly means, less their noise, with their own distribution."""
    knots, means = _nightly(time, mag)
    if len(knots) < 12 or not means.std():
        return None
    fits = noise_fits(*normalise(knots, means, None))[3:]
    row, column = np.unravel_index(fits.argmax(), fits.shape)
    timescale, level = TIMESCALES[3 + row], np.median(means)
    if keeps_peaks:  # outbursts between two nights are as likely as noise to the filter
        timescale = max(timescale, 5)
    elif fits.max() - fits[0, 0] < 8:
        return None
    else:
        alike = STRENGTHS[column] * np.exp(-np.abs(knots[:, None] - knots) / timescale)
        means = level + alike @ np.linalg.solve(alike + np.eye(len(knots)), means - level)
    scores = ndtri((means.argsort().argsort() + 0.5) / len(means))

    def signal(new: np.ndarray, rng: Generator) -> np.ndarray:
        spare = knots[-1] - np.ptp(new)
        walk = bridge(rng, new - new[0] + spare * rng.random(), knots, scores, timescale)
        return np.asarray(np.interp(walk, np.sort(scores), np.sort(means)) - level)

    return signal


def _fading(time: np.ndarray, mag: np.ndarray) -> Signal | None:
    """A supernova that was followed closely, and that is carried on beyond its last point."""
    knots, means = _nightly(time, mag)
    if len(knots) < 10 or np.diff(knots).max() > 25 or np.ptp(means) < 0.7:
        return None
    near = np.exp(-0.5 * ((knots[:, None] - knots) / 2) ** 2)
    means = near @ means / near.sum(1)
    days = np.r_[knots[0] - 12, knots, knots[-1] + 400] - knots[means.argmin()]
    fading = np.r_[10, means - means.min(), 10]

    def signal(new: np.ndarray, rng: Generator) -> np.ndarray:
        age = new - rng.choice(new) + rng.uniform(-10, 20)
        return rarities.on_a_galaxy(np.interp(age, days, fading), rng)

    return signal


def _cycle(star: Star, frequency: float) -> tuple[np.ndarray, np.ndarray]:
    """A Fourier series that no outlier has pulled on, and what it leaves."""
    search = star.search
    harmonics = int(np.clip(min(len(search.time) / 8, frequency * search.baseline), 1, 25))
    errors = search.errors
    for _ in range(2):
        series = normalise(search.time, search.mag, errors)
        spread = np.sqrt(series.weight @ (search.mag - series.weight @ search.mag) ** 2)
        terms = spread * fourier_series(series, frequency, harmonics, 5.0)
        left = spread * series.residual - series_at(terms, frequency * search.time)[0]
        usual = 1.4826 * np.median(np.abs(left)) + 1e-6
        errors = search.errors * np.maximum(np.abs(left) / (4 * usual), 1)
    return terms, left.clip(-4 * usual, 4 * usual)


def _repeating(
    label: str, terms: np.ndarray, period: float, time: np.ndarray, rng: Generator
) -> np.ndarray:
    kind, lots = kind_of(label), rng.random(4)
    phase, size = time / period + rng.random(), 1.0
    if lots[0] < kind.unsteady:
        memory = period * variables.log_uniform(rng, *((3, 30) if period > 20 else (50, 3000)))
        phase = phase + 0.1 * lots[1] ** 2 * red_noise(rng, time, memory)
        size = np.exp(0.25 * lots[2] * red_noise(rng, time, memory))
    mag = size * series_at(terms, phase)[0]
    ratio = {"RRd": 1 / rng.normal(0.7448, 0.0013), "DSCT": rng.choice([0.772, lots[1] + 0.5])}
    if label == "RRd" or (label == "DSCT" and lots[0] < 0.35):
        second = np.sin(2 * np.pi * (time / (period * ratio[label]) + lots[3]))
        second *= np.hypot(*terms[1:3]) * rng.uniform(0.2, 0.9)
        mag = mag + second * (1 - 1.2 * mag)  # modes are not independent
    return np.asarray(mag)


def _frequency(star: Star, period: float) -> float | None:
    """The one measured, or the multiple of it that the catalogue has."""
    found = star.choice.frequency
    if not period > 0:
        return found if star.chances.argmax() == PERIODIC else None
    misses = np.abs(found * period * np.array([0.5, 1, 2]) - 1)
    agrees = misses.min() < (0.03 if period > 20 else 0.001)
    return float(found * 2.0 ** (misses.argmin() - 1)) if agrees else None


def template_of(star: Star, label: str, period: float, nanometres: float) -> Template | None:
    """None if the curve is too poor. `period` is the catalogue's, if it has one."""
    search, is_irregular = star.search, label in _IRREGULAR or not kind_of(label).family
    if label == "SN":
        rows = star.band == np.bincount(star.band).argmax()
        mag = search.mag[rows] * star.scales[star.band[rows]]
        signal = _fading(search.time[rows], mag)
        return signal and Template(signal, nanometres, 0.03)
    if len(search.time) < _FEWEST_POINTS or label in ("Flare", CONSTANT):
        return None
    frequency = None if label in (*NEVER_PERIODIC, "CV/Nova") else _frequency(star, period)
    if not frequency:
        keeps_peaks = label == "CV/Nova" or not kind_of(label).family
        mag = search.mag if keeps_peaks else search.series.residual * search.spread
        signal = _wandering(search.time, mag, keeps_peaks) if is_irregular else None
        return signal and Template(signal, nanometres)
    terms, left = _cycle(star, frequency)
    cycle = partial(_repeating, label, terms, 1 / frequency)
    facts = nanometres, 0.7 * left.std() * np.sqrt(len(terms) / len(left)), 1 / frequency
    if is_irregular and (rest := _wandering(search.time, left, False)):
        return Template(lambda time, rng: cycle(time, rng) + rest(time, rng), *facts)
    return Template(cycle, *facts)
