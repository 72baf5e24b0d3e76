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


def whitening_basis(covariance: Tensor, size: int, whitening: float) -> Tensor:
    """Keep the codes' leading principal axes, and even out their variances part of the way.

    A fixed rotation then mixes the axes, or a probe that standardises each dimension would
    finish the whitening and raise the noisiest axes to the level of the best.
    """
    variances, axes = torch.linalg.eigh(covariance)
    variances, axes = variances[-size:].clamp(min=1e-4 * variances[-1] + 1e-12), axes[:, -size:]
    mixing = torch.randn(size, size, generator=torch.Generator().manual_seed(0)).double()
    scales = variances ** (-whitening / 2) / (variances ** (1 - whitening)).mean().sqrt()
    return torch.as_tensor(axes * scales @ torch.linalg.qr(mixing).Q).float()
