"""The training set: pairs of views of one source, as it was observed and as it might have been."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from twinlight.curves.container import Curves
from twinlight.features.variability.measure import PERIODIC, Star, source_bounds
from twinlight.models.sky.classes import CONSTANT, EITHER, KINDS, OUTBURSTS, kind_of
from twinlight.models.sky.hosts import INVENTED, Hosts, Points, choose_hosts
from twinlight.models.sky.inputs import describe
from twinlight.models.sky.observing import degraded, observe
from twinlight.models.sky.settings import INPUTS
from twinlight.models.sky.templates import SIMULATORS, Template, template_of, wavelengths_nm

REAL, DEGRADED, REOBSERVED = range(3)
_SOURCES_AT_ONCE, _PAIRS_AT_ONCE = 100, 200
_FLARE_SIGMAS, _LIKE_NOISE = 4.5, 0.7
_COLUMNS = ["source_id", "class", "survey", "host", "how", "pair", "period"]


class Views(NamedTuple):
    inputs: np.ndarray  # (views, inputs) float16
    table: pd.DataFrame  # `host` is the survey whose times a view has

    def take(self, rows: Any) -> Views:
        return Views(self.inputs[np.asarray(rows)], self.table[rows].reset_index(drop=True))

    def write(self, folder: Path) -> None:
        folder.mkdir()
        np.save(folder / "inputs.npy", self.inputs)
        self.table.to_parquet(folder / "table.parquet")

    @classmethod
    def read(cls, folder: Path) -> Views:
        return cls(np.load(folder / "inputs.npy"), pd.read_parquet(folder / "table.parquet"))


type _View = tuple[np.ndarray, tuple[Any, ...]]


def _view(star: Star, *facts: Any) -> _View:
    period = 1 / star.choice.frequency if star.chances.argmax() == PERIODIC else np.nan
    return describe(star), (*facts, period)


def _shows(star: Star, label: str) -> bool:
    """A view that looks like noise would teach the network to give noise a class."""
    if label == "Flare":  # one bright point may be a cosmic ray
        return bool(np.sort(star.search.sigmas)[1] < -_FLARE_SIGMAS)
    return label in (CONSTANT, "SN", "CV/Nova") or star.chances[0] < _LIKE_NOISE


@dataclass(frozen=True)
class _Observer:
    hosts: Hosts
    min_period_days: float

    def _star(self, curves: Curves) -> Star:
        return Star(curves, 0, len(curves), self.min_period_days)

    def _pair(
        self, rng: np.random.Generator, template: Template, facts: tuple[str, str, str]
    ) -> Iterator[_View]:
        pair = int(rng.integers(2**62))
        for _ in range(2):
            seen = observe(rng, template, facts[1], self.hosts, pair)
            if seen and _shows(star := self._star(seen.curves), facts[1]):
                yield _view(star, *facts, seen.survey, REOBSERVED, pair)

    def simulated(self, label: str, pairs: int, seed: Any) -> list[_View]:
        rng, signals = np.random.default_rng(seed), SIMULATORS[label]
        chosen = [Template(signals[n]) for n in rng.integers(len(signals), size=pairs)]
        return [own for one in chosen for own in self._pair(rng, one, ("", label, INVENTED))]

    def real(self, curves: Curves, sources: pd.DataFrame, seed: Any) -> list[_View]:
        rng, views = np.random.default_rng(seed), list[_View]()
        for first, last in pairwise(source_bounds(curves)):
            source = sources.loc[curves.source_id[first]]
            label, survey, pair = source["class"], source["survey"], int(rng.integers(2**62))
            star, facts = (
                Star(curves, first, last, self.min_period_days),
                (source.name, label, survey),
            )
            views.append(_view(star, *facts, survey, REAL, pair))
            fewer = degraded(rng, Points.of(curves, first, last), label in OUTBURSTS)
            if fewer and _shows(other := self._star(fewer), label):
                views.append(_view(other, *facts, survey, DEGRADED, pair))
            colours = wavelengths_nm(star.bands)
            nanometres = float(np.exp(np.log(colours)[star.band].mean()))
            pairs = int(source["pairs"] + rng.random())
            if pairs and (template := template_of(star, label, source["period"], nanometres)):
                for _ in range(pairs):
                    views += self._pair(rng, template, facts)
        return views


def _shares(labels: pd.Series, pairs: int, simulates: bool) -> tuple[pd.Series, pd.Series]:
    """How many pairs are made from the templates of each class, and how many are simulated."""
    taught = [name for name in labels.unique() if name and EITHER not in name]
    names = list(dict.fromkeys([*taught, *(KINDS if simulates else ())]))
    own = pd.Series({name: kind_of(name).prior ** 0.5 for name in names}, dtype=float)
    own *= pairs / own.sum()
    simulated = own * [kind_of(name).simulated * simulates for name in names]
    return own - simulated, simulated


def _packed(work: Any, *arguments: Any) -> tuple[np.ndarray, list[tuple[Any, ...]]]:
    views = work(*arguments)
    inputs = np.array([own for own, _ in views], np.float16).reshape(-1, INPUTS)
    return inputs, [own for _, own in views]


def draw_views(
    curves: Curves,
    sources: pd.DataFrame,
    pairs: int,
    invented: float,
    min_period_days: float,
    seed: int,
    threads: int,
) -> Views:
    """Of clean curves. `sources` has `class`, `survey` and `period`, by id.

    A share `invented` of the times are simulated, and unless it is zero, some sources are too.
    """
    observer = _Observer(choose_hosts(curves, sources, invented), min_period_days)
    real, simulated = _shares(sources["class"], pairs, invented > 0)
    # A survey with many of a class gives more of its views, but not in proportion.
    weight = sources.groupby(["class", "survey"])["class"].transform("size") ** -0.75
    weight /= weight.groupby(sources["class"]).transform("sum")
    sources = sources.assign(pairs=weight * sources["class"].map(real).fillna(0))
    sources = sources.sample(frac=1, random_state=seed)
    jobs: list[tuple[Any, ...]] = []
    for start in range(0, len(sources), _SOURCES_AT_ONCE):
        part = sources[start : start + _SOURCES_AT_ONCE]
        jobs.append((observer.real, curves.of_sources(part.index), part))
    for label, count in simulated.astype(int).items():
        sizes = np.diff([*range(0, count, _PAIRS_AT_ONCE), count])
        jobs += [(observer.simulated, label, size) for size in sizes]
    # Processes, since much of a view's time is Python's. A job cannot end until they have.
    made = Parallel(threads, return_as="generator", idle_worker_timeout=1)(
        delayed(_packed)(*job, [seed, number]) for number, job in enumerate(jobs)
    )
    parts = list(tqdm(made, "Observing", len(jobs), leave=False, disable=None))
    table = pd.DataFrame([row for _, rows in parts for row in rows], columns=_COLUMNS)
    return Views(np.concatenate([own for own, _ in parts]), table)
