"""The settings with which `sky` is made, and those with which it is adapted."""

from pydantic import Field

from twinlight.core.settings import Settings
from twinlight.models.training.settings import CosineSettings
from twinlight.periodogram.settings import SearchSettings

INPUTS, WIDTH, DIMENSIONS = 536, 384, 96


class BundleSettings(Settings):
    """Of the target `sky`."""

    most_sources: int = Field(1000, ge=1)
    pairs: int = Field(75_000, ge=0)
    epochs: int = Field(10, ge=1)
    seed: int = Field(0, ge=0, lt=2**32)

    def of_training(self) -> CosineSettings:
        return CosineSettings(
            epochs=self.epochs, learning_rate=3e-3, weight_decay=0.3, seed=self.seed
        )


class AdaptSettings(Settings):
    pairs: int = Field(4000, ge=0)


class GentleCosineSettings(CosineSettings):
    learning_rate: float = 5e-4


class SkySettings(Settings):
    """`periodogram` and `train` are keys that the paper's recipe has too, and that it checks."""

    sky: AdaptSettings = AdaptSettings()
    periodogram: SearchSettings = SearchSettings()
    train: GentleCosineSettings = GentleCosineSettings()
