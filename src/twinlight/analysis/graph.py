"""Every source's nearest neighbours, in a time that grows little faster than their number.

The sources are dealt into cells, and each is compared with those in the cells nearest to it. The
neighbours of its neighbours then make up for most of what lay beyond.
"""

import numpy as np

from twinlight.analysis.neighbours import Neighbours
from twinlight.core.kernels import compiled

MOST_EXACT = 5000
_CELL, _CELLS_SEARCHED, _KEPT = 200, 10, 20
_SAMPLED_A_CELL, _QUERIES_AT_ONCE = 12, 4096


@compiled()
def _offer(rows: np.ndarray, squares: np.ndarray, row: int, square: float) -> None:
    """Into one source's list, which is in order of distance."""
    place = len(rows) - 1
    while place and squares[place - 1] > square:
        rows[place], squares[place] = rows[place - 1], squares[place - 1]
        place -= 1
    rows[place], squares[place] = row, square


@compiled()
def _merge(
    rows: np.ndarray,
    squares: np.ndarray,
    queries: np.ndarray,
    members: np.ndarray,
    found: np.ndarray,
) -> None:
    for i, query in enumerate(queries):
        worst = squares[query, -1]
        for j in range(len(members)):
            if found[i, j] < worst and members[j] != query:
                _offer(rows[query], squares[query], members[j], found[i, j])
                worst = squares[query, -1]


@compiled(fastmath={"reassoc", "contract"})
def _ask_neighbours(
    vectors: np.ndarray, rows: np.ndarray, squares: np.ndarray, order: np.ndarray
) -> None:
    tried = np.full(len(vectors), -1)
    for query in order:
        tried[query], known = query, rows[query].copy()
        tried[known] = query
        for near in known:
            for other in rows[near]:
                if tried[other] != query:
                    tried[other], square = query, np.float32(0)
                    for k in range(vectors.shape[1]):
                        square += (vectors[query, k] - vectors[other, k]) ** 2
                    if square < squares[query, -1]:
                        _offer(rows[query], squares[query], other, square)


def _centres(vectors: np.ndarray) -> np.ndarray:
    """By two rounds of k-means on a sample."""
    count = len(vectors) // _CELL
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: count * _SAMPLED_A_CELL]]
    centres = sample[:count]
    for _ in range(2):
        nearest, sums = Neighbours(centres).of(sample, 1)[0][:, 0], np.zeros_like(centres)
        np.add.at(sums, nearest, sample)
        sizes = np.bincount(nearest, minlength=len(centres))
        centres = (sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32)
    return centres


def _by_cell(cells: np.ndarray) -> list[np.ndarray]:
    """For each cell, the rows that name it."""
    order = np.argsort(cells.ravel(), stable=True) // cells.shape[1]
    return np.split(order, np.cumsum(np.bincount(cells.ravel())))


def nearest_others(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and distances, (sources, count), nearest first. They are exact up to `MOST_EXACT`."""
    if len(vectors) <= MOST_EXACT:
        return Neighbours(vectors).of(vectors, count, np.arange(len(vectors)))
    vectors = np.asarray(vectors - vectors.mean(0, dtype=np.float64), np.float32)
    cells = Neighbours(_centres(vectors)).of(vectors, _CELLS_SEARCHED)[0]
    rows = np.repeat(np.arange(len(vectors), dtype=np.int32)[:, None], max(count, _KEPT), 1)
    squares, norms = (
        np.full(rows.shape, np.inf, np.float32),
        np.einsum("ij,ij->i", vectors, vectors),
    )
    homes = _by_cell(cells[:, :1])
    for members, asking in zip(homes, _by_cell(cells), strict=False):
        members = members[: 20 * _CELL]  # more are copies of one another
        for queries in np.split(asking, range(_QUERIES_AT_ONCE, len(asking), _QUERIES_AT_ONCE)):
            found = vectors[queries] @ (-2 * vectors[members].T)
            found += norms[members]
            found += norms[queries, None]
            _merge(rows, squares, queries, members, found)
    for _ in range(2):
        _ask_neighbours(vectors, rows, squares, np.concatenate(homes))
    return rows[:, :count], np.sqrt(squares[:, :count].clip(0), dtype=np.float64)
