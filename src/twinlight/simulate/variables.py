"""Noise-free variability of the paper's 14 classes.

Periods, amplitudes and shapes are drawn from rough textbook ranges, which overlap between classes
as the real ones do. They make a plausible test bed, not a population model.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter


class Variable(NamedTuple):
    delta_mag: np.ndarray  # in r, at the times asked for; positive is fainter
    period_days: float  # NaN if there is none
    simbad_type: str


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def deal(shares: Sequence[float], count: int, seed: int) -> np.ndarray:
    """An index into `shares` for each of `count` sources, in those proportions and shuffled."""
    edges = np.cumsum(shares) / np.sum(shares)
    return np.random.default_rng(seed).permutation(
        np.searchsorted(edges, (np.arange(count) + 0.5) / count)
    )


def _phase(time: np.ndarray, period: float, rng: Generator) -> np.ndarray:
    return np.asarray((time / period + rng.random()) % 1)


def random_walk(time: np.ndarray, tau_days: float, rng: Generator) -> np.ndarray:
    """A damped random walk of unit variance."""
    grid = np.arange(time.min(), time.max() + tau_days, min(tau_days / 4, 1.0))
    memory = np.exp(-(grid[1] - grid[0]) / tau_days)
    kicks = rng.normal(size=len(grid))
    kicks[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(np.interp(time, grid, lfilter([1.0], [1.0, -memory], kicks)))


def _pulsation(phase: np.ndarray, skew: float) -> np.ndarray:
    """Range about 1: a sinusoid at `skew` 0, nearing a fast rise and slow decline at 0.7."""
    angle = 2 * np.pi * phase
    return np.asarray(
        np.arctan2(-skew * np.sin(angle), 1 - skew * np.cos(angle)) / (2 * np.arcsin(skew))
    )


def _dip(phase: np.ndarray, centre: float, width: float) -> np.ndarray:
    distance = np.abs((phase - centre + 0.5) % 1 - 0.5) / (width / 2)
    return np.asarray(np.cos(np.pi / 2 * np.minimum(distance, 1)) ** 2)


def _bursts(time: np.ndarray, every_days: float, fade_days: float, rng: Generator) -> np.ndarray:
    """Fast rises to about 1 and exponential declines."""
    count = int(np.ptp(time) / every_days) + 3
    starts = time.min() - every_days * rng.random() + np.arange(count) * every_days
    starts[1:] += rng.uniform(-0.45, 0.45, count - 1) * every_days
    latest = np.searchsorted(starts, time, side="right") - 1
    age = (time - starts[latest]) / fade_days
    return np.asarray(rng.uniform(0.6, 1, count)[latest] * np.minimum(8 * age, 1) * np.exp(-age))


def rr_ab(time: np.ndarray, rng: Generator) -> Variable:
    period = float(np.clip(rng.normal(0.57, 0.07), 0.4, 0.9))
    amplitude = np.clip(0.75 - 2.2 * (period - 0.57) + rng.normal(0, 0.13), 0.2, 1.3)
    blazhko = (rng.random() < 0.3) * 0.15 * np.sin(2 * np.pi * _phase(time, 60, rng))
    wave = _pulsation(_phase(time, period, rng), rng.uniform(0.5, 0.8))
    return Variable(amplitude * (1 + blazhko) * wave, period, "RRLyrae")


def rr_c(time: np.ndarray, rng: Generator) -> Variable:
    period = float(np.clip(rng.normal(0.32, 0.045), 0.2, 0.48))
    wave = _pulsation(_phase(time, period, rng), rng.uniform(0.08, 0.3))
    return Variable(rng.uniform(0.22, 0.5) * wave, period, "RRLyrae")


def cepheid(time: np.ndarray, rng: Generator) -> Variable:
    type_two = rng.random() < 0.2
    period = log_uniform(rng, 0.9, 30) if type_two else log_uniform(rng, 1.5, 15)
    wave = _pulsation(_phase(time, period, rng), rng.uniform(0.15, 0.65))
    kind = "Type2Cep" if type_two else "ClassicalCep"
    return Variable(rng.uniform(0.25, 0.9) * wave, period, kind)


def delta_scuti(time: np.ndarray, rng: Generator) -> Variable:
    period = log_uniform(rng, 0.04, 0.2)
    wave = _pulsation(_phase(time, period, rng), rng.uniform(0.1, 0.55))
    overtone = rng.uniform(0, 0.15) * np.sin(2 * np.pi * _phase(time, 0.77 * period, rng))
    return Variable(log_uniform(rng, 0.08, 0.5) * (wave + overtone), period, "delSctV*")


def long_period(time: np.ndarray, rng: Generator) -> Variable:
    mira = rng.random() < 0.2
    period = rng.uniform(180, 500) if mira else log_uniform(rng, 40, 350)
    amplitude = rng.uniform(2.5, 5) if mira else log_uniform(rng, 0.25, 1.6)
    wander = (0.03 if mira else 0.15) * random_walk(time, 5 * period, rng)
    wave = _pulsation(_phase(time, period, rng) + wander, rng.uniform(0.05, 0.3))
    wave += (0.04 if mira else 0.18) * random_walk(time, 2 * period, rng)
    return Variable(amplitude * wave, period, "Mira" if mira else "LongPeriodV*")


def spotted(time: np.ndarray, rng: Generator) -> Variable:
    period = log_uniform(rng, 0.5, 25)
    angle = 2 * np.pi * _phase(time, period, rng) + 0.6 * random_walk(time, 900, rng)
    wave = (1 + 0.3 * random_walk(time, 400, rng)) * np.sin(angle) + 0.15 * np.sin(2 * angle)
    wave += 0.4 * random_walk(time, 800, rng)
    return Variable(log_uniform(rng, 0.03, 0.13) * wave, period, "RSCVnV*")


def detached_binary(time: np.ndarray, rng: Generator) -> Variable:
    period = log_uniform(rng, 0.45, 8)
    phase, width = _phase(time, period, rng), rng.uniform(0.14, 0.24) * period**-0.25
    eclipses = _dip(phase, 0, width) + rng.uniform(0.05, 0.95) * _dip(phase, 0.5, width)
    tides = rng.uniform(0, 0.03) * np.cos(4 * np.pi * phase)
    return Variable(log_uniform(rng, 0.25, 1.5) * eclipses + tides, period, "EclBin")


def contact_binary(time: np.ndarray, rng: Generator) -> Variable:
    period = 0.22 + float(rng.lognormal(np.log(0.16), 0.7))
    angle = 2 * np.pi * _phase(time, period, rng)
    wave = np.cos(2 * angle) + rng.uniform(0.12, 0.3) * np.cos(4 * angle)
    wave += rng.uniform(0, 0.3) * np.cos(angle) + rng.normal(0, 0.04) * np.sin(angle)
    return Variable(rng.uniform(0.08, 0.36) * wave, period, "EclBin")


def cataclysmic(time: np.ndarray, rng: Generator) -> Variable:
    flicker = rng.normal(0, rng.uniform(0.03, 0.15), len(time))
    if rng.random() < 0.13:  # as in the paper's Sect. 5.1, some are really eclipsing binaries
        binary = detached_binary(time, rng)
        return binary._replace(delta_mag=binary.delta_mag + flicker / 4)
    bursts = _bursts(time, log_uniform(rng, 20, 200), rng.uniform(4, 12), rng)
    drift = 0.15 * random_walk(time, 30, rng)
    return Variable(flicker + drift - rng.uniform(1.5, 4.5) * bursts, np.nan, "CataclyV*")


def young_star(time: np.ndarray, rng: Generator) -> Variable:
    """Spots, accretion bursts, dust dips or none that dominates (Cody et al. 2014)."""
    period, amplitude = log_uniform(rng, 1.5, 12), log_uniform(rng, 0.15, 1.2)
    phase, noise = _phase(time, period, rng), random_walk(time, log_uniform(rng, 2, 40), rng)
    wave, periodic = [
        (0.25 * np.sin(2 * np.pi * phase) + 0.04 * noise, True),
        (_dip(phase, 0, 0.4) * np.exp(0.45 * noise) + 0.1 * noise, True),
        (0.8 * np.maximum(noise, 0) ** 1.6, False),
        (0.08 * noise - 1.5 * _bursts(time, rng.uniform(15, 50), rng.uniform(2, 6), rng), False),
        (0.35 * noise, False),
    ][rng.integers(5)]
    return Variable(amplitude * wave, period if periodic else np.nan, "YSO")


def active_nucleus(
    time: np.ndarray, rng: Generator, sigma_mag: tuple[float, float], simbad_type: str
) -> Variable:
    walk = random_walk(time, log_uniform(rng, 100, 1200), rng)
    return Variable(log_uniform(rng, *sigma_mag) * walk, np.nan, simbad_type)


def blazar(time: np.ndarray, rng: Generator) -> Variable:
    slow = random_walk(time, log_uniform(rng, 60, 500), rng)
    flares = np.exp(0.7 * random_walk(time, log_uniform(rng, 3, 20), rng))
    return Variable(log_uniform(rng, 0.12, 0.6) * (slow - 0.5 * flares), np.nan, "BLLac")


def supernova(time: np.ndarray, rng: Generator) -> Variable:
    """A supernova on top of its host, which is what photometry on science images sees."""
    age = np.clip((time - rng.choice(time)) / rng.uniform(0.85, 1.25), -100, None)
    flux = (np.exp(-age / 19) + 0.05 * np.exp(-age / 70)) / (1 + np.exp(-age / 3))
    return Variable(-2.5 * np.log10(1 + log_uniform(rng, 1.5, 15) * flux), np.nan, "Supernova")


class Population(NamedTuple):
    vary: Callable[[np.ndarray, Generator], Variable]
    share: float  # the "balanced" column of Table 1, so that a small sample has every class
    r_mag: tuple[float, float]
    g_minus_r: float
    g_amplitude: float  # over the amplitude in r; the inverse serves for i


_quasar = partial(active_nucleus, sigma_mag=(0.1, 0.3), simbad_type="QSO")
_seyfert = partial(active_nucleus, sigma_mag=(0.04, 0.18), simbad_type="Seyfert1")

POPULATIONS = {
    "QSO": Population(_quasar, 10.2, (18.0, 20.0), 0.2, 1.2),
    "RRab": Population(rr_ab, 10.0, (14.0, 19.0), 0.3, 1.35),
    "RRc": Population(rr_c, 9.6, (14.0, 18.5), 0.15, 1.35),
    "EB/EW": Population(contact_binary, 9.5, (13.5, 18.0), 0.7, 1.05),
    "CV/Nova": Population(cataclysmic, 9.5, (16.5, 19.5), 0.1, 1.1),
    "LPV": Population(long_period, 9.3, (13.5, 16.0), 2.2, 1.25),
    "EA": Population(detached_binary, 8.0, (13.5, 18.0), 0.7, 1.1),
    "AGN": Population(_seyfert, 6.5, (17.0, 19.3), 0.7, 1.5),
    "DSCT": Population(delta_scuti, 6.4, (13.5, 18.0), 0.25, 1.35),
    "SN Ia": Population(supernova, 6.0, (18.0, 19.8), 0.7, 1.2),
    "YSO": Population(young_star, 5.1, (14.0, 18.5), 1.4, 1.25),
    "CEP": Population(cepheid, 4.7, (13.0, 16.5), 1.1, 1.45),
    "RS CVn": Population(spotted, 2.8, (13.0, 16.5), 0.9, 1.2),
    "Blazar": Population(blazar, 2.5, (16.0, 19.3), 0.5, 1.05),
}
