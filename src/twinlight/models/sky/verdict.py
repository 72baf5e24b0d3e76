"""Where the class, once it is known, corrects the period search."""

import numpy as np

from twinlight.features.variability.measure import CONSTANT, PERIODIC, Star
from twinlight.models.sky import classes
from twinlight.periodogram.search import dominant

_LIKELY, _SURE, _VERY_SURE = 0.65, 0.75, 0.9
_PLAIN_SIGMAS = 10  # in two points, which few bad nights reach
_JUDGES_SAY, _FIRM_PERIOD = 0.3, np.log(1e-6)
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


def _variability(star: Star, chances: np.ndarray) -> np.ndarray:
    """The search looks for correlation: it may miss a brief outburst, or trust some bad nights."""
    judged, verdict = star.chances, star.chances.argmax()
    if verdict == CONSTANT:
        outburst = chances @ _OUTBURSTS
        needed = _LIKELY if np.sort(star.search.sigmas)[1] < -_PLAIN_SIGMAS else _VERY_SURE
        return np.array([1 - outburst, 0, outburst]) if outburst > needed else judged
    constant = chances @ _CONSTANT * (judged[CONSTANT] + 1e-6) ** _JUDGES_SAY
    constant /= constant + chances @ ~_CONSTANT + 1e-12
    if constant > _LIKELY and star.choice.log_false_alarm > _FIRM_PERIOD:
        return np.array([constant, 0, 1 - constant])
    if verdict == PERIODIC and chances @ _NEVER_PERIODIC > _SURE:
        return np.array([0, 1 - chances @ _NEVER_PERIODIC, chances @ _NEVER_PERIODIC])
    return judged


def measured(star: Star, chances: np.ndarray) -> np.ndarray:
    """`Star.measure`, given the chance of each of `KINDS`."""
    frequency = star.choice.frequency
    has_two_waves = dominant(star.choice.trial.series, frequency) > frequency
    if has_two_waves and chances @ _ONE_WAVE > _VERY_SURE:
        star.take_neighbour(1, is_eclipse=False)
    elif not has_two_waves and chances @ _TWO_WAVES > _SURE and not star.choice.is_eclipse:
        star.take_neighbour(-1, is_eclipse=True)
    return star.measure(_variability(star, chances))
