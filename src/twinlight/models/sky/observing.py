"""Observing a template again, with another survey's times, bands and noise."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from twinlight.curves.container import Curves
from twinlight.curves.measurements import usable_errors
from twinlight.models.sky.classes import CONSTANT, OF_ANY_SIZE, kind_of
from twinlight.models.sky.hosts import Hosts, Points, host_among, noise_of, thinned
from twinlight.models.sky.templates import Template, wavelengths_nm
from twinlight.simulate.variables import log_uniform
from twinlight.simulate.walks import red_noise

_FEWEST_POINTS, _TRIES = 8, 15
_POOR_SHARE, _ENOUGH_POINTS = 0.12, 35  # a few views are too sparse or too short for their class


def _as_seen(rng: Generator, signal: np.ndarray, label: str) -> tuple[np.ndarray, np.ndarray]:
    """Below its peak, perhaps blended with a neighbour; and which points are above the limit."""
    signal, lot = signal - signal.min(), rng.random()
    is_deep = signal.max() > 1.5 and label != "SN"
    if is_deep and lot > 0.88:
        signal = -2.5 * np.log10(10 ** (-0.4 * signal) + log_uniform(rng, 0.02, 0.4))
    has_limit = label == "SN" or (is_deep and lot < 0.3)
    return signal, signal < (rng.uniform(1, 5) if has_limit else np.inf)


class Observed(NamedTuple):
    curves: Curves
    survey: str


def observe(
    rng: Generator, template: Template, label: str, hosts: Hosts, seed: int
) -> Observed | None:
    """A view in which the source can be seen to vary. Views of one `seed` are of one source."""
    kind, fixed = kind_of(label), np.random.default_rng([seed, 1])
    slope, stretch = fixed.normal(*kind.slope), fixed.lognormal(0, kind.stretch)
    size = fixed.lognormal(-0.03, 0.13)
    may_be_poor = label in ("SN", CONSTANT) or rng.random() < _POOR_SHARE
    for _ in range(_TRIES):
        host = host_among(rng, hosts)
        time, _, error, band = points = host.points
        if len(time) < (_FEWEST_POINTS if may_be_poor else _ENOUGH_POINTS):
            continue
        if np.ptp(time) < max(kind.days, template.period) and not may_be_poor:
            continue
        signal = template.signal((time - time[0]) / stretch, np.random.default_rng(seed))
        colours = wavelengths_nm(points.by_band()[0])
        gain = size * ((colours / template.nanometres) ** slope).clip(0.3, 1.7)
        signal, seen = _as_seen(rng, signal, label)
        if rng.random() < 0.5:  # no star keeps to its template at any precision
            drift = red_noise(rng, time, (np.ptp(time) + 1e-3) * log_uniform(rng, 0.01, 0.5))
            signal += signal[seen].max() * log_uniform(rng, 0.001, 0.03) * drift
        if label in OF_ANY_SIZE and np.median(error) < 0.002:
            gain *= log_uniform(rng, 0.05, 1)
        if seen.sum() < _FEWEST_POINTS - 3 * (label == "SN"):
            continue
        signal = (gain * rng.lognormal(0, 0.03, len(gain)))[points.by_band()[1]] * signal
        signal -= np.median(signal[seen])

        level = np.median(error) * rng.lognormal(0, 0.4)
        if host.survey and rng.random() < 0.4:
            level = log_uniform(rng, 0.005, 0.3)
        growth = 10 ** (0.8 * rng.uniform(0, 0.8) * signal.clip(-5, 3))  # with faintness
        shape = error / np.median(error) * np.sqrt((1 + growth) / 2)
        if label != CONSTANT:
            needed = (30 + 5 * np.sqrt(2 * seen.sum())) * log_uniform(rng, 1, 4)
            level = min(level, np.sqrt(((signal / shape)[seen] ** 2).sum() / needed))
            if level < host.least_noise or (label == "SN" and np.ptp(signal[seen]) < 0.3):
                continue
        error = (max(level, template.roughness) * shape).clip(max=0.5)
        noise = (error * noise_of(rng, host)).clip(-3, 3)
        mag = 15 + signal + noise
        if not host.has_noise:  # surveys work an error out from the magnitude that they measured
            error = error * 10 ** (rng.uniform(0, 0.3) * noise.clip(-1, 1))
        error = error * log_uniform(rng, 0.3, 1.6) if rng.random() < 0.7 else error
        if rng.random() < (0.06 if host.survey else 0.15):
            error = usable_errors(np.full(len(time), np.nan))
        if rng.random() < 0.15:  # names that say nothing of the wavelength
            band = points.by_band()[1].astype(str).astype(object)
        if rng.random() < 0.02 and np.ptp(time) > 500 and kind.family in ("LPV", "active nucleus"):
            time = time.round()
        if curves := Points(time, mag, error, band).take(seen).curves():
            return Observed(curves, host.survey)
    return None


def degraded(rng: Generator, points: Points, needs_peak: bool) -> Curves | None:
    """A source's own points, fewer and with other errors."""
    own = thinned(rng, points)
    if len(own.time) < min(40, len(points.time) / 2) or np.ptp(own.time) < np.ptp(points.time) / 5:
        own = points.take(rng.random(len(points.time)) < 0.7)
    if needs_peak and points.mag.min() not in own.mag:
        own = points
    return own._replace(error=own.error * log_uniform(rng, 0.5, 2)).curves()
