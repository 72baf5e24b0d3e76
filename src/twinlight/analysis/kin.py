"""More sources like a few examples."""

import numpy as np
import pandas as pd

from twinlight.analysis.neighbours import Neighbours, spread_sample
from twinlight.io.embeddings import vectors_of
lazy from twinlight.models.estimators import fit_each, logistic

_MOST_OTHERS, _MOST_COMPARED = 20_000, 500
_LEAST_WIDTHS_DEX = {"period": 0.05, "amplitude": 0.1}
_NO_PERIOD, _LEAST_AMPLITUDE = 1e4, 0.01


def _log_density(values: np.ndarray, examples: np.ndarray, width: float) -> np.ndarray:
    """With long tails, since a few examples do not span their class."""
    total = sum((1 + ((values - own) / width) ** 2 / 4) ** -2.5 for own in examples)
    return np.asarray(np.log(total / len(examples) + 1e-12))


def _measured_odds(table: pd.DataFrame, like: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """An embedding blurs the period, and does not tell a binary's from its half."""
    odds = np.zeros(len(table))
    for name, least in _LEAST_WIDTHS_DEX.items():
        values, ours, theirs = (
            np.log10(
                own[name].fillna(_NO_PERIOD).to_numpy() + _LEAST_AMPLITUDE * (name == "amplitude")
            )
            for own in (table, like[:_MOST_COMPARED], others)
        )
        width = float(np.hypot(least, 0.6 * ours.std()))
        odds += _log_density(values, ours, width)
        odds -= np.logaddexp(_log_density(values, theirs, width), np.log(1e-3))
    is_eclipsing, ours = (own["flags"].str.contains("eclipsing", na=False) for own in (table, like))
    share = (ours.sum() + 0.3) / (len(ours) + 0.6)
    return np.asarray(odds + np.log(np.where(is_eclipsing, share, 1 - share)))


def likeness(table: pd.DataFrame, like: pd.DataFrame, unlike: pd.DataFrame) -> np.ndarray:
    """A score for each row of an embedding table, most of which are taken to be unlike.

    It adds up a logistic regression on the embeddings, the nearness of two examples, and the log
    odds of the period and amplitude.
    """
    vectors, rows = vectors_of(table), spread_sample(np.zeros(len(table), int), _MOST_OTHERS)
    groups = [vectors_of(like), vectors[rows], *([vectors_of(unlike)] if len(unlike) else [])]
    mean, scale = vectors.mean(0), np.sqrt(np.vstack(groups).var(0).sum()) + 1e-12
    weights = np.concatenate([np.full(len(own), 10 / len(own)) for own in groups])
    known = (np.vstack(groups) - mean) / scale, np.arange(len(weights)) < len(like), weights
    (model,) = fit_each(lambda c: logistic(c).fit(*known), [10.0])
    scores = model.decision_function((vectors - mean) / scale)
    scores = 2 * (scores - scores.mean()) / (scores.std() + 1e-12)
    nearest = Neighbours(groups[0]).of(vectors, 2)[1].mean(1) / scale  # a class may have two forms
    scores -= 3 * np.log(nearest + 1e-3)
    if "variability" in table and "variability" in like:
        others = table.iloc[rows[:: len(rows) // _MOST_COMPARED + 1]]
        # Counter-examples weigh as much as all the rest.
        copies = [unlike] * -(-len(others) // len(unlike)) if len(unlike) else []
        scores += 0.75 * _measured_odds(table, like, pd.concat([others, *copies]))
    return np.asarray(scores)
