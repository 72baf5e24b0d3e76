"""Times of observation of kinds that no labelled survey has."""

import numpy as np
from numpy.random import Generator


def in_bunches(rng: Generator) -> np.ndarray:
    """A few points in each of some nights."""
    nights = np.unique(rng.integers(0, rng.integers(30, 2000), rng.integers(6, 90)))
    run = np.linspace(0, rng.uniform(0.005, 0.08), rng.integers(2, 16))
    return (nights[:, None] + run + rng.uniform(0, 0.25, (len(nights), 1))).ravel()


def in_runs(rng: Generator) -> np.ndarray:
    """Hours on end, in one night or a few."""
    nights = np.sort(rng.choice(30, rng.choice([1, 1, 2, 5]), replace=False))
    run = np.linspace(0, rng.uniform(0.08, 0.35), rng.integers(30, 250))
    return (nights[:, None] + run + rng.uniform(0, 0.05, (len(nights), 1))).ravel()


def from_space(rng: Generator) -> np.ndarray:
    time = np.arange(rng.integers(500, 1500)) * rng.choice([0.0204336, 0.0204336, 1 / 144])
    return np.asarray(time[rng.random(len(time)) < 0.95])


def on_any_nights(rng: Generator) -> np.ndarray:
    time = np.sort(rng.integers(0, rng.integers(100, 2000), rng.integers(20, 400)).astype(float))
    return np.sort(time + rng.uniform(0, rng.choice([0.25, 0.4, 1]), len(time)))


def by_scanning(rng: Generator) -> np.ndarray:
    """Short trains of transits a few weeks apart, as Gaia, Hipparcos and WISE make."""
    visits = np.cumsum(rng.uniform(10, 90, rng.integers(12, 60)))
    trains = [np.cumsum(np.resize([0.074, 0.176], rng.geometric(0.45) + 1)) for _ in visits]
    return np.sort(np.concatenate([visit + own for visit, own in zip(visits, trains, strict=True)]))


def through_a_season(rng: Generator) -> np.ndarray:
    """A point or two every few nights, for some weeks or months."""
    nights = np.arange(rng.integers(25, 250))
    count = int(len(nights) * rng.uniform(0.15, 0.8))
    nights = rng.permutation(nights)[:count].repeat(rng.integers(1, 3))
    return np.sort(nights + rng.uniform(0, 0.2, len(nights)))
