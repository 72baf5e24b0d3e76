"""The settings of a run whose rate follows a cosine."""

from twinlight.core.settings import Settings


class CosineSettings(Settings):
    epochs: int = 20
    batch_size: int = 256
    learning_rate: float = 2e-3
    weight_decay: float = 0.2
    clip_norm: float = 1.0
    seed: int = 0
