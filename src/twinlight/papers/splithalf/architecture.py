"""Table A.1, read from a saved model's layers."""

from typing import Any

from torch import nn

from twinlight.core.files import AnyPath
from twinlight.models.families import open_model
from twinlight.models.location import model_folder
from twinlight.models.splithalf.network import HEADS


def _parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _conv(conv: nn.Conv1d) -> str:
    kernel, stride = conv.kernel_size[0], conv.stride[0]
    return f"{conv.in_channels} to {conv.out_channels}, kernel {kernel}, stride {stride}"


def _dense(module: nn.Module) -> str:
    linears = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
    layers = [f"Linear({layer.in_features} to {layer.out_features}) + GELU" for layer in linears]
    return ", ".join(layers) or "identity"


def specification(folder: AnyPath) -> dict[str, dict[str, Any]]:
    """The properties of each part that the model has."""
    model = open_model(model_folder(folder))
    network: Any = model.network
    parts: dict[str, dict[str, Any]] = {}
    if curve := network.curve:
        parts["curve encoder"] = {
            "Fourier frequencies": len(curve.frequency),
            "model dimension": curve.magnitude.out_features,
            "attention heads": HEADS,
            "layers": len(curve.layers),
            "feed-forward dimension": curve.layers[0].widen.out_features,
            "normalisation": f"{type(curve.norm).__name__} (pre-norm)",
            "pooling": "learned attention, 1 query",
            "output dimension": curve.pool.out.out_features,
            "parameters": _parameters(curve),
        }
    if resnet := network.periodogram:
        parts["periodogram encoder"] = {
            "input bins": model.settings.periodogram.bins,
            "stem": _conv(resnet.stem.conv),
            **{f"block {n}": _conv(block.first.conv) for n, block in enumerate(resnet.blocks, 1)},
            "normalisation": type(resnet.stem.norm).__name__,
            "pooling": "maximum",
            "output dimension": resnet.blocks[-1].second.conv.out_channels,
            "parameters": _parameters(resnet),
        }
    branches = [part["output dimension"] for part in parts.values()]
    joined = sum(model.settings.network.projection_size or size for size in branches)
    parts["fusion"] = {
        "projections": _dense(network.projections[0]),
        "layers": _dense(network.fusion),
        "embedding dimension": network.fusion[-1][0].out_features if network.fusion else joined,
        "parameters": _parameters(network.fusion) + _parameters(network.projections),
    }
    parts["total"] = {"dropout": model.settings.network.dropout, "parameters": _parameters(network)}
    return parts
