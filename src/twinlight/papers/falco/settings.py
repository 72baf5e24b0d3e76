"""Settings of FALCO's downstream tasks and sweeps."""

from typing import Annotated, Literal

from pydantic import Field

from twinlight.core.settings import Settings
from twinlight.models.falco.settings import FalcoSettings, PrepareSettings, Size


class HeadSettings(Settings):
    """Table 6. Its penalty is 0.001; the search (Sect. 4) tries the others too."""

    penalties: tuple[Annotated[float, Field(gt=0)], ...] = Field((0.001, 0.1, 10), min_length=1)
    folds: int = Field(5, ge=2, le=20)
    max_iterations: int = Field(200, ge=1)
    amplitude: bool = False
    flare_pooling: Literal["mean", "mean_max"] = "mean_max"  # a mean dilutes a few cadences


class FalcoSweeps(Settings):
    sizes: tuple[Size, ...] = Field(("default", "medium", "large", "xlarge"), min_length=1)
    windows: tuple[Annotated[int, Field(ge=2)], ...] = Field((30, 50, 100, 200), min_length=1)
    window_sizes: tuple[Size, ...] = Field(("medium", "large"), min_length=1)
    patch: int = Field(10, ge=2)


class FalcoPaperSettings(FalcoSettings):
    prepare: PrepareSettings = PrepareSettings()
    heads: HeadSettings = HeadSettings()
    flare_threshold: float = Field(0.5, ge=0, le=1)
    sweeps: FalcoSweeps = FalcoSweeps()
