"""Settings that only `recipe: best` has. docs/best.md gives what each is worth."""

from typing import Literal, get_args

from pydantic import Field

from twinlight.settings import Settings

View = Literal["period", "amplitude", "fold", "lags", "colours"]
MOST_DIMENSIONS = 128


class BestSettings(Settings):
    views: tuple[View, ...] = Field(get_args(View), min_length=1)
    temperature: float = Field(0.2, gt=0)
    contrast: float = Field(1.0, ge=0)
    reconstruction: float = Field(3.0, ge=0)
    whitening: float = Field(0.5, ge=0, le=1)
