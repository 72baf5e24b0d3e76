"""Single sources out of a cache."""

from pathlib import Path

import pyarrow.parquet as pq

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.curves.cache import read_shard, shard_paths
from twinlight.curves.container import Curves


def shard_of_sources(folder: AnyPath) -> dict[str, Path]:
    return {
        source_id: path
        for path in shard_paths(folder)
        for source_id in pq.read_table(path, columns=["source_id"])["source_id"].to_pylist()
    }


def read_source(folder: AnyPath, source_id: str) -> Curves:
    """Its curves in every band."""
    if not (path := shard_of_sources(folder).get(source_id)):
        raise TwinlightError(f"{folder} has no source {source_id}.")
    shard = read_shard(path)
    return shard.select(shard.source_id == source_id)
