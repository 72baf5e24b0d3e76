"""One model's table of some batches of curves, with all that is measured of them."""

from dataclasses import dataclass, field

import pandas as pd

from twinlight.core.parallel import usable_cores
from twinlight.curves.container import Curves
from twinlight.features.variability.measure import measured_table
from twinlight.models.encoder import Encoder


def joined(table: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    older = table.columns.intersection(measured.columns).drop("source_id")
    both = table.drop(columns=older).merge(measured, "left", on="source_id")
    both.attrs = table.attrs
    return both


def with_estimates(table: pd.DataFrame, model: Encoder, raw: Curves | None) -> pd.DataFrame:
    """Embeddings with the model's log g, if it has a head for that."""
    found = model.estimates(table, raw)
    if "flags" in found:
        known = table.get("flags", pd.Series("not_measured", table.index)).fillna("")
        known = known.str.replace(r" ?\blogg_\w+", "", regex=True)
        found["flags"] = (known + " " + found["flags"]).str.strip()
    return table.assign(**found)


@dataclass
class Embedding:
    """`measured` asks for periods, log g and flares too, whatever the model."""

    model: Encoder
    band: str | None = None
    threads: int | None = None
    measured: bool = False
    flare_threshold: float | None = None
    dropped: dict[str, str] = field(default_factory=dict)
    _tables: list[pd.DataFrame] = field(default_factory=list)
    _flares: list[pd.DataFrame] = field(default_factory=list)

    def add(self, raw: Curves) -> None:
        table = self.model.embed(raw, self.band, self.threads)
        self.dropped |= table.attrs.pop("dropped")
        self._tables.append(self._measure(table, raw) if self.measured and len(table) else table)

    def _measure(self, table: pd.DataFrame, raw: Curves) -> pd.DataFrame:
        if "variability" not in table:
            table = joined(table, measured_table(raw, self.band, self.threads or usable_cores()))
        table = with_estimates(table, self.model, raw)
        if (flares := self.model.flares(raw, self.band, self.flare_threshold)) is not None:
            self._flares.append(flares)
            counts = flares["source_id"].value_counts().reindex(table["source_id"], fill_value=0)
            table["flares"] = pd.array(counts, "Int64")
        return table

    @property
    def count(self) -> int:
        return sum(map(len, self._tables))

    def table(self) -> pd.DataFrame:
        filled = [own for own in self._tables if len(own)] or self._tables[:1] or [pd.DataFrame()]
        return pd.concat(filled, ignore_index=True)

    def flares(self) -> pd.DataFrame | None:
        """None if they were not looked for."""
        return pd.concat(self._flares, ignore_index=True) if self._flares else None
