"""Settings of the periodogram."""

from typing import Literal, Self

from pydantic import Field, model_validator

from twinlight.core.settings import Settings

MOST_FREQUENCIES = 50_000_000  # the default search needs this many on a baseline of 1400 years


class SearchSettings(Settings):
    """All that the search for a best period takes."""

    min_period_days: float = Field(0.03, ge=1e-5)  # about a second


class PeriodogramSettings(SearchSettings):
    """The frequency grid and its bins (Madarász et al., Sect. 3.1.4)."""

    max_period_days: float = Field(1000.0, gt=0)
    frequencies: int = Field(200_000, ge=2, le=MOST_FREQUENCIES)
    bins: int = Field(1000, ge=32, le=100_000)
    empty_bins: Literal["exact", "nearest"] = "exact"
    weighted: bool = True
    engine: Literal["fast", "nifty-ls", "torch"] = "fast"

    @model_validator(mode="after")
    def _periods_rise(self) -> Self:
        if self.min_period_days >= self.max_period_days:
            raise ValueError("min_period_days must be below max_period_days")
        return self

    @property
    def min_frequency(self) -> float:
        return 1 / self.max_period_days

    @property
    def frequency_step(self) -> float:
        return (1 / self.min_period_days - self.min_frequency) / (self.frequencies - 1)
