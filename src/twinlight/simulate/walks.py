"""Damped random walks at any times, free or through given points."""

import numpy as np
from numpy.random import Generator

from twinlight.core.kernels import compiled


@compiled()
def _accumulated(kept: np.ndarray, walk: np.ndarray) -> np.ndarray:
    for j in range(1, len(walk)):
        walk[j] = kept[j - 1] * walk[j - 1] + np.sqrt(1 - kept[j - 1] ** 2) * walk[j]
    return walk


def red_noise(rng: Generator, time: np.ndarray, timescale: float) -> np.ndarray:
    """Of unit variance, at rising times."""
    return np.asarray(_accumulated(np.exp(-np.diff(time) / timescale), rng.normal(size=len(time))))


def oscillator(rng: Generator, time: np.ndarray, period: float, cycles: float) -> np.ndarray:
    """Of unit variance, and forgetting its phase in so many cycles."""
    angle, memory = 2 * np.pi * time / period, cycles * period
    first, second = red_noise(rng, time, memory), red_noise(rng, time, memory)
    return np.asarray(first * np.cos(angle) + second * np.sin(angle))


def bridge(
    rng: Generator, time: np.ndarray, knots: np.ndarray, values: np.ndarray, timescale: float
) -> np.ndarray:
    """`red_noise` that has `values` at the rising times `knots`."""
    order = np.argsort(both := np.append(time, knots), kind="stable")
    free = np.empty(len(both))
    free[order] = red_noise(rng, both[order], timescale)
    edges, misses = np.r_[-np.inf, knots, np.inf], np.r_[0, values - free[len(time) :], 0]
    after = np.searchsorted(edges, time)
    left = np.exp((edges[after - 1] - time) / timescale)
    right = np.exp((time - edges[after]) / timescale)
    pulls = left * (1 - right**2) * misses[after - 1] + right * (1 - left**2) * misses[after]
    return np.asarray(free[: len(time)] + pulls / (1 - (left * right) ** 2 + 1e-12))
