"""All that a killed run needs in order to go on, in one safetensors file."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from twinlight.core.files import replacing

Weights = dict[str, Tensor]


@dataclass
class Progress:
    """Finished epochs, and how far the next one has come."""

    history: list[dict[str, float]] = field(default_factory=list)
    step: int = 0
    loss_sums: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0


def save_checkpoint(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    best: Weights,
    progress: Progress,
) -> None:
    groups = {"network": network.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    tensors = {
        f"{group}/{name}": tensor.contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    with replacing(path) as temporary:
        save_file(tensors, temporary, {"progress": json.dumps(asdict(progress))})


def restore_checkpoint(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[Weights, Progress]:
    """Put `network` and `optimiser` back as they were; return the best weights and progress."""
    groups: dict[str, Weights] = defaultdict(dict)
    with safe_open(path, "pt") as file:
        progress = Progress(**json.loads(file.metadata()["progress"]))
        for key in file.keys():  # noqa: SIM118 (not a dict)
            group, name = key.split("/")
            groups[group][name] = file.get_tensor(key).clone()
    network.load_state_dict(groups.pop("network"))
    best = groups.pop("best")
    state = {int(index): members for index, members in groups.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return best, progress
