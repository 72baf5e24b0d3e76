"""Astropy's tables, lightkurve's objects, and the formats that astropy parses."""

import warnings
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from astropy.io import fits, votable
from astropy.table import Table, vstack
from astropy.time import Time

from twinlight.core.errors import TwinlightError
from twinlight.io.columns import Layout
from twinlight.io.names import is_band

_ID_CARDS = ("KEPLERID", "TICID", "TARGETID", "OBJECT")
_SEGMENTS = {"QUARTER": ("Q", "Kepler"), "CAMPAIGN": ("C", "K2"), "SECTOR": ("S", "TESS")}
_JULIAN_FORMATS = ("jd", "bkjd", "btjd")
_MJD_ZERO = 2_400_000.5


def _fits_table(hdu: fits.BinTableHDU | fits.TableHDU, primary: fits.Header) -> Table:
    """Not `Table.read`, which misses the nulls of a scaled column."""
    table = Table(meta=dict(primary) | dict(hdu.header))
    for column in hdu.columns:
        values, name = np.asarray(hdu.data[column.name]), column.name
        if values.dtype.kind in "SU":
            values = np.char.strip(values.astype(str))
            if str(hdu.header.get("CREATOR")).startswith("twinlight"):
                values = np.array([own.encode().decode("unicode_escape") for own in values], str)
        elif values.shape[1:] == (2,) and (column.coord_type or name.casefold() == "time"):
            values = values.sum(1)  # astropy writes a time as two doubles
        elif values.shape[1:] == (1,):
            values = values[:, 0]
        if isinstance(column.null, int) and values.dtype != object:
            null = column.null * (column.bscale or 1) + (column.bzero or 0)
            values = np.ma.masked_equal(values, null)
        table[name] = values
        table.meta[f"unit:{name}"] = column.unit or ""
    return table


def _tables(path: Path, kind: str) -> list[Table]:
    if kind == "fits":
        with fits.open(path, memmap=False) as file:
            found = [hdu for hdu in file if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
            return [_fits_table(hdu, file[0].header) for hdu in found]
    if kind != "votable":
        return [Table.read(path, format=kind)]
    tables = []
    for own in votable.parse(path).iter_tables():
        tables.append(own.to_table(use_names_over_ids=True))
        tables[-1].meta["EXTNAME"] = own.name or ""
    return tables


def read_astropy(path: Path, kind: str, layout: Layout) -> Table:
    """The first table that fits; with any like it for other bands or sources.

    `kind` is astropy's name for the format.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = _tables(path, kind)
    except Exception as error:  # astropy's parsers raise every kind
        raise TwinlightError(
            f"{path} is damaged or cut short, and cannot be read as {kind} ({str(error)[:200]}). "
            "Download or export it again."
        ) from error
    if not tables:
        raise TwinlightError(f"{path} holds no table. Give a light-curve file, not an image.")
    tables = [own for own in tables if not layout.missing(layout.choose(own.colnames))] or tables[
        :1
    ]
    alike = [own for own in tables if own.colnames == tables[0].colnames]
    facts, are_apart = [_facts(own.meta) for own in alike], False
    for table, own in zip(alike, facts, strict=True):
        if is_band(name := str(table.meta.get("EXTNAME", ""))):
            own["band"] = name
    for fact in ("source_id", "band"):
        if len({own.get(fact) for own in facts}) > 1:
            are_apart = True
            for table, own in zip(alike, facts, strict=True):
                table[fact] = own.get(fact, "")
    # Otherwise the others are more apertures, unless they are of other times or other sources.
    times = layout.choose(tables[0].colnames).get("time", [])[:1]
    if not are_apart and not all(
        np.asarray(own[time]).tobytes() == np.asarray(alike[0][time]).tobytes()
        for own in alike
        for time in times
    ):
        are_apart = True
        for number, table in enumerate(alike):
            table["extension"] = str(table.meta.get("EXTNAME") or number)
    return vstack(alike, metadata_conflicts="silent") if are_apart else tables[0]


def _array(column: Any) -> pa.Array:
    if isinstance(column, Time):
        column = column.value if column.format in _JULIAN_FORMATS else column.mjd
    missing = np.broadcast_to(getattr(column, "mask", False), np.shape(column))
    values = np.asarray(getattr(column, "unmasked", column))
    values = values.astype(values.dtype.newbyteorder("="))  # FITS is big-endian
    if values.dtype == object:
        if not len(values) or not np.ndim(values[0]):
            return pa.array(values, mask=missing)
        offsets = np.cumsum([0, *map(len, values)])
        return pa.LargeListArray.from_arrays(offsets, _array(np.ma.concatenate(list(values))))
    array = pa.array(values.ravel(), mask=missing.ravel())
    for size in values.shape[:0:-1]:
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def as_arrow(table: Table) -> tuple[pa.Table, dict[str, str]]:
    """The table, and its header as `Chunk.facts`."""
    columns, facts = {}, _facts(table.meta)
    for name, column in table.columns.items():
        if isinstance(column, Time):
            known = column.format in _JULIAN_FORMATS
            facts["time_system"] = column.format.upper() if known else "MJD"
            facts[f"unit:{name}"] = "d"
        elif not isinstance(column, np.ndarray) or column.dtype.kind in "cV":
            continue  # such as sky coordinates
        columns[name] = _array(column)
        if getattr(column, "unit", None):
            facts[f"unit:{name}"] = str(column.unit)
    return pa.table(columns), facts


def _time_system(cards: Mapping[str, Any]) -> str:
    """From the keywords of the FITS standard's Section 9, and Kepler's."""
    barycentric = cards.get("TIMEREF") == "SOLARSYSTEM" or cards.get("TREFPOS") == "BARYCENTER"
    for stem, offset in (("BJDREF", 0), ("MJDREF", _MJD_ZERO), ("JDREF", 0)):
        parts = [cards[key] for key in (f"{stem}I", f"{stem}F") if key in cards]
        if (parts := parts or [cards.get(stem)]) and all(isinstance(own, Real) for own in parts):
            frame = "BJD" if barycentric or stem == "BJDREF" else "JD"
            return f"{frame}-{sum(parts) + offset:.6f}"
    return ""


def _facts(meta: Mapping[str, Any]) -> dict[str, str]:
    facts = {key: own for key, own in meta.items() if key.startswith("unit:") and own}
    given = {key: own["value"] for key, own in meta.get("keywords", {}).items()} | dict(
        meta
    )  # IPAC
    cards = {
        key.upper(): own for key, own in given.items() if isinstance(own, Real | str) and own != ""
    }
    if ids := [cards[key] for key in _ID_CARDS if key in cards]:
        facts["source_id"] = str(ids[0])
    if "FILTER" in cards:
        facts["band"] = str(cards["FILTER"])
    facts["mission"] = str(cards.get("MISSION", cards.get("TELESCOP", "")))
    for key in _SEGMENTS.keys() & cards.keys():  # each has its own flux level
        facts["band"], facts["mission"] = f"{_SEGMENTS[key][0]}{cards[key]}", _SEGMENTS[key][1]
    if isinstance(cards.get("RA_OBJ"), Real) and isinstance(cards.get("DEC_OBJ"), Real):
        facts |= {"ra": str(cards["RA_OBJ"]), "dec": str(cards["DEC_OBJ"])}
    facts |= {"time_system": _time_system(cards), "time_unit": str(cards.get("TIMEUNIT", ""))}
    if isinstance(zero := cards.get("TIMEZERO", cards.get("TIMEOFFS")), Real):
        facts["time_zero"] = str(zero)
    return {key: own for key, own in facts.items() if own}
