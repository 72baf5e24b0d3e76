"""A ZTF-like survey of simulated variables: its cadence, noise, limits and mishaps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator

from twinlight.curves.cache import SHARD_POINTS
from twinlight.curves.container import Curves, from_points
from twinlight.io.labels import complete
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.variables import POPULATIONS, Variable, deal

_NIGHTS_MJD = np.arange(58200.0, 60800.0)
_VISITS_OVER_R = {"g": 0.68, "r": 1.0, "i": 0.3}
_COLOUR_OVER_G_MINUS_R = {"g": 1.0, "r": 0.0, "i": -0.5}
_AMPLITUDE_POWER = {"g": 1.0, "r": 0.0, "i": -0.8}
_CLOUD_FLAG = 32768


def _visits(ra_deg: float, count: int, rng: Generator) -> np.ndarray:
    """Times in the field's season, near its transit, with some nights visited more than once."""
    # 0 when the field transits at local midnight, which at Palomar is about MJD fraction 0.33.
    season = ((_NIGHTS_MJD - 58383) / 365.25 - ra_deg / 360 + 0.5) % 1 - 0.5
    nights = rng.choice(np.flatnonzero(np.abs(season) < 0.33), count)
    hour_days = np.clip(rng.normal(-0.5 * season[nights], 0.06), -0.2, 0.2)
    return np.asarray(_NIGHTS_MJD[nights] + 0.33 + hour_days)


def _schedule(ra_deg: float, median_points: int, rng: Generator) -> dict[str, np.ndarray]:
    visits = median_points * np.clip(rng.lognormal(0, 0.45), 0.2, 2.4)
    times = {
        band: _visits(ra_deg, max(round(visits * share), 1), rng)
        for band, share in _VISITS_OVER_R.items()
    }
    if rng.random() < 0.15:  # a deep-drilling run: one exposure every 40 s
        run = times["r"][0] + np.arange(1, rng.integers(30, 140)) * 40 / 86400
        times["r"] = np.concatenate([times["r"], run])
    return {band: np.sort(time) for band, time in times.items()}


def _measure(time: np.ndarray, true_mag: np.ndarray, rng: Generator) -> tuple[np.ndarray, ...]:
    cloudy = rng.random(len(time)) < 0.05
    limit_mag = rng.normal(20.8, 0.35, len(time)) - 1.0 * cloudy
    mag_err = np.hypot(0.012, 0.2 * 10 ** (0.35 * np.minimum(true_mag - limit_mag, 1)))
    mag = rng.normal(true_mag, mag_err)
    outlier = rng.random(len(time)) < np.where(cloudy, 0.08, 0.002)
    mag += outlier * rng.normal(0.1, 0.3, len(time))
    detected = mag < limit_mag
    return tuple(column[detected] for column in (time, mag, mag_err, cloudy * _CLOUD_FLAG))


def _observe(
    name: str, ra_deg: float, median_points: int, rng: Generator
) -> tuple[Variable, dict[str, tuple[np.ndarray, ...]]]:
    population, times = POPULATIONS[name], _schedule(ra_deg, median_points, rng)
    variable = population.vary(np.concatenate(list(times.values())), rng)
    deltas = np.split(variable.delta_mag, np.cumsum([len(time) for time in times.values()])[:-1])
    r_mag, colour = rng.uniform(*population.r_mag), rng.normal(population.g_minus_r, 0.2)
    ratio = population.g_amplitude * rng.lognormal(0, 0.05)
    points = {}
    for (band, time), delta in zip(times.items(), deltas, strict=True):
        mean_mag = r_mag + colour * _COLOUR_OVER_G_MINUS_R[band]
        points[band] = _measure(time, mean_mag + delta * ratio ** _AMPLITUDE_POWER[band], rng)
    return variable, points


def simulate(settings: SimulateSettings) -> Iterator[tuple[Curves, pd.DataFrame]]:
    """Shards of curves, each with its labels: class, position, true period and SIMBAD-like type."""
    shares = [POPULATIONS[name].share for name in settings.classes]
    class_of = deal(shares, settings.sources, settings.seed)
    per_shard = SHARD_POINTS // (settings.median_points * len(settings.bands))
    for start in range(0, settings.sources, per_shard):
        labels, ids, bands, points = [], [], [], []
        for number in range(start, min(start + per_shard, settings.sources)):
            rng = np.random.default_rng([settings.seed, 1, number])
            source_id, name = f"sim{number:07d}", settings.classes[class_of[number]]
            ra, dec = rng.uniform(0, 360), np.degrees(np.arcsin(rng.uniform(-0.45, 1)))
            variable, observed = _observe(name, ra, settings.median_points, rng)
            labels.append((source_id, name, ra, dec, variable.period_days, variable.simbad_type))
            for band in sorted(set(settings.bands)):
                ids.append(source_id)
                bands.append(band)
                points.append(observed[band])
        columns = ["source_id", "class", "ra", "dec", "period", "simbad_type"]
        table = complete(pd.DataFrame(labels, columns=columns))
        yield from_points(ids, bands, points, "magnitude", "HMJD"), table
