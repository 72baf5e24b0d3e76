"""Any table, in a file or in memory, as chunks with one column a role."""

import csv
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from twinlight.core.errors import TwinlightError
from twinlight.io.columns import Layout
from twinlight.io.delimited import TEXT_ROLES, text_chunks
from twinlight.io.limits import check_gzip, check_parquet
from twinlight.io.nested import Location, as_long, locate
lazy from twinlight.io.astro import as_arrow, read_astropy

type Readable = Any  # a path, arrays, a DataFrame, or a table of astropy's, lightkurve's or Arrow's
CHUNK_ROWS = 2_000_000
_NESTED_ROWS = 4000
_DAMAGE = (pa.ArrowException, csv.Error, ValueError, pd.errors.ParserWarning)


class Chunk(NamedTuple):
    table: pd.DataFrame  # its columns are roles
    chosen: dict[str, str]  # each role's own name
    facts: Mapping[str, str] = {}  # from a header, as `astro.as_arrow` gives them
    problems: Mapping[str, str] = {}  # sources with no rows, and why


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


def read_table(
    source: Readable, layout: Layout, overrides: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The recognised columns of a table, renamed to their roles, and each role's own name."""
    chunks = list(read_chunks(source, layout, overrides))
    return pd.concat([chunk.table for chunk in chunks], ignore_index=True), chunks[0].chosen


def read_chunks(source: Readable, layout: Layout, overrides: Mapping[str, str]) -> Iterator[Chunk]:
    """At least one chunk, even of a table with no rows."""
    name = describe(source)
    try:
        if is_path(source):
            yield from _file_chunks(Path(source), layout, overrides)
        else:
            yield from _memory_chunks(source, layout, overrides, source)
    except TwinlightError:
        raise
    except UnicodeDecodeError as error:
        raise TwinlightError(
            f"{name} is not Parquet, FITS or UTF-8 text. Save it as 'CSV UTF-8'."
        ) from error
    except (*_DAMAGE, EOFError, zlib.error) as error:
        raise TwinlightError(
            f"{name} is damaged, or has rows longer than its header ({str(error).strip()}). "
            "Export it again."
        ) from error
    except OSError as error:
        raise TwinlightError(f"{name} cannot be read: {error.strerror or error}.") from error


def _by_role(table: pd.DataFrame, chosen: dict[str, str]) -> Chunk:
    return Chunk(
        pd.DataFrame({role: table[own] for role, own in chosen.items()}, copy=False), chosen
    )


def _memory_chunks(
    table: Any, layout: Layout, overrides: Mapping[str, str], source: Readable
) -> Iterator[Chunk]:
    facts: dict[str, str] = {}
    if are_arrays(table):
        table = dict(zip(("time", "mag", "mag_err"), table, strict=False))
    if isinstance(table, Mapping) or (isinstance(table, np.ndarray) and table.dtype.names):
        names = list(table) if isinstance(table, Mapping) else list(table.dtype.names)
        if len({np.shape(table[name]) for name in names} - {()}) != 1:
            raise TwinlightError(f"The arrays {', '.join(map(str, names))} must be equally long.")
        table = pd.DataFrame({name: table[name] for name in names})
    if isinstance(table, pd.DataFrame):
        named = [name for name in table.index.names if name and name not in table.columns]
        table = pd.DataFrame(table.reset_index(named) if named else table)
        cells = [next(iter(own[:100].dropna()), None) for _, own in table.items()]
        if not any(map(pd.api.types.is_list_like, cells)):
            yield _by_role(table, layout.resolve(table.columns, overrides, describe(source)))
            return
        table = pa.Table.from_pandas(table, preserve_index=False)
    elif hasattr(table, "colnames"):
        table, facts = as_arrow(table)
    elif not isinstance(table, pa.Table):
        raise TwinlightError(
            f"A {type(table).__name__} is not a table. Give a file, a folder, a pattern, arrays, a "
            "DataFrame, an astropy table or a lightkurve object."
        )
    places = locate(table.schema, layout, overrides, describe(source))
    for chunk in _arrow_chunks(table.combine_chunks().to_batches(), places, source):
        yield chunk._replace(facts=facts)


def _arrow_chunks(
    batches: Iterable[pa.RecordBatch], places: dict[str, Location], source: Readable
) -> Iterator[Chunk]:
    chosen, row = {role: place[1] or place[0] for role, place in places.items()}, 0
    for batch in batches:
        table, problems = as_long(batch, places, row, stem(source), describe(source))
        yield Chunk(table, chosen, problems=problems)
        row += len(batch)
    if not row:
        yield Chunk(pd.DataFrame(columns=list(chosen), dtype=float), chosen)


def _astropy_format(start: bytes) -> str | None:
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    lines = text.splitlines()
    if start.startswith(b"SIMPLE  ="):
        return "fits"
    if text.startswith(b"<") and b"VOTABLE" in text:
        return "votable"
    if text.startswith(b"# %ECSV"):
        return "ascii.ecsv"
    bars = [line.startswith(b"|") for line in lines[:8]]  # in Markdown the rows have them too
    return (
        "ascii.ipac"
        if text.startswith(b"\\") or (bars[:1] == [True] and not all(bars[:5]) and all(bars[:2]))
        else None
    )


def _file_chunks(path: Path, layout: Layout, overrides: Mapping[str, str]) -> Iterator[Chunk]:
    if is_packed := path.suffix == ".gz":
        check_gzip(path)
    with (gzip.open if is_packed else open)(path, "rb") as file:
        start = file.read(16_384)
        if start.startswith(b"PAR1"):
            schema = pq.read_schema(path)
            places = locate(schema, layout, overrides, path)
            is_nested = any(pa.types.is_nested(schema.field(at[0]).type) for at in places.values())
            text = [at[0] for role, at in places.items() if role in TEXT_ROLES and not is_nested]
            # Arrow would otherwise hold the whole file in memory.
            parquet = pq.ParquetFile(
                path, read_dictionary=text, pre_buffer=False, buffer_size=2**20
            )
            columns = list({place[0] for place in places.values()})
            check_parquet(path, columns, text)
            batches = parquet.iter_batches(
                _NESTED_ROWS if is_nested else CHUNK_ROWS, columns=columns
            )
            yield from _arrow_chunks(batches, places, path)
        elif kind := _astropy_format(start):
            yield from _memory_chunks(read_astropy(path, kind), layout, overrides, path)
        else:
            file.seek(0)
            lines = io.TextIOWrapper(file, "utf-8-sig")
            yield from starmap(Chunk, text_chunks(lines, path, layout, overrides, CHUNK_ROWS))
