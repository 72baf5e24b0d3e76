"""`Job`: all that a stage's function is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import pandas as pd

from twinlight.core.files import by_name
from twinlight.models.machine import Machine


@dataclass(frozen=True)
class Job:
    """Its key covers `input`, `settings` and `code`. Nothing else may change what it writes."""

    input: Mapping[str, Any]  # work products and the user's files
    settings: Mapping[str, Any]
    code: Any  # the family or the maker that its stage declared
    output: Mapping[str, Path]  # in a temporary folder
    destination: Mapping[str, str]  # where the outputs will appear
    machine: Machine
    site: Mapping[str, Any]  # the settings `archives`, `cache_dir` and `ranks`

    @property
    def threads(self) -> int:
        return self.machine.threads or 1

    def table(self, role: str) -> pd.DataFrame:
        return pd.read_parquet(self.input[role])

    def each(self, role: str) -> dict[str, str]:
        return by_name(self.input, role)
