"""The Parquet cache: a folder of shards and a manifest.

A shard has one row a curve, with its points in list columns. All bands of a source share a shard.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from twinlight.core.files import AnyPath, read_json, replacing, require_format, write_json
from twinlight.curves.container import POINT_COLUMNS, Curves, offsets_of

FORMAT_VERSION = 1
SHARD_POINTS = 2_000_000
_MANIFEST = "manifest.json"


def write_shard(curves: Curves, path: AnyPath) -> None:
    columns = {name: pa.array(getattr(curves, name), pa.string()) for name in ("source_id", "band")}
    if curves.positions:
        places = [curves.positions.get(name, (np.nan, np.nan)) for name in curves.source_id]
        columns |= dict(
            zip(("ra", "dec"), map(pa.array, np.reshape(places, (-1, 2)).T), strict=True)
        )
    for name in POINT_COLUMNS:
        columns[name] = pa.LargeListArray.from_arrays(curves.offsets, getattr(curves, name))
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "kind": curves.kind,
        "time_system": curves.time_system,
        "is_relative": "yes" * curves.is_relative,
    }
    with replacing(path) as temporary:
        table = pa.table(columns, metadata=metadata)
        pq.write_table(table, temporary, use_dictionary=["band", "flags.list.element"])


def read_shard(path: AnyPath) -> Curves:
    table = pq.ParquetFile(path).read()
    metadata = {key.decode(): value.decode() for key, value in table.schema.metadata.items()}
    require_format(int(metadata["format_version"]), FORMAT_VERSION, path)
    lists = {name: table[name].combine_chunks() for name in POINT_COLUMNS}
    positions = {}
    if "ra" in table.column_names:
        places = zip(*(table[name].to_pylist() for name in ("source_id", "ra", "dec")), strict=True)
        positions = {name: (ra, dec) for name, ra, dec in places if np.isfinite(ra)}
    return Curves(
        positions=positions,
        is_relative=bool(metadata.get("is_relative")),
        source_id=table["source_id"].to_numpy(),
        band=table["band"].to_numpy(),
        offsets=offsets_of(lists["time"].value_lengths().to_numpy()),
        kind=metadata["kind"],
        time_system=metadata["time_system"],
        **{name: column.flatten().to_numpy() for name, column in lists.items()},
    )


def shard_masks(curves: Curves, points: int = SHARD_POINTS) -> Iterator[np.ndarray]:
    """The curves of each piece of about `points` rows, with each source whole."""
    source, _ = pd.factorize(curves.source_id)
    sizes = np.bincount(source, curves.lengths)
    shard = ((np.cumsum(sizes) - sizes) // points)[source]
    return (shard == number for number in np.unique(shard))


def write_cache(shards: Iterable[Curves], folder: AnyPath, **facts: Any) -> None:
    """Write shards one at a time, then the manifest, whose presence means that all is there."""
    names, rows = [], 0
    bands: Counter[str] = Counter()
    for number, shard in enumerate(shards):
        names.append(f"shard-{number:05d}.parquet")
        write_shard(shard, Path(folder, names[-1]))
        bands.update(shard.band)
        rows += len(shard.time)
    manifest = {"format_version": FORMAT_VERSION, "shards": names, "rows": rows}
    write_json(manifest | {"curves_by_band": dict(bands)} | facts, Path(folder, _MANIFEST))


def read_manifest(folder: AnyPath) -> dict[str, Any]:
    manifest: dict[str, Any] = read_json(Path(folder, _MANIFEST))
    require_format(manifest["format_version"], FORMAT_VERSION, folder)
    return manifest


def shard_paths(folder: AnyPath) -> list[Path]:
    return [Path(folder, name) for name in read_manifest(folder)["shards"]]


def read_source_ids(folder: AnyPath) -> pd.Index:
    ids = [pq.read_table(path, columns=["source_id"]) for path in shard_paths(folder)]
    return pd.Index(pa.concat_tables(ids)["source_id"].unique().to_pandas(), name="source_id")


@dataclass(frozen=True)
class Shards:
    """A cache's curves a shard at a time, as often as they are gone through."""

    folder: AnyPath

    def __iter__(self) -> Iterator[Curves]:
        return map(read_shard, shard_paths(self.folder))

    def __len__(self) -> int:
        return len(shard_paths(self.folder))

    def __getitem__(self, number: int) -> Curves:
        return read_shard(shard_paths(self.folder)[number])


type Sharded = Shards | list[Curves]


def only_of(shards: Iterable[Curves], source_ids: Collection[str]) -> Iterator[Curves]:
    """Some sources' curves, a shard at a time."""
    return (shard.of_sources(source_ids) for shard in shards)
