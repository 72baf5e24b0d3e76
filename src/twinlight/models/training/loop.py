"""AdamW with a schedule, early stopping, the best epoch kept, and exact resume."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, Protocol, SupportsFloat

import pandas as pd
import torch
from torch import nn
from tqdm import tqdm

from twinlight.core.errors import TwinlightError
from twinlight.models.training import ranks
from twinlight.models.training.checkpoint import (
    Progress,
    Weights,
    restore_checkpoint,
    save_checkpoint,
)
from twinlight.models.training.settings import CosineSettings

CHECKPOINT_SECONDS = 60
_WORK_PER_SAVE, _STEPS_UNREAD = 20, 50
_SAVED_BYTES_A_SECOND = 5e6
_SMALL_BYTES = 3e8

log = logging.getLogger(__name__)


class Task(Protocol):
    """What a model family gives the loop. All its randomness must follow from the batch."""

    @property
    def network(self) -> nn.Module: ...

    def regimen(self) -> Regimen: ...

    def batches(self, epoch: int) -> Sequence[Any]: ...

    def backward(self, batch: Any) -> Mapping[str, SupportsFloat]:
        """Set every parameter's gradient; return `loss` and any of its terms.

        They may stay on the device, since each reading of one waits for it.
        """

    def validate(self) -> dict[str, float]: ...


@dataclass(frozen=True)
class Regimen:
    """How to optimise. An epoch is the run of batches between two validations."""

    epochs: int
    stop_epochs: int  # with no better validation loss
    rate: Callable[[Sequence[float], int], float]  # of the validation losses, and the epoch's step
    clip_norm: float
    weight_decay: float
    betas: tuple[float, float] = (0.9, 0.999)
    decay_vectors: bool = True  # biases and gains, which GPT-2 exempts
    epoch_name: str = "Epoch"


def cosine_regimen(train: CosineSettings, steps: int) -> Regimen:
    """The rate rises for a tenth of the run and falls to zero along a cosine. No early stop."""

    def rate(losses: Sequence[float], step: int) -> float:
        done = (len(losses) + (step + 0.5) / steps) / train.epochs
        falling = math.cos(math.pi / 2 * (done - 0.1) / 0.9) ** 2
        return train.learning_rate * min(10 * done, falling)

    return Regimen(train.epochs, train.epochs, rate, train.clip_norm, train.weight_decay)


def staleness(losses: Sequence[float], margins: Iterable[float] = repeat(0)) -> list[int]:
    """For each epoch, how many have passed since the loss was the best, or within its margin."""
    best, counts = math.inf, [0]
    for loss, margin in zip(losses, margins, strict=False):
        counts.append(0 if loss < best + margin else counts[-1] + 1)
        best = min(best, loss)
    return counts[1:]


def _has_stalled(history: Sequence[dict[str, float]], regimen: Regimen) -> bool:
    """If a task gives its loss's standard `error`, a rise within twice that is taken for noise."""
    losses = [row["validation_loss"] for row in history]
    margins = [2 * row.get("validation_error", 0) for row in history]
    return max(staleness(losses, margins), default=0) >= regimen.stop_epochs


def _optimiser(network: nn.Module, regimen: Regimen) -> torch.optim.Optimizer:
    groups: dict[float, list[nn.Parameter]] = {}
    for parameter in network.parameters():
        decays = regimen.decay_vectors or parameter.ndim > 1
        groups.setdefault(regimen.weight_decay * decays, []).append(parameter)
    members = [{"params": group, "weight_decay": decay} for decay, group in groups.items()]
    return torch.optim.AdamW(members, betas=regimen.betas, fused=True)


def _copy(network: nn.Module) -> Weights:
    return {name: tensor.cpu().clone() for name, tensor in network.state_dict().items()}


def _add_up(unread: list[Mapping[str, SupportsFloat]], progress: Progress, label: str) -> None:
    for losses in unread:
        if not math.isfinite(loss := float(losses["loss"])):
            raise TwinlightError(f"{label}: the loss became {loss}. Lower the learning_rate.")
        for name, value in losses.items():
            progress.loss_sums[name] = progress.loss_sums.get(name, 0.0) + float(value)
    unread.clear()


def optimise(task: Task, checkpoint: Path | None = None) -> pd.DataFrame:
    """Train `task.network`, leave it at its best epoch, and return one row an epoch.

    `checkpoint` is resumed from if it exists. It is written every minute, or less often if that
    would take over a twentieth of the time or 5 MB a second; a small one also after each epoch.
    """
    network, regimen = task.network, task.regimen()
    optimiser = _optimiser(network, regimen)
    best, progress = _copy(network), Progress()
    if checkpoint and checkpoint.exists():
        best, progress = restore_checkpoint(checkpoint, network, optimiser)
        place = regimen.epoch_name.lower(), len(progress.history) + 1, progress.step + 1
        log.info("Resuming %s %d at step %d.", *place)

    def save() -> float:
        """Returns when the next is due."""
        began = time.monotonic()
        if checkpoint and ranks.is_first():
            save_checkpoint(checkpoint, network, optimiser, best, progress)
        return time.monotonic() + max(rest, _WORK_PER_SAVE * (time.monotonic() - began))

    size = 4 * sum(own.nbytes for own in network.parameters())  # with the best, and AdamW's two
    is_small = size < _SMALL_BYTES
    rest = CHECKPOINT_SECONDS if is_small else size / _SAVED_BYTES_A_SECOND
    due = time.monotonic() + rest
    unread: list[Mapping[str, SupportsFloat]] = []
    past = [row["validation_loss"] for row in progress.history]
    while len(past) < regimen.epochs and not _has_stalled(progress.history, regimen):
        epoch, started = len(past) + 1, time.monotonic() - progress.seconds
        batches, label = task.batches(epoch), f"{regimen.epoch_name} {epoch}/{regimen.epochs}"
        for batch in tqdm(batches[progress.step :], label, leave=False, disable=None):
            unread.append(task.backward(batch))
            nn.utils.clip_grad_norm_(network.parameters(), regimen.clip_norm, foreach=True)
            for group in optimiser.param_groups:
                group["lr"] = regimen.rate(past, progress.step)
            optimiser.step()
            progress.step, progress.seconds = progress.step + 1, time.monotonic() - started
            is_due = time.monotonic() >= due
            if is_due or len(unread) == _STEPS_UNREAD or progress.step == len(batches):
                _add_up(unread, progress, label)
            if is_due:
                due = save()

        row = {"epoch": epoch, "learning_rate": regimen.rate(past, len(batches) - 1)}
        row |= {f"train_{name}": total / len(batches) for name, total in progress.loss_sums.items()}
        row |= {f"validation_{name}": value for name, value in task.validate().items()}
        row["seconds"] = time.monotonic() - started
        progress, past = Progress([*progress.history, row]), [*past, row["validation_loss"]]
        if staleness(past)[-1] == 0:
            best = _copy(network)
        if is_small:
            due = save()
        log.info(
            "%s: loss %.3f, validation %.3f, %.0f s.",
            *(label, row["train_loss"], row["validation_loss"], row["seconds"]),
        )
    network.load_state_dict(best)
    return pd.DataFrame(progress.history or {"epoch": []})
