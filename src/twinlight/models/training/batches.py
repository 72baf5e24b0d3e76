"""Batches of sources, for the families that go through them once an epoch."""

from typing import NamedTuple

import numpy as np
from torch import Tensor


class Batch(NamedTuple):
    epoch: int
    step: int
    draws: np.ndarray  # one row a source


def in_batches(draws: np.ndarray, size: int) -> list[np.ndarray]:
    """Batches of `size`. A small remainder joins the last, as the loss needs a crowd."""
    return np.split(draws, size * np.arange(1, max(round(len(draws) / size), 1)))


def mean_losses(losses: list[dict[str, Tensor]]) -> dict[str, float]:
    """Each term's mean over some batches."""
    return {name: float(np.mean([row[name].item() for row in losses])) for name in losses[0]}
