"""Attention within each of several sequences that lie end to end in one tensor."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.models.splithalf import attention_kernel
from twinlight.models.workers import moved


def attend_each(qkv: Tensor, lengths: list[int]) -> Tensor:
    """(tokens, 3, heads, head width) to (tokens, heads, head width), a sequence at a time."""
    query, key, value = (part[None].transpose(1, 2).split(lengths, 2) for part in qkv.unbind(1))
    # Each is (1, heads, points, width).
    attended = map(F.scaled_dot_product_attention, query, key, value, strict=True)
    return torch.cat([sequence[0].transpose(0, 1) for sequence in attended])


def attend_jagged(qkv: Tensor, lengths: list[int]) -> Tensor:
    """`attend_each` in one variable-length call, since on a GPU each launch costs."""
    offsets = moved(np.cumsum([0, *lengths]), qkv.device)
    # Given the extreme lengths, torch need not ask the device for them.
    extremes: dict[str, Any] = {"min_seqlen": min(lengths), "max_seqlen": max(lengths)}
    query, key, value = (
        torch.nested.nested_tensor_from_jagged(part.contiguous(), offsets, **extremes).transpose(
            1, 2
        )
        for part in qkv.unbind(1)
    )
    return F.scaled_dot_product_attention(query, key, value).transpose(1, 2).values()


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, qkv: Tensor, lengths: np.ndarray) -> Tensor:
        out, log_sums = qkv.new_empty(qkv[:, 0].shape), qkv.new_empty(len(qkv), qkv.shape[2])
        attention_kernel.forward(qkv.detach().numpy(), lengths, out.numpy(), log_sums.numpy())
        ctx.save_for_backward(qkv, out, log_sums)
        ctx.lengths = lengths
        return out

    @staticmethod
    def backward(ctx: Any, *pulls: Tensor) -> tuple[Tensor, None]:
        qkv, out, log_sums = (saved.detach().numpy() for saved in ctx.saved_tensors)
        gradient, pull = torch.empty(qkv.shape), pulls[0].contiguous().numpy()
        attention_kernel.backward(qkv, ctx.lengths, out, log_sums, pull, gradient.numpy())
        return gradient, None


def attend_compiled(qkv: Tensor, lengths: list[int]) -> Tensor:
    """`attend_each` for float32 heads 32 wide, by our own kernel."""
    assert qkv.shape[-1] == attention_kernel.WIDE
    attended: Tensor = _Compiled.apply(qkv.contiguous(), np.array(lengths))
    return attended


def self_attention(qkv: Tensor, lengths: list[int]) -> Tensor:
    if not qkv.is_cpu:
        return attend_jagged(qkv, lengths)
    has_registers = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return (attend_compiled if has_registers else attend_each)(qkv, lengths)


def weighted_means(scores: Tensor, tokens: Tensor, lengths: list[int]) -> Tensor:
    """Each sequence's mean token under a softmax of its scores.

    (tokens, heads) and (tokens, width) to (sequences, heads, width).
    """
    owner = moved(np.repeat(np.arange(len(lengths)), lengths), tokens.device)
    foreign = owner != torch.arange(len(lengths), device=tokens.device)[:, None, None]
    return scores.T.masked_fill(foreign, -torch.inf).softmax(-1) @ tokens
