"""A perceptron, with the layers that train it and the map that ends it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from twinlight.models.sky.classes import KINDS
from twinlight.models.sky.settings import DIMENSIONS, INPUTS, WIDTH
from twinlight.models.training.dropout import Dropout

_CONTRASTED = 16


class SkyNetwork(nn.Module):
    """It is only trained here. `forward.py` runs it."""

    mean: Tensor
    scale: Tensor
    centre: Tensor
    basis: Tensor

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            sizes = (INPUTS, WIDTH), (WIDTH, WIDTH), (WIDTH, DIMENSIONS)
            self.layers = nn.ModuleList(nn.Linear(*own) for own in sizes)
            self.classes = nn.Linear(DIMENSIONS, len(KINDS))
            self.projector = nn.Sequential(
                nn.GELU(), nn.Linear(DIMENSIONS, 128), nn.GELU(), nn.Linear(128, _CONTRASTED)
            )
            self.decoder = nn.Linear(DIMENSIONS, INPUTS)
        self.register_buffer("mean", torch.zeros(INPUTS))
        self.register_buffer("scale", torch.ones(INPUTS))
        self.register_buffer("centre", torch.zeros(DIMENSIONS))
        self.register_buffer("basis", torch.eye(DIMENSIONS))

    def codes(self, standardised: Tensor, drop: Dropout) -> Tensor:
        first, second, last = self.layers
        hidden = drop(F.silu(second(drop(F.silu(first(standardised))))))
        return torch.as_tensor(last(hidden))
