"""A two-dimensional map of the embeddings."""

import logging
import warnings

import numpy as np
import pandas as pd
lazy from umap import UMAP

from twinlight.analysis.neighbours import Neighbours
from twinlight.core.errors import TwinlightError
from twinlight.io.embeddings import vectors_of

MOST_FITTED = 50_000  # above the paper's sample

log = logging.getLogger(__name__)


def place(known: Neighbours, positions: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Positions for new `vectors`, among those of their neighbours that lie near the nearest."""
    rows, distances = known.of(vectors, 5)
    spots = positions[rows]  # (vectors, neighbours, 2)
    weights = np.exp(-((spots - spots[:, :1]) ** 2).sum(2)) / (distances + 1e-6) ** 2
    return np.asarray((weights[..., None] * spots).sum(1) / weights.sum(1, keepdims=True))


def project(
    embeddings: pd.DataFrame,
    neighbours: int,
    min_distance: float,
    seed: int,
    most_fitted: int = MOST_FITTED,
) -> pd.DataFrame:
    """`source_id, x, y` by UMAP. Sources past `most_fitted` are placed among their neighbours."""
    if len(embeddings) < 5:
        raise TwinlightError(f"A map needs 5 sources, and there are {len(embeddings)}.")

    vectors = vectors_of(embeddings)
    fitted = np.random.default_rng(seed).permutation(len(vectors)) < most_fitted
    known, count = Neighbours(vectors[fitted]), min(neighbours, int(fitted.sum()) - 1)
    # Exact neighbours take less time than compiling UMAP's approximate search.
    rows, distances = known.of(vectors[fitted], count)
    umap = UMAP(
        n_neighbors=count,
        min_dist=min_distance,
        random_state=seed,
        n_jobs=1,
        precomputed_knn=(rows, distances.astype(np.float32)),
        compatibility_layout=True,
        force_approximation_algorithm=True,
    )
    positions = np.empty((len(vectors), 2), np.float32)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that it cannot transform
        positions[fitted] = umap.fit_transform(vectors[fitted])
    if not fitted.all():
        log.info("UMAP was fitted on %d sources, and the rest placed among them.", most_fitted)
        positions[~fitted] = place(known, positions[fitted], vectors[~fitted])
    x, y = positions.T
    return pd.DataFrame({"source_id": embeddings["source_id"].to_numpy(), "x": x, "y": y})
