"""A table's chunks, understood: ids and bands, times in days, and magnitudes or fluxes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.curves.container import DIFFERENCE_FLAG, Curves, Kind, offsets_of
from twinlight.io import sources
from twinlight.io.chunk import ROW_NUMBER, Chunk
from twinlight.io.columns import ColumnSettings
from twinlight.io.evidence import Points, weigh
from twinlight.io.formats import Readable, describe, read_chunks, stem
from twinlight.io.names import CURVE_LAYOUT, column_called, is_weak_id, survey_of
from twinlight.io.owners import Owners, ignored_by
from twinlight.io.photometry import Measured, Photometry
from twinlight.io.roles import Roles
from twinlight.io.sources import Coded
from twinlight.io.times import TimeSystem, one_origin, read_clock
from twinlight.io.values import days, is_yes
from twinlight.io.wide import find_wide

Columns = Mapping[str, str | None] | None

_JUDGED_ROWS = 20_000
_MIXED_ORIGINS = (
    "its times count from different origins, such as JD and JD - 2450000, and nothing says "
    "which. Put them on one origin"
)


class Rows(NamedTuple):
    """A chunk, understood."""

    source: Coded
    band: Coded
    time: np.ndarray
    stored: np.ndarray  # the value as the file has it
    value: np.ndarray  # NaN for a row that is lost
    error: np.ndarray
    flags: np.ndarray
    kind: Kind
    time_system: TimeSystem
    lost: dict[str, int]  # rows, by reason
    positions: dict[str, tuple[float, float]]
    problems: Mapping[str, str]
    plan: Plan

    def curves(self) -> Curves:
        (source, source_ids), (band, bands) = self.source, self.band
        code = source if len(bands) == 1 else source * np.int64(len(bands)) + band
        starts = np.flatnonzero(np.append(len(code) > 0, code[1:] != code[:-1]))
        order: np.ndarray | slice = slice(None)
        if len(np.unique(code[starts])) < len(starts):  # else each curve's rows are together
            order = np.argsort(code, kind="stable")
            starts = np.flatnonzero(np.diff(code := code[order], prepend=-1))
        curves = Curves(
            source_id=source_ids[code[starts] // len(bands)],
            band=bands[code[starts] % len(bands)],
            offsets=offsets_of(np.diff(starts, append=len(code))),
            time=self.time[order].astype(np.float64, copy=False),
            value=self.value[order].astype(np.float32, copy=False),
            error=self.error[order].astype(np.float32, copy=False),
            flags=self.flags[order],
            kind=self.kind,
            time_system=str(self.time_system),
        )
        return (
            curves.select(~np.isin(curves.source_id, list(self.problems)))
            if self.problems
            else curves
        )


def overrides_of(columns: Columns) -> dict[str, str]:
    overrides = {role: name for role, name in (columns or {}).items() if name is not None}
    if unknown := set(overrides) - set(ColumnSettings.model_fields):
        roles = ", ".join(ColumnSettings.model_fields)
        raise TwinlightError(f"{unknown.pop()} is not a column's role. The roles are {roles}.")
    return overrides


def _codes(source: Coded, band: Coded) -> np.ndarray:
    return source[0] if len(band[1]) == 1 else source[0] * np.int64(len(band[1])) + band[0]


class Plan:
    """How one table is read. It is decided on the first chunk, and `reasons` says why."""

    def __init__(
        self,
        first: Chunk,
        overrides: Mapping[str, str],
        keep_flagged: bool,
        is_all: bool,
        file: str,
        name: str,
    ) -> None:
        self.file, self.is_all, self.keep_flagged = file, is_all, keep_flagged
        self.facts = {k: v for k, v in first.facts.items() if k not in ignored_by(overrides)}
        self.name = self.facts.get("source_id", name)
        self.given = {
            role: own for role, own in overrides.items() if role not in ("ignore", "time_unit")
        }
        ignored = (column_called(own, list(first.table)) for own in ignored_by(overrides))
        self.ignored = list(filter(None, ignored))
        names = tuple(own for own in first.table if own not in self.ignored)
        self.survey = survey_of(names, first.facts.get("mission", ""))
        self.wide = (
            None if {"mag", "flux", "band"} & set(overrides) else find_wide(names, self.survey)
        )
        table = self._long(first.table)
        roles = Roles(first._replace(table=table), self.survey, self.given, is_all, file)
        self.roles, self.reasons = roles.columns, roles.reasons
        if self.survey.name:
            self.reasons["layout"] = self.survey.name
        if self.wide:
            self.reasons["band"] = "each has a column of its own"
            self.facts = {**self.facts, **self.wide.units(self.facts)}
        self.photometry = Photometry(table, self.roles, self.reasons, self.facts, self.survey, file)
        time = self.roles["time"]
        self.hours = None if pd.api.types.is_numeric_dtype(table[time]) else roles.clock_column()
        self.clock = read_clock(
            self._times(table),
            time,
            self.facts,
            self.survey.time_system,
            overrides.get("time_unit"),
            file,
        )
        self.reasons["time unit"] = self.clock.reason
        self.owners = Owners(
            self.roles, self.reasons, self.facts, self.survey, overrides, is_all, file, self.name
        )
        self.is_decided = self.drops_flagged = False

    @property
    def chosen(self) -> dict[str, str]:
        """Each role's column, by the file's own names."""
        found = {own.role: own.column for own in self.owners.found}
        return {
            role: self.wide.shown(own) if self.wide else own
            for role, own in (self.roles | found).items()
        }

    @property
    def has_doubtful_id(self) -> bool:
        return "source_id" not in self.given and is_weak_id(self.roles.get("source_id", ""))

    def _long(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.drop(columns=self.ignored) if self.ignored else table
        return self.wide.long(table) if self.wide else table

    def _times(self, table: pd.DataFrame) -> pd.Series:
        column = table[self.roles["time"]]
        return (
            column.astype("str") + " " + table[self.hours].astype("str") if self.hours else column
        )

    def _judge_flags(self, table: pd.DataFrame, points: Points) -> None:
        """An unknown survey's flags are believed only where the data bear them out."""
        name = self.roles.get("flags")
        if not name or self.keep_flagged or self.survey.name or "flags" in self.given:
            return
        flagged = _flags(table[name][:_JUDGED_ROWS]) != 0
        some = Points._make([*(own[:_JUDGED_ROWS] for own in points[:3]), None])
        split = 0 < flagged.mean() < 0.5 and weigh(flagged.astype(int), some)
        self.drops_flagged = bool(split and split.overlap and split.offset > 3 * split.scatter)
        why = (
            "its rows lie far from the others"
            if self.drops_flagged
            else "kept, as its meaning is not known"
        )
        self.reasons["flagged"] = f"{name}: {why}"

    def _measured(self, table: pd.DataFrame, time: np.ndarray) -> tuple[Coded, Coded, Measured]:
        source, band = self.owners.of(table, time)
        curve = _codes(source, band)
        return source, band, self.photometry.measure(table, curve, self.is_all, self.keep_flagged)

    def understand(self, chunk: Chunk) -> Rows:
        table = self._long(chunk.table)
        time = self.clock.days(days(self._times(table), self.file, self.roles["time"])[0])
        (source, band, measured), place = self._measured(table, time), self.owners.place(table)
        if self.is_decided:
            self.owners.watch(table, source)
        elif len(table):
            times = one_origin(time, source[0], self.clock)[0]
            points = Points(_codes(source, band), times, _level(measured), place)
            self._judge_flags(table, self.owners.search(table, points, source, self.hours))
            if self.owners.found:  # limits and differences are judged curve by curve
                source, band, measured = self._measured(table, time)
            self.is_decided = True
        if self.owners.separators:
            time = np.where(time == self.survey.between_sources, np.nan, time)
        source = source if place is None else self.owners.by_place(source, place, time)
        if len(set(map(sources.spelling, source[1]))) < len(source[1]):
            source = sources.one_spelling(source, _level(measured), place)
        time, system, mixed = one_origin(time, source[0], self.clock)
        problems = {
            f"{self.name}-{own}" if ROW_NUMBER in table else own: why
            for own, why in chunk.problems.items()
        } | dict.fromkeys(source[1][mixed], _MIXED_ORIGINS)
        if len(mixed) and len(source[1]) == 1:
            raise TwinlightError(f"{self.file}: in column {self.roles['time']}, {_MIXED_ORIGINS}.")

        flags = (
            _flags(table[self.roles["flags"]])
            if "flags" in self.roles
            else np.zeros(len(table), np.int64)
        )
        if self.drops_flagged:
            measured.lost["flagged"] = flags != 0
        if measured.is_difference is not None:
            flags = flags | measured.is_difference * DIFFERENCE_FLAG
        value, lost = _without_lost(measured, time)
        return Rows(
            source=source,
            band=band,
            time=time,
            stored=measured.stored,
            value=value,
            error=measured.error,
            flags=flags,
            kind=measured.kind,
            time_system=system,
            lost=lost | {"damaged": chunk.damaged},
            positions=self.owners.positions(source, place),
            problems=problems,
            plan=self,
        )


def _level(measured: Measured) -> np.ndarray:
    """Magnitudes, or something like them that allows for negative flux."""
    value = measured.value
    if measured.lost:
        value = np.where(np.logical_or.reduce([*measured.lost.values()]), np.nan, value)
    if measured.kind == "magnitude" or not np.isfinite(value).any():
        return value
    softening = 0.1 * np.nanmedian(np.abs(value[:100_000])) if np.nanmin(value) <= 0 else 0
    with np.errstate(all="ignore"):
        return np.asarray(-1.086 * (np.arcsinh(value / softening) if softening else np.log(value)))


def _without_lost(measured: Measured, time: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    """Values with NaN in the rows that are lost, and their number by the first reason of each."""
    value, masks = measured.value, dict(measured.lost)
    flagged = masks.pop("flagged", None)
    for reason, column in (("no time", time), ("no value", value)):
        if not np.isfinite(column.sum()):
            masks[reason] = ~np.isfinite(column)
    masks |= {} if flagged is None else {"flagged": flagged}
    gone, lost = None, {}
    for reason, mask in masks.items():
        if count := np.count_nonzero(mask if gone is None else mask & ~gone):
            gone, lost[reason] = mask if gone is None else gone | mask, int(count)
    return value if gone is None else np.where(gone, np.nan, value), lost


def _flags(column: pd.Series) -> np.ndarray:
    if column.dtype == np.int64:
        return np.asarray(column.to_numpy())
    flags = pd.to_numeric(column, errors="coerce")
    if flags.hasnans:  # words, such as ASAS-SN's for a bad image
        flags = flags.astype(float).fillna(0) + is_yes(column, ("true", "b", "bad"))
    return np.asarray(flags.to_numpy(np.int64))


def read_rows(
    source: Readable, overrides: Mapping[str, str], keep_flagged: bool, name: str | None = None
) -> Iterator[Rows]:
    """One table, a chunk at a time. `name` is the id of its source, if it gives none."""
    chunks = read_chunks(source, replace(CURVE_LAYOUT, overrides=overrides))
    first, *second = islice(chunks, 2)
    plan = Plan(first, overrides, keep_flagged, not second, describe(source), name or stem(source))
    return map(plan.understand, chain([first], second, chunks))
