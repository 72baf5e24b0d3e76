"""Any table, in a file or in memory, as chunks of rows."""

import csv
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from twinlight.core.errors import TwinlightError
from twinlight.io.chunk import Chunk, distinct_names
from twinlight.io.columns import Layout
from twinlight.io.delimited import TEXT_ROLES, text_chunks
from twinlight.io.limits import check_gzip, check_json, check_parquet
from twinlight.io.nested import Nesting, from_json
lazy from twinlight.io.astro import as_arrow, read_astropy

type Readable = Any  # a path, arrays, a DataFrame, or a table of astropy's, lightkurve's or Arrow's
CHUNK_CELLS = 12_000_000
_NESTED_ROWS = 4000
_DAMAGE = (pa.ArrowException, csv.Error, ValueError, OverflowError, RecursionError)
_JSON = re.compile(rb'\[\s*[{\[\]"]|\{\s*["}]')


def is_path(source: Readable) -> bool:
    return isinstance(source, str | os.PathLike)


def are_arrays(source: Readable) -> bool:
    """Whether this is one curve as `(time, mag)` or `(time, mag, mag_err)`."""
    return (
        isinstance(source, list | tuple)
        and len(source) in (2, 3)
        and all(isinstance(own, np.ndarray | pd.Series) for own in source)
        and all(own.ndim == 1 and own.dtype.kind in "fiu" for own in source)
    )


def describe(source: Readable) -> str:
    return str(source) if is_path(source) else "The table"


def stem(source: Readable) -> str:
    """The id of a table's one source, if it names none."""
    if not is_path(source):
        return "curve"
    path = Path(str(source).removesuffix(".gz"))
    return path.stem if path.suffix[1:].isalpha() else path.name  # not the .4 of J0012-3913.4


def read_table(source: Readable, layout: Layout) -> tuple[pd.DataFrame, dict[str, str]]:
    """The recognised columns of a table, renamed to their roles, and each role's own name."""
    chunks = list(read_chunks(source, layout))
    chosen = layout.resolve(chunks[0].table.columns, describe(source))
    if damaged := sum(chunk.damaged for chunk in chunks):
        raise TwinlightError(
            f"{source} has {damaged:,} rows longer than its header. Export it again, with quotes "
            "around any cell that holds the separator."
        )
    table = pd.concat([chunk.table[list(chosen.values())] for chunk in chunks], ignore_index=True)
    return table.set_axis(list(chosen), axis=1), chosen


def read_chunks(source: Readable, layout: Layout) -> Iterator[Chunk]:
    """At least one chunk, even of a table with no rows."""
    name = describe(source)
    try:
        if is_path(source):
            yield from _file_chunks(Path(source), layout)
        else:
            yield from _memory_chunks(source, layout, name)
    except TwinlightError:
        raise
    except (*_DAMAGE, EOFError, zlib.error) as error:
        raise TwinlightError(
            f"{name} is damaged or cut short ({str(error).strip()}). Export it again."
        ) from error
    except OSError as error:
        raise TwinlightError(f"{name} cannot be read: {error.strerror or error}.") from error


def _memory_chunks(table: Any, layout: Layout, name: object) -> Iterator[Chunk]:
    facts: dict[str, str] = {}
    if are_arrays(table):
        table = dict(zip(("time", "mag", "mag_err"), table, strict=False))
    if isinstance(table, Mapping) or (isinstance(table, np.ndarray) and table.dtype.names):
        names = list(table) if isinstance(table, Mapping) else list(table.dtype.names)
        if len({np.shape(table[own]) for own in names} - {()}) != 1:
            raise TwinlightError(f"The arrays {', '.join(map(str, names))} must be equally long.")
        table = pd.DataFrame({own: table[own] for own in names})
    if isinstance(table, pd.DataFrame):
        named = [own for own in table.index.names if own and own not in table.columns]
        table = pd.DataFrame(table.reset_index(named) if named else table)
        table = table.set_axis(distinct_names(table.columns), axis=1)
        cells = [next(iter(own[:100].dropna()), None) for _, own in table.items()]
        if not any(map(pd.api.types.is_list_like, cells)):
            yield Chunk(table)
            return
        table = pa.Table.from_pandas(table, preserve_index=False)
    elif hasattr(table, "colnames"):
        table, facts = as_arrow(table)
    elif not isinstance(table, pa.Table):
        raise TwinlightError(
            f"A {type(table).__name__} is not a table. Give a file, a folder, a pattern, arrays, a "
            "DataFrame, an astropy table or a lightkurve object."
        )
    nesting = Nesting(table.schema, layout, name)
    for chunk in _arrow_chunks(table.combine_chunks().to_batches(), nesting, table.schema):
        yield chunk._replace(facts=facts)


def _arrow_chunks(
    batches: Iterable[pa.RecordBatch], nesting: Nesting, schema: pa.Schema
) -> Iterator[Chunk]:
    row = 0
    for batch in batches:
        yield nesting.chunk(batch, row)
        row += len(batch)
    if not row:
        yield nesting.chunk(pa.RecordBatch.from_pylist([], schema), 0)


def _parquet_chunks(path: Path, layout: Layout) -> Iterator[Chunk]:
    nesting = Nesting(schema := pq.read_schema(path), layout, path)
    kinds = {name: schema.field(name).type for name in nesting.columns}
    text = [name for name, kind in kinds.items() if kind in (pa.string(), pa.large_string())]
    chosen = layout.choose(text)
    check_parquet(path, list(kinds), [own for role in TEXT_ROLES for own in chosen.get(role, [])])
    # Arrow would otherwise hold the whole file in memory.
    parquet = pq.ParquetFile(path, read_dictionary=text, pre_buffer=False, buffer_size=2**20)
    rows = _NESTED_ROWS if nesting.nests else CHUNK_CELLS // max(len(kinds), 6)
    yield from _arrow_chunks(parquet.iter_batches(rows, columns=list(kinds)), nesting, schema)


def _json_chunks(file: TextIO, path: Path, layout: Layout) -> Iterator[Chunk]:
    """One object, a list of them, or one a line."""
    check_json(path)
    text, values, end = file.read(), [], 0
    while start := re.compile(r"\S").search(text, end):
        value, end = json.JSONDecoder().raw_decode(text, start.start())
        values += value if isinstance(value, list) else [value]
    if values and all(isinstance(own, str) for own in values):  # DASCH sends a CSV's lines
        yield from text_chunks(io.StringIO("\n".join(values) + "\n"), path, layout, CHUNK_CELLS)
    elif pa.types.is_struct((rows := from_json(values)).type):
        yield from _memory_chunks(pa.Table.from_struct_array(rows), layout, path)
    else:
        raise TwinlightError(f"{path} is JSON that names no columns. Give each point its keys.")


def _astropy_format(start: bytes) -> str | None:
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    lines = text.splitlines()[:8]
    if start.startswith(b"SIMPLE  ="):
        return "fits"
    if text.startswith(b"<") and b"VOTABLE" in text:
        return "votable"
    if text.startswith(b"# %ECSV"):
        return "ascii.ecsv"
    if b"Byte-by-byte Description" in text:
        return "ascii.cds"
    bars = [line.startswith(b"|") for line in lines]  # in Markdown the rows have them too
    return (
        "ascii.ipac"
        if text.startswith(b"\\") or (bars[:1] == [True] and not all(bars[:5]) and all(bars[:2]))
        else None
    )


def _file_chunks(path: Path, layout: Layout) -> Iterator[Chunk]:
    if is_packed := path.suffix == ".gz":
        check_gzip(path)
    with (gzip.open if is_packed else open)(path, "rb") as file:
        start = file.read(16_384)
        file.seek(0)
        # A stray byte in a comment is harmless. In an id or a class it is refused later.
        lines = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
        if start.startswith(b"PAR1"):
            yield from _parquet_chunks(path, layout)
        elif kind := _astropy_format(start):
            yield from _memory_chunks(read_astropy(path, kind, layout), layout, path)
        elif b"\0" in start:
            raise TwinlightError(
                f"{path} is not Parquet, FITS or UTF-8 text. Save it as 'CSV UTF-8'."
            )
        elif _JSON.match(start.removeprefix(b"\xef\xbb\xbf").lstrip()):
            yield from _json_chunks(lines, path, layout)
        else:
            yield from text_chunks(lines, path, layout, CHUNK_CELLS)
