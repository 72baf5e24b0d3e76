"""Each source as one curve with its period, however many bands it was measured in."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from twinlight.core.kernels import compiled
from twinlight.curves.container import Curves
from twinlight.curves.shelf import Shelf
from twinlight.periodogram.search import search_series

_AT_ONCE = 64  # sources in a thread's piece of work


class Points(NamedTuple):
    """What a portrait is drawn from. Source `i` is rows `offsets[i]:offsets[i + 1]`, by time."""

    offsets: np.ndarray
    time: np.ndarray
    mag: np.ndarray  # about the mean, with every band scaled to one amplitude
    weight: np.ndarray
    band: np.ndarray  # int8: an index into the model's bands, or -1


class Pooled(NamedTuple):
    source_id: np.ndarray
    points: Points
    frequency: np.ndarray  # (sources, 2): of the best fold, and of its strongest harmonic
    level: np.ndarray  # (sources, bands): mean magnitude, or NaN for a missing band
    log_ratio: np.ndarray  # (sources, bands): amplitude over the pooled one


class Shelved:
    """Any number of `Pooled`, with their points on a shelf."""

    def __init__(self, parts: Iterable[Pooled], shelf: Shelf) -> None:
        facts = []
        for source_id, points, *rest in parts:
            shelf.add(*points)
            facts.append((source_id, *rest))
        self._shelf, self._facts = shelf, list(map(np.concatenate, zip(*facts, strict=True)))

    def take(self, sources: np.ndarray) -> Pooled:
        source_id, *rest = (column[sources] for column in self._facts)
        return Pooled(source_id, Points(*self._shelf.take(sources)), *rest)


@compiled()
def _quantile(ordered: np.ndarray, share: float) -> float:
    """NumPy's own takes numba seconds to compile."""
    place = share * (len(ordered) - 1)
    below, above = ordered[int(place)], ordered[min(int(place) + 1, len(ordered) - 1)]
    return float(below + (above - below) * (place % 1))


@compiled()
def on_one_scale(
    offsets: np.ndarray, mag: np.ndarray, mag_err: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """One source's bands about their means and at one amplitude; and each band's own two."""
    mag, mag_err = mag.astype(np.float64), mag_err.astype(np.float64)
    level, log_size = np.empty(len(offsets) - 1), np.empty(len(offsets) - 1)
    for band in range(len(level)):
        own, errors = (
            mag[offsets[band] : offsets[band + 1]],
            mag_err[offsets[band] : offsets[band + 1]],
        )
        ordered = np.sort(own)
        bright, faint = _quantile(ordered, 0.01), _quantile(ordered, 0.99)
        reach = faint - bright
        for j in range(len(own)):
            own[j] = min(max(own[j], bright - 0.1 * reach), faint + 0.2 * reach)
        level[band] = own.mean()
        own -= level[band]
        log_size[band] = np.log(max(own.var() - np.median(errors) ** 2, own.var() / 4) + 1e-12) / 2
    log_ratio = np.clip(log_size - (log_size * np.diff(offsets)).sum() / len(mag), -1, 1)
    for band in range(len(level)):
        mag[offsets[band] : offsets[band + 1]] *= np.exp(-log_ratio[band])
        mag_err[offsets[band] : offsets[band + 1]] *= np.exp(-log_ratio[band])
    return mag, mag_err, level, log_ratio


def pool_bands(
    curves: Curves,
    bands: Sequence[str],
    frequency: np.ndarray,
    each: Callable[[Any, Iterable[Any]], Iterable[Any]] = map,
) -> Pooled:
    """Pool each source's clean curves, which must be adjacent.

    A curve in none of `bands` gives its shape but no colour. `each` maps, perhaps in threads.
    """
    source, source_id = pd.factorize(curves.source_id)
    first = np.flatnonzero(np.diff(source, prepend=-1, append=-1))
    slot = pd.Index(bands).get_indexer(curves.band).astype(np.int8)
    size, count = len(curves.time), len(source_id)
    points = Points(
        curves.offsets[first] if count else curves.offsets,
        np.empty(size),
        np.empty(size, np.float32),
        np.empty(size, np.float32),
        np.repeat(slot, curves.lengths),
    )
    level, log_ratio = np.full((2, count, len(bands)), np.nan, np.float32)

    def fill(start: int) -> None:
        for index in range(start, min(start + _AT_ONCE, count)):
            offsets = curves.offsets[first[index] : first[index + 1] + 1]
            rows, slots = slice(offsets[0], offsets[-1]), slot[first[index] : first[index + 1]]
            mag, mag_err, *own = on_one_scale(
                offsets - offsets[0], curves.value[rows], curves.error[rows]
            )
            for column, values in zip((level, log_ratio), own, strict=True):
                column[index, slots[slots >= 0]] = values[slots >= 0]
            order = np.argsort(curves.time[rows], kind="stable")
            series = search_series(curves.time[rows][order], mag[order], mag_err[order])
            points.time[rows], points.mag[rows] = series.time, mag[order]
            points.weight[rows], points.band[rows] = series.weight, points.band[rows][order]

    list(each(fill, range(0, count, _AT_ONCE)))
    return Pooled(np.asarray(source_id, object), points, frequency, level, log_ratio)
