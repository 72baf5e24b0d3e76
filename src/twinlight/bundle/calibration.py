"""From trained weights to a model: probabilities that hold on a new survey, and `unknown`."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from safetensors.numpy import save
from scipy.optimize import minimize_scalar

from twinlight.analysis.novelty import fit_novelty
from twinlight.curves.settings import GentleSettings
from twinlight.features import portrait
from twinlight.models.head import Head, softmax
from twinlight.models.sky.classes import CONSTANT, EITHER, KINDS
from twinlight.models.sky.encoder import SkyEncoder
from twinlight.models.sky.forward import Arrays, codes_of, embeddings_of, logits_of
from twinlight.models.sky.settings import SkySettings
from twinlight.models.sky.views import REAL, Views

NAME = "sky"
_REFERENCES = 24_000
# No distance parts a cleaner survey from a new class, so a sure answer may lie further out.
_SLACK, _SLACK_IF_SURE = 0.98, 0.55
_FEWEST_OF_A_CLASS = 30
# On surveys left out, the first were answered too often and the last too seldom.
_ODDS = {"ELL": 0.3, "YSO": 0.4, "Reflection": 0.5, "RS CVn": 0.5}
_ODDS |= {"T2CEP": 1.5, "ACEP": 2, "DSCT": 2, "LPV": 2, "Blazar": 2}
_BRIGHTEST_MAG = {"AGN": 11.5, "Blazar": 12.0}
_PERIOD_SHARES = np.array([0.01, 0.99])


def fit_temperature(views: Views, left_out: Mapping[str, Arrays]) -> float:
    """The factor on the logits with which each network best predicts the survey that it lacks."""
    parts, weights = [], []
    for survey, arrays in left_out.items():
        table = views.table
        own = views.take((table["survey"] == survey) & (table["how"] == REAL))
        own = own.take(own.table["class"].isin(list(KINDS)) & (own.table["class"] != CONSTANT))
        true = pd.Index(list(KINDS)).get_indexer(own.table["class"])
        parts.append((logits_of(arrays, codes_of(arrays, own.inputs)), true))
        weights.append(np.maximum(np.bincount(true)[true], _FEWEST_OF_A_CLASS) ** -0.5)
    if not sum(map(len, weights)):
        return 1.0
    logits, true = map(np.concatenate, zip(*parts, strict=True))

    def loss(factor: float) -> float:
        right = softmax(factor * logits.astype(float))[np.arange(len(true)), true]
        return -float(np.concatenate(weights) @ np.log(right + 1e-3))

    return float(minimize_scalar(loss, bounds=(0.2, 1.5)).x)


def _classifier(arrays: Arrays, views: Views) -> Head:
    """The network's own last layer, as it acts on an embedding."""
    weight = np.linalg.solve(arrays["basis"].astype(float), arrays["classes.weight"].T)
    head = Head.of_layers(
        *(np.zeros(len(weight)), np.ones(len(weight))),
        *([weight], [logits_of(arrays, arrays["centre"])]),
        classes=list(KINDS),
        families=[kind.family for kind in KINDS.values()],
    )
    table = views.table[~views.table["class"].str.contains(EITHER, regex=False)]
    chosen = table.sample(frac=1, random_state=0).groupby("class").head(_REFERENCES // len(KINDS))
    true, taught = pd.factorize(chosen["class"])
    vectors = embeddings_of(arrays, codes_of(arrays, views.inputs[chosen.index]))
    head.arrays.update(fit_novelty(vectors, true, None, None))
    limits = pd.Series(head.arrays["distance_limits"], taught).reindex(list(KINDS))
    periods = table.groupby("class")["period"].quantile(_PERIOD_SHARES).unstack()
    head.arrays["distance_limits"] = _SLACK * limits.fillna(limits.median()).to_numpy()
    head.arrays["slack_if_sure"] = np.array([_SLACK_IF_SURE])
    head.arrays["period_limits"] = periods.reindex(list(KINDS)).to_numpy()
    ranges = pd.Series(10.0 ** views.inputs[table.index, portrait.SIZE - 2].astype(float))
    greatest = ranges.groupby(table["class"].to_numpy()).quantile(0.995).reindex(list(KINDS))
    is_smooth = [kind.repeats and kind.family != "eclipsing" for kind in KINDS.values()]
    head.arrays["greatest_amplitude"] = (1.5 * greatest).where(is_smooth).fillna(np.inf).to_numpy()
    head.arrays["needs_period"] = np.array([kind.repeats for kind in KINDS.values()])
    head.arrays["brightest_mag"] = np.array([_BRIGHTEST_MAG.get(name, -np.inf) for name in KINDS])
    return head


def calibrated(arrays: Arrays, views: Views, factor: float, surveys: Collection[str]) -> SkyEncoder:
    """`views` are those that the weights were trained on."""
    arrays = {
        name: own * factor if name.startswith("classes.") else own for name, own in arrays.items()
    }
    log_odds = np.log([_ODDS.get(name, 1) for name in KINDS], dtype=np.float32)
    arrays["classes.bias"] += factor * log_odds
    sources = views.table["source_id"][views.table["how"] == REAL].nunique()
    dataset = {"name": NAME, "simulated": False, "training_sources": sources}
    learned = {"surveys": sorted(surveys), "logit_factor": round(factor, 4)}
    heads = {"classifier": _classifier(arrays, views)}
    return SkyEncoder(save(arrays), SkySettings(), GentleSettings(), (), dataset, learned, heads)
