"""Settings of the split-half model. The defaults are the paper's."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from twinlight.best.settings import MOST_DIMENSIONS, BestSettings
from twinlight.periodogram.settings import PeriodogramSettings
from twinlight.settings import Settings
from twinlight.training.settings import TrainSettings

_BEST_TRAINING = {"learning_rate": 2e-3, "weight_decay": 0.2, "sampler": "uniform"}


def with_recipe_defaults(given: Any) -> Any:
    """Settings with `recipe: best`'s own values for whatever of `train` they do not give."""
    if (
        isinstance(given, dict)
        and given.get("recipe") == "best"
        and isinstance(train := given.get("train", {}), dict)
    ):
        return given | {"train": _BEST_TRAINING | train}
    return given


class ViewSettings(Settings):
    """Sects. 3.1.1 to 3.1.3."""

    standardisation: Literal["global", "per_sample"] = "global"
    scale_percentile: float = Field(99.0, gt=0, le=100)
    min_fraction: float = Field(0.2, gt=0, le=1)
    max_tokens: int = Field(4096, ge=10)


class NetworkSettings(Settings):
    """Table A.1, and the alternatives of Appendix A.1."""

    inputs: Literal["both", "curve", "periodogram"] = "both"
    embedding_size: int = Field(64, ge=2, le=4096)
    projection_size: int | None = Field(None, ge=2, le=4096)
    fusion_layers: int = Field(1, ge=0, le=8)
    norm_groups: Literal[1, 2, 4, 8, 16] = 8
    dropout: float = Field(0.15, ge=0, lt=1)

    @model_validator(mode="after")
    def _size_needs_fusion(self) -> Self:
        if self.fusion_layers == 0 and self.embedding_size != 64:
            raise ValueError("with no fusion layer, the branches set embedding_size")
        return self


class LossSettings(Settings):
    """Sect. 3.3.1."""

    invariance: float = Field(5.0, ge=0)
    variance: float = Field(25.0, ge=0)
    covariance: float = Field(5.0, ge=0)
    gamma: float = Field(0.2, gt=0)
    applied_to: Literal["combined", "fused"] = "combined"


class ModelSettings(Settings):
    """Everything that decides the weights, given clean curves and a split."""

    recipe: Literal["paper", "best"] = "paper"
    views: ViewSettings = ViewSettings()
    periodogram: PeriodogramSettings = PeriodogramSettings()
    network: NetworkSettings = NetworkSettings()
    loss: LossSettings = LossSettings()
    train: TrainSettings = TrainSettings()
    best: BestSettings = BestSettings()

    @model_validator(mode="before")
    @classmethod
    def _recipe_defaults(cls, given: Any) -> Any:
        return with_recipe_defaults(given)

    @model_validator(mode="after")
    def _size_fits_recipe(self) -> Self:
        if self.recipe == "best" and self.network.embedding_size > MOST_DIMENSIONS:
            raise ValueError(f"recipe best gives at most {MOST_DIMENSIONS} dimensions")
        return self
