"""Scores of predictions, and their 95% intervals."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

RESAMPLES = 1000
_DRAWS_AT_ONCE = 10**7
Z_95 = 1.959964
_FEWEST_FOR_A_SHARE = 10

type Measure = Callable[[np.ndarray], dict[str, np.ndarray]]


class Estimate(NamedTuple):
    """A value, with any 95% interval over sources, which is endless if they are too few."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def per_cent(self) -> Estimate:
        return Estimate(*(100 * own for own in self))

    def or_too_few(self, whole: float = np.inf) -> Estimate:
        """An interval with no width, or as wide as the `whole` range, says nothing."""
        says_nothing = (
            math.isclose(self.low, self.high, abs_tol=1e-12) or self.high - self.low >= whole
        )
        return Estimate(self.value, -np.inf, np.inf) if says_nothing else self


def bootstrap(
    rows: ArrayLike, measure: Measure, strata: ArrayLike | None = None, resamples: int = RESAMPLES
) -> dict[str, Estimate]:
    """`measure` of the column totals, (..., columns), of a table that has one row a source.

    Resampling keeps the size of each of the `strata`.
    """
    table, rng = np.asarray(rows, float), np.random.default_rng(0)
    table = table.reshape(len(table), -1)
    totals = np.zeros((resamples, table.shape[1]))
    groups = pd.factorize(np.zeros(len(table)) if strata is None else np.asarray(strata))[0]
    # Drawing how often each distinct row comes up is quick where rows repeat, as classes do.
    kinds = pd.factorize(np.array([own.tobytes() for own in table], object))[0]
    for stratum in range(groups.max() + 1):
        members = np.flatnonzero(groups == stratum)
        _, first, counts = np.unique(kinds[members], return_index=True, return_counts=True)
        distinct, step = table[members[first]], max(_DRAWS_AT_ONCE // len(counts), 1)
        for part in np.split(totals, range(step, resamples, step)):
            part += rng.multinomial(len(members), counts / len(members), len(part)) @ distinct
    whole, spread = measure(table.sum(0)), measure(totals)
    bounds = np.percentile([spread[name] for name in whole], [2.5, 97.5], axis=1).T
    return {
        name: Estimate(float(whole[name]), *own).or_too_few()
        for name, own in zip(whole, bounds, strict=True)
    }


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Zero where both are."""
    return np.asarray(part / np.maximum(whole, 1e-300))


def wilson(hits: float, count: float, fewest: int = _FEWEST_FOR_A_SHARE) -> Estimate:
    """A fraction with Wilson's interval, which unlike the bootstrap's holds near 0 and 1."""
    value = hits / count if count else 0.0
    if count < fewest:
        return Estimate(float(value), -np.inf, np.inf)
    centre = (hits + Z_95**2 / 2) / (count + Z_95**2)
    half = Z_95 * np.sqrt(count * value * (1 - value) + Z_95**2 / 4) / (count + Z_95**2)
    return Estimate(float(value), max(centre - half, 0.0), min(centre + half, 1.0))


def share(hits: ArrayLike) -> Estimate:
    """The percentage of true values."""
    count = np.size(hits)
    return wilson(int(np.count_nonzero(hits)), count).per_cent() if count else Estimate(np.nan)


def gain(true: ArrayLike, predicted: ArrayLike, *rivals: ArrayLike) -> Estimate:
    """Balanced accuracy less the best rival's, in points. Each source is drawn for all at once."""
    codes, names = pd.factorize(true := np.asarray(true, object))
    weights = 100 / np.bincount(codes)[codes] / len(names)
    rows = np.column_stack([weights * (np.asarray(own) == true) for own in (predicted, *rivals)])
    found = bootstrap(rows, lambda totals: {"": totals[..., 0] - totals[..., 1:].max(-1)}, codes)
    return found[""]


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

    units = rows if stars is None else rows.groupby(np.asarray(stars)).sum()
    found = bootstrap(units, measure, codes if stars is None else None)
    if len(units) == len(rows):  # so that they are independent
        hits, members, claimed = np.split(rows.to_numpy().sum(0), 3)
        for metric, among in (("recall", members), ("precision", claimed)):
            keys = [f"{name} {metric}" for name in names]
            found |= dict(zip(keys, map(wilson, hits, among, strict=True), strict=True))
    return {name: own.or_too_few(1) for name, own in found.items()}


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
