"""Pre-training on the next value, with Table 4's schedule and stopping (Sect. 3.2)."""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.models.falco.network import FalcoNetwork, autocast, is_small
from twinlight.models.falco.settings import FalcoSettings, PretrainSettings
from twinlight.models.falco.windows import WindowStream
from twinlight.models.training import ranks
from twinlight.models.training.loop import Regimen
from twinlight.models.workers import Workers

_CPU_PARTS = 4  # of a small model's batch, each for one thread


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
        settings: FalcoSettings,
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

    def loss(self, windows: np.ndarray, recompute: bool = False, reduction: str = "mean") -> Tensor:
        flux, network = torch.from_numpy(windows).to(self.device), self.settings.network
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
        """The mean loss of the windows, and its standard error."""

        @torch.no_grad()
        def sums(part: np.ndarray) -> Tensor:
            losses = self.loss(part, reduction="none").mean(1).float()
            return torch.stack([losses.sum(), losses.square().sum()])

        parts = self.workers.on_device(sums, self._parts(self.validation))
        total = sum(parts, torch.zeros(2, device=self.device))
        ranks.add_across([total])
        mean, square = (total / len(self.validation)).tolist()
        return {"loss": mean, "error": math.sqrt(max(square - mean**2, 0) / len(self.validation))}
