"""The two encoders and their fusion (Madarász et al., Sect. 3.2 and Table A.1)."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from twinlight.models.splithalf.attention import self_attention, weighted_means
from twinlight.models.splithalf.settings import NetworkSettings
from twinlight.models.splithalf.views import Views
from twinlight.models.training.dropout import Dropout
from twinlight.models.workers import moved

WIDTH = 64
HEADS = 2
FEED_FORWARD = 128
CHANNELS = (16, 32, 64, 64, 64)
_CONV_GAIN = 0.3
_TOKEN_BLOCK = 128


class TokenLinear(nn.Linear):
    """On a CPU a 1x1 convolution: on AMD's, oneDNN runs that faster than MKL does a product."""

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu:
            return super().forward(x)
        image = x.view(16, 1, -1, x.shape[1]).permute(0, 3, 1, 2)  # tokens come in blocks of 128
        return (
            F.conv2d(image, self.weight[..., None, None], self.bias)
            .permute(0, 2, 3, 1)
            .flatten(0, 2)
        )


class TransformerLayer(nn.Module):
    """A standard pre-norm encoder layer, on packed tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.qkv = TokenLinear(WIDTH, 3 * WIDTH)
        self.attention_out = TokenLinear(WIDTH, WIDTH)
        self.feed_forward_norm = nn.LayerNorm(WIDTH)
        self.widen = TokenLinear(WIDTH, FEED_FORWARD)
        self.narrow = TokenLinear(FEED_FORWARD, WIDTH)

    def forward(self, x: Tensor, lengths: list[int], drop: Dropout) -> Tensor:
        qkv = self.qkv(self.attention_norm(x)).view(len(x), 3, HEADS, -1)
        x = x + drop(self.attention_out(self_attention(qkv, lengths).flatten(1)))
        return x + drop(self.narrow(F.gelu(self.widen(self.feed_forward_norm(x)))))


class AttentionPool(nn.Module):
    """Multi-head attention from one learned query to all of a view's tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.randn(WIDTH))
        self.to_query, self.to_key, self.to_value, self.out = (
            nn.Linear(WIDTH, WIDTH) for _ in range(4)
        )

    def forward(self, x: Tensor, lengths: list[int]) -> Tensor:
        # With one query, keys and values need not be formed for each token.
        query = self.to_query(self.query).view(HEADS, -1, 1) * (WIDTH // HEADS) ** -0.5
        direction = (query * self.to_key.weight.view(HEADS, -1, WIDTH)).sum(1)  # (heads, width)
        offset = (query * self.to_key.bias.view(HEADS, -1, 1)).sum((1, 2))
        means = weighted_means(F.linear(x, direction, offset), x, lengths)  # (views, heads, width)
        values = torch.einsum("vhw,hdw->vhd", means, self.to_value.weight.view(HEADS, -1, WIDTH))
        pooled: Tensor = self.out(values.flatten(1) + self.to_value.bias)
        return pooled


class CurveEncoder(nn.Module):
    """Sect. 3.2.1: (tokens, 2) to (views, 64)."""

    def __init__(self) -> None:
        super().__init__()
        self.frequency = nn.Parameter(torch.randn(WIDTH // 2))  # radians over the baseline
        self.phase = nn.Parameter(torch.zeros(WIDTH // 2))
        self.magnitude = nn.Linear(1, WIDTH)
        # Scaled magnitudes are mostly far below 1, and the time encoding would drown them.
        self.magnitude.weight.data *= 4
        self.layers = nn.ModuleList(TransformerLayer() for _ in range(2))
        self.norm = nn.LayerNorm(WIDTH)
        self.pool = AttentionPool()

    def embed(self, tokens: Tensor) -> Tensor:
        angle = torch.addcmul(self.phase, tokens[:, :1], self.frequency)
        embedded: Tensor = torch.cat([angle.sin(), angle.cos()], 1) + self.magnitude(tokens[:, 1:])
        return embedded

    def forward(self, tokens: Tensor, lengths: list[int], drop: Dropout) -> Tensor:
        # oneDNN compiles and keeps a kernel for each new shape, which fragments the heap by
        # gigabytes. A dummy view rounds the number of tokens to one of a few.
        lengths = [*lengths, _TOKEN_BLOCK - len(tokens) % _TOKEN_BLOCK]
        x = drop(self.embed(F.pad(tokens, (0, 0, 0, lengths[-1]))))  # (tokens, width)
        for layer in self.layers:
            x = layer(x, lengths, drop)
        pooled: Tensor = self.pool(self.norm(x), lengths)[:-1]
        return pooled


class ConvNorm(nn.Module):
    """Conv1d and GroupNorm on (views, bins, channels), the layout that CPUs convolve fastest."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, groups: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2)
        # The norm undoes any scale, so smaller weights only learn faster, and the run is short.
        for parameter in self.conv.parameters():
            parameter.data *= _CONV_GAIN
        self.norm = nn.GroupNorm(groups, outputs)

    def forward(self, x: Tensor) -> Tensor:
        conv = self.conv
        image = x[:, None].permute(0, 3, 1, 2)
        stride, padding = (1, conv.stride[0]), (0, conv.kernel_size[0] // 2)
        image = F.conv2d(image, conv.weight[:, :, None], conv.bias, stride, padding)
        normed: Tensor = self.norm(image).permute(0, 2, 3, 1).squeeze(1)
        return normed


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, groups: int) -> None:
        super().__init__()
        self.first = ConvNorm(inputs, outputs, 3, 2, groups)
        self.second = ConvNorm(outputs, outputs, 3, 1, groups)
        self.shortcut = ConvNorm(inputs, outputs, 1, 2, groups)

    def forward(self, x: Tensor, drop: Dropout) -> Tensor:
        return F.gelu(self.second(drop(F.gelu(self.first(x)))) + self.shortcut(x))


class PeriodogramEncoder(nn.Module):
    """Sect. 3.2.2: (views, bins) to (views, 64)."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.stem = ConvNorm(1, CHANNELS[0], 7, 2, groups)
        self.blocks = nn.ModuleList(ResidualBlock(*sizes, groups) for sizes in pairwise(CHANNELS))

    def forward(self, periodograms: Tensor, drop: Dropout) -> Tensor:
        x = F.gelu(self.stem(periodograms[:, :, None]))  # (views, bins / 2, 16)
        for block in self.blocks:
            x = block(x, drop)
        return x.amax(1)


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.GELU())


class SplitHalfNetwork(nn.Module):
    """177,344 parameters with the paper's settings."""

    def __init__(self, settings: NetworkSettings, seed: int = 0) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.curve = CurveEncoder() if settings.inputs != "periodogram" else None
            self.periodogram = (
                PeriodogramEncoder(settings.norm_groups) if settings.inputs != "curve" else None
            )
            branches, size = 2 if settings.inputs == "both" else 1, settings.projection_size
            self.projections = nn.ModuleList(
                _dense(WIDTH, size) if size else nn.Identity() for _ in range(branches)
            )
            joined = branches * (size or WIDTH)
            sizes = [joined] * settings.fusion_layers + [settings.embedding_size]
            self.fusion = nn.Sequential(*map(_dense, sizes[:-1], sizes[1:], strict=True))

    def forward(self, views: Views, drop: Dropout) -> list[Tensor]:
        """The embedding, then each branch's own output; all (views, dimensions)."""
        device = next(self.parameters()).device
        branches = []
        if self.curve is not None:
            tokens = moved(views.tokens, device)
            branches.append(self.curve(tokens, views.lengths, drop))
        if self.periodogram is not None:
            branches.append(self.periodogram(moved(views.periodograms, device), drop))
        branches = [project(x) for project, x in zip(self.projections, branches, strict=True)]
        return [self.fusion(torch.cat(branches, 1)), *branches]
