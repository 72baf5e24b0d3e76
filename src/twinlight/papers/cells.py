"""A table as cells, so that the same values serve the CSV and the comparison with the paper."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from twinlight.analysis.scores import Estimate

TOO_FEW = "too few"

type Cell = Estimate | float | str | None


@dataclass
class Cells:
    """`heading` names the first column. Floats are rounded to `decimals` in the CSV."""

    heading: str
    decimals: int = 1
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)

    def add(self, row: object, cells: Mapping[str, Cell]) -> None:
        self.rows.setdefault(str(row), {}).update(cells)

    def _shown(self, cell: Cell) -> float | str | None:
        value = cell.value if isinstance(cell, Estimate) else cell
        return round(value, self.decimals) if isinstance(value, float) else value

    def wide(self, dataset: str) -> pd.DataFrame:
        rows = [
            {self.heading: row, **{column: self._shown(cell) for column, cell in cells.items()}}
            for row, cells in self.rows.items()
        ]
        return pd.DataFrame(rows, dtype=object).assign(dataset=dataset)

    def long(self, item: str, dataset: str, departures: Callable[[str], str]) -> pd.DataFrame:
        """One row for each number, with its interval and its row's departures from the paper."""
        rows = [
            (item, row, column, *(cell if isinstance(cell, Estimate) else Estimate(cell)))
            for row, cells in self.rows.items()
            for column, cell in cells.items()
            if cell is not None and not isinstance(cell, str)
        ]
        table = pd.DataFrame(rows, columns=["item", "row", "column", "ours", "low", "high"])
        table["interval"] = np.select(
            [np.isinf(table["low"]), table["low"].notna()], [TOO_FEW, "95%"], ""
        )
        table = table.replace([-np.inf, np.inf], np.nan)
        return table.assign(dataset=dataset, departures=table["row"].map(departures))
