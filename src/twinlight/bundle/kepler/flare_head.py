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

_APART = 220  # cadences between injections
_SIGMAS, _GREATEST_FLUX = (4, 400), 1.0
_MOST_OF_A_STAR = 3  # segments
# Their own rises are the likest to flares, and their stars the fewest.
_HARD = {"ECLIPSE": 4, "RRLYR_CEPHEID": 12}
# Most cadences hold no flare, whereas most that are injected do.
_LOG_ODDS = -2.0


def injected(flux: np.ndarray, sigma: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The flux with flares and artefacts; and 1 where a flare rises, and -1 where it fades."""
    flux, marks = flux.astype(np.float64), np.zeros(len(flux), int)
    for start in range(20, len(flux) - _APART // 2, _APART):
        cadence = start + int(rng.integers(_APART // 2 - 20))
        size = min(sigma * log_uniform(rng, *_SIGMAS) ** rng.uniform(0.7, 1), _GREATEST_FLUX)
        if rng.random() < 0.4:
            add_at(flux, cadence, size * artefact_shape(rng))
        else:
            add_at(flux, cadence, size * (shape := flare_shape(rng)))
            marks[cadence : cadence + 30] = -1
            marks[cadence : cadence + shape.argmax() + 1] = 1
    return flux, marks


def _examples(
    flux: np.ndarray, measured: np.ndarray, copies: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The head's inputs at each candidate, and whether that is an injected flare."""
    sigma, inputs, true = Surprises(flux, measured).sigma, [], []
    for copy in range(copies + 1):
        own, marks = injected(flux, sigma, rng) if copy else (flux, np.zeros(len(flux)))
        kept = measured & (rng.random(len(flux)) > (0.08 if copy % 3 == 2 else 0))
        cadence = np.arange(len(flux))
        star, onsets = candidates(np.interp(cadence, cadence[kept], own[kept]), kept)
        inputs.append(star.described(onsets := onsets[marks[onsets] >= 0]))
        true.append(marks[onsets] > 0)
    return np.concatenate(inputs), np.concatenate(true)


def fit_flares(
    prepared: Curves, classes: pd.Series, copies: int, epochs: int, threads: int
) -> Head:
    """A star's own flares count as none, which makes the head a little shy. `classes` are by id."""
    long = pd.Series(prepared.source_id)[prepared.lengths >= 2 * SHORTEST_SPECTRUM]
    parts, stars = [], []
    for index, source_id in long.groupby(long).head(_MOST_OF_A_STAR).items():
        rows, times = prepared.rows(index), _HARD.get(classes[source_id], 1)
        segment = prepared.value[rows], prepared.flags[rows] != INTERPOLATED
        parts.append(_examples(*segment, copies * times, np.random.default_rng(index)))
        stars += [source_id] * len(parts[-1][1])
    inputs, true = map(np.concatenate, zip(*parts, strict=True))
    network = partial(
        MLPClassifier, (96,), activation="tanh", alpha=0.01, batch_size=256, max_iter=epochs
    )
    head, _ = committee(network, inputs, true, np.array(stars), np.ones(len(true)), threads)
    head.arrays["bias1"] = head.arrays["bias1"] + _LOG_ODDS
    head.facts.update(injected=int(true.sum()), others=int((~true).sum()))
    return head
