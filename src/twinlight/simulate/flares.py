"""Flares, and what is mistaken for them, to add to real stars."""

import numpy as np
from numpy.random import Generator

from twinlight.simulate.kepler import CADENCE_DAYS
from twinlight.simulate.variables import log_uniform

_STEPS, _CADENCES = 10, 60
_RISE = (-1.125, -2.246, -0.175, 1.941, 1)


def flare_shape(rng: Generator) -> np.ndarray:
    """Davenport et al.'s (2014) template at long cadence, from its first light, with a peak of 1.

    Its width at half height is 6 minutes to 2 hours, and a third have a second peak.
    """
    days, light = np.arange(_STEPS * _CADENCES) * CADENCE_DAYS / _STEPS, 0.0
    width, start = log_uniform(rng, 0.004, 0.08), rng.random() * CADENCE_DAYS
    for size in (1, rng.random())[: 1 + (rng.random() < 1 / 3)]:
        age = (days - start) / width - 1
        rise = np.polyval(_RISE, age.clip(-1, 0)).clip(0) * (age > -1)
        fall = 0.689 * np.exp(-1.6 * age.clip(0)) + 0.303 * np.exp(-0.2783 * age.clip(0))
        light, start = (
            light + size * np.where(age < 0, rise, fall),
            start + 2 * width * rng.random(),
        )
    shape = np.reshape(light, (-1, _STEPS)).mean(1)
    return np.asarray(shape[(shape > 0.03 * shape.max()).argmax() :] / shape.max())


def artefact_shape(rng: Generator) -> np.ndarray:
    """One bad cadence, high or low; a jump that relaxes over days; or a transit."""
    cadence, kind = np.arange(_CADENCES * 4), rng.random()
    if kind < 0.6:
        return np.array([1.0 if kind < 0.5 else -1.0])
    if kind < 0.8:
        return np.asarray(rng.choice([-1, 1]) * (1 - cadence / len(cadence)) ** rng.uniform(1, 3))
    across = np.linspace(-1, 1, rng.integers(4, 30))
    return np.asarray(-(1 - np.abs(across) ** rng.uniform(1, 8)))


def add_at(flux: np.ndarray, cadence: int, shape: np.ndarray) -> None:
    flux[cadence : cadence + len(shape)] += shape[: len(flux) - cadence]
