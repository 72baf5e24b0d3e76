"""The unit and the origin of a column of times, from what the file says and from its numbers."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.io.names import julian_kind, key, words
from twinlight.io.values import days

_MJD, _UNIX_MJD, _J2000_MJD, _YEAR = 2_400_000.5, 40_587, 51_544.5, 365.25
_NAMED = {
    "MJD": ("JD", _MJD),
    "HMJD": ("HJD", _MJD),
    "BMJD": ("BJD", _MJD),
    "BKJD": ("BJD", 2_454_833.0),
    "BTJD": ("BJD", 2_457_000.0),
}
_DAYS_IN = {
    **dict.fromkeys(("d", "day", "days"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1 / 24),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1 / 1440),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 86400),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3 / 86400),
    "us": 1e-6 / 86400,
    "ns": 1e-9 / 86400,
    **dict.fromkeys(("yr", "yrs", "year", "years", "jyear"), _YEAR),
}
_FULL_JD, _CALENDAR_YEARS = (2.3e6, 2.6e6), (1850, 2100)
_UNIX_SECONDS = (1e8, 4.2e9)
_LATEST_MJD, _EARLIEST_MJD = 1e5, 10_000
_PLACEHOLDERS = (0, -1, -99, -99.99, 99.99, -999, -9999, -99999)
_STRAYS = 0.03  # of a source's rows; so few are mistakes, which cleaning drops
_SAMPLE = 20_000
_ADVICE = "Give their unit with --column time_unit=UNIT, which is d, h, min, s, ms or yr."


class TimeSystem(NamedTuple):
    """`origin` is the Julian date of time zero, if that is known."""

    frame: str = ""  # JD, HJD or BJD
    origin: float | None = None

    @classmethod
    def parse(cls, name: str) -> Self:
        frame, _, origin = name.upper().partition("-")
        return cls(*_NAMED.get(frame, (frame, float(origin) if origin else None)))

    def __str__(self) -> str:
        usual = next((name for name, own in _NAMED.items() if own == self), None)
        return usual or (
            f"{self.frame}-{self.origin:.13g}" if self.origin else self.frame or "unknown"
        )


class Clock(NamedTuple):
    """How a column's numbers become days in `system`."""

    system: TimeSystem
    reason: str
    scale: float = 1.0
    shift: float = 0.0
    in_calendar_years: bool = False

    def days(self, values: np.ndarray) -> np.ndarray:
        if self.in_calendar_years:
            return _calendar_mjd(values)
        return (
            values if self[2:4] == (1, 0) else values.astype(np.float64) * self.scale + self.shift
        )


def _calendar_mjd(years: np.ndarray) -> np.ndarray:
    """For years and the fraction of each that has passed, be it of 365 days or 366."""
    whole = np.floor(np.nan_to_num(years, nan=2000).clip(0, 9999)).astype(int)
    start, end = ((whole - 1970 + n).astype("M8[Y]").astype("M8[D]").astype(float) for n in (0, 1))
    return np.asarray(_UNIX_MJD + start + (years - whole) * (end - start))


def _hour_of_day(time: np.ndarray) -> complex:
    """Its angle is the usual time of day, and its length is near 1 for nights at one site."""
    return complex(np.exp(2j * np.pi * (time % 1)).mean())


def _is_nightly(time: np.ndarray) -> bool:
    return abs(_hour_of_day(time)) > max(0.3, 3 / np.sqrt(len(time)))


def _of_years(sample: np.ndarray, reason: str) -> Clock:
    julian = Clock(TimeSystem(*_NAMED["MJD"]), reason, _YEAR, _J2000_MJD - 2000 * _YEAR)
    # The two conventions differ by up to a day, and only the right one keeps nights together.
    clocks = julian, julian._replace(in_calendar_years=True)
    return max(clocks, key=lambda clock: round(abs(_hour_of_day(clock.days(sample))), 2))


def _stated_unit(name: str, facts: Mapping[str, str]) -> str:
    said = re.search(
        rf"(?im)^\W*(?:(?:the|all|column|\d+)\W+)*(?:{re.escape(name)}|times?)\b[^\n]{{0,30}}?"
        r"(?:\bin |[\[(]|units?\s*[:=]\s*)(?:decimal |unix )?([a-z]+)",
        facts.get("preamble", ""),
    )
    sources = (
        facts.get(f"unit:{name}", ""),
        name,
        said[1] if said else "",
        facts.get("time_unit", ""),
    )
    for text in sources:
        if units := [word for word in words(text) if word in _DAYS_IN]:
            return units[-1]
    return "yr" if key(name).endswith("year") else ""


def _stated_system(name: str, facts: Mapping[str, str], usual: str) -> TimeSystem:
    texts = [name, facts.get(f"unit:{name}", "")]
    kind = next(filter(None, map(julian_kind, texts)), "")
    system = TimeSystem.parse(kind)
    said = re.findall(r"(?i)\b([HB]?JD)\w*\s*-\s*(2[34]\d{5}(?:\.\d+)?)", facts.get("preamble", ""))
    if origin := re.search(r"2[34]\d{5}(\.\d+)?", re.sub("[, ]", "", " ".join(texts))):
        return TimeSystem(system.frame or "JD", float(origin[0]))
    if system.origin is None:
        listed = "-".join(said[0]) if len(set(said)) == 1 else ""
        other = TimeSystem.parse(facts.get("time_system") or listed or usual)
        return TimeSystem(system.frame or other.frame, other.origin)
    return system


def _refuse_float32(sample: np.ndarray, file: str) -> None:
    """Text may give float32's quarters of a day as .25 or, more briefly, as .2."""
    parts, distinct = set((sample % 1).round(2).tolist()), np.unique(sample)
    are_quarters = parts <= {0, 0.25, 0.5, 0.75} or parts <= {0, 0.2, 0.5, 0.8}
    is_uneven = len(distinct) >= 20 and np.ptp(np.diff(distinct)) > 0
    if sample.dtype == np.float32 or (
        are_quarters and is_uneven and len(parts) > 1 and parts - {0, 0.5}
    ):
        raise TwinlightError(
            f"{file} has full Julian dates that were stored as float32, which rounds them to 6 "
            "hours. Export the times again as float64. If the stars are slow enough, accept them "
            "with --column time_unit=d."
        )


def _unstated_unit(sample: np.ndarray, name: str, is_julian: bool, file: str) -> str:
    sample = np.sort(sample)
    low, middle, high = sample[[len(sample) // 50, len(sample) // 2, -1 - len(sample) // 50]]
    for unit, factor in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)):
        if _UNIX_SECONDS[0] < middle / factor < _UNIX_SECONDS[1] and not is_julian:
            return unit
    steps = np.diff(sample)
    steps = steps[steps > 0]
    is_doubtful = abs(middle) > _LATEST_MJD and not _FULL_JD[0] < middle < _FULL_JD[1]
    if not is_julian and len(steps) > 10:
        if _CALENDAR_YEARS[0] < low and high < _CALENDAR_YEARS[1] and high - low > 0.3:
            if _is_nightly(_of_years(sample, "").days(sample)) and np.median(steps) > 1e-5:
                return "yr"
            # TESS's days pass through these numbers too, but at a steady cadence.
            is_doubtful = np.mean(np.abs(steps / np.median(steps) - 1) < 0.1) < 0.5
        # Decades of days with no gap for daylight or seasons.
        is_doubtful |= low < 0.1 * high and high > 2 * _EARLIEST_MJD and steps.max() < high / 2
    if is_doubtful:
        raise TwinlightError(
            f"{file}: the times in column {name} run from {low:.9g} to {high:.9g}, which need not "
            f"be days. {_ADVICE}"
        )
    return ""


def read_clock(
    column: pd.Series, name: str, facts: Mapping[str, str], usual: str, unit: str | None, file: str
) -> Clock:
    """`usual` is the survey's time system, and `unit` the one that the user gave."""
    if unit is not None and (unit := unit.casefold()) not in _DAYS_IN:
        raise TwinlightError(f"{unit!r} is not a unit of time. {_ADVICE}")
    sample, is_date = days(column[:: len(column) // _SAMPLE + 1], file, name)
    if is_date:
        return Clock(TimeSystem(*_NAMED["MJD"]), "calendar dates, taken as UTC")
    system = _stated_system(name, facts, usual)
    sample = sample[np.isfinite(sample) & (sample != 0)]
    if not len(sample):
        return Clock(system, "days")
    middle = np.partition(sample, len(sample) // 2)[len(sample) // 2]
    is_full = _FULL_JD[0] < middle < _FULL_JD[1]
    why = "as given" if unit else "as the file says"
    if is_full and unit is None:
        _refuse_float32(sample[sample > _FULL_JD[0]], file)
    unit = unit or (not julian_kind(name) and _stated_unit(name, facts)) or ""
    if _DAYS_IN.get(unit, 1) == 1 and why != "as given":
        guessed = _unstated_unit(sample, name, bool(unit or system.frame), file)
        unit, why = (unit, why) if unit else (guessed, "to judge by the numbers")
    scale, zero = _DAYS_IN.get(unit, 1.0), float(facts.get("time_zero", 0))
    if scale == _YEAR and _CALENDAR_YEARS[0] < middle < _CALENDAR_YEARS[1]:
        return _of_years(sample, f"decimal years, {why}")
    is_unix = re.search("unix|posix|stamp|epoch", key(name)) and system.origin is None
    if is_unix and scale < 1 and _UNIX_SECONDS[0] < middle * scale * 86400:
        return Clock(TimeSystem(*_NAMED["MJD"]), f"Unix time in {unit}, {why}", scale, _UNIX_MJD)
    if scale == 1 and is_full:
        system = TimeSystem(system.frame or "JD", 0.0)
    reason = "days" if scale == 1 else f"{unit}, {why}"
    if scale == 1 and (step := rounding(sample)) >= 0.01:
        reason += f", rounded to {step:g}"
    return Clock(system, reason, scale, zero * scale)


def rounding(time: np.ndarray) -> float:
    """The coarsest round step of which every interval is a multiple, or zero."""
    for step in (1, 0.5, 0.25, 0.1, 0.01) if len(np.unique(time[:500])) >= 10 else ():
        counts = (time[:500] - time[0]) / step
        if np.abs(counts - counts.round()).max() < 1e-3:
            return step
    return 0.0


def one_origin(
    time: np.ndarray, source: np.ndarray, clock: Clock
) -> tuple[np.ndarray, TimeSystem, np.ndarray]:
    """Times without placeholders, and with any JDs and MJDs brought together.

    Also returns the codes of the sources whose times have origins that cannot be reconciled.
    """
    system, none = clock.system, np.empty(0, int)
    if not len(time) or not np.fmax.reduce(time) - np.fmin.reduce(time) > 3 * _EARLIEST_MJD:
        return time, system, none
    time = np.where(np.isin(time, _PLACEHOLDERS), np.nan, time)
    is_full = (time > _FULL_JD[0]) & (time < _FULL_JD[1])
    is_modified = (time > _EARLIEST_MJD) & (time < _LATEST_MJD)
    if is_full.any() and is_modified.any():
        full, modified, offset = time[is_full], time[is_modified], None
        if _is_nightly(full) and _is_nightly(modified):  # half a day decides which was subtracted
            agree = (_hour_of_day(full) / _hour_of_day(modified)).real > 0
            offset = _MJD - 0.5 * agree
        elif system.origin and abs(system.origin - _MJD) < 1:
            offset = system.origin
        if offset and system.origin == 0:
            time, is_full = np.where(is_modified, time + offset, time), is_full | is_modified
            is_modified = np.zeros_like(is_full)
        elif offset:
            time, is_modified = np.where(is_full, time - offset, time), is_full | is_modified
            is_full, system = np.zeros_like(is_full), TimeSystem(system.frame or "JD", offset)
    is_short = np.abs(time) <= _EARLIEST_MJD
    if is_short.any() and is_modified.any() and time[is_modified].min() < 3 * _EARLIEST_MJD:
        is_short, is_modified = np.zeros_like(is_short), is_short | is_modified  # one long run
    counts = np.sort([np.bincount(source, own) for own in (is_full, is_modified, is_short)], axis=0)
    return time, system, np.flatnonzero(counts[1] > np.maximum(_STRAYS * counts.sum(0), 2))
