"""Settings of the split-half model. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import Field, model_validator

from twinlight.core.settings import Settings
from twinlight.periodogram.settings import PeriodogramSettings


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


class TrainSettings(Settings):
    """Appendix A.4."""

    epochs: int = Field(20, ge=0)
    batch_size: int = Field(256, ge=2)
    learning_rate: float = Field(1e-4, gt=0)
    weight_decay: float = Field(1e-4, ge=0)
    clip_norm: float = Field(1.0, gt=0)
    plateau_factor: float = Field(0.5, gt=0, le=1)
    plateau_epochs: int = Field(3, ge=1)
    stop_epochs: int = Field(6, ge=1)
    sampler: Literal["sqrt_inverse", "uniform"] = "sqrt_inverse"
    seed: int = Field(0, ge=0, lt=2**32)


class SplitHalfSettings(Settings):
    """Everything that decides the weights, given clean curves and a split."""

    views: ViewSettings = ViewSettings()
    periodogram: PeriodogramSettings = PeriodogramSettings()
    network: NetworkSettings = NetworkSettings()
    loss: LossSettings = LossSettings()
    train: TrainSettings = TrainSettings()
