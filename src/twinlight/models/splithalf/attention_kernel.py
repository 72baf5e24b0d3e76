"""Attention over packed sequences with heads 32 wide, for CPUs with AVX2 or AVX-512.

torch's own kernel is built for wider heads and longer sequences, and takes twice as long here.
Queries go 32 at a time, one to a lane, so the softmax runs down columns with no shuffling. Every
product is of some matrix with one that is two vectors wide. Arrays are flat, 32 floats a row.
"""

from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_features

from twinlight.core.kernels import compiled
from twinlight.core.lanes import exp2, load, splat, store, where_greater

WIDE = 32
_ROWS = 8  # of a product at once
_HAS_AVX512 = get_host_cpu_features().get("avx512f", False)  # numba's cache is by CPU too
_SCALE = np.float32(WIDE**-0.5)
_LOG2_E = np.float32(np.log2(np.e))


@compiled()
def _plus(sums: tuple[Any, Any], factor: float, low: Any, high: Any) -> tuple[Any, Any]:
    return sums[0] + splat(factor) * low, sums[1] + splat(factor) * high


@compiled()
def _in_narrow_blocks(
    out: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    rows: int,
    inner: int,
    down: int,
    across: int,
) -> None:
    """Four rows of one vector, which is half of AVX2's registers. Larger blocks would spill."""
    for row in range(0, rows, 4):
        for side in range(2):
            place = 2 * row + side
            a, b, c, d = (
                load(out, place),
                load(out, place + 2),
                load(out, place + 4),
                load(out, place + 6),
            )
            for k in range(inner):
                own, at = load(right, 2 * k + side), np.uintp(row) * down + np.uintp(k) * across
                a, b = a + splat(left[at]) * own, b + splat(left[at + down]) * own
                at += down + down
                c, d = c + splat(left[at]) * own, d + splat(left[at + down]) * own
            for offset, total in enumerate((a, b, c, d)):
                store(out, place + 2 * offset, total)


@compiled()
def _add_product(
    out: np.ndarray, left: np.ndarray, right: np.ndarray, rows: int, inner: int, transposed: bool
) -> None:
    """`out[:rows] += left @ right[:inner]`, or with `left.T`. `rows` is a multiple of eight."""
    down, across = (np.uintp(1), np.uintp(WIDE)) if transposed else (np.uintp(WIDE), np.uintp(1))
    if not _HAS_AVX512:
        _in_narrow_blocks(out, left, right, rows, inner, down, across)
        return
    for row in range(0, rows, _ROWS):
        a = b = c = d = e = f = g = h = splat(0.0), splat(0.0)
        for k in range(inner):
            low, high = load(right, 2 * k), load(right, 2 * k + 1)
            at = np.uintp(row) * down + np.uintp(k) * across
            a, b = _plus(a, left[at], low, high), _plus(b, left[at + down], low, high)
            at += down + down
            c, d = _plus(c, left[at], low, high), _plus(d, left[at + down], low, high)
            at += down + down
            e, f = _plus(e, left[at], low, high), _plus(f, left[at + down], low, high)
            at += down + down
            g, h = _plus(g, left[at], low, high), _plus(h, left[at + down], low, high)
        for offset, (low, high) in enumerate((a, b, c, d, e, f, g, h)):
            place = 2 * (row + offset)
            store(out, place, load(out, place) + low)
            store(out, place + 1, load(out, place + 1) + high)


@compiled()
def _work(count: int, rows: int) -> np.ndarray:
    """`count` matrices of `rows`, each starting on a cache line."""
    room = np.zeros(count * rows * WIDE + 16, np.float32)
    skip = -np.int64(room.ctypes.data) % 64 // 4
    return room[skip : skip + count * rows * WIDE].reshape(count, rows * WIDE)


@compiled()
def _gather(out: np.ndarray, source: np.ndarray, rows: int, scale: float, transposed: bool) -> None:
    """`source` times `scale`, padded with zeros to `rows`; or the transpose of that."""
    down, across = (1, WIDE) if transposed else (WIDE, 1)
    out[: rows * WIDE] = 0
    for i in range(len(source)):
        for k in range(WIDE):
            out[np.uintp(i * down + k * across)] = source[i, k] * np.float32(scale)


@compiled()
def _scatter(out: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(out)):
        for k in range(WIDE):
            out[i, k] = source[np.uintp(i * WIDE + k)]


@compiled(error_model="numpy")
def forward(qkv: np.ndarray, lengths: np.ndarray, out: np.ndarray, log_sums: np.ndarray) -> None:
    """(tokens, 3, heads, 32) into `out`, (tokens, heads, 32), and `log_sums`, (tokens, heads)."""
    long, short, end = _work(3, lengths.max() + _ROWS), _work(3, WIDE), 0
    keys, values, scores, queries, mixed, totals = (
        long[0],
        long[1],
        long[2],
        short[0],
        short[1],
        short[2],
    )
    for length in lengths:
        start, end, rows = end, end + length, -(-length // _ROWS) * _ROWS
        for head in range(qkv.shape[2]):
            _gather(keys, qkv[start:end, 1, head], rows, 1.0, False)
            _gather(values, qkv[start:end, 2, head], rows, 1.0, False)
            for first in range(start, end, WIDE):
                last = min(first + WIDE, end)
                _gather(queries, qkv[first:last, 0, head], WIDE, _SCALE * _LOG2_E, True)
                scores[: rows * WIDE], mixed[:] = 0, 0
                _add_product(scores, keys, queries, rows, WIDE, False)
                for side in range(2):
                    top, total = load(scores, side), splat(0.0)
                    for j in range(side, 2 * length, 2):
                        top = where_greater(load(scores, j), top, load(scores, j), top)
                    for j in range(side, 2 * length, 2):
                        weight = exp2(load(scores, j) - top)
                        store(scores, j, weight)
                        total = total + weight
                    store(totals, side, total)
                    store(totals, 2 + side, top)
                _add_product(mixed, scores, values, WIDE, length, True)
                for i in range(last - first):
                    log_sums[first + i, head] = totals[WIDE + i] + np.log2(totals[i])
                    for k in range(WIDE):
                        out[first + i, head, k] = mixed[np.uintp(i * WIDE + k)] / totals[i]


@compiled(error_model="numpy", fastmath={"reassoc", "contract"})
def backward(
    qkv: np.ndarray,
    lengths: np.ndarray,
    out: np.ndarray,
    log_sums: np.ndarray,
    pull: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """From `pull`, the gradient of `out`, into `gradient`, that of `qkv`."""
    long, short, end = _work(6, lengths.max() + _ROWS), _work(3, WIDE), 0
    keys, values, weights, slopes, d_keys, d_values = (
        long[0],
        long[1],
        long[2],
        long[3],
        long[4],
        long[5],
    )
    block, d_queries, totals = short[0], short[1], short[2]
    for length in lengths:
        start, end, rows = end, end + length, -(-length // _ROWS) * _ROWS
        for head in range(qkv.shape[2]):
            _gather(keys, qkv[start:end, 1, head], rows, 1.0, False)
            _gather(values, qkv[start:end, 2, head], rows, 1.0, False)
            d_keys[: rows * WIDE], d_values[: rows * WIDE] = 0, 0
            for first in range(start, end, WIDE):
                last = min(first + WIDE, end)
                queries, pulls = qkv[first:last, 0, head], pull[first:last, head]
                weights[: rows * WIDE], slopes[: rows * WIDE], d_queries[:], totals[: 2 * WIDE] = (
                    0,
                    0,
                    0,
                    0,
                )
                for i in range(last - first):
                    mean = np.float32(0)
                    for k in range(WIDE):
                        mean += pulls[i, k] * out[first + i, head, k]
                    totals[i], totals[WIDE + i] = log_sums[first + i, head], mean
                _gather(block, queries, WIDE, _SCALE * _LOG2_E, True)
                _add_product(weights, keys, block, rows, WIDE, False)
                _gather(block, pulls, WIDE, 1.0, True)
                _add_product(slopes, values, block, rows, WIDE, False)
                for j in range(2 * length):
                    weight = exp2(load(weights, j) - load(totals, j & 1))
                    store(weights, j, weight)
                    slope = weight * (load(slopes, j) - load(totals, 2 + (j & 1)))
                    store(slopes, j, slope * splat(_SCALE))
                _gather(block, pulls, WIDE, 1.0, False)
                _add_product(d_values, weights, block, rows, last - first, False)
                _gather(block, queries, WIDE, 1.0, False)
                _add_product(d_keys, slopes, block, rows, last - first, False)
                _add_product(d_queries, slopes, keys, WIDE, length, True)
                _scatter(gradient[first:last, 0, head], d_queries)
            _scatter(gradient[start:end, 1, head], d_keys)
            _scatter(gradient[start:end, 2, head], d_values)
