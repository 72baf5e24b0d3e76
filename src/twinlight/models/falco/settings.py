"""Settings of FALCO's data, network and pre-training. The defaults are the paper's."""

from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from twinlight.core.settings import Settings


class Shape(NamedTuple):
    depth: int
    heads: int
    width: int


SHORTEST_SPECTRUM, LONGEST_SPECTRUM = 200, 2048  # cadences
Size = Literal["nano", "tiny", "small", "default", "medium", "large", "xlarge"]
SHAPES: dict[Size, Shape] = {
    "nano": Shape(1, 1, 32),  # these three are ours, for a CPU
    "tiny": Shape(2, 2, 64),
    "small": Shape(3, 3, 96),
    "default": Shape(12, 12, 768),  # Table 5
    "medium": Shape(24, 16, 1024),
    "large": Shape(36, 20, 1280),
    "xlarge": Shape(48, 25, 1600),
}


class PrepareSettings(Settings):
    """Sect. 2.4."""

    min_points: int = Field(12_500, ge=0)
    cadence_days: float = Field(0.0204336, gt=0)
    scale: Literal["mad", "median"] = "mad"


class GptSettings(Settings):
    """Sect. 3.1."""

    size: Size = "default"
    window: int = Field(200, ge=2, le=8192)
    patch: int = Field(1, ge=1)
    coding: Literal["values", "steps", "spectra"] = "values"

    @property
    def forecasts(self) -> bool:
        """Whether its tokens are cadences, so that it predicts the flux."""
        return self.coding != "spectra"

    @model_validator(mode="after")
    def _whole_patches(self) -> Self:
        if not (self.forecasts or SHORTEST_SPECTRUM <= self.window <= LONGEST_SPECTRUM):
            raise ValueError(
                f"coding spectra needs a window of {SHORTEST_SPECTRUM} to {LONGEST_SPECTRUM}"
            )
        if self.window % self.patch:
            raise ValueError(f"a window of {self.window} is not whole patches of {self.patch}")
        return self


class PretrainSettings(Settings):
    """Table 4."""

    steps: int = Field(500_000, ge=0)
    passes: int = Field(1, ge=1)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(2e-4, gt=0)
    min_learning_rate: float = Field(2e-5, ge=0)
    warmup_steps: int = Field(2000, ge=0)
    decay_steps: int = Field(60_000, ge=1)
    patience_steps: int = Field(2000, ge=1)
    weight_decay: float = Field(0.1, ge=0)
    clip_norm: float = Field(1.0, gt=0)
    huber_delta: float = Field(1.0, gt=0)
    agreement: float = Field(0.1, ge=0)
    rebuilding: float = Field(2.0, ge=0)
    views: int = Field(32, ge=1, le=256)
    validate_every: int = Field(500, ge=1)
    validation_windows: int = Field(12_800, ge=1)
    accumulation: int = Field(1, ge=1)
    checkpoint_activations: bool = False
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    seed: int = Field(0, ge=0, lt=2**32)


class EmbedSettings(Settings):
    """The paper names neither the layer nor the pooling."""

    layer: int | None = Field(None, ge=0)
    pooling: Literal["mean", "mean_max"] = "mean"


class FalcoSettings(Settings):
    """Everything that decides a saved model, given prepared curves and a split."""

    network: GptSettings = GptSettings()
    train: PretrainSettings = PretrainSettings()
    embed: EmbedSettings = EmbedSettings()

    @model_validator(mode="after")
    def _layer_exists(self) -> Self:
        if (self.embed.layer or 0) > (depth := SHAPES[self.network.size].depth):
            raise ValueError(f"embed.layer is past the {depth} of size {self.network.size}")
        return self
