"""Which layer to embed with, judged on labelled stars that no score will use."""

import logging
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_score

from twinlight.models.estimators import logistic, standardised

_FEWEST_STARS, _MOST_STARS = 20, 400

log = logging.getLogger(__name__)


def choose_layer(
    layers: range, stars: pd.DataFrame, embed: Callable[[pd.Index], dict[str, np.ndarray]]
) -> int:
    """The block that best gives class, or log g, to a linear probe; with no labels, the middle.

    `embed` gives some of the `stars`, which are indexed by id, as (layers, dimensions) each.
    """
    classes = stars["class"][stars["class"] != ""]
    by_class = len(classes) >= _FEWEST_STARS and (classes.value_counts() >= 5).sum() > 1
    targets = classes if by_class else stars["logg"].dropna()
    if len(layers) == 1 or len(targets) < _FEWEST_STARS:
        return layers[len(layers) // 2]

    vectors = embed(targets.sample(min(len(targets), _MOST_STARS), random_state=0).index)
    probe = standardised(logistic() if by_class else RidgeCV())
    folds, truth = KFold(5, shuffle=True, random_state=0), targets[list(vectors)].to_numpy()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a fold may lack a class
        scores = [
            np.nanmean(cross_val_score(probe, layer, truth, cv=folds))
            for layer in np.stack(list(vectors.values()), 1)
        ]
    log.info("Scores of the layers: %s.", ", ".join(f"{score:.3f}" for score in scores))
    return layers[int(np.argmax(scores))]
