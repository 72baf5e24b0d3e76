"""Each row's source, band and position, through all the chunks of one table."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.io import sources
from twinlight.io.chunk import ROW_NUMBER
from twinlight.io.evidence import Points, stars_by_place
from twinlight.io.groups import Found, Search, letters, refuse_restarts
from twinlight.io.names import named
from twinlight.io.sources import Coded
from twinlight.io.surveys import Survey
from twinlight.io.values import coded_text, loose_numbers
from twinlight.io.wide import band_in


def ignored_by(overrides: Mapping[str, str]) -> list[str]:
    return [own.strip() for own in overrides.get("ignore", "").split(",") if own.strip()]


@dataclass
class Owners:
    """`name` is the id of a source that has no other. `is_all` says that there is one chunk."""

    roles: Mapping[str, str]
    reasons: dict[str, str]
    facts: Mapping[str, str]
    survey: Survey
    overrides: Mapping[str, str]
    is_all: bool
    file: str
    name: str
    found: list[Found] = field(default_factory=list)
    separators: int = 0  # rows so far that only part two sources
    _watched: dict[str, object] = field(default_factory=dict)
    _first_sources: set[str] = field(default_factory=set)

    def _source(self, table: pd.DataFrame, time: np.ndarray) -> Coded:
        if column := self.roles.get("source_id"):
            source = coded_text(table[column], self.file, column)
            has_blanks = len(source[1]) == 2 and "" in source[1]  # in one star's download
            return (
                sources.one_name(source[1][1], len(table))
                if has_blanks and self.survey.is_whole
                else source
            )
        rows = table.get(ROW_NUMBER)
        if rows is None and self.survey.between_sources:
            parts = time == self.survey.between_sources
            rows = self.separators + np.cumsum(parts) - parts
            self.separators += int(parts.sum())
        if rows is not None:
            codes, numbers = pd.factorize(np.asarray(rows))
            if len(numbers) > 1 or not self.is_all:
                return sources.renamed(codes, [f"{self.name}-{row}" for row in numbers])
        return sources.one_name(self.name, len(table))

    def _band(self, table: pd.DataFrame) -> Coded:
        if column := self.roles.get("band"):
            return sources.usual_bands(coded_text(table[column], self.file, column), column)
        in_name = not self.survey.name and band_in(self.roles.get("mag") or self.roles["flux"])
        band = self.facts.get("band") or self.survey.band or (in_name[0] if in_name else "")
        return sources.one_name(band, len(table))

    def of(self, table: pd.DataFrame, time: np.ndarray) -> tuple[Coded, Coded]:
        source, band = self._source(table, time), self._band(table)
        for found in self.found:
            column = letters(table[found.column]) if found.letters_only else table[found.column]
            coded = coded_text(column, self.file, found.column)
            if found.role == "source_id":  # with the earlier names too, if its own are not enough
                both = sources.combined(source, coded)
                source = coded if len(both[1]) == len(coded[1]) else both
            else:
                is_band = found.role == "band"
                band = sources.combined(
                    band, sources.usual_bands(coded, found.column) if is_band else coded
                )
        return source, band

    def place(self, table: pd.DataFrame) -> np.ndarray | None:
        if not {"ra", "dec"} <= set(self.roles) or not len(table):
            return None
        place = np.column_stack([loose_numbers(table[self.roles[own]]) for own in ("ra", "dec")])
        return np.where(np.abs(place[:, 1:]) <= 90, place.astype(np.float64), np.nan)

    def search(
        self, table: pd.DataFrame, points: Points, source: Coded, clock: str | None
    ) -> Points:
        """Try the first chunk's unused columns. Returns the points, in the curves that result."""
        unused = [name for name in table if name not in {*self.roles.values(), ROW_NUMBER, clock}]
        search = Search(points, self.roles, self.survey.is_whole, self.file)
        self.found = search.through(table, unused)
        self.reasons |= {own.role: f"{own.column}: {own.reason}" for own in self.found}
        is_named = search.has_id or len(source[1]) > 1 or self.survey.is_whole
        if not (is_named or "order" in ignored_by(self.overrides)) and (
            points.place is None or stars_by_place(points.place, points.time) is None
        ):
            refuse_restarts(search.points, self.file)
        for name in () if self.is_all else unused:
            column = table[name]
            if not pd.api.types.is_numeric_dtype(column) and column.nunique(dropna=False) == 1:
                self._watched[name], self._first_sources = column.iloc[0], set(source[1])
        return search.points

    def watch(self, table: pd.DataFrame, source: Coded) -> None:
        """A column that had one value in the first chunk could not be judged there."""
        for name, first in self._watched.items():
            changed = (table[name] != first).to_numpy(bool) & table[name].notna().to_numpy()
            if changed.any() and self._first_sources & set(
                source[1][np.unique(source[0][changed])]
            ):
                raise TwinlightError(
                    f"{self.file}: column {name} changes within a source, millions of rows in. If "
                    f"it gives the star, give --column source_id={name}; if the band, --column "
                    f"band={name}; and if it means nothing, --column ignore={name}."
                )

    def by_place(self, source: Coded, place: np.ndarray, time: np.ndarray) -> Coded:
        """Several ids of one star joined, or one id of several stars parted."""
        column, count = self.roles.get("source_id", ""), len(source[1])
        if not self.is_all or "source_id" in self.overrides:
            return source
        if (
            count > 1
            and named([column], self.survey.one_star)
            and sources.are_one_star(source, place)
        ):
            self.reasons["source_id"] = f"not {column}, whose sources all lie at one position"
            return sources.one_name(self.name, len(time))
        if count == 1 and (star := stars_by_place(place, time)) is not None:
            self.reasons["source_id"] = "the rows lie at several positions, which are numbered"
            return star, np.array([f"{source[1][0]}-{n}" for n in range(star.max() + 1)], object)
        return source

    def positions(self, source: Coded, place: np.ndarray | None) -> dict[str, tuple[float, float]]:
        if place is not None:
            found = zip(source[1], sources.centres(source, place).tolist(), strict=True)
            return {name: (ra, dec) for name, (ra, dec) in found if np.isfinite(ra + dec)}
        if "ra" in self.facts and len(source[1]) == 1:
            return {source[1][0]: (float(self.facts["ra"]), float(self.facts["dec"]))}
        return {}
