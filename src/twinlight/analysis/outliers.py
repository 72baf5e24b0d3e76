"""Sources that lie far from all others, or among those of another class."""

import logging

import numpy as np
import pandas as pd

from twinlight.analysis.neighbours import among_a_sample, spread_sample
from twinlight.core.errors import TwinlightError

MOST_COMPARED = 50_000  # past it neighbours come from a sample, so that time grows linearly
_OUTLIER_NEIGHBOURS, _AUDIT_NEIGHBOURS = 10, 15

log = logging.getLogger(__name__)


def _compared(groups: np.ndarray) -> np.ndarray:
    if len(groups) < 3:
        raise TwinlightError(f"Comparing needs at least 3 sources, and there are {len(groups)}.")
    if len(groups) > MOST_COMPARED:
        log.info("Neighbours are sought among a sample of %d sources.", MOST_COMPARED)
    return spread_sample(groups, MOST_COMPARED)


def outlier_scores(vectors: np.ndarray) -> np.ndarray:
    """The mean distance to the ten nearest sources, over its median."""
    sample = _compared(np.zeros(len(vectors), int))
    count = min(_OUTLIER_NEIGHBOURS, len(vectors) // 3)
    distances = among_a_sample(vectors, sample, count)[1].mean(1)
    return np.asarray(distances / (np.median(distances) or 1.0))


def disagreements(vectors: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """The rows whose neighbours mostly have another class than their own, worst first."""
    labelled = np.flatnonzero(classes != "")
    names, true = np.unique(classes[labelled], return_inverse=True)
    sample = _compared(true)
    rows, _ = among_a_sample(vectors[labelled], sample, _AUDIT_NEIGHBOURS)
    # Near neighbours and rare classes weigh more, or a small class would be outvoted at home.
    weights = np.bincount(true[sample])[true[rows]] ** -0.5 / np.arange(3, 3 + rows.shape[1])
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
