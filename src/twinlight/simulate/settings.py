"""Settings of the simulated survey."""

from typing import Literal, get_args

from pydantic import Field

from twinlight.core.settings import Settings

VariableClass = Literal[
    "QSO", "RRab", "RRc", "EB/EW", "CV/Nova", "LPV", "EA",
    "AGN", "DSCT", "SN Ia", "YSO", "CEP", "RS CVn", "Blazar",
]  # fmt: skip


class SimulateSettings(Settings):
    sources: int = Field(1400, ge=1, le=10_000_000)
    median_points: int = Field(200, ge=10, le=5000)
    classes: tuple[VariableClass, ...] = Field(get_args(VariableClass), min_length=1)
    bands: tuple[Literal["g", "r", "i"], ...] = Field(("g", "r", "i"), min_length=1)
    seed: int = Field(0, ge=0)
