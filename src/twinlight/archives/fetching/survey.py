"""What a survey must do to be fetched from, and how the right star is told from its neighbours."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from twinlight.archives.connect import Archives
from twinlight.archives.sky import ARCSEC, unit_vectors

FOUND, NOT_FOUND, AMBIGUOUS, FAILED = "found", "not found", "ambiguous", "failed"
_CLEARLY_NEARER = 2


class Match(NamedTuple):
    status: str
    star: str = ""  # the survey's own ids
    separation_arcsec: float = np.nan
    reason: str = ""


class Cost(NamedTuple):
    """Of one target, roughly."""

    requests: float
    megabytes: float  # on disk, in the cache and in its file
    seconds: float


class Survey(ABC):
    numbers: ClassVar[tuple[str, ...]] = ()  # the kinds that it knows its stars by
    epoch: ClassVar[float]  # of its positions
    cost: ClassVar[Cost]
    most_targets: ClassVar[int]
    bulk_route: ClassVar[str]
    at_once: ClassVar[int]  # stars, whose curves are held in memory

    def __init__(self, archives: Archives, keep_flagged: bool) -> None:
        self.archives, self.keep_flagged = archives, keep_flagged

    @abstractmethod
    def locate(self, positions: Sequence[tuple[float, float]]) -> list[Match]: ...

    @abstractmethod
    def download(self, stars: Sequence[str]) -> list[pd.DataFrame | str]:
        """For each `Match.star`, or number such as `KIC 757076`: its rows, or why that failed."""


def nearest_star(
    stars: pd.DataFrame, ra: float, dec: float, radius_arcsec: float, same_arcsec: float = 0
) -> tuple[Match, pd.DataFrame]:
    """Among rows of `ra` and `dec`; with the rows that lie within `same_arcsec` of the nearest."""
    if stars.empty:
        return Match(NOT_FOUND, reason=f"no star within {radius_arcsec:g} arcsec"), stars
    vectors = unit_vectors(stars["ra"].to_numpy(float), stars["dec"].to_numpy(float))
    apart = np.linalg.norm(vectors - unit_vectors(ra, dec), axis=1) / ARCSEC
    is_same = np.linalg.norm(vectors - vectors[apart.argmin()], axis=1) / ARCSEC < same_arcsec
    is_same[apart.argmin()] = True
    first, second = round(apart.min(), 2), apart[~is_same].min(initial=np.inf)
    if second <= _CLEARLY_NEARER * apart.min():
        reason = f"two stars, at {first:.1f} and {second:.1f} arcsec; give a better position"
        return Match(AMBIGUOUS, "", first, reason), stars[:0]
    return Match(FOUND, "", first), stars[is_same]
