"""A result table in the format that its file's suffix names, with units and its origin."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
lazy from astropy.io import fits, votable
lazy from astropy.table import Column, MaskedColumn, Table

from twinlight.core.errors import TwinlightError
from twinlight.core.files import replacing
from twinlight.io.meanings import meanings_of
from twinlight.io.writing import write_csv

FORMATS = {
    **{".csv": "csv", ".ecsv": "ecsv", ".fits": "fits", ".fit": "fits", ".parquet": "parquet"},
    **{".pq": "parquet", ".vot": "votable", ".votable": "votable", ".xml": "votable"},
}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise TwinlightError(
            f"--out {path} does not say which format to write. End its name with .csv, .ecsv, "
            ".fits, .vot or .parquet."
        )
    return FORMATS[path.suffix.lower()]


def _ascii(text: str) -> str:
    """FITS allows nothing else. The reader undoes this."""
    return text.encode("unicode_escape").decode()


def _fits_names(names: list[str]) -> list[str]:
    """FITS has letters, digits and `_`, and does not tell `r` from `R`."""
    plain: list[str] = []
    for name in names:
        own = re.sub(r"[^A-Za-z0-9_]", "_", name)[:60] or "column"
        while own.casefold() in map(str.casefold, plain):
            own += "_"
        plain.append(own)
    return plain


def _astropy_table(table: pd.DataFrame, in_ascii: bool = False) -> Table:
    columns = []
    for name, meaning in meanings_of(table.columns).items():
        column = table[name]
        known = {"unit": meaning.unit or None, "description": meaning.description or None}
        if pd.api.types.is_integer_dtype(column) and column.hasnans:
            blank = np.iinfo(np.int64).min
            values = column.to_numpy(np.int64, na_value=blank)
            columns.append(MaskedColumn(values, name, column.isna(), blank, **known))
        elif pd.api.types.is_numeric_dtype(column):
            kind = getattr(column.dtype, "numpy_dtype", column.dtype)
            columns.append(Column(column.to_numpy(kind), name, **known))
        else:
            text = column.astype("string").fillna("")
            columns.append(
                Column(np.array(text.map(_ascii) if in_ascii else text, str), name, **known)
            )
        columns[-1].meta |= {"ucd": meaning.ucd} if meaning.ucd else {}
    return Table(columns)


def _write_fits(table: pd.DataFrame, path: Path, origin: Mapping[str, str]) -> None:
    own = _astropy_table(table, in_ascii=True)
    own.rename_columns(own.colnames, _fits_names(own.colnames))
    hdu = fits.table_to_hdu(own, name="SOURCES")
    for number, meaning in enumerate(meanings_of(table.columns).values(), 1):
        cards = {f"TCOMM{number}": meaning.description, f"TUCD{number}": meaning.ucd}
        hdu.header.update({key: text for key, text in cards.items() if text})
    hdu.header.update({key.upper(): _ascii(text)[:68] for key, text in origin.items()})
    fits.HDUList([fits.PrimaryHDU(), hdu]).writeto(path, checksum=True)


def _write_votable(table: pd.DataFrame, path: Path, origin: Mapping[str, str]) -> None:
    own = _astropy_table(table)
    names = own.colnames
    own.rename_columns(names, [f"c{number}" for number in range(len(names))])  # valid as XML ids
    document = votable.from_table(own)
    for field, name in zip(document.get_first_table().fields, names, strict=True):
        field.name = name
    document.infos.extend(votable.tree.Info(name=key, value=text) for key, text in origin.items())
    document.to_xml(str(path))


def _write_parquet(table: pd.DataFrame, path: Path, origin: Mapping[str, str]) -> None:
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    meanings = meanings_of(table.columns)
    fields = [
        field.with_metadata({k: v for k, v in meanings[field.name]._asdict().items() if v})
        for field in arrow.schema
    ]
    pq.write_table(arrow.cast(pa.schema(fields, arrow.schema.metadata | dict(origin))), path)


def export(table: pd.DataFrame, path: Path, origin: Mapping[str, str]) -> None:
    """`origin` has the `creator` and the `model`, for formats with a header."""
    if (kind := format_of(path)) == "csv":
        write_csv(table, path)
        return
    with replacing(path) as temporary:
        if kind == "ecsv":
            own = _astropy_table(table)
            own.meta |= origin
            own.write(temporary, format="ascii.ecsv", delimiter=",")
        else:
            writers = {"fits": _write_fits, "votable": _write_votable, "parquet": _write_parquet}
            writers[kind](table, temporary, origin)
