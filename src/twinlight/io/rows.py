"""What a chunk's columns mean: times in days, magnitudes or fluxes, limits, ids and bands."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.curves.container import Curves, Kind, offsets_of
from twinlight.io.columns import ColumnSettings, plain
from twinlight.io.formats import Chunk, Readable, describe, read_chunks, stem
from twinlight.io.surveys import CURVE_LAYOUT, TIME_SYSTEMS, CurveLayout
from twinlight.io.values import coded_text, days, is_yes, numbers
lazy from twinlight.curves.measurements import usable_magnitudes

Columns = Mapping[str, str | None] | None

_ZTF_BANDS = {prefix + band: band for band in "gri" for prefix in ("z", "ztf", "p48")}
_NUMBERED_BANDS = {"1": "g", "2": "r", "3": "i", "4": "z", "5": "y"}  # ZTF's and Pan-STARRS's
_SEGMENTS = {"quarter": "Q", "campaign": "C", "sector": "S"}  # each has its own flux level
_DAYS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 86400),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1 / 1440),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1 / 24),
    **dict.fromkeys(("yr", "year", "years"), 365.25),
}
_COMMON_ZERO_POINT = 25.0
_FULL_JD = 2e6
_ONE_STAR_DEG = 2 / 3600


class Rows(NamedTuple):
    """A chunk, understood. Ids and bands are (a code for each row, the distinct names)."""

    source: tuple[np.ndarray, np.ndarray]
    band: tuple[np.ndarray, np.ndarray]
    time: np.ndarray
    stored: np.ndarray  # the value as the file has it
    value: np.ndarray  # NaN for a limit
    error: np.ndarray
    flags: np.ndarray
    is_limit: np.ndarray
    kind: Kind
    time_system: str
    chosen: dict[str, str]
    problems: Mapping[str, str]

    def curves(self) -> Curves:
        (source, source_ids), (band, bands) = self.source, self.band
        code = source if len(bands) == 1 else source * np.int64(len(bands)) + band
        starts = np.flatnonzero(np.append(len(code) > 0, code[1:] != code[:-1]))
        order: np.ndarray | slice = slice(None)
        if len(np.unique(code[starts])) < len(starts):  # else each curve's rows are together
            order = np.argsort(code, kind="stable")
            starts = np.flatnonzero(np.diff(code := code[order], prepend=-1))
        return Curves(
            source_id=source_ids[code[starts] // len(bands)],
            band=bands[code[starts] % len(bands)],
            offsets=offsets_of(np.diff(starts, append=len(code))),
            time=self.time[order].astype(np.float64, copy=False),
            value=self.value[order].astype(np.float32, copy=False),
            error=self.error[order].astype(np.float32, copy=False),
            flags=self.flags[order],
            kind=self.kind,
            time_system=self.time_system,
        )


def overrides_of(columns: Columns) -> dict[str, str]:
    overrides = {role: name for role, name in (columns or {}).items() if name is not None}
    if unknown := set(overrides) - set(ColumnSettings.model_fields):
        roles = ", ".join(ColumnSettings.model_fields)
        raise TwinlightError(f"{unknown.pop()} is not a column's role. The roles are {roles}.")
    return overrides


def _counts_rows(chunk: Chunk) -> bool:
    """Whether a column `id` is a database's row number."""
    is_plain = plain(chunk.chosen.get("source_id")) == "id" and len(chunk.table) > 10
    return is_plain and bool(chunk.table["source_id"].is_unique)


def read_rows(
    source: Readable,
    overrides: Mapping[str, str],
    name: str | None = None,
    layout: CurveLayout = CURVE_LAYOUT,
) -> Iterator[Rows]:
    """One table, a chunk at a time. `name` is the id of its source, if it gives none."""
    chunks = read_chunks(source, layout, overrides)
    first, *second = islice(chunks, 2)
    # What a part of a file suggests of its ids may not hold for the rest.
    ids_stand = bool(second) or "source_id" in overrides
    # ALeRCE leaves its corrected magnitudes empty for a supernova.
    roles = {"time", "mag"} & set(first.chosen) - set(overrides)
    empty = [first.chosen[role] for role in roles if first.table[role].array.isna().all()]
    if not ids_stand and _counts_rows(first):
        empty.append(first.chosen["source_id"])
    if empty and len(first.table):
        others = read_rows(source, overrides, name, layout.without(empty))
        try:
            yield next(others)
        except TwinlightError:
            pass  # there is no other column to take
        else:
            yield from others
            return
    for chunk in chain([first], second, chunks):
        yield _understood(chunk, describe(source), name or stem(source), ids_stand)


def _times(chunk: Chunk, file: str) -> tuple[np.ndarray, str]:
    name = chunk.chosen["time"]
    time, is_date = days(chunk.table["time"], file, name)
    if time.dtype == np.float32 and (time > _FULL_JD).sum() > np.isfinite(time).sum() / 2:
        raise TwinlightError(
            f"{file} stores full Julian dates as float32, which rounds them to 6 hours. "
            "Export the times again as float64."
        )
    bracketed = re.search(r"[(\[](\w+)[)\]]", str(name))
    unit = chunk.facts.get(f"unit:{name}", bracketed[1] if bracketed else "")
    if not is_date and unit.casefold() in _DAYS_IN:
        time = time.astype(np.float64) * _DAYS_IN[unit.casefold()]
    if (key := CURVE_LAYOUT.key(name)) in TIME_SYSTEMS:
        return time, key.upper()
    return time, "MJD" if is_date else chunk.facts.get("time_system", "unknown")


def _sources(chunk: Chunk, file: str, name: str, ids_stand: bool) -> tuple[np.ndarray, np.ndarray]:
    table = chunk.table
    if "source_id" in table:
        codes, ids = coded_text(table["source_id"], file, chunk.chosen.get("source_id", ""))
        key = "" if ids_stand else plain(chunk.chosen.get("source_id"))
        # ZTF gives one star an oid in each band and field.
        one_star = key == "oid" and len(ids) > 1 and {"ra", "dec"} <= set(table)
        if one_star:
            places = table[["ra", "dec"]].apply(pd.to_numeric, errors="coerce")
            ra, dec = places.groupby(codes).median().to_numpy().T
            one_star = (
                np.hypot(np.ptp(ra) * np.cos(np.radians(dec[0])), np.ptp(dec)) < _ONE_STAR_DEG
            )
        if not one_star:
            return codes, ids
    return np.zeros(len(table), np.intp), np.array([chunk.facts.get("source_id", name)], object)


def _bands(chunk: Chunk, file: str) -> tuple[np.ndarray, np.ndarray]:
    if "band" not in chunk.table:
        return np.zeros(len(chunk.table), np.intp), np.array([chunk.facts.get("band", "")], object)
    codes, bands = coded_text(chunk.table["band"], file, chunk.chosen["band"])
    column = CURVE_LAYOUT.key(chunk.chosen["band"])
    known = _ZTF_BANDS | (_NUMBERED_BANDS if column in ("fid", "filterid") else {})
    mark = _SEGMENTS.get(column, "")
    names = [known.get(plain(band), mark * band.isdecimal() + band) for band in bands]
    bands, merged = np.unique(np.array(names, object), return_inverse=True)
    return codes if (merged == np.arange(len(merged))).all() else merged[codes], bands


def _understood(chunk: Chunk, file: str, name: str, ids_stand: bool) -> Rows:
    table, chosen = chunk.table, chunk.chosen

    def floats(role: str) -> np.ndarray:
        if role not in table:
            return np.full(len(table), np.nan, np.float32)
        return numbers(table[role], file, chosen[role])

    role = "mag" if "mag" in table else "flux"
    value = stored = floats(role)
    error, kind = floats(f"{role}_err"), "magnitude" if role == "mag" else "flux"
    unit = chunk.facts.get(f"unit:{chosen[role]}", "")
    if role == "flux" and unit.startswith("mag"):  # lightkurve calls any value a flux
        kind = "magnitude"
    is_limit = is_yes(table["is_limit"]) if "is_limit" in table else np.zeros(len(table), bool)
    if not pd.api.types.is_numeric_dtype(table[role]):
        is_limit |= table[role].astype("str").str.match(r"\s*[<>]", na=False).to_numpy(bool)
    with np.errstate(all="ignore"):
        if role == "mag":
            if "limit" in table:
                limit = pd.to_numeric(table["limit"], errors="coerce").to_numpy(float)
                is_depth = (limit > 5).any()  # and not a flag
                is_limit |= (value >= limit) & (value < 40) if is_depth else is_yes(table["limit"])
            if plain(chosen["mag"]) == "m" and "limit" in table:
                is_limit |= value <= 0  # ATLAS's way to write a flux below zero
            if "mag_err" not in table and {"flux", "flux_err"} <= set(table):
                error = 2.5 / np.log(10) * floats("flux_err") / floats("flux")
            if CURVE_LAYOUT.key(chosen["mag"]) == "magpsf" and "sign" in table:
                faded = is_yes(table["sign"], ("-1", "0", "f", "false"))
                if faded.any():  # a difference magnitude hides the sign of its flux
                    value, error = as_flux(value, error)
                    value, kind = np.where(faded, -value, value), "flux"
        elif "zero_point" in table:
            scale = 10 ** (0.4 * (_COMMON_ZERO_POINT - floats("zero_point")))
            value, error = value * scale, error * scale
    time, time_system = _times(chunk, file)
    return Rows(
        _sources(chunk, file, name, ids_stand),
        _bands(chunk, file),
        time,
        stored,
        np.where(is_limit, np.nan, value) if is_limit.any() else value,
        error,
        _flags(table),
        is_limit,
        "flux" if kind == "flux" else "magnitude",
        time_system,
        chosen,
        chunk.problems,
    )


def _flags(table: pd.DataFrame) -> np.ndarray:
    if "flags" not in table:
        return np.zeros(len(table), np.int64)
    flags = pd.to_numeric(table["flags"], errors="coerce")
    if flags.hasnans:  # words: Gaia's rejected rows, and ASAS-SN's bad ones
        flags = flags.astype(float).fillna(0) + is_yes(table["flags"], ("true", "b", "bad"))
    return np.asarray(flags.to_numpy(np.int64))


def as_flux(mag: np.ndarray, mag_err: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fluxes on the common zero point; NaN for a placeholder."""
    flux = 10 ** (0.4 * (_COMMON_ZERO_POINT - np.where(usable_magnitudes(mag), mag, np.nan)))
    return flux, flux * mag_err * (np.log(10) / 2.5)
