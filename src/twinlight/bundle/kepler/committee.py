"""Small networks, each fitted without a fold of the stars, and joined into one head."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from twinlight.models.estimators import fit_each
from twinlight.models.head import Head

_FOLDS = 5


def committee(
    new_network: Callable[[], Any],
    inputs: np.ndarray,
    true: np.ndarray,
    star: np.ndarray,
    weights: np.ndarray,
    threads: int,
) -> tuple[Head, np.ndarray]:
    """The mean of their outputs as a head, and each row's output from the one that never saw it.

    `new_network` gives a scikit-learn perceptron with one hidden layer of tanh.
    """
    mean, scale = inputs.mean(0), inputs.std(0) + 1e-3
    scaled = ((inputs - mean) / scale).astype(np.float32)
    folds = list(GroupKFold(_FOLDS, shuffle=True, random_state=0).split(inputs, groups=star))

    def member(number: int) -> Head:
        rows, network = folds[number][0], new_network().set_params(random_state=number)
        network.fit(scaled[rows], true[rows], weights[rows] / weights.mean())
        return Head.of_layers(mean, scale, network.coefs_, network.intercepts_)

    members = fit_each(member, range(_FOLDS), threads)
    unseen = np.empty((len(inputs), len(members[0].arrays["bias1"])))
    for own, (_, rows) in zip(members, folds, strict=True):
        unseen[rows] = own.outputs(inputs[rows])
    parts = {name: [own.arrays[name] for own in members] for name in members[0].arrays}
    layers = np.hstack(parts["weight0"]), np.vstack(parts["weight1"]) / _FOLDS
    biases = np.concatenate(parts["bias0"]), np.mean(parts["bias1"], 0)
    return Head.of_layers(mean, scale, layers, biases), unseen
