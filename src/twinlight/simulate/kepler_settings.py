"""Settings of the simulated Kepler field."""

from pydantic import Field

from twinlight.core.settings import Settings


class SimulateKeplerSettings(Settings):
    stars: int = Field(1800, ge=1, le=1_000_000)
    quarters: int = Field(2, ge=1, le=18)
    cadences: int = Field(2200, ge=100, le=4400)
    seed: int = Field(0, ge=0)
