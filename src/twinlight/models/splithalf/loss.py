"""VICReg (Bardes et al. 2022) as used in Sect. 3.3.1."""

import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.models.splithalf.settings import LossSettings

_EPSILON = 1e-4


def vicreg_terms(first: Tensor, second: Tensor, gamma: float) -> Tensor:
    """Invariance, variance and covariance of two (sources, dimensions) batches."""
    variance = covariance = first.new_zeros(())
    for half in (first, second):
        centred = half - half.mean(0)  # torch.cov would wait for a GPU
        matrix = centred.T @ centred / (len(half) - 1)
        diagonal = matrix.diagonal()
        variance = variance + F.relu(gamma - (diagonal + _EPSILON).sqrt()).mean()
        covariance = covariance + (matrix - diagonal.diag()).square().sum() / len(matrix)
    return torch.stack([F.mse_loss(first, second), variance, covariance])


def split_half_loss(outputs: list[Tensor], settings: LossSettings) -> dict[str, Tensor]:
    """The weighted loss and its terms, summed over the embedding and the branches.

    Rows `2 * i` and `2 * i + 1` of each output are the halves of source `i`.
    """
    judged = outputs if settings.applied_to == "combined" else outputs[:1]
    terms = torch.stack([vicreg_terms(z[0::2], z[1::2], settings.gamma) for z in judged]).sum(0)
    named = dict(zip(("invariance", "variance", "covariance"), terms, strict=True))
    weighted = [getattr(settings, name) * term for name, term in named.items()]
    return {"loss": torch.stack(weighted).sum(), **named}
