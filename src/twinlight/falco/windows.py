"""Windows that never cross a quarter, streamed from the shards in a seeded order."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from twinlight.curves.cache import read_shard, shard_paths
from twinlight.curves.container import Curves, offsets_of
from twinlight.files import AnyPath

_SHARDS_AT_ONCE = 16  # shuffled together; a few hundred megabytes


def window_starts(
    curves: Curves, window: int, extra: int = 0, rng: np.random.Generator | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each window, and the curve that it lies in.

    Windows lie end to end, with room for `extra` more points after each. With `rng`, a curve's
    leftover points are shared at random between its two ends.
    """
    counts, spare = np.divmod(np.maximum(curves.lengths - extra, 0), window)
    curve = np.repeat(np.arange(len(curves)), counts)
    first = curves.offsets[:-1] + (rng.integers(spare + 1) if rng else 0)
    return first[curve] + window * (np.arange(len(curve)) - offsets_of(counts)[curve]), curve


def cut(column: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """(windows, length)."""
    return np.asarray(column[starts[:, None] + np.arange(length)])


def read_stars(path: Path, source_ids: Collection[str]) -> Curves:
    shard = read_shard(path)
    return shard.select(pd.Index(shard.source_id).isin(source_ids))


def stars_curves(prepared: AnyPath, source_ids: Collection[str]) -> Iterator[Curves]:
    """Some stars' curves, a shard at a time."""
    return (read_stars(path, source_ids) for path in shard_paths(prepared))


class WindowStream:
    """Every window of some stars once a pass, with the `extra` values that follow each.

    The window at a position depends on nothing but the seed, so training resumes exactly.
    `segments` is the report of `prepare_cache`.
    """

    def __init__(
        self,
        folder: AnyPath,
        segments: pd.DataFrame,
        source_ids: Collection[str],
        window: int,
        extra: int,
        seed: int,
    ) -> None:
        self.paths, self.source_ids = shard_paths(folder), source_ids
        self.window, self.extra, self.seed = window, extra, seed
        own = segments[(segments["reason"] == "") & segments["source_id"].isin(source_ids)]
        counts = (own["cadences"] - extra).clip(lower=0) // window
        self.counts = np.bincount(own["shard"], counts, len(self.paths)).astype(int)
        self._group = lru_cache(1)(self._load_group)

    def __len__(self) -> int:
        return int(self.counts.sum())

    def _load_group(self, lap: int, shards: tuple[int, ...]) -> np.ndarray:
        rng, parts = np.random.default_rng([self.seed, lap, *shards]), []
        for shard in shards:
            curves = read_stars(self.paths[shard], self.source_ids)
            starts, _ = window_starts(curves, self.window, self.extra, rng)
            parts.append(cut(curves.value, starts, self.window + self.extra))
        return rng.permutation(np.concatenate(parts))

    def take(self, position: int, count: int) -> np.ndarray:
        """(count, window + extra), going on into the next pass if need be."""
        parts = []
        while count:
            lap, within = divmod(position, len(self))
            order = np.random.default_rng([self.seed, lap]).permutation(len(self.paths))
            groups = np.split(order, range(_SHARDS_AT_ONCE, len(order), _SHARDS_AT_ONCE))
            ends = np.cumsum([self.counts[group].sum() for group in groups])
            number = int(np.searchsorted(ends, within, side="right"))
            windows = self._group(lap, tuple(groups[number].tolist()))
            parts.append(windows[within - (ends[number] - len(windows)) :][:count])
            position, count = position + len(parts[-1]), count - len(parts[-1])
        return np.concatenate(parts)

    def sample(self, count: int) -> np.ndarray:
        """The first `count` windows, or all if there are fewer; their shards are then let go."""
        windows = self.take(0, min(count, len(self)))
        self._group.cache_clear()
        return windows
