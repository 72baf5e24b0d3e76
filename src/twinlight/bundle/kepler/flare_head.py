"""The flare head, from flares injected into real stars. Real labels are too few."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.neural_network import MLPClassifier

from twinlight.bundle.kepler.committee import committee
from twinlight.curves.container import Curves
from twinlight.models.falco.flares import Surprises, candidates
from twinlight.models.falco.prepare import INTERPOLATED
from twinlight.models.falco.settings import SHORTEST_SPECTRUM
from twinlight.models.head import Head
from twinlight.simulate.flares import add_at, artefact_shape, flare_shape
from twinlight.simulate.variables import log_uniform

_APART, _CROWDED = 220, 40  # cadences between injections, and on a flare star
_SIGMAS, _GREATEST_FLUX = (4, 400), 1.0
_MOST_OF_A_STAR = 3  # segments
# Their own rises are the likest to flares, and their stars the fewest.
_HARD = {"ECLIPSE": 4, "RRLYR_CEPHEID": 12}
# Most cadences hold no flare, whereas most that are injected do.
_LOG_ODDS = -2.0
_MAY_FLARE = ("", "CONTACT_ROT")  # spotted dwarfs, above all
_SUSPECT_LOG_ODDS = -1.5
_NONE, _RISING, _FADING, _ARTEFACT = range(4)


def injected(flux: np.ndarray, sigma: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The flux with flares and artefacts, and a mark for each cadence."""
    flux, marks = flux.astype(np.float64), np.full(len(flux), _NONE)
    for start in range(20, len(flux) - _APART // 2, _APART):
        cadence = start + int(rng.integers(_APART // 2 - 20))
        size = min(sigma * log_uniform(rng, *_SIGMAS) ** rng.uniform(0.7, 1), _GREATEST_FLUX)
        if rng.random() < 0.4:
            add_at(flux, cadence, size * artefact_shape(rng))
            marks[cadence : cadence + 30] = _ARTEFACT
        else:
            _add_flare(flux, marks, cadence, size, rng)
    return flux, marks


def _add_flare(
    flux: np.ndarray, marks: np.ndarray, cadence: int, size: float, rng: Generator
) -> None:
    add_at(flux, cadence, size * (shape := flare_shape(rng)))
    marks[cadence : cadence + 30] = _FADING
    marks[cadence : cadence + shape.argmax() + 1] = _RISING


def crowded(flux: np.ndarray, sigma: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """As a flare star, whose many small flares resemble each other as eclipses do."""
    flux, marks = flux.astype(np.float64), np.full(len(flux), _NONE)
    least, count = sigma * log_uniform(rng, 1, 5), len(flux) / _CROWDED * log_uniform(rng, 0.2, 2)
    for cadence in np.sort(rng.integers(len(flux) - 10, size=int(count))):
        _add_flare(flux, marks, cadence, min(least * (1 + rng.pareto(1)), _GREATEST_FLUX), rng)
    return flux, marks


def _examples(
    flux: np.ndarray, measured: np.ndarray, copies: int, may_flare: bool, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The head's inputs at each candidate, and its mark."""
    sigma, inputs, found = Surprises(flux, measured).sigma, [], []
    for copy in range(copies + 1):
        add = crowded if may_flare and copy == 1 else injected
        own, marks = add(flux, sigma, rng) if copy else (flux, np.full(len(flux), _NONE))
        kept = measured & (rng.random(len(flux)) > (0.08 if copy % 3 == 2 else 0))
        cadence = np.arange(len(flux))
        star, onsets = candidates(np.interp(cadence, cadence[kept], own[kept]), kept)
        inputs.append(star.described(onsets := onsets[marks[onsets] != _FADING]))
        found.append(marks[onsets])
    return np.concatenate(inputs), np.concatenate(found)


def fit_flares(
    prepared: Curves, classes: pd.Series, copies: int, epochs: int, threads: int
) -> Head:
    """`classes` are by id. A first, short fit finds the stars' own flares, which are left out."""
    long = pd.Series(prepared.source_id)[prepared.lengths >= 2 * SHORTEST_SPECTRUM]
    parts, stars = [], []
    for index, source_id in long.groupby(long).head(_MOST_OF_A_STAR).items():
        rows, kind = prepared.rows(index), classes[source_id]
        segment = prepared.value[rows], prepared.flags[rows] != INTERPOLATED
        rng = np.random.default_rng(index)
        parts.append(_examples(*segment, copies * _HARD.get(kind, 1), kind in _MAY_FLARE, rng))
        stars += [source_id] * len(parts[-1][1])
    (inputs, marks), star = map(np.concatenate, zip(*parts, strict=True)), np.array(stars)
    true = marks == _RISING

    def fitted(rows: np.ndarray, epochs: int) -> tuple[Head, np.ndarray]:
        network = partial(
            MLPClassifier, (96,), activation="tanh", alpha=0.01, batch_size=256, max_iter=epochs
        )
        weights = np.ones(rows.sum())
        return committee(network, inputs[rows], true[rows], star[rows], weights, threads)

    looks_like_one = fitted(np.ones(len(true), bool), epochs // 5 + 1)[1][:, 0] > _SUSPECT_LOG_ODDS
    is_own = looks_like_one & (marks == _NONE) & classes[star].isin(_MAY_FLARE).to_numpy()
    head, _ = fitted(~is_own, epochs)
    head.arrays["bias1"] = head.arrays["bias1"] + _LOG_ODDS
    counts = {"injected": true, "others": ~true & ~is_own, "suspects": is_own}
    head.facts.update({name: int(own.sum()) for name, own in counts.items()})
    return head
