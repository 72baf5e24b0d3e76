"""Which embedding dimension follows each light-curve property (Sect. 3.4.3)."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from twinlight.analysis.scores import Estimate, bootstrap, ratio

_RESAMPLES = 200


def _terms(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(sources, 6), whose totals give the correlation."""
    x, y = first - first.mean(), second - second.mean()
    return np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])


def _correlation(totals: np.ndarray) -> dict[str, np.ndarray]:
    """|Pearson's r|; 0 where either is constant."""
    x, y, xx, yy, xy = np.moveaxis(totals[..., 1:] / totals[..., :1], -1, 0)
    spread = ((xx - x * x) * (yy - y * y)).clip(0)
    return {"rho": ratio(np.abs(xy - x * y), np.sqrt(spread)) * (spread > 0)}


def strongest_correlations(
    vectors: np.ndarray, properties: pd.DataFrame
) -> dict[str, tuple[float, Estimate]]:
    """For each column, the dimension (from 0) with the largest |Spearman's rho|, and that rho.

    Sources for which a property is undefined are left out of its correlation.
    """
    all_ranks = rankdata(vectors.T, axis=1)
    found: dict[str, tuple[float, Estimate]] = {}
    for name, column in properties.items():
        known = np.isfinite(column.to_numpy())
        if column[known].nunique() < 2:
            found[name] = np.nan, Estimate(np.nan)
            continue
        ranks = all_ranks if known.all() else rankdata(vectors[known].T, axis=1)
        own = rankdata(column[known])
        best = int(np.argmax([_correlation(_terms(one, own).sum(0))["rho"] for one in ranks]))
        rho = bootstrap(_terms(ranks[best], own), _correlation, resamples=_RESAMPLES)["rho"]
        found[name] = best, rho
    return found
