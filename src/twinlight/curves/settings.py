"""Settings of preprocessing."""

from typing import Literal

from pydantic import Field

from twinlight.core.settings import Settings

FEWEST_POINTS = 5
Aggregation = Literal[
    "none", "simultaneous", "magnitude_grid", "magnitude_grid_mean", "mean", "median"
]


class PreprocessSettings(Settings):
    """Madarász et al., Sect. 2.2.2. The paper aggregates and cuts, and nothing else."""

    band: str | None = None
    drop_flags: int = Field(0, ge=-1, lt=2**63)
    global_clip_sigma: float | None = Field(None, gt=0)
    local_clip_sigma: float | None = Field(None, gt=0)
    local_clip_neighbours: int = Field(5, ge=1, le=500)
    aggregation: Aggregation = "magnitude_grid"
    grid_width_mag: float = Field(0.01, ge=1e-4)
    night_gap_days: float = Field(0.3, gt=0, lt=1)
    min_points: int = Field(50, ge=FEWEST_POINTS)


class GentleSettings(PreprocessSettings):
    """Outside the paper's recipe: one night's run stays whole, and a short curve is kept."""

    aggregation: Aggregation = "simultaneous"
    min_points: int = Field(FEWEST_POINTS, ge=FEWEST_POINTS)
