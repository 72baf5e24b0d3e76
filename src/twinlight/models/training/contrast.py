"""The loss that makes two views of one source agree."""

import torch
import torch.nn.functional as F
from torch import Tensor


def info_nce(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """The cross-entropy of picking each row's partner by cosine similarity, both ways round."""
    logits = F.normalize(first) @ F.normalize(second).T / temperature
    partners = torch.arange(len(logits), device=logits.device)
    return (F.cross_entropy(logits, partners) + F.cross_entropy(logits.T, partners)) / 2
