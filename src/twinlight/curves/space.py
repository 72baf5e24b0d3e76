"""Which sources were watched without a break from space."""

import numpy as np
import pandas as pd

from twinlight.curves.bands import mission
from twinlight.curves.container import Curves

_MISSIONS = {"kepler", "kp", "k2", "tess"}
_CADENCE_SECONDS = np.array([20, 58.85, 120, 200, 600, 1765.5, 1800])
_LONGEST_STEP_DAYS, _LONGEST_GAP_DAYS, _FEWEST_DAYS, _LEAST_DUTY = 0.0225, 3, 6, 0.6


def names_a_mission(band: str) -> bool:
    return mission(band).casefold() in _MISSIONS


def is_unbroken(time: np.ndarray, is_named: bool) -> bool:
    steps = np.diff(np.sort(time))
    steps = steps[(steps > 0) & (steps < _LONGEST_GAP_DAYS)]
    watched = steps[steps < _LONGEST_STEP_DAYS]
    if watched.sum() < max(_FEWEST_DAYS, _LEAST_DUTY * steps.sum()):
        return False
    # A little slack, as tables round their times.
    off = np.abs(86400 * np.median(watched) - _CADENCE_SECONDS)
    return bool(is_named or (off < 0.01 * _CADENCE_SECONDS + 5).any())


def from_space(curves: Curves) -> np.ndarray:
    """A mask of the curves whose source has six days of Kepler, K2 or TESS photometry.

    Where no mission is named, it must be flux at one of their cadences.
    """
    is_named = np.array(list(map(names_a_mission, curves.band)), bool)
    may_be = is_named | ((curves.band == "") & (curves.kind == "flux"))
    found = []
    for index in np.flatnonzero(may_be & (curves.lengths > _FEWEST_DAYS / _LONGEST_STEP_DAYS)):
        time, value, _ = curves.points(index)
        if is_unbroken(time[np.isfinite(value)], is_named[index]):
            found.append(curves.source_id[index])
    return np.asarray(pd.Index(curves.source_id).isin(found))
