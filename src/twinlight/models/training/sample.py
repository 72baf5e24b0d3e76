"""What a model is trained on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.curves.cache import Sharded

_MOST_BANDS = 16


@dataclass(frozen=True)
class Sample:
    """Clean curves, and a table of `source_id` and `split` with any labels that may be used.

    Only sources whose split is `train` or `validation` are looked at.
    """

    shards: Sharded
    sources: pd.DataFrame

    @cached_property
    def outline(self) -> pd.DataFrame:
        """Each curve's `source_id, band, shard, points` and `baseline_days`."""
        parts = [
            {"source_id": own.source_id, "band": own.band, "shard": number, "points": own.lengths}
            | {"baseline_days": own.time[own.offsets[1:] - 1] - own.time[own.offsets[:-1]]}
            for number, own in enumerate(self.shards)
        ]
        return pd.concat(map(pd.DataFrame, parts))

    @cached_property
    def bands(self) -> tuple[str, ...]:
        """The commonest first."""
        return tuple(self.outline["band"].value_counts().index[:_MOST_BANDS])

    @cached_property
    def rows(self) -> pd.DataFrame:
        """`sources`, by id, in the order of the curves."""
        return self.sources.set_index("source_id").reindex(self.outline["source_id"].unique())

    def numbers(self, split: str) -> np.ndarray:
        """Which of `rows` are in a split."""
        return np.flatnonzero(self.rows["split"] == split)

    def check_size(self) -> None:
        training, validation = len(self.numbers("train")), len(self.numbers("validation"))
        if min(training, validation) < 2:
            raise TwinlightError(
                f"Training needs at least 2 training and 2 validation sources; there are "
                f"{training} and {validation}. Add sources, or raise split.validation."
            )
