"""Tables whose points lie in lists and structs, at any depth, as one row a point."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinlight.core.errors import TwinlightError
from twinlight.curves.container import offsets_of
from twinlight.io.chunk import ROW_NUMBER, Chunk
from twinlight.io.columns import Layout
from twinlight.io.names import is_band, is_weak_id, named

type Trail = tuple[str, ...]  # a column, and the fields within it
type Leaves = dict[Trail, pa.Array]  # each is plain values, within any number of lists

# Where a file has several light curves of a source: the fullest, and then a broker's own.
_BEST_NESTS = (
    "objectForcedSource diaObjectForcedSource prvDiaForcedSources detections candidates lightcurve"
)
# Nullable types, since a float would round a 19-digit id.
_EXACT = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def _is_list(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def _depth(kind: pa.DataType) -> int:
    return 1 + _depth(kind.value_type) if _is_list(kind) else 0


def _lengths(column: pa.Array) -> np.ndarray:
    return np.asarray(pc.list_value_length(column).fill_null(0).to_numpy(), np.int64)


def _leaves(column: pa.Array, trail: Trail) -> Iterator[tuple[Trail, pa.Array]]:
    if pa.types.is_struct(column.type):
        for field, inner in zip(column.type, column.flatten(), strict=True):
            yield from _leaves(inner, (*trail, field.name))
    elif _is_list(column.type):
        offsets = offsets_of(_lengths(column))
        for own, inner in _leaves(column.flatten(), trail):
            yield own, pa.LargeListArray.from_arrays(offsets, inner)
    elif not pa.types.is_nested(column.type):
        yield trail, column


def _leaves_of(table: pa.RecordBatch) -> Leaves:
    named_columns = zip(table.schema.names, table.columns, strict=True)
    return {own: leaf for name, column in named_columns for own, leaf in _leaves(column, (name,))}


def from_json(values: Sequence[Any]) -> pa.Array:
    """Unlike Arrow's own conversion, this lets a field hold both numbers and text."""
    if any(isinstance(value, dict) for value in values):
        objects = [value if isinstance(value, dict) else {} for value in values]
        names = list({name: None for own in objects for name in own})
        if names and all(name.isdecimal() and len(name) < 8 for name in names[:50]):
            return from_json([list(own.values()) for own in objects])  # as pandas writes a column
        inner = [from_json([own.get(name) for own in objects]) for name in names]
        return pa.StructArray.from_arrays(inner, names) if names else pa.nulls(len(values))
    if any(isinstance(value, list) for value in values):
        lists = [value if isinstance(value, list) else [] for value in values]
        items = from_json([item for own in lists for item in own])
        return pa.LargeListArray.from_arrays(offsets_of(list(map(len, lists))), items)
    if len({float if type(own) is int else type(own) for own in values if own is not None}) > 1:
        values = [None if value is None else str(value) for value in values]
    return pa.array(values)


class Nesting:
    """Which of a table's nests hold its light curves, judged by their names."""

    def __init__(self, schema: pa.Schema, layout: Layout, file: object) -> None:
        self.layout, self.file = layout, file
        leaves = _leaves_of(pa.RecordBatch.from_pylist([], schema))
        self.depths = {trail: _depth(leaf.type) for trail, leaf in leaves.items()}
        self.nests = self._choose() if "time" in layout.names else []
        plain = [trail for trail, depth in self.depths.items() if not depth]
        if not self.nests:  # if nothing fits, the refusal then lists every name
            fits = not layout.missing(layout.choose(map(".".join, plain)))
            trails = {".".join(own): own for own in (plain if fits else self.depths)}
            self.places = [{name: trails[name] for name in layout.needed(trails)}]
        else:
            self.places = list(map(self._places, self.nests))
        self.columns = list({trail[0]: None for own in self.places for trail in own.values()})

    def _own(self, nest: Trail) -> dict[str, Trail]:
        """A nest's lists, by name."""
        inside = {own: depth for own, depth in self.depths.items() if own[:-1] == nest}
        return {own[-1]: own for own, depth in inside.items() if depth == max(inside.values()) > 0}

    def _choose(self) -> list[Trail]:
        nests = [
            nest
            for nest in {trail[:-1]: None for trail in self.depths}
            if not self.layout.missing(self.layout.choose(self._own(nest)))
        ]
        asked = {own.rpartition(".")[0] for own in self.layout.overrides.values()}
        nests = [own for own in nests if own and ".".join(own) in asked] or nests
        if len(nests) < 2 or all(
            own and own[:-1] == nests[0][:-1] and is_band(own[-1]) for own in nests
        ):
            return nests
        for name in named([own[-1] for own in nests if own], _BEST_NESTS):
            return [own for own in nests if own[-1:] == (name,)][:1]
        time = self.layout.choose(self._own(nests[-1]))["time"][0]
        raise TwinlightError(
            f"{self.file} has light curves in each of {', '.join(map('.'.join, nests))[:300]}. "
            f"Choose one with --column time={'.'.join((*nests[-1], time))}."
        )

    def _places(self, nest: Trail) -> dict[str, Trail]:
        """The nest's own columns; and from around it, whatever says whose they are."""
        places = self._own(nest)
        deepest = self.depths[next(iter(places.values()))]
        around = [
            trail
            for trail, depth in self.depths.items()
            if trail[:-1] == nest[: len(trail) - 1] and depth < deepest
        ]
        outer: dict[str, Trail] = {}
        for depth in range(deepest):  # a cross-match's own ids are finer than its star's name
            level = {trail[-1]: trail for trail in around if self.depths[trail] == depth}
            chosen = self.layout.choose(level)
            has_id = "source_id" in self.layout.choose(outer)
            roles = ["band", "ra", "dec", *([] if has_id else ["source_id"])]
            outer |= {name: level[name] for role in roles for name in chosen.get(role, [])}
        if not all(map(is_weak_id, self.layout.choose(outer).get("source_id", []))):
            inner = self.layout.choose(places).get("source_id", [])
            places = {name: trail for name, trail in places.items() if name not in inner}
        return outer | places

    def chunk(self, table: pa.RecordBatch, first_row: int) -> Chunk:
        """One row a point, and why any source has none."""
        leaves, parts, problems = _leaves_of(table), [], dict[str, str]()
        for number, places in enumerate(self.places):
            columns = {name: leaves[trail] for name, trail in places.items()}
            if self.nests:
                chosen = self.layout.choose(columns)
                if "source_id" not in chosen:
                    columns[ROW_NUMBER] = pa.array(first_row + np.arange(len(table)))
                if (nest := self.nests[number]) and is_band(nest[-1]) and "band" not in chosen:
                    columns["band"] = pa.repeat(nest[-1], len(table))
                ids = columns[chosen.get("source_id", [ROW_NUMBER])[0]]
                columns, empty = self._flat(columns, chosen)
                if not _depth(ids.type):  # with a nest for each band, all must be empty
                    own = {str(ids[row]): why for row, why in empty.items()}
                    problems = {k: why for k, why in own.items() if k in problems or not number}
            elif deep := [name for name, own in columns.items() if _depth(own.type)]:
                flat = self.layout.choose(columns.keys() - deep)
                if "time" in flat and not self.layout.missing(self.layout.choose(columns)):
                    raise self._pixels(deep[0])
                columns |= dict.fromkeys(deep, pa.nulls(len(table)))
            exact = _EXACT.get if any(own.null_count for own in columns.values()) else None
            parts.append(pa.table(columns).to_pandas(types_mapper=exact, split_blocks=True))
        whole = parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
        return Chunk(whole, problems=problems)

    def _pixels(self, column: str) -> TwinlightError:
        return TwinlightError(
            f"{self.file} has an array in each cell of {column}, like a target pixel file. Give a "
            "light-curve file."
        )

    def _flat(
        self, columns: dict[str, pa.Array], chosen: dict[str, list[str]]
    ) -> tuple[dict[str, pa.Array], dict[int, str]]:
        time, values = chosen["time"][0], chosen.get("mag", [])[:1] or chosen["flux"][:1]
        empty: dict[int, str] | None = None
        while _depth(columns[time].type):
            counts = _lengths(columns[time])
            lengths = {name: _lengths(own) for name, own in columns.items() if _depth(own.type)}
            uneven = np.zeros(len(counts), bool)
            for name in lengths.keys() & {*values}:
                uneven |= lengths[name] != counts
            counts = np.where(uneven, 0, counts)
            if empty is None:
                why = np.where(uneven, "its lists differ in length", "its lists are empty")
                empty = {int(row): str(why[row]) for row in np.flatnonzero(counts == 0)}
            parent = np.repeat(np.arange(len(counts)), counts)
            within = np.arange(len(parent)) - np.repeat(np.cumsum(counts) - counts, counts)
            for name, column in columns.items():
                if (own := lengths.get(name)) is None:
                    is_text = pa.types.is_string(column.type)
                    columns[name] = (column.dictionary_encode() if is_text else column).take(parent)
                elif (own == counts).all():
                    columns[name] = column.flatten()
                else:  # a list of another length belongs to no point
                    rows = (np.cumsum(own) - own)[parent] + within
                    columns[name] = column.flatten().take(
                        pa.array(rows, mask=(own != counts)[parent])
                    )
        return columns, empty or {}
