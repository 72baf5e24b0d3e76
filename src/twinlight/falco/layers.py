"""Which layer to embed with, judged on labelled stars that no task will see."""

import logging
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from twinlight.falco.model import FalcoModel
from twinlight.falco.tasks import for_tasks
from twinlight.falco.windows import stars_curves
from twinlight.files import AnyPath
from twinlight.training.hardware import workers
from twinlight.training.settings import Device

_FEWEST_STARS, _MOST_STARS = 20, 400

log = logging.getLogger(__name__)


def choose_layer(
    model: FalcoModel, prepared: AnyPath, stars: pd.DataFrame, threads: int | None, device: Device
) -> int:
    """The block that best gives class, or log g, to a linear probe; with no labels, the middle."""
    layers = range(1, len(model.network.blocks) + 1)
    stars = stars.drop(for_tasks(stars).index).set_index("source_id")
    classes = stars["class"][stars["class"] != ""]
    by_class = len(classes) >= _FEWEST_STARS and (classes.value_counts() >= 5).sum() > 1
    targets = classes if by_class else stars["logg"].dropna()
    if len(layers) == 1 or len(targets) < _FEWEST_STARS:
        return layers[len(layers) // 2]

    chosen = targets.sample(min(len(targets), _MOST_STARS), random_state=0).index
    vectors: dict[str, np.ndarray] = {}
    with workers(device, threads) as pool:
        for curves in stars_curves(prepared, chosen):
            vectors |= model.star_vectors(curves, layers, pool)
    probe = make_pipeline(
        StandardScaler(), LogisticRegression(max_iter=500) if by_class else RidgeCV()
    )
    folds, truth = KFold(5, shuffle=True, random_state=0), targets[list(vectors)].to_numpy()
    with warnings.catch_warnings(action="ignore"):  # a fold may lack a rare class
        scores = [
            np.nanmean(cross_val_score(probe, layer, truth, cv=folds))
            for layer in np.stack(list(vectors.values()), 1)
        ]
    log.info("Scores of the layers: %s.", ", ".join(f"{score:.3f}" for score in scores))
    return layers[int(np.argmax(scores))]
