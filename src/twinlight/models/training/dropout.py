"""Dropout whose masks follow from a seed, so that threads and restarts draw the same ones.

On a CPU the mask is a hash of each element's position: drawing it is nearly free, where torch's
own generator takes a third of a training step, and the backward pass need not store it.
"""

from typing import Any

import numpy as np
import torch
from numba import uint32
from torch import Tensor

from twinlight.core.kernels import compiled


@compiled()
def _mask(values: np.ndarray, out: np.ndarray, key: int, rate: float) -> None:
    threshold, scale = uint32(rate * 2**32), np.float32(1 / (1 - rate))
    for i in range(len(values)):
        # MurmurHash3's finaliser. The casts stop numba from widening to 64 bits.
        h = uint32(uint32(uint32(i) * uint32(0x9E3779B9)) ^ uint32(key))
        h = uint32(uint32(h ^ (h >> uint32(16))) * uint32(0x85EBCA6B))
        h = uint32(uint32(h ^ (h >> uint32(13))) * uint32(0xC2B2AE35))
        out[i] = values[i] * (scale if h >= threshold else np.float32(0))


class _HashedDropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, key: int, rate: float) -> Tensor:
        ctx.key, ctx.rate = key, rate
        out = values.new_empty(values.shape)
        _mask(values.detach().contiguous().view(-1).numpy(), out.view(-1).numpy(), key, rate)
        return out

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _HashedDropout.forward(ctx, gradients[0], ctx.key, ctx.rate), None, None


class Dropout:
    """The masks of one forward pass. With no seed, as at inference, nothing is dropped."""

    def __init__(self, rate: float = 0.0, seed: list[int] | None = None) -> None:
        self.rate = rate
        self.rng = np.random.default_rng(seed) if seed and rate else None

    def __call__(self, values: Tensor) -> Tensor:
        if self.rng is None:
            return values
        key = int(self.rng.integers(2**32))
        if values.is_cpu:
            dropped: Tensor = _HashedDropout.apply(values, key, self.rate)
            return dropped
        generator = torch.Generator(values.device).manual_seed(key)
        kept = torch.rand(values.shape, generator=generator, device=values.device) >= self.rate
        return values * kept / (1 - self.rate)
