"""Whether a table's sources may be joined with their rows in the tables before it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twinlight.core.errors import TwinlightError
from twinlight.curves.bands import mission
from twinlight.curves.container import Curves
from twinlight.io.evidence import ONE_STAR_DEG, separation
from twinlight.io.rows import Rows
from twinlight.io.sources import spelling
from twinlight.io.times import TimeSystem


class _Stretch(NamedTuple):
    """One curve of one table."""

    file: str
    start: float
    end: float
    rows: float
    mean: float
    variance: float


def _stretches(curves: Curves, file: str) -> list[_Stretch]:
    starts, known = curves.offsets[:-1], np.isfinite(curves.value)
    value = np.where(known, curves.value, 0).astype(np.float64)
    count = np.add.reduceat(known, starts, dtype=np.float64).clip(1)
    mean, square = (np.add.reduceat(own, starts) / count for own in (value, value**2))
    ends = (own.reduceat(curves.time, starts) for own in (np.fmin, np.fmax))
    return [_Stretch(file, *own) for own in zip(*ends, count, mean, square - mean**2, strict=True)]


def _clash(one: _Stretch, other: _Stretch, band: str, kind: str, doubtful_id: bool) -> str:
    shorter = min(one.end - one.start, other.end - other.start)
    if (
        one.file == other.file
        or not min(one.end, other.end) - max(one.start, other.start) > shorter / 2
    ):
        return ""
    are_same_rows = (
        one.rows == other.rows and abs(one.start - other.start) + abs(one.end - other.end) < 0.01
    )
    if mission(band) != band or are_same_rows:
        return "That stretch of time would be there twice. Keep one of the files."
    offset = abs(one.mean - other.mean)
    noise = np.sqrt(max(one.variance / one.rows + other.variance / other.rows, 0))
    unit = 1 if kind == "magnitude" else max(abs(one.mean), abs(other.mean))
    # A slow variable may have another mean merely because it was seen at other times.
    differs = offset > max(5 * noise, 0.1 * unit, np.sqrt(max(one.variance, other.variance, 0)))
    if differs or doubtful_id:
        return (
            f"The two overlap in time{' at different levels' * bool(differs)}, so they may be "
            "two stars or two bands. Add a column band or, to name each source after its "
            "file, give --column ignore={}."
        )
    return ""


class Joining:
    """What the tables so far have said of each source."""

    def __init__(self) -> None:
        self.spellings: dict[str, str] = {}
        self.forms: dict[str, tuple[str, TimeSystem, float]] = {}
        self.stretches: dict[tuple[str, str], list[_Stretch]] = {}
        self.positions: dict[str, tuple[float, float]] = {}

    def _spelt(self, name: str, positions: dict[str, tuple[float, float]], own: set[str]) -> str:
        """A name as an earlier table spelt it."""
        earlier = self.spellings.get(spelling(name), name)
        if earlier in own:  # then this table has told the two apart
            return name
        places = np.array(
            [self.positions.get(earlier, (np.nan,) * 2), positions.get(name, (np.nan,) * 2)]
        )
        return name if separation(*places) > ONE_STAR_DEG else earlier

    def add(self, chunks: list[Rows], file: str, compares: bool) -> list[Curves]:
        """A table's curves, on the names and time origins that their sources already have."""
        parts = [self._fitted(rows, file, compares) for rows in chunks]
        for rows, (curves, system, stretches) in zip(chunks, parts, strict=True):
            for name in set(curves.source_id) - self.forms.keys():
                self.spellings.setdefault(spelling(name), name)
                self.forms[name] = curves.kind, system, curves.time[0]
            for name, band, own in zip(curves.source_id, curves.band, stretches, strict=False):
                self.stretches.setdefault((name, band), []).append(own)
            for name, place in rows.positions.items():
                self.positions.setdefault(name, place)
        return [curves for curves, *_ in parts]

    def _fitted(
        self, rows: Rows, file: str, compares: bool
    ) -> tuple[Curves, TimeSystem, list[_Stretch]]:
        curves, system, own = rows.curves(), rows.time_system, set(rows.source[1])
        has_id = "source_id" in rows.plan.chosen or "source_id" in rows.plan.facts
        if not len(curves) or (not has_id and compares):  # its name is then the file's, and its own
            return curves, system, []
        if others := {
            name: spelt
            for name in own
            if spelling(name) in self.spellings
            and (spelt := self._spelt(name, rows.positions, own)) != name
        }:
            curves = replace(
                curves,
                source_id=np.array([others.get(name, name) for name in curves.source_id], object),
            )
        for name in sorted(set(curves.source_id) & self.forms.keys()):
            kind, earlier, a_time = self.forms[name]
            if (
                kind == curves.kind
                and earlier.frame == system.frame
                and None not in (earlier.origin, system.origin)
            ):
                if shift := system.origin - earlier.origin:  # type: ignore[operator]
                    curves, system = (
                        replace(curves, time=curves.time + shift, time_system=str(earlier)),
                        earlier,
                    )
            elif (kind, earlier) != (curves.kind, system) or (
                compares and abs(a_time - curves.time[0]) > 3e4
            ):
                raise TwinlightError(
                    f"{file} gives {name} as {curves.kind} against {system} times near "
                    f"{curves.time[0]:.0f}, and earlier rows as {kind} against {earlier} near "
                    f"{a_time:.0f}. Convert one, or read them apart."
                )
        stretches = _stretches(curves, file) if compares else []
        for name, band, stretch in zip(curves.source_id, curves.band, stretches, strict=False):
            is_doubtful = (
                rows.plan.has_doubtful_id and len(own) == 1 and name.isalpha() and len(name) > 1
            )
            for other in self.stretches.get((name, band), ()):
                if why := _clash(stretch, other, band, curves.kind, is_doubtful):
                    column = rows.plan.chosen.get("source_id", "source_id")
                    raise TwinlightError(
                        f"{file} has {name}, as {other.file} does. {why.replace('{}', column)}"
                    )
        return curves, system, stretches
