"""Windows that never cross a quarter, streamed from the shards in a seeded order."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd

from twinlight.curves.container import Curves, offsets_of
from twinlight.models.falco.prepare import INTERPOLATED
from twinlight.models.falco.settings import SHORTEST_SPECTRUM
from twinlight.models.training.sample import Sample

_SHARDS_AT_ONCE = 16  # shuffled together; a few hundred megabytes
_SPARE, _GROUP = 0.05, 32

type Windows = tuple[np.ndarray, np.ndarray]  # the flux, and whether it was measured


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


class WindowStream:
    """Every window of some stars once a pass, with the `extra` values that follow each.

    The window at a position depends on nothing but the seed, so training resumes exactly.
    """

    def __init__(self, sample: Sample, split: str, window: int, extra: int, seed: int) -> None:
        self.shards, self.source_ids = sample.shards, sample.rows.index[sample.numbers(split)]
        self.window, self.extra, self.seed = window, extra, seed
        own = sample.outline[sample.outline["source_id"].isin(self.source_ids)]
        counts = (own["points"] - extra).clip(lower=0) // window
        self.counts = np.bincount(own["shard"], counts, len(self.shards)).astype(int)
        self._group = lru_cache(1)(self._load_group)

    def __len__(self) -> int:
        return int(self.counts.sum())

    def _load_group(self, lap: int, shards: tuple[int, ...]) -> np.ndarray:
        rng, parts = np.random.default_rng([self.seed, lap, *shards]), []
        for shard in shards:
            curves = self.shards[shard].of_sources(self.source_ids)
            starts, _ = window_starts(curves, self.window, self.extra, rng)
            parts.append(cut(curves.value, starts, self.window + self.extra))
        return rng.permutation(np.concatenate(parts))

    def _groups(self, lap: int) -> list[np.ndarray]:
        order = np.random.default_rng([self.seed, lap]).permutation(len(self.counts))
        return np.split(order, range(_SHARDS_AT_ONCE, len(order), _SHARDS_AT_ONCE))

    def take(self, position: int, count: int) -> np.ndarray:
        """(count, window + extra), going on into the next pass if need be."""
        parts = []
        while count:
            lap, within = divmod(position, len(self))
            groups = self._groups(lap)
            ends = np.cumsum([self.counts[group].sum() for group in groups])
            number = int(np.searchsorted(ends, within, side="right"))
            windows = self._group(lap, tuple(groups[number].tolist()))
            parts.append(windows[within - (ends[number] - len(windows)) :][:count])
            position, count = position + len(parts[-1]), count - len(parts[-1])
        return np.concatenate(parts)

    def sample(self, count: int) -> np.ndarray:
        """About `count` windows from all the stars, or all there are. No shard stays in memory."""
        parts, start = [], 0
        for group in self._groups(0):
            size = int(self.counts[group].sum())
            if share := min(math.ceil(count * size / len(self)), size):
                parts.append(self.take(start, share))
            start += size
        self._group.cache_clear()
        return np.concatenate(parts)


def spread_windows(curves: Curves, window: int) -> pd.DataFrame:
    """The `curve`, first row (`start`), `length` and `measured` cadences of covering windows.

    They overlap as need be, and a shorter curve is one window. Those that are mostly gaps go.
    """
    lengths = np.minimum(curves.lengths, window)
    counts = np.ceil(curves.lengths / window - _SPARE).astype(int)
    curve = np.repeat(np.arange(len(curves)), counts)
    share = (np.arange(len(curve)) - offsets_of(counts)[curve]) / np.maximum(counts[curve] - 1, 1)
    starts = curves.offsets[curve] + (share * (curves.lengths - lengths)[curve]).astype(int)
    so_far = offsets_of(curves.flags != INTERPOLATED)
    measured = so_far[starts + lengths[curve]] - so_far[starts]
    table = {"curve": curve, "start": starts, "length": lengths[curve], "measured": measured}
    return pd.DataFrame(table)[measured >= np.maximum(lengths[curve] / 2, SHORTEST_SPECTRUM)]


def in_groups(curves: Curves, windows: pd.DataFrame) -> Iterator[tuple[pd.Index, Windows]]:
    """Some of `spread_windows` at a time that are of one length, with their index."""
    for length, own in windows.groupby("length"):
        for first in range(0, len(own), _GROUP):
            starts = own["start"][first : first + _GROUP]
            flux, flags = (
                cut(at, starts.to_numpy(), length) for at in (curves.value, curves.flags)
            )
            yield starts.index, (flux, flags != INTERPOLATED)
