"""Settings of the sweeps and figures."""

from typing import Annotated

from pydantic import Field, StringConstraints

from twinlight.core.settings import Settings


class SweepSettings(Settings):
    """The rows of Tables B.1, C.1 and D.1."""

    embedding_sizes: tuple[Annotated[int, Field(ge=2, le=4096)], ...] = Field(
        (128, 64, 32, 16, 8, 4), min_length=1
    )
    grid_widths_mag: tuple[Annotated[float, Field(ge=1e-4)], ...] = Field(
        (0.005, 0.01, 0.05, 0.1), min_length=1
    )
    frequencies: tuple[Annotated[int, Field(ge=2, le=50_000_000)], ...] = Field(
        (1000, 10_000, 25_000, 50_000, 100_000, 200_000, 300_000), min_length=1
    )


class FigureSettings(Settings):
    colours: dict[str, Annotated[str, StringConstraints(pattern="^#[0-9a-fA-F]{6}$")]] = {}  # noqa: RUF012
    # Cody et al. (2014); the paper does not give its own.
    periodic_below_q: float = 0.11
    aperiodic_above_q: float = 0.61
    asymmetric_beyond_m: float = Field(0.25, ge=0)
