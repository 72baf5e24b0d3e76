"""A user's own table of sources, with every column that it has."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
lazy from astropy.coordinates import Angle

from twinlight.core.errors import TwinlightError
from twinlight.io.chunk import ROW_NUMBER
from twinlight.io.columns import ID_NAMES, Layout
from twinlight.io.formats import Readable, describe, read_chunks
from twinlight.io.labels import LABEL_NAMES, as_spelt_in
from twinlight.io.values import coded_text, numbers

_SEXAGESIMAL = r"\s*[-+]?\d+[:hd\N{DEGREE SIGN} ]\s*\d+[:m' ]\s*\d.*"


class _EveryColumn(Layout):
    def needed(self, found: Iterable[str]) -> list[str]:
        return list(found)


_LAYOUT = _EveryColumn(
    names={"source_id": ID_NAMES}
    | {own: LABEL_NAMES[own] for own in ("ra", "dec", "period", "class")},
    required=(("source_id",),),
    advice="A table of sources needs one column named {}.",
)


def _degrees(column: pd.Series, role: str, file: str) -> np.ndarray:
    text = column.astype("str").fillna("")
    if (
        pd.api.types.is_numeric_dtype(column)
        or not (is_given := text.str.fullmatch(_SEXAGESIMAL)).any()
    ):
        return numbers(column, file, str(column.name))
    degrees = np.full(len(column), np.nan)
    try:
        degrees[is_given] = Angle(
            text[is_given].to_list(), "hourangle" if role == "ra" else "deg"
        ).deg
    except ValueError as error:
        raise TwinlightError(
            f"{file}: column {column.name} has a bad angle ({error}). Mend it."
        ) from error
    return degrees


def column_names(source: Readable) -> list[str]:
    chunk = next(read_chunks(source, _EveryColumn({}, (), "")))
    return [str(name) for name in chunk.table if name not in ("", ROW_NUMBER)]


def read_catalog(source: Readable) -> pd.DataFrame:
    """In the file's order, with `source_id` and any `ra`, `dec`, `period` and `class` so named."""
    chunks, file = list(read_chunks(source, _LAYOUT)), describe(source)
    if damaged := sum(chunk.damaged for chunk in chunks):
        raise TwinlightError(
            f"{file} has {damaged:,} rows longer than its header. Export it again."
        )
    table = pd.concat([chunk.table for chunk in chunks], ignore_index=True)
    chosen = _LAYOUT.resolve(table.columns, file)
    table = table.drop(columns="", errors="ignore").rename(
        columns={v: k for k, v in chosen.items()}
    )
    codes, ids = coded_text(table["source_id"], file, chosen["source_id"])
    table["source_id"] = pd.array(ids[codes], "str")
    for role in chosen.keys() & {"ra", "dec"}:
        table[role] = _degrees(table[role], role, file)
    if "period" in chosen:
        table["period"] = numbers(table["period"], file, chosen["period"])
    return table[table["source_id"] != ""].reset_index(drop=True)


def rows_for(source_ids: pd.Series, catalog: pd.DataFrame, file: object) -> pd.DataFrame:
    """A catalogue's row for each of some sources, or blanks."""
    ids = as_spelt_in(catalog["source_id"], pd.Index(source_ids))
    own = catalog.drop(columns="source_id").set_axis(ids)[ids.isin(source_ids).to_numpy()]
    if not len(own):
        raise TwinlightError(
            f"No source_id in {file} matches a light curve. It has {list(ids[:3])} and the curves "
            f"have {list(source_ids[:3])}; ids are compared as text."
        )
    if not own.index.is_unique:
        own = own[~own.reset_index().duplicated().to_numpy()]
    if not own.index.is_unique:
        raise TwinlightError(
            f"{file} has rows that differ for {own.index[own.index.duplicated()][0]}. Keep one."
        )
    whole = {name: "Int64" for name, kind in own.dtypes.items() if kind == np.int64}  # not floats
    return own.astype(whole).reindex(source_ids).set_axis(source_ids.index)


def read_periods(source: Readable) -> pd.DataFrame:
    table = read_catalog(source)
    if "period" not in table or (table["period"] <= 0).any() or np.isinf(table["period"]).any():
        raise TwinlightError(
            f"{describe(source)} needs a column period, in days and above zero. Leave a cell blank "
            "to have that period searched for."
        )
    return table.loc[table["period"] > 0, ["source_id", "period"]]
