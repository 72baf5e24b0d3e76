"""Refusing a small file that would unpack to gigabytes, before any of it is held in memory."""

import gzip
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from twinlight.core.errors import TwinlightError

# Real light curves unpack to 3 to 13 times their size. Any file may unpack to the second figure.
_MOST_RATIO, _ALWAYS_BYTES = 100, 100_000_000
_BEST_GZIP_RATIO = 1032
_NUMBER_BYTES = 8
_MOST_JSON_BYTES = 200_000_000  # it is parsed whole, into about ten times as much memory


def _limit(path: Path) -> int:
    return max(_MOST_RATIO * path.stat().st_size, _ALWAYS_BYTES)


def _refusal(path: Path) -> TwinlightError:
    return TwinlightError(
        f"{path} unpacks to more than {_MOST_RATIO} times its size, which is the limit. Light "
        "curves never do, so check the file. If it is right, save it as plain CSV."
    )


def unpacks_past(path: Path, most_bytes: int) -> bool:
    """Whether a gzip file holds more than this."""
    if _BEST_GZIP_RATIO * path.stat().st_size < most_bytes:
        return False
    with gzip.open(path) as file:
        return file.seek(most_bytes + 1) > most_bytes


def check_gzip(path: Path) -> None:
    if unpacks_past(path, _limit(path)):
        raise _refusal(path)


def check_json(path: Path) -> None:
    is_packed = path.suffix == ".gz"
    if (
        unpacks_past(path, _MOST_JSON_BYTES)
        if is_packed
        else path.stat().st_size > _MOST_JSON_BYTES
    ):
        raise TwinlightError(
            f"{path} is more than {_MOST_JSON_BYTES // 10**6} MB of JSON, which is the limit. "
            "Divide it into several files, or save it as Parquet."
        )


def _text_bytes(column: pa.Array) -> int:
    """What the dictionary-coded strings in a column of any nesting take, once written out."""
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    if pa.types.is_struct(column.type):
        return sum(map(_text_bytes, column.flatten()))
    return _text_bytes(column.flatten()) if pa.types.is_nested(column.type) else 0


def check_parquet(path: Path, columns: Collection[str], coded: Collection[str] = ()) -> None:
    """For reading `columns`, of which those in `coded` stay dictionaries."""
    metadata, room, texts = pq.read_metadata(path), _limit(path), set()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            place = chunk.path_in_schema
            if any(place == name or place.startswith(f"{name}.") for name in columns):
                room -= max(chunk.total_uncompressed_size, _NUMBER_BYTES * chunk.num_values)
                if chunk.physical_type == "BYTE_ARRAY" and place not in coded:
                    texts.add(place)
    if texts and room > 0:  # one long string may stand for millions of rows
        file = pq.ParquetFile(path, read_dictionary=texts, pre_buffer=False)
        for group in range(metadata.num_row_groups):
            table = file.read_row_group(group, columns=list(texts))
            room -= sum(_text_bytes(part) for column in table.columns for part in column.chunks)
    if room < 0:
        raise _refusal(path)
