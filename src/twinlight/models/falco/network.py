"""A causal GPT-2 with MLPs in place of its vocabulary (Sect. 3.1)."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from twinlight.models.falco.settings import SHAPES, GptSettings
from twinlight.models.falco.spectra import TOKEN_SIZE, TOKENS

_MOST_SIGMAS = 6  # so that no input far outside its training range can rule the answer
_LAGS = 12  # steps that the `steps` coding looks back over, or a patch if that is longer
_SMALLEST_STEP = 1e-3  # in MADs


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.feed_forward_norm = nn.LayerNorm(width)
        self.feed_forward = _mlp(width, 4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        query, key, value = (part.transpose(1, 2) for part in qkv.unbind(2))
        attended = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.attention_out(attended.transpose(1, 2).flatten(2))
        x = x + self.feed_forward(self.feed_forward_norm(x))
        return x


class ValueCoding(nn.Module):
    """The paper's: a token is its values, and the output is the next token's."""

    def __init__(self, patch: int, width: int) -> None:
        super().__init__()
        self.patch = patch
        self.into, self.out_of = _mlp(patch, width, width), _mlp(width, width, patch)

    def features(self, flux: Tensor) -> Tensor:
        return flux.unflatten(1, (-1, self.patch))

    def predictions(self, output: Tensor, flux: Tensor) -> Tensor:
        return output.flatten(1)


class StepCoding(nn.Module):
    """A token is the latest steps in flux, and the output weights them to extrapolate.

    Eclipses reach thousands of MADs while a smooth rotator moves by hundredths. A small network
    cannot carry both through its LayerNorms, but weights serve at any scale.
    """

    def __init__(self, patch: int, width: int) -> None:
        super().__init__()
        self.patch, self.lags = patch, max(_LAGS, patch)
        self.into = _mlp(self.lags + 2, width, width)
        self.out_of = _mlp(width, width, patch * (self.lags + 2))

    def _recent(self, flux: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """At each token's end: the steps, (windows, tokens, lags); their size; and the flux."""
        steps = F.pad(flux.diff(dim=1), (self.lags - self.patch + 1, 0)).unfold(
            1, self.lags, self.patch
        )
        size = steps.abs().mean(-1, keepdim=True) + _SMALLEST_STEP
        return steps, size, flux[:, self.patch - 1 :: self.patch, None]

    def features(self, flux: Tensor) -> Tensor:
        steps, size, last = self._recent(flux)
        return torch.cat([steps / size, size.log() / 2, last.asinh()], -1)

    def predictions(self, output: Tensor, flux: Tensor) -> Tensor:
        steps, size, last = self._recent(flux)
        terms = torch.cat([steps, size, size * (last / size).asinh()], -1)[:, :, None]
        return (last + (output.unflatten(-1, (self.patch, -1)) * terms).sum(-1)).flatten(1)


class SpectraCoding(nn.Module):
    """A token is a part of `spectral_tokens`. Each part has its own way in and out.

    `summary` makes the embedding of all the tokens' states. `rebuild` and `compare` only train it.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(TOKENS, TOKEN_SIZE))
        self.register_buffer("scale", torch.ones(TOKENS, TOKEN_SIZE))
        self.inwards = nn.Parameter(0.15 * torch.randn(TOKENS, TOKEN_SIZE, width))
        self.outwards = nn.Parameter(torch.zeros(TOKENS, width, TOKEN_SIZE))
        self.summary = nn.Linear(TOKENS * width, 2 * width)
        self.rebuild = _mlp(2 * width, 4 * width, TOKENS * TOKEN_SIZE)
        self.compare = _mlp(2 * width, 2 * width, width // 2)

    def features(self, tokens: Tensor) -> Tensor:
        return ((tokens - self.mean) / self.scale).clamp(-_MOST_SIGMAS, _MOST_SIGMAS)

    def into(self, features: Tensor) -> Tensor:
        return torch.einsum("wts,tsd->wtd", features, self.inwards)

    def out_of(self, states: Tensor) -> Tensor:
        return torch.einsum("wtd,tds->wts", states, self.outwards)


class FalcoNetwork(nn.Module):
    coding: Any

    def __init__(self, settings: GptSettings, seed: int = 0) -> None:
        super().__init__()
        depth, heads, width = SHAPES[settings.size]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            coding = ValueCoding if settings.coding == "values" else StepCoding
            self.coding = (
                coding(settings.patch, width) if settings.forecasts else SpectraCoding(width)
            )
            tokens = settings.window // settings.patch if settings.forecasts else TOKENS
            self.position = nn.Parameter(torch.empty(tokens, width))
            self.blocks = nn.ModuleList(Block(width, heads) for _ in range(depth))
            self.norm = nn.LayerNorm(width)
            nn.init.normal_(self.position, std=0.02)
            for name, parameter in self.blocks.named_parameters():  # as in GPT-2
                if parameter.ndim == 2:
                    writes_to_stream = name.endswith(("attention_out.weight", "2.weight"))
                    nn.init.normal_(parameter, std=0.02 * (2 * depth) ** (-0.5 * writes_to_stream))
            for parameter in self.coding.out_of[-1].parameters() if settings.forecasts else ():
                nn.init.zeros_(parameter)

    def states(self, flux: Tensor, recompute: bool = False) -> Iterator[Tensor]:
        """(windows, cadences) to (windows, tokens, width): the input, then each block's output."""
        with torch.autocast(flux.device.type, enabled=False):  # bfloat16 would round the flux
            x = self.coding.into(self.coding.features(flux))
        x = x + self.position[: x.shape[1]]
        yield x
        for block in self.blocks:
            x = checkpoint(block, x, use_reentrant=False) if recompute else block(x)
            yield x

    def summarised(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """For `coding: spectra`: the last block's states, and the embedding."""
        *_, last = self.states(tokens)
        return last, self.coding.summary(last.flatten(1))

    def forward(self, flux: Tensor, recompute: bool = False) -> Tensor:
        """Element `i` predicts the flux `patch` cadences after element `i` of the input."""
        for x in self.states(flux, recompute):  # noqa: B007 (only the last is kept)
            pass
        with torch.autocast(flux.device.type, enabled=False):
            return self.coding.predictions(self.coding.out_of(self.norm(x)), flux)


def count_parameters(settings: GptSettings) -> int:
    """Without allocating them."""
    with torch.device("meta"):
        return sum(parameter.numel() for parameter in FalcoNetwork(settings).parameters())


def is_small(settings: GptSettings) -> bool:
    """Whether its matrices are too small for a CPU to gain from bfloat16 or torch's own threads."""
    return SHAPES[settings.size].width < 256


def autocast(
    precision: str, device: torch.device, settings: GptSettings, to_embed: bool = False
) -> AbstractContextManager[Any]:
    """bfloat16 if asked for, or with `auto` if the hardware has it and the model gains from it."""
    if device.type == "cuda" and to_embed:  # bfloat16 would be 0.002 from a CPU's embedding
        return torch.autocast(
            "cuda", torch.float16, precision != "float32" and not is_small(settings)
        )
    if device.type == "cuda":
        pays = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has = torch.cpu.get_capabilities()
        native = any(has.get(name) for name in ("avx512_bf16", "amx_bf16"))
        pays = native and not is_small(settings)
    mixed = precision == "bfloat16" or (precision == "auto" and pays)
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)
