"""Exact nearest neighbours by Euclidean distance."""

import heapq

import numpy as np
import pandas as pd

from twinlight.core.kernels import compiled

_CELLS = 2**24  # distances held at once


@compiled()
def _greatest(values: np.ndarray, columns: np.ndarray) -> None:
    """Fill each row of `columns` with the places of the greatest values, greatest first."""
    for row in range(len(values)):
        heap = [(values[row, place], -place) for place in range(columns.shape[1])]
        heapq.heapify(heap)
        least = heap[0][0]
        for place in range(len(heap), values.shape[1]):
            if values[row, place] > least:
                heapq.heapreplace(heap, (values[row, place], -place))
                least = heap[0][0]
        for rank in range(len(heap) - 1, -1, -1):
            columns[row, rank] = -heapq.heappop(heap)[1]


class Neighbours:
    def __init__(self, vectors: np.ndarray) -> None:
        # About their mean, or float32 would lose small distances far from the origin.
        self.centre = vectors.mean(0, dtype=np.float64).astype(np.float32)
        self.vectors = np.asarray(vectors, np.float32) - self.centre
        self._half_norms = np.einsum("ij,ij->i", self.vectors, self.vectors) / 2

    def of(
        self, queries: np.ndarray, count: int, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows and distances, (queries, count), nearest first.

        `own` is each query's own row, or -1, which is then left out.
        """
        queries = np.asarray(queries, np.float32) - self.centre
        count = max(min(count, len(self.vectors) - (own is not None)), 0)
        rows, distances = np.empty((len(queries), count), np.int64), np.empty((len(queries), count))
        step = max(_CELLS // max(len(self.vectors), count * self.vectors.shape[1]), 1)
        for start in range(0, len(queries) if count else 0, step):
            part = slice(start, start + step)
            closeness = queries[part] @ self.vectors.T
            closeness -= self._half_norms
            if own is not None:
                among = np.flatnonzero(own[part] >= 0)
                closeness[among, own[part][among]] = -np.inf
            _greatest(closeness, rows[part])
            distances[part] = np.linalg.norm(self.vectors[rows[part]] - queries[part, None], axis=2)
        return rows, distances


def among_a_sample(
    vectors: np.ndarray, sample: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's neighbours among the rows `sample`, other than itself; as rows of `vectors`."""
    own = np.full(len(vectors), -1)
    own[sample] = np.arange(len(sample))
    rows, distances = Neighbours(vectors[sample]).of(vectors, count, own)
    return sample[rows], distances


def spread_sample(groups: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows, taken from the largest groups so that rare ones stay whole."""
    shuffled = np.random.default_rng(0).permutation(len(groups))
    rank = pd.Series(shuffled).groupby(groups[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(rank, kind="stable")[:most]])
