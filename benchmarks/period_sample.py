"""Stars for the period networks: real ones, some set aside, and simulated ones at real times."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

import twinlight
from twinlight.curves.bands import ALL_BANDS
from twinlight.curves.container import Curves, from_points
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import GentleSettings
from twinlight.periodogram.harmonics import fourier_series, series_at
from twinlight.periodogram.search import search_series
from twinlight.simulate import cadences as invented
from twinlight.simulate.walks import red_noise

ECLIPSING = ("EA", "EB/EW", "ELL", "PCEB")
UNREPEATING = ("AGN", "SN", "CV/Nova", "Blazar", "Flare")
CADENCES = ("crts_field", "ztf_field", "ztf_agn", "asas_macc", "ogle_cep", "sdss_rrlyrae")


class Example(NamedTuple):
    origin: str
    split: str
    curves: Curves  # clean
    variability: str  # or `unrepeating`, for either of the two that have no period
    period: float = np.nan
    is_eclipse: bool = False


def cleaned(curves: Curves) -> Curves:
    return preprocess(curves, ALL_BANDS, GentleSettings())[0]


@cache
def survey(folder: Path) -> tuple[Curves, pd.DataFrame]:
    """A third of the stars are for testing, unless the survey has a split; and all of ztf_vsx."""
    labels = pd.read_csv(folder / "labels.csv", dtype={"source_id": str}, index_col="source_id")
    if "split" not in labels:
        lots = np.array([crc32(name.encode()) % 15 for name in labels.index])
        is_test = (lots < 5) | (folder.name == "ztf_vsx")
        labels["split"] = np.select([is_test, lots < 7], ["test", "validation"], "train")
    return twinlight.read(folder / "curves.parquet"), labels


def is_right(period: np.ndarray, true: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.abs(period / true - 1) < np.where(true > 20, 0.03, 0.001))


def real(folder: Path, most: int = 10**6) -> Iterator[Example]:
    """Those that are not for testing."""
    raw, labels = survey(folder)
    clean = cleaned(raw.of_sources(labels.index[labels["split"] != "test"]))
    for name, rows in list(pd.Series(clean.source_id).groupby(clean.source_id).indices.items())[
        :most
    ]:
        label = labels.loc[name]
        kind, period = label["class"], label.get("period", np.nan)
        if kind == "Constant" or kind in UNREPEATING:
            variability = "constant" if kind == "Constant" else "aperiodic"
        elif period > 0:
            variability = "periodic"
        else:
            continue
        yield Example(
            folder.name, label["split"], clean.select(rows), variability, period, kind in ECLIPSING
        )


def cadence(
    rng: np.random.Generator, cadences: list[Curves], in_bunches: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Times, and errors whose median is one."""
    lot = 0.7 if in_bunches else rng.random()
    if lot < 0.66:
        own = cadences[rng.integers(len(cadences))]
        time, _, error = own.points(rng.integers(len(own)))
        if rng.random() < 0.15:  # a season or two
            error, time = (own[np.abs(time - rng.choice(time[:1])) < 400] for own in (error, time))
        count = int(10 ** rng.uniform(0.8, 2.8)) if rng.random() < 0.6 else 900
        rows = np.sort(rng.permutation(len(time))[:count])
        time, error = time[rows], error[rows] / np.median(error)
        return time.round(rng.choice([0, 1])) if rng.random() < 0.08 else time, error.astype(float)
    kinds = invented.in_bunches, invented.in_runs, invented.from_space, invented.on_any_nights
    time = kinds[np.searchsorted([0.73, 0.82, 0.91], lot, "right")](rng)
    return time, np.exp(rng.normal(0, rng.choice([0, 0.2]), len(time)))


def _unrepeating(rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
    span, kind = np.ptp(time), rng.integers(5)
    if kind < 2:
        return red_noise(rng, time, span * 10 ** rng.uniform(-2, 0.5))
    if kind == 2:
        return np.polyval(rng.normal(size=3), (time - time.mean()) / span)
    x = (time - rng.choice(time)) / (span * 10 ** rng.uniform(-1.8, -0.4))
    return -1 / np.sqrt(1 + 9 * x**2) if kind == 3 else -np.exp(-np.maximum(x, -5 * x))


def _repeating(
    rng: np.random.Generator, time: np.ndarray, templates: list[Example]
) -> tuple[np.ndarray, float, bool]:
    """Magnitudes, their period, and whether they are an eclipsing binary's."""
    span, step, lot = np.ptp(time), np.median(np.diff(time)), rng.random()
    if lot < 0.12:  # twins, whose minima only the period and their sharpness tell from a pulsator's
        period = 10 ** (rng.uniform(-0.66, -0.35) if rng.random() < 0.5 else rng.uniform(-0.35, 1))
        phase = (2 * time / period + rng.random()) % 1 - 0.5
        width = rng.uniform(0.04, 0.22 if period < 0.45 else 0.15)
        dips = sum(np.exp(-0.5 * ((phase + lap) / width) ** 2) for lap in (-1, 0, 1))
        return rng.uniform(0.2, 0.75) * dips, period, True
    if lot < 0.53:
        star = templates[rng.integers(len(templates))]
        own = star.curves.points(star.curves.lengths.argmax())
        terms = own[1].std() * fourier_series(search_series(*own), 1 / star.period, 10, 8.0)
        if star.is_eclipse and np.hypot(*terms[1:3]) < 0.02 and rng.random() < 0.5:
            terms[1::4] = terms[2::4] = 0  # exactly equal minima
        period = star.period * rng.uniform(0.97, 1.03)
        return series_at(terms, time / period + rng.random())[0], period, star.is_eclipse
    shortest = max(0.008, 3 * step if step < 0.03 else 0)
    period = np.exp(rng.uniform(np.log(shortest), np.log(max(span / 1.8, 2 * shortest))))
    if lot < 0.85:
        phase = 2 * np.pi * (time / period + rng.random())
        lean = rng.choice([0, 0, rng.uniform(0, 0.4)])
        mag = np.sin(phase) - lean * np.sin(2 * phase) + lean**2 * np.sin(3 * phase)
        is_like_a_binary = 0.11 < period < 0.21 and lean < 0.15  # as most such stars are
        return mag * 10 ** rng.uniform(-2.5, -1.5 if is_like_a_binary else -0.3), period, False
    period = 10 ** rng.uniform(-0.3, 1.7)
    phase, width = (time / period + rng.random()) % 1, 10 ** rng.uniform(-2.2, -1.2)
    dips = [np.maximum(1 - np.abs(phase - at) / width, 0) for at in (0.25, 0.75)]
    return (
        rng.uniform(0.1, 1) * (dips[0] + rng.choice([0, rng.uniform(0.1, 0.8)]) * dips[1]),
        period,
        True,
    )


def simulated(count: int, cadences: list[Curves], templates: list[Example]) -> Iterator[Example]:
    for number in range(count):
        rng = np.random.default_rng(number)
        kinds = {"constant": 0.27, "periodic": 0.45, "aperiodic": 0.16, "unrepeating": 0.12}
        variability = rng.choice(list(kinds), p=list(kinds.values()))
        time, error = cadence(rng, cadences, variability == "unrepeating" and rng.random() < 0.6)
        if len(np.unique(time)) < 6:
            continue
        mag, period, is_eclipse, noise = (
            np.zeros(len(time)),
            np.nan,
            False,
            10 ** rng.uniform(-3, -0.8),
        )
        if variability == "periodic":
            mag, period, is_eclipse = _repeating(rng, time, templates)
            noise = mag.std() * 10 ** rng.uniform(-1.8, 0.3)
            is_smeared = (time % 1 == 0).all() and period < 10
            if period > np.ptp(time) / 1.6 or is_smeared or not noise > 1e-5:
                continue
            if rng.random() < 0.1 and period < np.ptp(time) / 20:
                slow = _unrepeating(rng, time)
                mag += slow / (slow.std() + 1e-9) * mag.std() * rng.uniform(0.3, 2)
        elif variability == "aperiodic":
            mag = _unrepeating(rng, time)
            mag *= noise * 10 ** rng.uniform(0.1, 1.7) / (mag.std() + 1e-9)
        elif variability == "unrepeating":  # each night has its own calibration
            night = np.cumsum(np.diff(time, prepend=time[0]) > 0.3)
            mag = noise * 10 ** rng.uniform(-0.4, 0.8) * rng.normal(size=night[-1] + 1)[night]
        elif rng.random() < 0.1 and np.ptp(time) > 50:  # what is left of the airmass
            hour = (time - np.angle(np.exp(2j * np.pi * time).mean()) / 2 / np.pi + 0.5) % 1
            airmass = (hour - 0.5 + rng.normal(0, 0.03)) ** 2
            mag = airmass / (airmass.std() + 1e-9) * noise * rng.uniform(-2, 2)
        mag = mag + noise * error * rng.normal(size=len(time))
        if rng.random() < 0.15:
            mag += (rng.random(len(time)) < 0.01) * rng.normal(0, 10 * noise, len(time))
        stated = (
            noise * error * 10 ** rng.uniform(-0.45, 0.15) if rng.random() < 0.9 else error * np.nan
        )
        points = time, 15 + mag, stated, np.zeros(len(time))
        if len(curves := cleaned(from_points(["star"], [""], [points], "magnitude", "MJD"))):
            split = "validation" if number % 8 == 0 else "train"
            yield Example("simulated", split, curves, variability, period, is_eclipse)
