"""Pre-training on the next value, with Table 4's schedule and stopping (Sect. 3.2)."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.curves.cache import read_manifest, shard_paths
from twinlight.errors import TwinlightError
from twinlight.falco.layers import choose_layer
from twinlight.falco.model import FalcoModel
from twinlight.falco.network import FalcoNetwork, autocast, is_small
from twinlight.falco.settings import FalcoModelSettings, PrepareSettings, PretrainSettings
from twinlight.falco.windows import WindowStream
from twinlight.files import AnyPath
from twinlight.training import ranks
from twinlight.training.checkpoint import digest
from twinlight.training.hardware import Workers, workers
from twinlight.training.loop import Regimen, fit
from twinlight.training.settings import Device

_CPU_PARTS = 4  # of a small model's batch, each for one thread

log = logging.getLogger(__name__)


def learning_rate(step: int, settings: PretrainSettings) -> float:
    """A linear warm-up, then a cosine that reaches the minimum at `decay_steps`."""
    if step < settings.warmup_steps:
        return settings.learning_rate * (step + 1) / settings.warmup_steps
    done = min(
        (step - settings.warmup_steps) / max(settings.decay_steps - settings.warmup_steps, 1), 1
    )
    height = settings.learning_rate - settings.min_learning_rate
    return settings.min_learning_rate + height * (1 + math.cos(math.pi * done)) / 2


class NextValueTask:
    """The `Task` of the training loop, whose epochs are the steps between two validations."""

    def __init__(
        self,
        network: FalcoNetwork,
        settings: FalcoModelSettings,
        stream: WindowStream,
        validation: np.ndarray,
        workers: Workers,
    ) -> None:
        self.workers, self.device = workers, workers.device
        self.network, self.settings = network.to(self.device), settings
        self.stream, self.validation = stream, validation
        train = settings.train
        self.steps = min(train.steps, max(train.passes * len(stream) // train.batch_size, 1))

    def regimen(self) -> Regimen:
        train = self.settings.train
        return Regimen(
            epochs=math.ceil(self.steps / train.validate_every),
            stop_epochs=math.ceil(train.patience_steps / train.validate_every),
            rate=lambda losses, step: learning_rate(
                len(losses) * train.validate_every + step, train
            ),
            clip_norm=train.clip_norm,
            weight_decay=train.weight_decay,
            betas=(0.9, 0.95),
            decay_vectors=False,
            epoch_name="Round",
        )

    def batches(self, epoch: int) -> Sequence[int]:
        every = self.settings.train.validate_every
        return range((epoch - 1) * every, min(epoch * every, self.steps))

    def loss(self, windows: np.ndarray, recompute: bool = False) -> Tensor:
        flux, network = torch.from_numpy(windows).to(self.device), self.settings.network
        with autocast(self.settings.train.precision, self.device, network):
            predicted = self.network(flux[:, : -network.patch], recompute)
        return F.huber_loss(
            predicted, flux[:, network.patch :], delta=self.settings.train.huber_delta
        )

    def _parts(self, windows: np.ndarray) -> list[np.ndarray]:
        """This rank's share of the windows, in pieces."""
        train = self.settings.train
        shared_out = self.device.type == "cpu" and is_small(self.settings.network)
        batch = max(len(ranks.own_share(np.arange(train.batch_size))), 1)
        size = math.ceil(batch / max(train.accumulation, _CPU_PARTS * shared_out))
        own = ranks.own_share(windows)
        return [own[start : start + size] for start in range(0, len(own), size)]

    def learn(self, windows: np.ndarray) -> dict[str, float]:
        """Set the gradient of the mean loss, adding up the parts in a fixed order."""
        parameters, total = list(self.network.parameters()), torch.zeros((), device=self.device)

        def gradients(part: np.ndarray) -> tuple[Tensor, tuple[Tensor, ...]]:
            loss = (
                self.loss(part, self.settings.train.checkpoint_activations)
                * len(part)
                / len(windows)
            )
            return loss.detach(), torch.autograd.grad(loss, parameters)

        self.network.zero_grad()
        for loss, shares in self.workers.on_device(gradients, self._parts(windows)):
            total += loss
            for parameter, share in zip(parameters, shares, strict=True):
                parameter.grad = (
                    share.contiguous() if parameter.grad is None else parameter.grad.add_(share)
                )
        for parameter in parameters:
            if parameter.grad is None:  # there are more ranks than windows
                parameter.grad = torch.zeros_like(parameter)
        ranks.add_across([total, *(own.grad for own in parameters if own.grad is not None)])
        return {"loss": total.item()}

    def backward(self, batch: int) -> dict[str, float]:
        size = self.settings.train.batch_size
        return self.learn(self.stream.take(batch * size, size))

    def validate(self) -> dict[str, float]:
        summed = torch.no_grad()(lambda part: self.loss(part) * len(part))
        losses = self.workers.on_device(summed, self._parts(self.validation))
        total = sum(losses, torch.zeros((), device=self.device))
        ranks.add_across([total])
        return {"loss": total.item() / len(self.validation)}


def pretrain(
    prepared: AnyPath,
    segments: pd.DataFrame,
    stars: pd.DataFrame,
    settings: FalcoModelSettings,
    dataset: dict[str, Any],
    checkpoints: AnyPath | None = None,
    threads: int | None = None,
    device: Device = "auto",
) -> tuple[FalcoModel, pd.DataFrame]:
    """Train on the stars whose role is `pretrain`, holding a few shards at a time.

    `prepared` and `segments` are from `prepare_cache`, and `stars` from `assign_roles`. Returns the
    model at its best validation loss, and the history, one row a validation.
    """
    window, patch, train = settings.network.window, settings.network.patch, settings.train
    sides = [stars["source_id"][stars["role"] == role] for role in ("pretrain", "validation")]
    stream, held_out = (
        WindowStream(prepared, segments, ids, window, patch, train.seed) for ids in sides
    )
    if not (len(stream) and len(held_out)):
        raise TwinlightError(
            f"Pre-training has {len(stream)} windows of {window} cadences, and {len(held_out)} to "
            "validate on. Add stars, or lower falco.network.window."
        )
    checkpoint = None
    if checkpoints:
        # The shards may be too large to hash, but their sizes and dates change with them.
        stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in shard_paths(prepared)]
        run = digest(repr(stamps), repr(settings), *("\n".join(ids) for ids in sides))
        checkpoint = Path(checkpoints, f"{run}.safetensors")

    network = FalcoNetwork(settings.network, train.seed)
    with workers(device, threads, in_pieces=is_small(settings.network)) as pool:
        task = NextValueTask(
            network, settings, stream, held_out.sample(train.validation_windows), pool
        )
        log.info(
            "Up to %d steps over %d windows, on the %s.",
            task.steps,
            len(stream),
            pool.device.type.upper(),
        )
        history = pd.DataFrame(fit(task, task.regimen(), checkpoint) or {"epoch": []})
    history.insert(0, "step", (history.pop("epoch") * train.validate_every).clip(upper=task.steps))
    history["steps_per_pass"] = len(stream) // train.batch_size

    preparing = PrepareSettings(**read_manifest(prepared)["prepare"])
    model = FalcoModel(
        network, settings, preparing, 0, dataset | {"training_sources": len(sides[0])}
    )
    layer = settings.embed.layer
    if layer is None and ranks.is_first():
        layer = choose_layer(model, prepared, stars, threads, device)
    return replace(model, layer=layer or 0), history
