"""A small Kepler field: FALCO's classes, giants whose noise follows log g, and flare stars.

Like `variables.py`, it is a plausible test bed and not a population model.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from twinlight.curves.cache import SHARD_POINTS
from twinlight.curves.container import Curves, from_points
from twinlight.io.labels import complete
from twinlight.simulate import variables
from twinlight.simulate.kepler_settings import SimulateKeplerSettings
from twinlight.simulate.variables import log_uniform

CADENCE_DAYS = 0.0204336
_QUARTER_DAYS = 93.0
_FLARE_SPACING_DAYS = 200 * CADENCE_DAYS / 0.03  # so that 3% of windows of 200 hold one


class Star(NamedTuple):
    flux: np.ndarray  # relative, about zero
    logg: float = np.nan


def _coloured(
    time: np.ndarray, density: Callable[[np.ndarray], np.ndarray], rng: Generator
) -> np.ndarray:
    """Gaussian noise whose one-sided power `density` takes, and is per, microhertz."""
    cadence = np.rint((time - time[0]) / CADENCE_DAYS).astype(int)
    size, seconds = 2 ** int(cadence[-1]).bit_length(), CADENCE_DAYS * 86400
    gain = np.sqrt(density(1e6 * np.fft.rfftfreq(size, seconds)) * 1e6 / (2 * seconds))
    return np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * gain)[cadence]


def giant(time: np.ndarray, rng: Generator, logg: float) -> Star:
    """Two granulation terms and a comb of modes, all set by the frequency of maximum power."""
    numax = 3090 * 10 ** (logg - 4.438) * rng.normal(1.1, 0.02)
    rms, spacing = 3.4e-3 * numax**-0.61 * rng.lognormal(0, 0.1), 0.27 * numax**0.76

    def density(nu: np.ndarray) -> np.ndarray:
        granulation = sum(
            0.9 * rms**2 / knee / (1 + (nu / knee) ** 4) for knee in (0.3 * numax, 0.95 * numax)
        )
        envelope = 2.5 * rms**2 / numax * np.exp(-0.5 * ((nu - numax) / (0.28 * numax**0.88)) ** 2)
        return np.asarray(granulation + envelope * 3 * np.cos(2 * np.pi * nu / spacing) ** 8)

    return Star(_coloured(time, density, rng), logg)


def _modes(time: np.ndarray, rng: Generator, per_day: tuple[float, float], count: int) -> Star:
    centre = log_uniform(rng, *per_day)
    frequencies, sizes = centre * rng.lognormal(0, 0.18, count), rng.pareto(1.5, count) + 0.2
    waves = np.sin(2 * np.pi * (frequencies[:, None] * time + rng.random((count, 1))))
    return Star(log_uniform(rng, 2e-4, 5e-3) * (sizes[:, None] * waves).sum(0) / sizes.max())


def _from_magnitudes(
    *kinds: Callable[[np.ndarray, Generator], variables.Variable], least: float
) -> Callable[[np.ndarray, Generator], Star]:
    def vary(time: np.ndarray, rng: Generator) -> Star:
        delta_mag = kinds[rng.integers(len(kinds))](time, rng).delta_mag
        return Star(10 ** (-0.4 * log_uniform(rng, least, 1) * delta_mag) - 1)

    return vary


def _rotator(time: np.ndarray, rng: Generator) -> Star:
    return Star(log_uniform(rng, 0.01, 0.2) * variables.spotted(time, rng).delta_mag)


def _contact_or_rotator(time: np.ndarray, rng: Generator) -> Star:
    contact = _from_magnitudes(variables.contact_binary, least=0.02)
    return (contact if rng.random() < 0.3 else _rotator)(time, rng)


def _instrument(time: np.ndarray, rng: Generator) -> Star:
    """Jumps that relax, as after a pointing change."""
    age = time - rng.choice(time, 8)[:, None]
    jumps = rng.normal(size=(8, 1)) * (age > 0) * np.exp(-np.abs(age) / rng.uniform(1, 10))
    return Star(log_uniform(rng, 3e-4, 3e-3) * jumps.sum(0))


_FLARE_STAR = ""  # these have no class, as in the flare catalogue
POPULATIONS: dict[str, tuple[Callable[[np.ndarray, Generator], Star], float]] = {
    "APERIODIC": (lambda time, rng: giant(time, rng, rng.uniform(0.3, 1.4)), 8),
    "CONTACT_ROT": (_contact_or_rotator, 12),
    "DSCT_BCEP": (lambda time, rng: _modes(time, rng, (4, 22), 8), 7),
    "ECLIPSE": (_from_magnitudes(variables.detached_binary, least=0.005), 8),
    "GDOR_SPB": (lambda time, rng: _modes(time, rng, (0.4, 3), 6), 7),
    "RRLYR_CEPHEID": (
        _from_magnitudes(variables.rr_ab, variables.rr_c, variables.cepheid, least=0.6),
        4,
    ),
    "SOLARLIKE": (lambda time, rng: giant(time, rng, rng.triangular(1.3, 2.5, 3.6)), 20),
    "non-variable": (
        lambda time, rng: Star(log_uniform(rng, 0.01, 0.05) * _instrument(time, rng).flux),
        8,
    ),
    "INSTRUMENT": (_instrument, 4),
    _FLARE_STAR: (_rotator, 22),
}


def _flares(
    time: np.ndarray, noise: float, rng: Generator
) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """Their summed flux, and when each begins and has faded to the noise."""
    flux, spans = np.zeros(len(time)), []
    expected = len(time) * CADENCE_DAYS / _FLARE_SPACING_DAYS
    for begin in rng.choice(time, 1 + rng.poisson(max(expected - 1, 0))):
        sigmas, fade_days = log_uniform(rng, 8, 150), rng.uniform(1.2, 3) * CADENCE_DAYS
        flux += sigmas * noise * (time >= begin) * np.exp(-np.abs(time - begin) / fade_days)
        spans.append((begin, begin + fade_days * np.log(sigmas)))
    return flux, spans


def simulate_kepler(
    settings: SimulateKeplerSettings,
) -> Iterator[tuple[Curves, pd.DataFrame, pd.DataFrame]]:
    """Shards of quarters, each with its labels (`class`, `logg`) and flares (`begin`, `end`)."""
    names, shares = list(POPULATIONS), [share for _, share in POPULATIONS.values()]
    class_of = variables.deal(shares, settings.stars, settings.seed)
    first = np.rint(np.arange(min(2 * settings.quarters, 18)) * _QUARTER_DAYS / CADENCE_DAYS)
    every_time = 800 + CADENCE_DAYS * (first[:, None] + np.arange(settings.cadences))
    per_shard = SHARD_POINTS // (settings.quarters * settings.cadences)
    for start in range(0, settings.stars, per_shard):
        labels, flares, ids, quarters, points = [], [], [], [], []
        for number in range(start, min(start + per_shard, settings.stars)):
            rng = np.random.default_rng([settings.seed, 1, number])
            source_id, name = f"simkic{number:06d}", names[class_of[number]]
            # Flare stars are watched twice as long, so that each can flare and still do so rarely.
            times = every_time if name == _FLARE_STAR else every_time[: settings.quarters]
            star, noise = POPULATIONS[name][0](times.ravel(), rng), log_uniform(rng, 4e-5, 5e-4)
            relative = 1 + rng.normal(star.flux, noise)
            if name == _FLARE_STAR:
                bursts, spans = _flares(times.ravel(), noise, rng)
                relative += bursts
                flares += [(source_id, *span) for span in spans]
            labels.append((source_id, name, star.logg))
            for quarter, (time, flux) in enumerate(
                zip(times, relative.reshape(times.shape), strict=True)
            ):
                level = noise**-2 / 1800 * rng.uniform(0.9, 1.1)  # each quarter is on another CCD
                lost = (rng.random(len(time)) < 0.01) | ((np.arange(len(time)) + 40) % 1500 < 40)
                ids.append(source_id)
                quarters.append(f"Q{quarter}")
                points.append(
                    (
                        time,
                        np.where(lost, np.nan, level * flux),
                        np.full(len(time), level * noise),
                        lost,
                    )
                )
        yield (
            from_points(ids, quarters, points, "flux", "BKJD"),
            complete(pd.DataFrame(labels, columns=["source_id", "class", "logg"])),
            pd.DataFrame(flares, columns=["source_id", "begin", "end"]),
        )
