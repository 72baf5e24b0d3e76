"""The sources nearest to one, by name."""

from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from twinlight.analysis.neighbours import Neighbours
from twinlight.core.errors import TwinlightError
from twinlight.io.embeddings import BRIEF, vectors_of


class Lookalikes:
    """An embedding table, ready to be searched many times."""

    def __init__(self, table: pd.DataFrame, left_out: dict[str, str] | None = None) -> None:
        self.left_out: dict[str, str] = left_out or table.attrs.get("dropped", {})
        self.table, self.vectors = table, vectors_of(table)
        self.ids, self.neighbours = pd.Index(table["source_id"]), Neighbours(self.vectors)
        self._shown = table.filter(["source_id", *BRIEF])

    def row_of(self, source_id: str) -> int:
        if source_id not in self.ids:
            guesses = get_close_matches(source_id[:200], self.ids[:5000].to_list(), 3)
            hint = f" Did you mean {', '.join(guesses)}?" if guesses else ""
            why = self.left_out.get(source_id)
            raise TwinlightError(
                f"{source_id} was left out: {why}."
                if why
                else f"No source is named {source_id}.{hint}"
            )
        return int(self.ids.get_indexer_for([source_id])[0])

    def near(
        self, names: Any, queries: np.ndarray, count: int, own: np.ndarray | None = None
    ) -> pd.DataFrame:
        rows, distances = self.neighbours.of(queries, count, own)
        found = self._shown.iloc[rows.ravel()].reset_index(drop=True)
        found.insert(0, "query", np.repeat(np.asarray(names, object), rows.shape[1]))
        found.insert(1, "rank", np.tile(np.arange(rows.shape[1]) + 1, len(rows)))
        found.insert(3, "distance", distances.ravel().round(4))
        return found

    def of_source(self, source_id: str, count: int) -> pd.DataFrame:
        own = np.array([self.row_of(source_id)])
        return self.near([source_id], self.vectors[own], count, own)
