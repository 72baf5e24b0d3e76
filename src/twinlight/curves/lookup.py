"""Single sources out of a cache."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.curves.cache import read_shard, shard_paths
from twinlight.curves.container import POINT_COLUMNS, Curves
from twinlight.curves.shelf import Shelf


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


class AtHand:
    """Raw curves on a shelf, from which any source comes in well under a millisecond."""

    def __init__(self, shards: Iterable[Curves], shelf: Shelf) -> None:
        self._shelf, self._places = shelf, dict[str, tuple[Curves, list[tuple[int, str]]]]()
        for shard in shards:
            first = len(shelf.offsets) - 1
            shelf.add(shard.offsets, *(getattr(shard, name) for name in POINT_COLUMNS))
            form = shard.select(np.zeros(0, int))  # its kind and time system, with none of its rows
            for item, (name, band) in enumerate(zip(shard.source_id, shard.band, strict=True)):
                own_form, items = self._places.setdefault(name, (form, []))
                items += [(first + item, band)] * (own_form is form)

    def get(self, source_id: str) -> Curves | None:
        if source_id not in self._places:
            return None
        form, places = self._places[source_id]
        items, bands = zip(*places, strict=True)
        offsets, *columns = self._shelf.take(list(items))
        names = np.full(len(items), source_id, object), np.array(bands, object)
        points: dict[str, Any] = dict(zip(POINT_COLUMNS, columns, strict=True))
        return replace(form, source_id=names[0], band=names[1], offsets=offsets, **points)
