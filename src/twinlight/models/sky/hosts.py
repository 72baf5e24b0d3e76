"""The conditions under which a source is observed again: times, bands, errors and noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from twinlight.curves.container import Curves, offsets_of
from twinlight.features.variability.measure import PERIODIC, Star, source_bounds
from twinlight.models.sky.classes import CONSTANT
from twinlight.periodogram.harmonics import fourier_series, series_at
from twinlight.periodogram.search import search_series, softened
from twinlight.periodogram.settings import SearchSettings
from twinlight.simulate import cadences
from twinlight.simulate.variables import log_uniform
from twinlight.simulate.walks import red_noise

INVENTED = ""  # the survey of simulated times, and of simulated sources
_CADENCES = {
    cadences.in_bunches: 2,
    cadences.in_runs: 2,
    cadences.from_space: 3.5,
    cadences.on_any_nights: 3,
    cadences.by_scanning: 3,
    cadences.through_a_season: 3,
}
_BANDS = (["V"], ["I"], ["K"], ["g", "r"], ["B", "R"], ["V", "I"], ["BP", "G", "RP"], [*"griz"])
_MOST_POINTS, _MOST_HOSTS = 1000, 350
_STEADY = ("EB/EW", "RRc", "RRab", "CEP")


class Points(NamedTuple):
    """Of one source, by time."""

    time: np.ndarray
    mag: np.ndarray
    error: np.ndarray
    band: np.ndarray  # of str

    @classmethod
    def of(cls, curves: Curves, first: int, last: int) -> Points:
        rows = slice(curves.offsets[first], curves.offsets[last])
        band = np.repeat(curves.band[first:last], np.diff(curves.offsets[first : last + 1]))
        own = cls(curves.time[rows], curves.value[rows], curves.error[rows], band)
        return own.take(np.argsort(own.time, kind="stable"))

    def take(self, rows: np.ndarray) -> Points:
        return Points(*(column[rows] for column in self))

    def by_band(self) -> tuple[np.ndarray, np.ndarray]:
        """The bands, and each point's number among them."""
        return np.unique(self.band.astype(str), return_inverse=True)

    def curves(self) -> Curves | None:
        """Clean ones, unless too little is left."""
        names, band = self.by_band()
        counts = np.bincount(band, minlength=len(names))
        rows = np.flatnonzero(counts[band] >= 3)
        if len(np.unique(self.time[rows])) < 5:
            return None
        own, names = self.take(rows[np.argsort(band[rows], kind="stable")]), names[counts >= 3]
        mag, error = own.mag.astype(np.float32), own.error.astype(np.float32)
        ids, offsets = np.full(len(names), "view", object), offsets_of(counts[counts >= 3])
        flags = np.zeros(len(mag), np.int64)
        return Curves(ids, names.astype(object), offsets, own.time, mag, error, flags)


@dataclass(frozen=True)
class Hosts:
    """Real sources that lend their times and errors. Where one `has_noise`, that is its value."""

    curves: Curves
    bounds: np.ndarray
    survey: Sequence[str]
    has_noise: np.ndarray
    chances: np.ndarray  # cumulative; what is left above the last is for invented times


class Host(NamedTuple):
    points: Points
    survey: str
    has_noise: bool = False
    least_noise: float = 0.003


def thinned(rng: Generator, points: Points) -> Points:
    """Perhaps a stretch of it, one of its bands, or some of its points."""
    lots = rng.random(3)
    if lots[0] < 0.2:
        reach = max(np.ptp(points.time) * log_uniform(rng, 0.01, 0.5), 15)
        points = points.take(np.abs(points.time - rng.choice(points.time)) < reach)
    if lots[1] < 0.3:
        points = points.take(points.band == rng.choice(points.band))
    count = int(log_uniform(rng, 20, 600)) if lots[2] < 0.45 else _MOST_POINTS
    return points.take(np.sort(rng.permutation(len(points.time))[:count]))


def host_among(rng: Generator, hosts: Hosts) -> Host:
    if (index := int(np.searchsorted(hosts.chances, rng.random()))) < len(hosts.chances):
        points = Points.of(hosts.curves, *hosts.bounds[index : index + 2])
        has_noise = hosts.has_noise[index] and rng.random() < 0.7
        return Host(thinned(rng, points), hosts.survey[index], has_noise)
    shares = np.array(list(_CADENCES.values()))
    cadence = list(_CADENCES)[rng.choice(len(shares), p=shares / shares.sum())]
    time, is_space = cadence(rng), cadence is cadences.from_space
    bands = ["V"] if is_space else _BANDS[rng.integers(len(_BANDS)) * (rng.random() < 0.7)]
    if cadence is cadences.through_a_season and rng.random() < 0.3:  # with a few long nights
        runs = rng.choice(time, (3, 1)) + rng.uniform(0, 0.1, (3, rng.integers(5, 50)))
        time = np.sort(np.append(time, runs))
    if len(time) < 200 and rng.random() < 0.4:
        time, band = time.repeat(len(bands)), np.tile(bands, len(time))
    else:
        band = rng.choice(bands, len(time))
    level = log_uniform(rng, 4e-5, 0.01) if is_space else log_uniform(rng, 0.004, 0.15)
    error = level * rng.lognormal(0, rng.choice([0, 0.25]), len(time))
    points = Points(time, 0 * time, error, band.astype(object))
    return Host(points, INVENTED, least_noise=4e-5 if is_space else 0.003)


def _less_its_cycle(own: Curves) -> np.ndarray | None:
    """What one strictly periodic star's curves leave, if that is noise and not a poor fit."""
    shortest, parts = SearchSettings().min_period_days, []
    star = Star(own, 0, len(own), shortest)
    if star.chances.argmax() != PERIODIC or own.lengths.min() < 40:
        return None
    for time, mag, error in map(own.points, range(len(own))):
        series = search_series(time, mag, error)
        terms = fourier_series(series, star.choice.frequency, min(len(time) // 8, 12), 2.0)
        model = series_at(terms, star.choice.frequency * series.time)[0]
        soft = softened(mag.astype(float), error.astype(float))[0]
        parts.append((mag - np.polyval(np.polyfit(model, soft, 1), model)).astype(np.float32))
    chances = Star(replace(own, value=np.concatenate(parts)), 0, len(own), shortest).chances
    return np.concatenate(parts) if chances[PERIODIC] < 0.3 else None


def choose_hosts(curves: Curves, sources: pd.DataFrame, invented: float) -> Hosts:
    """Each survey lends its times about as often, and its constant stars as often again."""
    groups = ["survey", sources["class"] == CONSTANT]
    chosen = sources.sample(frac=1, random_state=0).groupby(groups).head(_MOST_HOSTS)
    own = curves.of_sources(chosen.index)
    bounds, noise = source_bounds(own), own.value.copy()
    chosen = chosen.loc[own.source_id[bounds[:-1]]]
    has_noise = (is_constant := chosen["class"] == CONSTANT).to_numpy().copy()
    for index, label in enumerate(chosen["class"]):
        rows = np.arange(*bounds[index : index + 2])
        if label == CONSTANT:
            for row in rows:
                noise[own.rows(row)] -= np.median(noise[own.rows(row)])
        elif label in _STEADY and (left := _less_its_cycle(own.select(rows))) is not None:
            noise[own.offsets[rows[0]] : own.offsets[rows[-1] + 1]], has_noise[index] = left, True
    sizes = chosen.groupby(["survey", is_constant])["class"].transform("size").to_numpy()
    chances = (1 - invented) * np.cumsum(sizes**-0.5) / np.sum(sizes**-0.5)
    return Hosts(replace(own, value=noise), bounds, chosen["survey"].tolist(), has_noise, chances)


def noise_of(rng: Generator, host: Host) -> np.ndarray:
    """In units of the errors, with what surveys do beside scatter: tails, bad nights and drifts."""
    time, mag, error, _ = host.points
    if host.has_noise:
        chi = mag / error
        return np.asarray(chi / (1.4826 * np.median(np.abs(chi)) + 0.1 * chi.std() + 1e-9))
    lots, night = rng.random(7), np.cumsum(np.diff(time, prepend=time[0]) > 0.3)
    noise = rng.standard_t(rng.uniform(3, 12) if lots[0] < 0.6 else 1e3, len(time))
    if lots[1] < 0.25:
        noise += rng.uniform(-0.12, 0.2) * (noise.clip(-4, 4) ** 2 - 1)
    if lots[2] < 0.45:
        noise += log_uniform(rng, 0.15, 1) * rng.standard_t(4, night[-1] + 1)[night]
    if lots[3] < 0.35:
        timescale = (np.ptp(time) + 1e-3) * log_uniform(rng, 0.003, 0.5)
        noise += log_uniform(rng, 0.1, 0.6) * red_noise(rng, time, timescale)
    if lots[4] < 0.35:
        is_bad = rng.random(len(time)) < log_uniform(rng, 0.002, 0.03)
        noise += is_bad * log_uniform(rng, 4, 25) * rng.normal(rng.choice([0, 0.8]), 0.8, len(time))
    if lots[5] < 0.08:  # a neighbour that is at times resolved
        noise += (rng.random(len(time)) < rng.uniform(0.03, 0.4)) * rng.normal(0, 2.5)
    if lots[6] < 0.08 and np.ptp(time) > 50:  # what is left of the airmass
        hour = (time - np.angle(np.exp(2j * np.pi * time).mean()) / 2 / np.pi + 0.5) % 1 - 0.5
        noise += hour**2 / ((hour**2).std() + 1e-9) * rng.uniform(-2, 2)
    return np.asarray(noise)
