"""A calibrated classifier on frozen embeddings that can answer `unknown`."""

import logging

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy.optimize import minimize_scalar

from twinlight.analysis.neighbours import spread_sample
from twinlight.analysis.novelty import background_size, fit_novelty, novelty
from twinlight.analysis.trust import describe_scores
from twinlight.core.errors import TwinlightError
from twinlight.core.parallel import usable_cores
from twinlight.curves.cache import Sharded
from twinlight.io.embeddings import vectors_of
from twinlight.models.encoder import Encoder
from twinlight.models.head import Head, softmax
from twinlight.models.machine import Machine
lazy from twinlight.analysis.probes import labelled
lazy from twinlight.models.estimators import fit_each, logistic
lazy from twinlight.simulate.background import background

UNKNOWN = "unknown"
_MOST_FITTED = 100_000
_PENALTIES = (1.0, 0.1, 0.01, 0.001)  # inverse strengths, like probe.c
_FOLDS = 4
_SELDOM = 0.15

log = logging.getLogger(__name__)


def _array(values: ArrayLike | None) -> np.ndarray | None:
    return None if values is None else np.asarray(values, np.float64)


def _fitted(vectors: np.ndarray, true: np.ndarray, c: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases. Rare classes count for more, but not so much that they swamp the rest."""
    weights = np.bincount(true)[true] ** -0.5
    model = logistic(c).fit(vectors, true, weights / weights.mean())
    if len(model.coef_) == 1:
        return np.outer(model.coef_[0], [-0.5, 0.5]), model.intercept_ * np.array([-0.5, 0.5])
    return model.coef_.T, model.intercept_


def _calibrated(
    vectors: np.ndarray, true: np.ndarray, threads: int
) -> tuple[float, float, np.ndarray]:
    """The penalty, and the factor on the logits, that best predict sources held out of the fit.

    Also the counts of those predictions, (true class, predicted class).
    """
    counts = np.zeros((true.max() + 1,) * 2, int)
    rank = pd.Series(true).groupby(true).cumcount().to_numpy()
    fold = np.where(np.bincount(true)[true] > 1, rank % _FOLDS, -1)  # a lone source always trains
    held = fold >= 0
    if not held.any():
        return _PENALTIES[0], 1.0, counts

    def trial(c: float) -> tuple[float, float, float, np.ndarray]:
        logits = np.zeros((len(true), true.max() + 1))
        for number in np.unique(fold[held]):
            weights, biases = _fitted(vectors[fold != number], true[fold != number], c)
            logits[fold == number] = vectors[fold == number] @ weights + biases

        def log_loss(log_factor: float) -> float:
            chances = softmax(np.exp(log_factor) * logits[held])
            # A little doubt in each label, or a few that are all right would give certainty.
            logs, doubt = np.log(chances + 1e-12), 1 / (held.sum() + 2)
            return -float(
                (1 - doubt) * logs[np.arange(held.sum()), true[held]].mean() + doubt * logs.mean()
            )

        found = minimize_scalar(log_loss, bounds=(-3, 6))
        return found.fun, c, float(np.exp(found.x)), logits[held].argmax(1)

    # A class too small to be in every fold could not object to a penalty that erases it.
    penalties = _PENALTIES if np.bincount(true).min() >= _FOLDS else _PENALTIES[:1]
    _, c, factor, predicted = min(fit_each(trial, penalties, threads), key=lambda own: own[0])
    np.add.at(counts, (true[held], predicted), 1)
    return c, factor, counts


def fit_classifier(
    vectors: np.ndarray,
    classes: np.ndarray,
    background: np.ndarray | None = None,
    measured: pd.DataFrame | None = None,
    threads: int = 1,
) -> Head:
    """Logistic regression, with what `novelty` needs. `measured` has the sources' other columns."""
    names, true = np.unique(classes.astype(str), return_inverse=True)
    if len(names) < 2:
        raise TwinlightError(
            f"A classifier needs labels of two classes, and has {list(map(str, names))}."
        )
    if len(true) > _MOST_FITTED:
        log.info("The classifier is fitted on %d of %d sources.", _MOST_FITTED, len(true))
    rows = spread_sample(true, _MOST_FITTED)
    vectors, true = vectors[rows], true[rows]
    # One scale for all dimensions, since a few labels say little about each one's own.
    mean = vectors.mean(0, dtype=np.float64)
    scale = np.full_like(mean, np.sqrt(vectors.var(0).mean()) or 1.0)
    scaled = (vectors - mean) / scale
    c, factor, confusion = _calibrated(scaled, true, threads)
    ((weights, biases),) = fit_each(lambda chosen: _fitted(scaled, true, chosen), [c])
    head = Head.of_layers(
        *(mean, scale, [factor * weights], [factor * biases]),
        classes=names.tolist(),
        labelled=len(true),
        confusion=confusion.tolist(),
    )
    known = pd.DataFrame() if measured is None else measured.iloc[rows]
    head.arrays.update(fit_novelty(vectors, true, background, _array(known.get("amplitude"))))
    if "variability" in known:
        is_aperiodic = (known["variability"] == "aperiodic").groupby(true).mean().to_numpy()
        periods = known["period"].groupby(true).quantile(np.array([0.005, 0.995])).to_numpy()
        head.arrays["repeats"] = (is_aperiodic < _SELDOM) & (np.bincount(true) >= 1 / _SELDOM)
        head.arrays["period_limits"] = periods.reshape(-1, 2) * [1 / 1.3, 1.3]
    return head


def own_classifier(
    model: Encoder, embeddings: pd.DataFrame, labels: pd.DataFrame, clean: Sharded, machine: Machine
) -> Head:
    """For a model to carry: fitted on the labelled sources outside the test split."""
    vectors, rows = labelled(embeddings, labels[labels["split"] != "test"])
    others = None
    if (count := background_size(len(rows))) and len(clean) and clean[0].kind == "magnitude":
        ids = pd.Index(embeddings["source_id"])
        simulated = background(clean, ids[ids.isin(rows["source_id"])], count)
        others = vectors_of(model.embed_clean(simulated, machine))
    classes, threads = rows["class"].to_numpy(object), machine.threads or usable_cores()
    measured = embeddings.set_index("source_id").loc[rows["source_id"]]
    head = fit_classifier(vectors, classes, others, measured, threads)
    log.info("%s", describe_scores(head))
    return head


def chances(head: Head, vectors: np.ndarray) -> pd.DataFrame:
    """One column a class."""
    return pd.DataFrame(softmax(head.outputs(vectors)), columns=head.facts["classes"])


def family_chances(head: Head, table: pd.DataFrame) -> pd.DataFrame:
    """For each class of `chances`, that of its whole family. By default a class is its own."""
    families = np.array(head.facts.get("families", head.facts["classes"]))
    return (table @ (families[:, None] == families)).set_axis(table.columns, axis=1)


def _likeliest(head: Head, table: pd.DataFrame) -> np.ndarray:
    """The likeliest class of the likeliest family, by number."""
    of_family = family_chances(head, table).to_numpy()
    is_best = of_family >= of_family.max(1, keepdims=True) * (1 - 1e-12)
    return np.asarray(np.where(is_best, table, -1).argmax(1))


def predict(
    head: Head,
    vectors: np.ndarray,
    amplitude: ArrayLike | None = None,
    odds: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`class`; the `nearest_class` and its `probability`; and `novelty`, above 1 for `unknown`.

    `odds` replace the head's own `chances`.
    """
    table = chances(head, vectors) if odds is None else odds
    nearest, sureness = _likeliest(head, table), family_chances(head, table).to_numpy().max(1)
    names, novel = (
        pd.Series(table.columns[nearest]),
        novelty(head.arrays, vectors, nearest, _array(amplitude), sureness),
    )
    return pd.DataFrame(
        {
            "class": names.where(novel <= 1, UNKNOWN),
            "probability": table.to_numpy()[np.arange(len(table)), nearest].round(4),
            "nearest_class": names,
            "novelty": novel.round(3),
        }
    )
