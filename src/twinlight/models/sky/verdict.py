"""Where the class, once it is known, corrects the period search."""

import numpy as np

from twinlight.features.variability.measure import APERIODIC, PERIODIC, Star
from twinlight.models.sky import classes
from twinlight.periodogram.search import dominant

_SURE, _VERY_SURE = 0.75, 0.9
_CONSTANT, _OUTBURSTS, _NEVER_PERIODIC, _ONE_WAVE, _TWO_WAVES = (
    np.isin(list(classes.KINDS), names)
    for names in (
        [classes.CONSTANT],
        classes.OUTBURSTS,
        classes.NEVER_PERIODIC,
        ["RRab", "RRc", "RRd", "CEP", "ACEP", "DSCT", "Reflection"],
        ["EB/EW", "ELL"],
    )
)


def _variability(judged: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The search looks for correlation, and so may take a brief outburst for noise."""
    verdict, constant = judged.argmax(), chances @ _CONSTANT
    if verdict not in (PERIODIC, APERIODIC):
        outburst = chances @ _OUTBURSTS
        return np.array([1 - outburst, 0, outburst]) if outburst > _VERY_SURE else judged
    if constant > _SURE:
        return np.array([constant, 0, 1 - constant])
    if verdict == PERIODIC and chances @ _NEVER_PERIODIC > _SURE:
        return np.array([0, 1 - chances @ _NEVER_PERIODIC, chances @ _NEVER_PERIODIC])
    return judged


def measured(star: Star, chances: np.ndarray) -> np.ndarray:
    """`Star.measure`, given the chance of each of `KINDS`."""
    frequency = star.choice.frequency
    has_two_waves = dominant(star.choice.trial.series, frequency) > frequency
    if has_two_waves and chances @ _ONE_WAVE > _SURE:
        star.take_neighbour(1, is_eclipse=False)
    elif not has_two_waves and chances @ _TWO_WAVES > _SURE and not star.choice.is_eclipse:
        star.take_neighbour(-1, is_eclipse=True)
    return star.measure(_variability(star.chances, chances))
