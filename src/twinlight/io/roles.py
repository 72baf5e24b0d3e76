"""Which column plays which role, from its name and from what it holds."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.io.chunk import Chunk
from twinlight.io.names import CURVE_LAYOUT, candidates, column_called, errors_of, key
from twinlight.io.surveys import Survey
from twinlight.io.values import distinct_text, loose_numbers
from twinlight.io.wide import band_in

_SAMPLE = 5000
_FULL_TIMES, _FULL_VALUES = 0.98, 0.5  # of the fullest candidate's rows
_SURVEY_NAMES = re.compile(
    r"(?i)(css|crts|sss|mls|catalina|ztf|ptf|asas|asas.?sn|atlas|gaia|ogle|macho|eros|tess|kepler|"
    r"k2|(super|s)?wasp|kelt|hat(net)?|(neo|all)?wise|ps1|pan.?starrs|sdss|lsst|rubin|linear|nsvs|"
    r"aavso|vvv|des|dasch|spoc|qlp)([-_ ]?(dr\d+|i+v?|\d))?|field[-_ ]?\w*|\w+[-_ ](field|survey)"
)
_OTHER_ROLES = (
    *("zero_point", "flags", "is_limit", "is_detection", "is_bad", "depth", "sign"),
    *("reference_mag", "reference_flux", "reference_distance", "ra", "dec"),
)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d*)?)?")


def are_survey_names(values: list[str]) -> bool:
    return bool(values) and all(map(_SURVEY_NAMES.fullmatch, values))


def _spread(column: pd.Series) -> pd.Series:
    return column[:: len(column) // _SAMPLE + 1] if len(column) > _SAMPLE else column


def _filled(column: pd.Series, role: str) -> float:
    """The share of rows that say something. A column of one value says next to nothing."""
    own = _spread(column)
    if role == "time" and not pd.api.types.is_numeric_dtype(own):
        is_given = own.astype("str").str.match(r"\s*\d{4}", na=False).to_numpy(bool)
        return float(is_given.mean()) if len(own) else 0.0
    values = loose_numbers(own)
    values = values[np.isfinite(values)]
    values = values[np.abs(values) < 40] if role == "mag" else values
    values = values[values > -90] if role == "time" else values
    values = values[values != 0] if role == "time" and (values == 0).sum() > 1 else values
    return len(values) and len(values) / len(own) * (1 if np.ptp(values) else 0.01)


def _fullest(
    table: pd.DataFrame, names: list[tuple[str, str]], share: float
) -> tuple[str, str, str]:
    """The first of some (role, column) that is about as full as any; and why not an earlier one."""
    if len(names) == 1 or (first := _filled(table[names[0][1]], names[0][0])) >= share:
        return *names[0], ""
    filled = [first, *(_filled(table[name], role) for role, name in names[1:])]
    best = next(
        own for own, count in zip(names, filled, strict=True) if count >= share * max(filled)
    )
    return *best, "" if best == names[0] else f"{names[0][1]} is emptier"


def _like_dates(column: pd.Series) -> bool:
    values = loose_numbers(_spread(column))
    if len(values := values[np.isfinite(values)]) < 3 or not (values % 1).any():
        return False
    low, high = np.quantile(values, [0.1, 0.9])
    return bool(2.4e6 < low < high < 2.5e6 or 45_000 < low < high < 70_000)


def _like_magnitudes(column: pd.Series) -> bool:
    values = loose_numbers(_spread(column))
    values = values[np.isfinite(values)]
    return bool(len(values) and 3 < np.median(values) < 28)


def _headless(table: pd.DataFrame) -> dict[str, str]:
    """Time, magnitude and error, as OGLE has them. A flux would look much the same."""
    filled = [name for name in table if table[name].notna().any()]
    dates = [name for name in filled if _like_dates(table[name])]
    names = filled[filled.index(dates[0]) :] if dates else filled
    if len(names) < 2 or len(dates) > 1 or not _like_magnitudes(table[names[1]]):
        return {}
    roles = {"time": names[0], "mag": names[1]}
    if table[names[0]].nunique() < len(table) / 4 and not dates:
        return {}
    if len(names) > 2 and np.isfinite(errors := loose_numbers(table[names[2]])).any():
        if not 0 < np.nanmedian(errors) < 0.5:
            return {}
        roles["mag_err"] = names[2]
    # A second magnitude would be another band or star, with nothing to say which.
    further = [name for name in names[3:] if pd.api.types.is_float_dtype(table[name])]
    level = np.nanmedian(loose_numbers(table[names[1]]))
    is_near = (
        abs(table[name].median() - level) < 3 and table[name].nunique() > 20 for name in further
    )
    return {} if any(is_near) else roles


class Roles:
    """`columns` by role, and the `reasons` for those that were not chosen by name alone."""

    def __init__(
        self, chunk: Chunk, survey: Survey, overrides: Mapping[str, str], is_all: bool, file: str
    ) -> None:
        self.table, self.names = chunk.table, tuple(chunk.table.columns)
        self.file = f"{file} (no header)" if "headless" in chunk.facts else file
        self.known = dict(candidates(self.names, survey))
        self.columns: dict[str, str] = {}
        self.reasons: dict[str, str] = {}
        for role, wanted in overrides.items():
            if (name := column_called(wanted, self.names)) is None:
                raise self._refusal(f"no column {wanted!r}", role)
            self._take(role, name, "as given")
        if "headless" in chunk.facts and not {"time", "mag", "flux"} & set(overrides):
            for role, name in _headless(self.table).items():
                self._take(role, name, "by its place and its numbers")
        self._time()
        for role in _OTHER_ROLES:
            if role not in self.columns and (names := self._free(role)):
                self.columns[role] = names[0]
        self._value(survey)
        self._source(is_all)
        if "band" not in self.columns:
            bands = [name for name in self._free("band") if self.table[name].notna().any()]
            self.columns |= dict(zip(["band"], bands, strict=False))

    def _refusal(self, fault: str, role: str) -> TwinlightError:
        return CURVE_LAYOUT.refusal(self.file, fault, self.names, role)

    def _take(self, role: str, name: str, reason: str = "") -> None:
        if role not in self.columns:
            self.columns[role] = name
            self.reasons |= {role: f"{name}: {reason}"} if reason else {}

    def _free(self, role: str) -> list[str]:
        return [name for name in self.known.get(role, []) if name not in self.columns.values()]

    def _only(self, role: str, name: str) -> None:
        if sum(key(own) == key(name) for own in self.known.get(role, [])) > 1:
            twins = self.table[[own for own in self.known[role] if key(own) == key(name)]]
            stated = all(
                re.search(r"[(\[]\D", own) for own in twins
            )  # such as time (JD), time (UT)
            if not stated and twins.nunique(axis=1).max() > 1:
                raise self._refusal(f"more than one {role} column", role)

    def _time(self) -> None:
        if "time" in self.columns:
            return
        names = self._free("time")
        if not (names and (len(names) > 1 or key(names[0]) not in ("epoch", "day", "year"))):
            dates = [name for name in self.names if _like_dates(self.table[name])]
            if len(dates) == 1:
                self._take("time", dates[0], "its numbers are Julian dates")
                return
        # A whole number under such a name counts the exposures, or is a part of a date.
        names = [
            name
            for name in names
            if key(name) not in ("epoch", "day", "year", "hour", "minutes", "seconds")
            or (own := loose_numbers(_spread(self.table[name]))).max(initial=0) > 1e4
            or ((own % 1 > 0).any() and not {"month", "mm"} & set(map(key, self.names)))
            or (key(name) == "seconds" and len(names) == 1)
        ]
        if not names:
            raise self._refusal("no time column", "time")
        _, name, why = _fullest(self.table, [("time", own) for own in names], _FULL_TIMES)
        self._only("time", name)
        self._take("time", name, why)

    def clock_column(self) -> str | None:
        """The time of day, where the time is only a calendar date."""
        first = {
            name: str(next(iter(own[:50].dropna()), "")).strip() for name, own in self.table.items()
        }
        if not re.fullmatch(r"\d{4}[-/]\d\d[-/]\d\d", first[self.columns["time"]]):
            return None
        return next(
            (
                n
                for n, cell in first.items()
                if _CLOCK.fullmatch(cell) and "ra" not in key(n)[:2] and "de" not in key(n)[:2]
            ),
            None,
        )

    def _value(self, survey: Survey) -> None:
        if not {"mag", "flux"} & set(self.columns):
            self._choose_value(survey)
        role = "mag" if "mag" in self.columns else "flux"
        # Beside a magnitude, a flux shows difference photometry, or gives the error.
        fluxes = self._free("flux") or self._free("flux_like")
        if role == "mag" and len(fluxes) == 1 and self.reasons.get("mag", "")[-8:] != "as given":
            self._take("flux", fluxes[0])
        for own in ("mag", "flux"):
            if own in self.columns:
                errors = self._free(f"{own}_err") + errors_of(
                    self.columns[own], own, self.names, is_alone=own == role
                )
                if f"{own}_err" in survey.columns and (digit := self.columns[own][-1]).isdigit():
                    errors.sort(key=lambda name: name[-1] != digit)  # the same aperture's
                errors = [name for name in errors if name not in self.columns.values()]
                filled = (name for name in errors if self.table[name].notna().any())
                if name := next(filled, None) if len(set(errors)) > 1 else next(iter(errors), None):
                    self._take(f"{own}_err", name)

    def _choose_value(self, survey: Survey) -> None:
        names = [(role, name) for role in ("mag", "flux") for name in self._free(role)]
        if "mag" not in self.known:  # such as Vmag, which comes before any flux
            like = self._free("mag_like")
            like = like or [n for n in self.names if band_in(n) and _like_magnitudes(self.table[n])]
            like = [name for name in like if "flux" not in key(name)]
            names = self._one_of("mag", like, bool(names)) + names
        names = names or self._one_of("flux", self._free("flux_like"), False)
        if not names:
            error = self._refusal("no mag column", "mag")
            raise TwinlightError(f"{error} For a flux, give --column flux=NAME.")
        role, name, why = _fullest(self.table, names, _FULL_VALUES)
        self._only(role, name)
        is_usual = name == names[0][1] and key(name) not in ("magpsf", "antmag", "psfflux")
        self._take(
            role, name, why or (survey.why if is_usual or survey.name == "Pan-STARRS" else "")
        )

    def _one_of(self, role: str, names: list[str], has_other: bool) -> list[tuple[str, str]]:
        if len(names) > 1 or has_other:  # a catalogue's value is the same in every row
            names = [name for name in names if _filled(self.table[name], role) > 0.01] or names * (
                not has_other
            )
        if len(names) > 1 and not has_other:
            raise self._refusal(f"more than one {role} column", role)
        return [(role, name) for name in names if len(names) == 1]

    def _source(self, is_all: bool) -> None:
        for name in self._free("source_id") if "source_id" not in self.columns else ():
            column = self.table[name]
            head = column[:100]
            if len(column) and head.isna().all() and column.isna().all():
                continue
            if is_all and len(column) > 10 and head.is_unique and column.is_unique:
                self.reasons["source_id"] = f"not {name}, which differs in every row"
            elif are_survey_names(distinct_text(head)) and are_survey_names(distinct_text(column)):
                self.reasons["source_id"] = f"not {name}, which names a survey or a field"
            else:
                self._take("source_id", name)
                return
