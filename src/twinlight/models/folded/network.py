"""A small perceptron, with the two heads that train it and the map that ends it."""

import torch
from torch import Tensor, nn

from twinlight.models.folded.settings import MOST_DIMENSIONS

_WIDTH, _CONTRASTED = 256, 16


class FoldedNetwork(nn.Module):
    centre: Tensor
    basis: Tensor

    def __init__(self, inputs: int, embedding_size: int, seed: int = 0) -> None:
        super().__init__()
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            self.encoder = nn.Sequential(
                nn.Linear(inputs, _WIDTH),
                nn.GELU(),
                nn.Linear(_WIDTH, _WIDTH),
                nn.GELU(),
                nn.Linear(_WIDTH, MOST_DIMENSIONS),
            )
            self.projector = nn.Sequential(
                nn.GELU(),
                nn.Linear(MOST_DIMENSIONS, _WIDTH),
                nn.GELU(),
                nn.Linear(_WIDTH, _CONTRASTED),
            )
            self.decoder = nn.Linear(MOST_DIMENSIONS, inputs)
        self.register_buffer("centre", torch.zeros(MOST_DIMENSIONS))
        self.register_buffer("basis", torch.eye(MOST_DIMENSIONS, embedding_size))

    def forward(self, inputs: Tensor) -> Tensor:
        """(sources, inputs) to (sources, embedding_size)."""
        return torch.as_tensor((self.encoder(inputs) - self.centre) @ self.basis)
