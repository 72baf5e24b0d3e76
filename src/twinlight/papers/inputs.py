"""The files of one table or figure, by the names of its `needs`, and its settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from twinlight.core.files import by_name, read_json


@dataclass(frozen=True)
class Inputs:
    dataset: str
    paths: Mapping[str, str]
    settings: Mapping[str, Any]

    def __contains__(self, name: str) -> bool:
        return name in self.paths

    def __getitem__(self, name: str) -> Any:
        path = Path(self.paths[name])
        return {".json": read_json, ".csv": pd.read_csv}.get(path.suffix, pd.read_parquet)(path)

    def each(self, name: str) -> dict[str, Any]:
        """A sweep's files, by the row of the table that each one fills."""
        return {row: self[f"{name}:{row}"] for row in by_name(self.paths, name)}

    def sources(self, *names: str) -> pd.DataFrame:
        """Tables joined by source. SIMBAD's types replace any in the labels."""
        joined = self[names[0]]
        for name in names[1:]:
            table = self[name][["source_id", "simbad_type"]] if name == "simbad" else self[name]
            repeated = joined.columns.intersection(table.columns).drop("source_id")
            joined = joined.drop(columns=repeated).merge(table, on="source_id")
        return joined
