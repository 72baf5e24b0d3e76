"""The last map of a network, from its codes to an embedding."""

import torch
from torch import Tensor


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
