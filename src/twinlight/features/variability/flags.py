"""The warnings that a row can carry. docs/catalogue.md says what to do about each."""

from enum import IntFlag, auto
from functools import cache


class Flag(IntFlag):
    few_points = auto()
    few_nights = auto()
    few_cycles = auto()
    poor_phase_coverage = auto()
    coarse_times = auto()
    day_alias = auto()
    alias_tie = auto()
    half_or_double = auto()
    weak_period = auto()
    bands_disagree = auto()
    trend = auto()
    eclipsing = auto()
    period_given = auto()
    relative_magnitudes = auto()


@cache
def flag_names(flags: int) -> str:
    return " ".join(str(own.name) for own in Flag(int(flags)))
