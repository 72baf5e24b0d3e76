"""Attention within each of several sequences that lie end to end in one tensor."""

from itertools import accumulate
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def attend_each(qkv: Tensor, lengths: list[int]) -> Tensor:
    """(tokens, 3, heads, head width) to (tokens, heads, head width), a sequence at a time."""
    query, key, value = (part[None].transpose(1, 2).split(lengths, 2) for part in qkv.unbind(1))
    attended = map(F.scaled_dot_product_attention, query, key, value)  # (1, heads, points, width)
    return torch.cat([sequence[0].transpose(0, 1) for sequence in attended])


def attend_jagged(qkv: Tensor, lengths: list[int]) -> Tensor:
    """`attend_each` in one variable-length call, since on a GPU each launch costs."""
    offsets = torch.tensor([0, *accumulate(lengths)], device=qkv.device)
    # Given the extreme lengths, torch need not ask the device for them.
    extremes: dict[str, Any] = {"min_seqlen": min(lengths), "max_seqlen": max(lengths)}
    query, key, value = (
        torch.nested.nested_tensor_from_jagged(part.contiguous(), offsets, **extremes).transpose(
            1, 2
        )
        for part in qkv.unbind(1)
    )
    return F.scaled_dot_product_attention(query, key, value).transpose(1, 2).values()


def self_attention(qkv: Tensor, lengths: list[int]) -> Tensor:
    return (attend_each if qkv.is_cpu else attend_jagged)(qkv, lengths)


def weighted_means(scores: Tensor, tokens: Tensor, lengths: list[int]) -> Tensor:
    """Each sequence's mean token under a softmax of its scores.

    (tokens, heads) and (tokens, width) to (sequences, heads, width).
    """
    owner = torch.repeat_interleave(torch.tensor(lengths)).to(tokens.device)
    foreign = owner != torch.arange(len(lengths), device=tokens.device)[:, None, None]
    return scores.T.masked_fill(foreign, -torch.inf).softmax(-1) @ tokens
