"""Log g, for those stars alone that are like the ones that its head learned from."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from twinlight.models.head import Head

_MARGIN_DEX = 0.05
_SHRINKAGE, _USUAL, _SLACK = 0.01, 0.99, 1.5


def _distances(arrays: Mapping[str, np.ndarray], vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm((vectors - arrays["centre"]) @ arrays["whitening"], axis=1))


def training_range(vectors: np.ndarray, logg: np.ndarray) -> dict[str, np.ndarray]:
    """For a head to keep: the labels' limits, and an ellipsoid about their stars' embeddings."""

    def ellipsoid(own: np.ndarray) -> dict[str, np.ndarray]:
        _, sizes, axes = np.linalg.svd(np.cov(own.T), hermitian=True)
        radii = np.sqrt(sizes + _SHRINKAGE * sizes.mean() + 1e-12)
        return {"centre": own.mean(0), "whitening": (axes.T / radii).astype(np.float32)}

    # Judged from the other half, since few stars lie well inside an ellipsoid fitted to them.
    usual = np.quantile(_distances(ellipsoid(vectors[::2]), vectors[1::2]), _USUAL)
    limits = np.array([logg.min() - _MARGIN_DEX, logg.max() + _MARGIN_DEX])
    return ellipsoid(vectors) | {"reach": np.array([_SLACK * usual]), "limits": limits}


def is_within(head: Head, vectors: np.ndarray, logg: np.ndarray) -> np.ndarray:
    low, high = head.arrays["limits"]
    is_near = _distances(head.arrays, vectors) <= head.arrays["reach"]
    return np.asarray(is_near & (logg >= low) & (logg <= high))


def gravities(
    heads: Mapping[str, Head], vectors: np.ndarray, cadences: np.ndarray | None = None
) -> pd.DataFrame:
    """`logg`, `logg_error` and `flags`. The error is greater for fewer measured `cadences`."""
    head, error = heads["logg"], np.full(len(vectors), np.nan)
    logg = head.outputs(vectors)[:, 0]
    if "limits" not in head.arrays:  # release 0.1.0 kept none
        return pd.DataFrame({"logg": logg.round(3), "logg_error": error, "flags": "logg_unchecked"})
    is_given = is_within(head, vectors, logg)
    if "giant" in heads:
        is_given &= heads["giant"].outputs(vectors)[:, 0] > 0
    error[:] = head.facts["error"]
    if "error_terms" in head.arrays:
        terms = error_terms(logg, cadences, head.facts["cadences"])
        error *= np.exp(terms @ head.arrays["error_terms"] / 2)
    table = pd.DataFrame({"logg": logg, "logg_error": error}).round(3)
    table[~is_given] = np.nan
    return table.assign(flags=np.where(is_given, "", "logg_out_of_range"))


def error_terms(logg: np.ndarray, cadences: np.ndarray | None, window: int) -> np.ndarray:
    """What the log of the variance is linear in. No gain is claimed for more than one window."""
    share = np.ones(len(logg)) if cadences is None else np.minimum(cadences / window, 1)
    offset = logg.clip(1.5, 3.4) - 2.5
    return np.column_stack([offset, offset**2, np.log(share)])
