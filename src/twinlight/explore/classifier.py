"""A calibrated classifier on frozen embeddings that can answer `unknown`."""

import logging
import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from twinlight.errors import TwinlightError
from twinlight.explore.head import SavedHead
from twinlight.explore.neighbours import spread_sample
from twinlight.explore.novelty import fit_novelty, novelty
from twinlight.parallel import thread_map

UNKNOWN = "unknown"
_MOST_FITTED = 100_000
_PENALTIES = (1.0, 0.1, 0.01, 0.001)  # inverse strengths, like probe.c
_FOLDS = 4

log = logging.getLogger(__name__)


def _array(values: ArrayLike | None) -> np.ndarray | None:
    return None if values is None else np.asarray(values, np.float64)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(odds / odds.sum(1, keepdims=True))


def _fitted(vectors: np.ndarray, true: np.ndarray, c: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases. Rare classes count for more, but not so much that they swamp the rest."""
    from sklearn.linear_model import LogisticRegression

    weights = np.bincount(true)[true] ** -0.5
    model = LogisticRegression(alpha=1 / c, max_iter=500).fit(
        vectors, true, weights / weights.mean()
    )
    if len(model.coef_) == 1:
        return np.outer(model.coef_[0], [-0.5, 0.5]), model.intercept_ * np.array([-0.5, 0.5])
    return model.coef_.T, model.intercept_


def _calibrated(vectors: np.ndarray, true: np.ndarray, threads: int) -> tuple[float, float]:
    """The penalty, and the factor on the logits, that best predict sources held out of the fit."""
    from scipy.optimize import minimize_scalar

    rank = pd.Series(true).groupby(true).cumcount().to_numpy()
    fold = np.where(np.bincount(true)[true] > 1, rank % _FOLDS, -1)  # a lone source always trains
    held = fold >= 0
    if not held.any():
        return _PENALTIES[0], 1.0

    def trial(c: float) -> tuple[float, float, float]:
        logits = np.zeros((len(true), true.max() + 1))
        for number in np.unique(fold[held]):
            weights, biases = _fitted(vectors[fold != number], true[fold != number], c)
            logits[fold == number] = vectors[fold == number] @ weights + biases

        def log_loss(log_factor: float) -> float:
            chances = _softmax(np.exp(log_factor) * logits[held])
            # A little doubt in each label, or a few that are all right would give certainty.
            logs, doubt = np.log(chances + 1e-12), 1 / (held.sum() + 2)
            return -float(
                (1 - doubt) * logs[np.arange(held.sum()), true[held]].mean() + doubt * logs.mean()
            )

        found = minimize_scalar(log_loss, bounds=(-3, 6))
        return found.fun, c, float(np.exp(found.x))

    # A class too small to be in every fold could not object to a penalty that erases it.
    penalties = _PENALTIES if np.bincount(true).min() >= _FOLDS else _PENALTIES[:1]
    return min(thread_map(trial, penalties, threads))[1:]


def fit_classifier(
    vectors: np.ndarray,
    classes: np.ndarray,
    background: np.ndarray | None = None,
    amplitude: ArrayLike | None = None,
    threads: int = 1,
) -> SavedHead:
    """Logistic regression, with what `novelty` needs."""
    import sklearn.linear_model  # noqa: F401 (only a loaded library's threads can be limited)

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
    # BLAS's own threads make these small products many times slower on a busy machine.
    # The warnings are about convergence, and very many classes.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        c, factor = _calibrated((vectors - mean) / scale, true, threads)
        weights, biases = _fitted((vectors - mean) / scale, true, c)
    head = SavedHead.of_layers(
        *(mean, scale, [factor * weights], [factor * biases]),
        classes=names.tolist(),
        labelled=len(true),
    )
    head.arrays.update(fit_novelty(vectors, true, background, _array(amplitude)))
    return head


def chances(head: SavedHead, vectors: np.ndarray) -> pd.DataFrame:
    """One column a class."""
    return pd.DataFrame(_softmax(head.outputs(vectors)), columns=head.facts["classes"])


def predict(
    head: SavedHead, vectors: np.ndarray, amplitude: ArrayLike | None = None
) -> pd.DataFrame:
    """`class`; the `nearest_class` and its `probability`; and `novelty`, above 1 for `unknown`."""
    table = chances(head, vectors)
    nearest = table.idxmax(axis=1)
    novel = novelty(head.arrays, vectors, table.to_numpy().argmax(1), _array(amplitude))
    return pd.DataFrame(
        {
            "class": nearest.where(novel <= 1, UNKNOWN),
            "probability": table.max(axis=1).round(4),
            "nearest_class": nearest,
            "novelty": novel.round(3),
        }
    )
