"""Pre-training on the next value, with Table 4's schedule and stopping (Sect. 3.2)."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.core.errors import TwinlightError
from twinlight.models.falco.network import FalcoNetwork, autocast, is_small
from twinlight.models.falco.settings import FalcoSettings, PretrainSettings
from twinlight.models.falco.windows import WindowStream
from twinlight.models.training import ranks
from twinlight.models.training.loop import Regimen
from twinlight.models.training.replay import Step, replayed
from twinlight.models.training.sample import Sample
from twinlight.models.workers import Workers, moved

_CPU_PARTS = 4  # of a small model's batch, each for one thread
_STEPS_TO_COMPILE = 2000


def learning_rate(step: int, settings: PretrainSettings) -> float:
    """A linear warm-up, then a cosine that reaches the minimum at `decay_steps`."""
    if step < settings.warmup_steps:
        return settings.learning_rate * (step + 1) / settings.warmup_steps
    done = min(
        (step - settings.warmup_steps) / max(settings.decay_steps - settings.warmup_steps, 1), 1
    )
    height = settings.learning_rate - settings.min_learning_rate
    return settings.min_learning_rate + height * (1 + math.cos(math.pi * done)) / 2


class Pretraining:
    """What the `Task`s of all codings share. A batch is the number of its step."""

    def __init__(
        self, network: FalcoNetwork, settings: FalcoSettings, windows: int, workers: Workers
    ) -> None:
        self.workers, self.device = workers, workers.device
        self.network, self.settings, self.windows = network.to(self.device), settings, windows
        train = settings.train
        self.steps = min(train.steps, max(train.passes * windows // train.batch_size, 1))

    def regimen(self) -> Regimen:
        """Its epochs are the steps between two validations."""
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


class NextValueTask(Pretraining):
    def __init__(
        self,
        network: FalcoNetwork,
        settings: FalcoSettings,
        stream: WindowStream,
        validation: np.ndarray,
        workers: Workers,
    ) -> None:
        super().__init__(network, settings, len(stream), workers)
        self.stream, self.validation = stream, validation
        self._step: Step | None = None

    @classmethod
    def of_sample(
        cls, network: FalcoNetwork, settings: FalcoSettings, sample: Sample, workers: Workers
    ) -> Self:
        window, patch, train = settings.network.window, settings.network.patch, settings.train
        stream, held_out = (
            WindowStream(sample, split, window, patch, train.seed)
            for split in ("train", "validation")
        )
        if not (len(stream) and len(held_out)):
            raise TwinlightError(
                f"Pre-training has {len(stream)} windows of {window} cadences, and {len(held_out)} "
                "to validate on. Add stars, or lower falco.network.window."
            )
        return cls(network, settings, stream, held_out.sample(train.validation_windows), workers)

    def loss(self, flux: Tensor, recompute: bool = False, reduction: str = "mean") -> Tensor:
        network = self.settings.network
        with autocast(self.settings.train.precision, self.device, network):
            predicted = self.network(flux[:, : -network.patch], recompute)
        return F.huber_loss(
            predicted, flux[:, network.patch :], reduction, self.settings.train.huber_delta
        )

    def _parts(self, windows: np.ndarray) -> list[np.ndarray]:
        """This rank's share of the windows, in pieces."""
        train = self.settings.train
        shared_out = self.device.type == "cpu" and is_small(self.settings.network)
        batch = max(len(ranks.own_share(np.arange(train.batch_size))), 1)
        size = math.ceil(batch / max(train.accumulation, _CPU_PARTS * shared_out))
        own = ranks.own_share(windows)
        return [own[start : start + size] for start in range(0, len(own), size)]

    def _gradients(self, flux: Tensor) -> Sequence[Tensor]:
        """A part's share of the batch's mean loss, and then its gradients."""
        train = self.settings.train
        loss = self.loss(flux, train.checkpoint_activations) * len(flux) / train.batch_size
        shares = torch.autograd.grad(loss, list(self.network.parameters()))
        return [loss.detach(), *(own.contiguous() for own in shares)]

    def _quickest(self, parts: list[Tensor]) -> Step:
        """On a GPU a batch in one part is replayed, and a long run repays compiling the blocks."""
        train = self.settings.train
        if self.device.type == "cpu" or len(parts) != 1 or train.checkpoint_activations:
            return self._gradients
        if self.steps >= _STEPS_TO_COMPILE and not is_small(self.settings.network):
            for block in self.network.blocks:
                block.compile(dynamic=False)
        return replayed(self._gradients, parts[0])

    def learn(self, windows: np.ndarray) -> dict[str, Tensor]:
        """Set the gradient of a batch's mean loss, adding up the parts in a fixed order."""
        parameters, total = list(self.network.parameters()), torch.zeros((), device=self.device)
        parts = [moved(part, self.device) for part in self._parts(windows)]
        self._step = self._step or self._quickest(parts)
        self.network.zero_grad()
        for loss, *shares in self.workers.on_device(self._step, parts):
            total += loss
            for parameter, share in zip(parameters, shares, strict=True):
                parameter.grad = share if parameter.grad is None else parameter.grad.add_(share)
        for parameter in parameters:
            if parameter.grad is None:  # there are more ranks than windows
                parameter.grad = torch.zeros_like(parameter)
        ranks.add_across([total, *(own.grad for own in parameters if own.grad is not None)])
        return {"loss": total}

    def backward(self, batch: int) -> dict[str, Tensor]:
        size = self.settings.train.batch_size
        return self.learn(self.stream.take(batch * size, size))

    def validate(self) -> dict[str, float]:
        """The mean loss of the windows, and its standard error."""

        @torch.no_grad()
        def sums(part: np.ndarray) -> Tensor:
            losses = self.loss(moved(part, self.device), reduction="none").mean(1).float()
            return torch.stack([losses.sum(), losses.square().sum()])

        parts = self.workers.on_device(sums, self._parts(self.validation))
        total = sum(parts, torch.zeros(2, device=self.device))
        ranks.add_across([total])
        mean, square = (total / len(self.validation)).tolist()
        return {"loss": mean, "error": math.sqrt(max(square - mean**2, 0) / len(self.validation))}
