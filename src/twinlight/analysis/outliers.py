"""Sources that lie far from all others, or among those of another class."""

import numpy as np
import pandas as pd

from twinlight.analysis.graph import nearest_others
from twinlight.core.errors import TwinlightError

_OUTLIER_NEIGHBOURS, _AUDIT_NEIGHBOURS = 10, 15


def check_count(count: int) -> None:
    if count < 3:
        raise TwinlightError(f"Comparing needs at least 3 sources, and there are {count}.")


def outlier_scores(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean distance to the ten nearest sources, over its median; and the rows of those."""
    check_count(len(vectors))
    rows, distances = nearest_others(vectors, _OUTLIER_NEIGHBOURS)
    means = distances[:, : len(vectors) // 3].mean(1)
    return np.asarray(means / (np.median(means) or 1.0)), rows


def disagreements(vectors: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """The rows whose neighbours mostly have another class than their own, worst first."""
    labelled = np.flatnonzero(classes != "")
    names, true = np.unique(classes[labelled], return_inverse=True)
    check_count(len(true))
    rows, _ = nearest_others(vectors[labelled], _AUDIT_NEIGHBOURS)
    # Near neighbours and rare classes weigh more, or a small class would be outvoted at home.
    weights = np.bincount(true)[true[rows]] ** -0.5 / np.arange(3, 3 + rows.shape[1])
    votes = np.zeros((len(true), len(names)))
    np.add.at(votes, (np.arange(len(true))[:, None], true[rows]), weights)
    votes /= votes.sum(1, keepdims=True)
    found = pd.DataFrame(
        {
            "class": names[true],
            "neighbours_class": names[votes.argmax(1)],
            "neighbours_share": votes.max(1).round(3),
            "own_share": votes[np.arange(len(true)), true].round(3),
        },
        labelled,
    )
    found = found[(found["neighbours_share"] > 0.5) & (found["own_share"] < 0.25)]
    return found.sort_values(["own_share", "neighbours_share"], ascending=[True, False])
