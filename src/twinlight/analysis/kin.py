"""More sources like a few examples."""

import numpy as np
import pandas as pd

from twinlight.io.embeddings import vectors_of

_MOST_OTHERS = 20_000


def likeness(table: pd.DataFrame, like: pd.DataFrame, unlike: pd.DataFrame) -> np.ndarray:
    """For each row of an embedding table, from 0 to 1. The rest are taken to be mostly unlike."""
    vectors = vectors_of(table)
    return vectors[:, 0]
