"""Scores of predictions, and their bootstrap intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

RESAMPLES = 1000
_DRAWS_AT_ONCE = 10**7

type Measure = Callable[[np.ndarray], dict[str, np.ndarray]]


class Estimate(NamedTuple):
    """A value, with its 95% bootstrap interval over sources if one applies."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def per_cent(self) -> Estimate:
        return Estimate(*(100 * own for own in self))


def bootstrap(
    rows: ArrayLike, measure: Measure, strata: ArrayLike | None = None, resamples: int = RESAMPLES
) -> dict[str, Estimate]:
    """`measure` of the column totals, (..., columns), of a table that has one row a source.

    Resampling keeps the size of each of the `strata`.
    """
    table, rng = pd.DataFrame(np.asarray(rows, float)), np.random.default_rng(0)
    totals = np.zeros((resamples, table.shape[1]))
    for _, own in table.groupby(np.zeros(len(table)) if strata is None else np.asarray(strata)):
        # Drawing how often each distinct row comes up is quick where rows repeat, as classes do.
        counts = own.value_counts(sort=False, dropna=False)
        distinct, step = counts.index.to_frame().to_numpy(), max(_DRAWS_AT_ONCE // len(counts), 1)
        for part in np.split(totals, range(step, resamples, step)):
            part += rng.multinomial(len(own), counts / len(own), len(part)) @ distinct
    whole, spread = measure(table.to_numpy().sum(0)), measure(totals)
    return {
        name: Estimate(float(value), *np.percentile(spread[name], [2.5, 97.5]))
        for name, value in whole.items()
    }


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Zero where both are."""
    return np.asarray(part / np.maximum(whole, 1e-300))


def share(hits: ArrayLike) -> Estimate:
    """The percentage of true values."""
    if not (count := np.size(hits)):
        return Estimate(np.nan)
    return bootstrap(hits, lambda totals: {"": totals[..., 0] / count})[""].per_cent()


def confusion(true: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Counts by true class and prediction. Classes that are only ever predicted come last."""
    counts = pd.crosstab(np.asarray(true), np.asarray(predicted))
    return counts.reindex(
        columns=[*counts.index, *counts.columns.difference(counts.index)], fill_value=0
    )


def class_scores(
    true: ArrayLike, predicted: ArrayLike, stars: ArrayLike | None = None
) -> dict[str, Estimate]:
    """`accuracy`, and `<class> precision`, `recall` and `f1` for each true class and both averages.

    With the `stars` that the rows belong to, whole stars are resampled. Otherwise rows are, within
    their classes.
    """
    codes, names = pd.factorize(np.asarray(true, object), sort=True)
    is_true, is_claimed = (
        own[:, None] == np.arange(len(names))
        for own in (codes, pd.Index(names).get_indexer(np.asarray(predicted, object)))
    )
    rows = pd.DataFrame(np.hstack([is_true & is_claimed, is_true, is_claimed]))

    def measure(totals: np.ndarray) -> dict[str, np.ndarray]:
        hits, members, claimed = np.split(totals, 3, axis=-1)
        found = {"accuracy": hits.sum(-1) / members.sum(-1)}
        each = {
            "precision": ratio(hits, claimed),
            "recall": ratio(hits, members),
            "f1": ratio(2 * hits, members + claimed),
        }
        for metric, values in each.items():
            found |= {f"{name} {metric}": values[..., column] for column, name in enumerate(names)}
            present = members > 0
            found[f"macro avg {metric}"] = ratio((values * present).sum(-1), present.sum(-1))
            found[f"weighted avg {metric}"] = (values * members).sum(-1) / members.sum(-1)
        return found

    if stars is None:
        return bootstrap(rows, measure, codes)
    return bootstrap(rows.groupby(np.asarray(stars)).sum(), measure)


def scores(true: ArrayLike, predicted: ArrayLike) -> dict[str, Estimate]:
    """Balanced accuracy and macro F1, per cent. A blank prediction marks an unscored level."""
    if (np.asarray(predicted) == "").any():
        return dict.fromkeys(("bacc", "f1"), Estimate(np.nan))
    found = class_scores(true, predicted)
    return {"bacc": found["macro avg recall"].per_cent(), "f1": found["macro avg f1"].per_cent()}


def recalls(true: ArrayLike, predicted: ArrayLike) -> dict[str, Estimate]:
    """Per cent, by class."""
    found = class_scores(true, predicted)
    return {name: found[f"{name} recall"].per_cent() for name in sorted(set(np.asarray(true)))}
