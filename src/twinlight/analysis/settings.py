"""Settings of the split, the probes and the map."""

from typing import Self

from pydantic import Field, model_validator

from twinlight.core.settings import Settings


class ProbeSettings(Settings):
    """Madarász et al., Sect. 3.4.1. The paper gives no C; 1 is scikit-learn's default."""

    c: float = Field(1.0, gt=0)
    standardise: bool = True
    folds: int = Field(5, ge=2, le=20)
    max_sources: int = Field(50_000, ge=100)  # above the paper's sample; an SVM's time is quadratic


class SplitSettings(Settings):
    """Madarász et al., Sect. 2.3. What is left is for training."""

    validation: float = Field(0.15, gt=0)
    test: float = Field(0.15, ge=0)
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _leave_some_for_training(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test must add up to less than 1")
        return self


class UmapSettings(Settings):
    """The paper gives none; these are umap-learn's defaults."""

    neighbours: int = Field(15, ge=2)
    min_distance: float = Field(0.1, ge=0, le=1)
    seed: int = Field(0, ge=0, lt=2**32)
