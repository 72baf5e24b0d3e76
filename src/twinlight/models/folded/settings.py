"""The settings that `recipe: best` reads. docs/best.md gives what each is worth."""

from typing import Literal, get_args

from pydantic import Field

from twinlight.core.settings import Settings
from twinlight.models.training.settings import CosineSettings
from twinlight.periodogram.settings import SearchSettings

View = Literal["period", "amplitude", "fold", "lags", "colours"]
MOST_DIMENSIONS = 128


class BestSettings(Settings):
    views: tuple[View, ...] = Field(get_args(View), min_length=1)
    temperature: float = Field(0.2, gt=0)
    contrast: float = Field(1.0, ge=0)
    reconstruction: float = Field(3.0, ge=0)
    whitening: float = Field(0.5, ge=0, le=1)


class SizeSettings(Settings):
    embedding_size: int = Field(64, ge=2, le=MOST_DIMENSIONS)


class FoldedSettings(Settings):
    """All but `best` are keys that the paper's recipe has too, and whose ranges it checks."""

    best: BestSettings = BestSettings()
    periodogram: SearchSettings = SearchSettings()
    network: SizeSettings = SizeSettings()
    train: CosineSettings = CosineSettings()
