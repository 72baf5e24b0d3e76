"""Arrow tables, long or with one row a source and its points in lists, as long pandas tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinlight.core.errors import TwinlightError
from twinlight.io.columns import Layout

Location = tuple[str, str | None]  # a column, and the field within it
# Nullable types, since a float would round a 19-digit id.
_EXACT = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def _is_list(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def _nests(schema: pa.Schema) -> tuple[dict[str, dict[str, Location]], dict[str, Location]]:
    """Each group of list columns, and the columns with one value a row."""
    nests: dict[str, dict[str, Location]] = {}
    single: dict[str, Location] = {}
    for column in schema:
        inner = column.type.value_type if _is_list(column.type) else column.type
        if pa.types.is_struct(inner):
            nests[column.name] = {field.name: (column.name, field.name) for field in inner}
        elif _is_list(column.type):
            nests.setdefault("", {})[column.name] = column.name, None
        else:
            single[column.name] = column.name, None
    return nests, single


def locate(
    schema: pa.Schema, layout: Layout, overrides: Mapping[str, str], file: object
) -> dict[str, Location]:
    """Where each role's column is. An override may name its nest, as in `lc.mjd`."""
    nests, single = _nests(schema)
    per_source = layout.choose(single, overrides)
    kept = {
        name: single[name] for role in ("source_id", "band") for name in per_source.get(role, [])
    }
    fitting = {}
    for nest, fields in nests.items():
        own = {role: name.removeprefix(f"{nest}.") for role, name in overrides.items()}
        ids = layout.choose(fields, {}).get("source_id", []) if "source_id" in per_source else []
        places = kept | {name: place for name, place in fields.items() if name not in ids}
        if not layout.missing(layout.choose(places, own), own) and "time" in layout.names:
            fitting[nest] = places, own
    if len(fitting) > 1:
        raise TwinlightError(
            f"{file} has light curves in each of {', '.join(fitting)}. Choose one with "
            f"--column time={next(iter(fitting))}.NAME."
        )
    if not fitting:
        inner = {".".join(filter(None, at)): at for own in nests.values() for at in own.values()}
        fitting[""] = single | inner, dict(overrides)
    ((places, own),) = fitting.values()
    return {role: places[name] for role, name in layout.resolve(places, own, file).items()}


def _column(table: pa.RecordBatch, place: Location) -> pa.Array:
    column = table[place[0]]
    if place[1] is None:
        return column
    if pa.types.is_struct(column.type):
        return pc.struct_field(column, place[1])
    offsets = np.concatenate([[0], np.cumsum(_lengths(column))])
    return pa.LargeListArray.from_arrays(offsets, pc.struct_field(column.flatten(), place[1]))


def _lengths(column: pa.Array) -> np.ndarray:
    return np.asarray(pc.list_value_length(column).fill_null(0).to_numpy(), np.int64)


def as_long(
    table: pa.RecordBatch, places: dict[str, Location], first_row: int, stem: str, file: object
) -> tuple[pd.DataFrame, dict[str, str]]:
    """One column a role and one row a point; and why any nested source has no rows."""
    columns = {role: _column(table, place) for role, place in places.items()}
    lists = {role: column for role, column in columns.items() if _is_list(column.type)}
    problems = {}
    if lists:
        if "time" not in lists or any(_is_list(own.type.value_type) for own in lists.values()):
            raise TwinlightError(
                f"{file} has an array in each cell of {places[next(iter(lists))][0]}, like a "
                "target pixel file. Give a light-curve file."
            )
        if "source_id" not in columns:
            numbers = range(first_row, first_row + len(table))
            columns["source_id"] = pa.array([f"{stem}-{row}" for row in numbers], pa.string())
        counts = _lengths(lists["time"])
        uneven = np.zeros(len(table), bool)
        for role, column in lists.items():
            own = _lengths(column)
            uneven |= (own != counts) & ((own > 0) | (role in ("mag", "flux")))
        counts = np.where(uneven, 0, counts)
        parent = np.repeat(np.arange(len(table)), counts)
        within = np.arange(len(parent)) - np.repeat(np.cumsum(counts) - counts, counts)
        if "source_id" not in lists:
            problems = {
                str(columns["source_id"][row]): "its lists differ in length"
                if uneven[row]
                else "its lists are empty"
                for row in np.flatnonzero(counts == 0)
            }
        for role, column in columns.items():
            if role in lists:
                own = _lengths(column)
                rows = pa.array((np.cumsum(own) - own)[parent] + within, mask=own[parent] == 0)
                columns[role] = column.flatten().take(rows)
            else:
                columns[role] = pc.dictionary_encode(column).take(parent)
    exact = _EXACT.get if any(own.null_count for own in columns.values()) else None
    return pa.table(columns).to_pandas(types_mapper=exact, split_blocks=True), problems
