"""Kepler, K2 and TESS, from MAST."""

import re
from collections.abc import Sequence
from typing import ClassVar

import pandas as pd

from twinlight.archives.connect import Archives
from twinlight.archives.fetching.survey import FAILED, Cost, Match, Survey, nearest_star
from twinlight.archives.mast import STAMPS, Mast
from twinlight.archives.portal import Portal
from twinlight.archives.sky import position_key
from twinlight.io.surveys import KEPLER_BITS

_RADIUS_ARCSEC, _NAMES_AT_ONCE = 3.0, 50
# The best first: each sector or campaign comes from one, so that no time is covered twice.
_PIPELINES = (
    *(("SPOC", "s_lc.fits"), ("TESS-SPOC", "_lc.fits"), ("QLP", "_llc.fits")),
    *(("SPOC", "fast-lc.fits"), ("K2", "_llc.fits")),
)


def _best_files(products: pd.DataFrame) -> pd.DataFrame:
    """`dataURI` and `sequence_number`. A campaign that K2 divided has a file for each part."""
    parts = [
        products[(products["provenance_name"] == name) & products["dataURI"].str.endswith(end)]
        for name, end in (_PIPELINES if len(products) else ())
    ]
    if not parts:
        return pd.DataFrame(columns=["dataURI", "sequence_number"])
    files = pd.concat(own.sort_values("dataURI", ascending=False) for own in parts)
    part = files["dataURI"].str.extract(r"-c(\d+)_llc")[0].astype(float)
    files["sequence_number"] = part.fillna(files["sequence_number"]).astype(int)
    return files.drop_duplicates("sequence_number").sort_values("sequence_number")


class _FromMast(Survey):
    projects: ClassVar[str]
    names: ClassVar[dict[str, str]]  # for each kind of number, the pattern of MAST's target_name
    at_once = 20

    def __init__(self, archives: Archives, keep_flagged: bool) -> None:
        super().__init__(archives, keep_flagged)
        self.portal = Portal(archives.service("portal"), _RADIUS_ARCSEC)

    def _number(self, target_name: str) -> str:
        found = ((kind, re.fullmatch(own, target_name)) for kind, own in self.names.items())
        return next((f"{kind} {own[1]}" for kind, own in found if own), "")

    def _match(self, key: str) -> Match:
        if failure := self.portal.cones.failure([key]):
            return Match(FAILED, reason=failure)
        stars = self.portal.cones[key].to_pandas().reindex(columns=["target_name", "ra", "dec"])
        stars = stars.assign(star=list(map(self._number, stars["target_name"])))
        ra, dec = map(float, key.split()[1:])
        known = stars[stars["star"] != ""].drop_duplicates("star")
        match, own = nearest_star(known, ra, dec, _RADIUS_ARCSEC)
        return match._replace(star="".join(own["star"]))

    def locate(self, positions: Sequence[tuple[float, float]]) -> list[Match]:
        keys = [f"{self.projects} {position_key(*own)}" for own in positions]
        self.portal.cones.attempt(keys, lambda one: {one[0]: self.portal.stars_near(one[0])})
        return list(map(self._match, keys))

    def _rows(self, parts: dict[int, pd.DataFrame], segment: str, clock: str) -> pd.DataFrame:
        kept = [
            own[(own["is_good"] | self.keep_flagged) & own[["time", "flux"]].notna().all(axis=1)]
            .drop(columns="is_good")
            .assign(**{segment: number})
            for number, own in parts.items()
        ]
        return pd.concat(kept).rename(columns={"time": clock}) if kept else pd.DataFrame()

    def _searched(self, keys: list[str], segment: str, clock: str) -> list[pd.DataFrame | str]:
        """For keys such as `TESS 358108509`."""
        lists, files = self.portal.lists, self.portal.files
        lists.attempt(keys, self.portal.products, _NAMES_AT_ONCE)
        chosen = {
            own: _best_files(lists[own].to_pandas()) for own in keys if not lists.failure([own])
        }
        wanted = [uri for own in chosen.values() for uri in own["dataURI"]]
        files.attempt(wanted, lambda one: {one[0]: self.portal.file(one[0])})

        def rows(key: str) -> pd.DataFrame | str:
            if failure := lists.failure([key]) or files.failure(chosen[key]["dataURI"]):
                return failure
            listed = zip(chosen[key]["sequence_number"], chosen[key]["dataURI"], strict=True)
            parts = {number: files[uri].to_pandas() for number, uri in listed if len(files[uri])}
            return self._rows(parts, segment, clock)

        return list(map(rows, keys))


class Tess(_FromMast):
    numbers, projects, names = ("TIC",), "TESS", {"TIC": r"0*(\d+)"}
    epoch, most_targets, cost = 2000.0, 20_000, Cost(7, 3, 3)
    bulk_route = "For more, use MAST's bulk download scripts for each TESS sector."

    def download(self, stars: Sequence[str]) -> list[pd.DataFrame | str]:
        return self._searched([own.replace("TIC", "TESS") for own in stars], "sector", "btjd")


class Kepler(_FromMast):
    numbers, projects = ("KIC", "EPIC"), "K2+Kepler"
    names = {"KIC": r"kplr0*(\d+)", "EPIC": r"ktwo(\d+)"}  # noqa: RUF012
    epoch, most_targets, cost = 2003.0, 20_000, Cost(19, 4, 1)
    bulk_route = "For more, use twinlight run --archive kepler, or MAST's tar files by quarter."

    def _quarters(self, mast: Mast, keys: list[str]) -> pd.DataFrame:
        parts = {}
        for quarter, table in enumerate(map(mast.files.__getitem__, keys)):
            if len(table):
                own = table.to_pandas().set_axis(["time", "flux", "flux_err", "is_good"], axis=1)
                parts[quarter] = own.assign(is_good=own["is_good"] & KEPLER_BITS == 0)
        return self._rows(parts, "quarter", "bkjd")

    def download(self, stars: Sequence[str]) -> list[pd.DataFrame | str]:
        mast, of_k2 = Mast(self.archives.service("mast")), [own for own in stars if "EPIC" in own]
        quarters = {
            own: [f"{own.split()[1]} Q{number}" for number in range(len(STAMPS))]
            for own in stars
            if own not in of_k2
        }
        mast.files.attempt((key for own in quarters.values() for key in own), mast.by_key)
        names = [f"K2 ktwo{int(own.split()[1]):09d}" for own in of_k2]
        found = dict(zip(of_k2, self._searched(names, "campaign", "bkjd"), strict=True))
        found |= {
            k: mast.files.failure(own) or self._quarters(mast, own) for k, own in quarters.items()
        }
        return [found[own] for own in stars]
