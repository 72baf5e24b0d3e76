"""One step of `recipe: best`: match the halves of each source, and keep what each one shows."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.features.pooled import Shelved
from twinlight.models.folded.network import FoldedNetwork
from twinlight.models.folded.settings import FoldedSettings
from twinlight.models.folded.views import halves, whole
from twinlight.models.training.batches import Batch, in_batches, mean_losses
from twinlight.models.training.contrast import info_nce
from twinlight.models.training.loop import Regimen, cosine_regimen
from twinlight.models.workers import Workers

# An epoch draws each source up to eight times, so that a small sample still gets enough steps.
_DRAWS_PER_EPOCH, _MOST_PASSES = 100_000, 8
_BASIS_SOURCES = 50_000


class FoldedTask:
    """The `Task` of the training loop. It is given no labels."""

    def __init__(
        self,
        network: FoldedNetwork,
        pooled: Shelved,
        settings: FoldedSettings,
        training: np.ndarray,
        validation: np.ndarray,
        workers: Workers,
    ) -> None:
        self.network, self.pooled, self.settings = network.to(workers.device), pooled, settings
        self.training, self.validation, self.workers = training, validation, workers
        self._epoch: list[Batch] = []
        self._ahead: dict[int, Iterator[Tensor]] = {}

    def regimen(self) -> Regimen:
        return cosine_regimen(self.settings.train, len(self.batches(1)))

    def _batches(self, sources: np.ndarray, epoch: int, passes: int) -> list[Batch]:
        rng, size = (
            np.random.default_rng([self.settings.train.seed, epoch]),
            self.settings.train.batch_size,
        )
        parts = [part for _ in range(passes) for part in in_batches(rng.permutation(sources), size)]
        return [Batch(epoch, *batch) for batch in enumerate(parts)]

    def batches(self, epoch: int) -> list[Batch]:
        passes = np.clip(round(_DRAWS_PER_EPOCH / len(self.training)), 1, _MOST_PASSES)
        self._epoch = self._batches(self.training, epoch, passes)
        return self._epoch

    def _inputs(self, batch: Batch) -> Tensor:
        rng = np.random.default_rng([self.settings.train.seed, batch.epoch, batch.step, 1])
        return torch.from_numpy(
            halves(self.pooled.take(batch.draws), self.settings.best.views, rng)
        )

    def _losses(self, inputs: Tensor) -> dict[str, Tensor]:
        best, inputs = self.settings.best, inputs.to(self.workers.device)
        codes = self.network.encoder(inputs)
        projected = self.network.projector(codes)
        contrast = info_nce(projected[0::2], projected[1::2], best.temperature)
        reconstruction = F.mse_loss(self.network.decoder(codes), inputs)
        loss = best.contrast * contrast + best.reconstruction * reconstruction
        return {"loss": loss, "contrast": contrast, "reconstruction": reconstruction}

    def backward(self, batch: Batch) -> dict[str, float]:
        # Other threads draw the coming batches while this one trains.
        for coming in self._epoch[batch.step : batch.step + 4]:
            if coming.step not in self._ahead:
                self._ahead[coming.step] = self.workers.on_cpu(self._inputs, [coming])
        losses = self._losses(next(self._ahead.pop(batch.step)))
        self.network.zero_grad()
        losses["loss"].backward()
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def codes(self) -> Tensor:
        """Of whole curves of the training split, for fitting the network's last map."""

        def draw(part: np.ndarray) -> np.ndarray:
            return whole(self.pooled.take(part), np.arange(len(part)), self.settings.best.views)

        sources = np.random.default_rng(0).permutation(self.training)[:_BASIS_SOURCES]
        parts = self.workers.on_cpu(draw, in_batches(sources, self.settings.train.batch_size))
        inputs = torch.from_numpy(np.concatenate(list(parts)))
        return torch.as_tensor(self.network.encoder(inputs.to(self.workers.device))).double().cpu()

    @cached_property
    def _validation_inputs(self) -> list[Tensor]:
        return list(self.workers.on_cpu(self._inputs, self._batches(self.validation, 0, 1)))

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        return mean_losses([self._losses(inputs) for inputs in self._validation_inputs])
