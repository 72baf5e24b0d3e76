"""Astropy's tables, lightkurve's objects, and the formats that astropy parses."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from astropy.io import fits
from astropy.table import Table
from astropy.time import Time

from twinlight.core.errors import TwinlightError

_ID_CARDS = ("KEPLERID", "TICID", "TARGETID", "OBJECT")
_SEGMENT_CARDS = {"QUARTER": "Q", "CAMPAIGN": "C", "SECTOR": "S"}  # each has its own flux level


def read_astropy(path: Path, kind: str) -> Table:
    """`kind` is astropy's name for the format."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if kind != "fits":
                options = {"use_names_over_ids": True, "table_id": 0} if kind == "votable" else {}
                return Table.read(path, format=kind, **options)
            with fits.open(path, memmap=False) as file:
                tables = [hdu for hdu in file if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
                if not tables:
                    raise ValueError("it holds no table")
                table = Table.read(tables[0], mask_invalid=False, unit_parse_strict="silent")
                table.meta = dict(file[0].header) | table.meta
                return table
    except Exception as error:  # astropy's parsers raise every kind
        raise TwinlightError(
            f"{path} is damaged or cut short, and cannot be read as {kind} ({str(error)[:200]}). "
            "Download or export it again."
        ) from error


def _array(column: Any) -> pa.Array:
    if isinstance(column, Time):
        column = column.value if column.format in ("jd", "bkjd", "btjd") else column.mjd
    missing = np.broadcast_to(getattr(column, "mask", False), np.shape(column))
    values = np.asarray(getattr(column, "unmasked", column))
    values = values.astype(values.dtype.newbyteorder("="))  # FITS is big-endian
    if values.dtype == object:
        return pa.array([_array(cell) if np.ndim(cell) else cell for cell in values], mask=missing)
    array = pa.array(values.ravel(), mask=missing.ravel())
    for size in values.shape[:0:-1]:
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def as_arrow(table: Table) -> tuple[pa.Table, dict[str, str]]:
    """The table, and what its header says: `source_id`, `band`, `time_system`, `unit:<column>`."""
    columns, facts = {}, _facts(table.meta)
    for name, column in table.columns.items():
        if isinstance(column, Time):
            known = column.format in ("jd", "bkjd", "btjd")
            facts["time_system"] = column.format.upper() if known else "MJD"
        elif not isinstance(column, np.ndarray) or column.dtype.kind in "cV":
            continue  # such as sky coordinates
        columns[name] = _array(column)
        if getattr(column, "unit", None):
            facts[f"unit:{name}"] = str(column.unit)
    return pa.table(columns), facts


def _facts(meta: Mapping[str, Any]) -> dict[str, str]:
    cards = {
        key.upper(): own for key, own in meta.items() if isinstance(own, int | str) and own != ""
    }
    facts = {}
    if ids := [cards[key] for key in _ID_CARDS if key in cards]:
        facts["source_id"] = str(ids[0])
    if segments := [f"{mark}{cards[key]}" for key, mark in _SEGMENT_CARDS.items() if key in cards]:
        facts["band"] = segments[0]
    elif "FILTER" in cards:
        facts["band"] = str(cards["FILTER"])
    if system := {2454833: "BKJD", 2457000: "BTJD"}.get(int(str(cards.get("BJDREFI", 0)))):
        facts["time_system"] = system
    return facts
