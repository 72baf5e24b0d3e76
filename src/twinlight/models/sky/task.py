"""One step of `recipe: sky`: name each view's class, match it to its partner, and keep it."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.models.sky.classes import EITHER, KINDS, kind_of
from twinlight.models.sky.forward import MOST_SIGMAS
from twinlight.models.sky.network import SkyNetwork
from twinlight.models.sky.views import REOBSERVED, Views
from twinlight.models.training.batches import Batch, in_batches, mean_losses
from twinlight.models.training.contrast import info_nce
from twinlight.models.training.dropout import Dropout
from twinlight.models.training.loop import Regimen, cosine_regimen, optimise
from twinlight.models.training.settings import CosineSettings
from twinlight.models.training.whitening import whitening_basis
from twinlight.models.workers import Workers

_CONTRAST, _RECONSTRUCTION, _TEMPERATURE = 0.3, 0.3, 0.2
_DROPOUT, _INPUT_DROPOUT = 0.15, 0.1
_WRONG_LABELS = 0.01  # which must not cost without bound
_WHITENING, _BASIS_VIEWS, _VALIDATION_VIEWS = 0.5, 30_000, 2048


def view_chances(table: pd.DataFrame) -> np.ndarray:
    """Classes count by their priors. Within one, a survey counts as the root of its views."""
    first = table["class"].str.partition(EITHER)[0]
    groups = [first, table["survey"], table["how"] == REOBSERVED]
    weight = first.groupby(groups).transform("size") ** -0.5
    priors = first.map({name: kind_of(name).prior for name in first.unique()})
    weight *= priors / weight.groupby(first).transform("sum")
    return np.asarray(weight / weight.sum())


class SkyTask(ABC):
    """The `Task` of the training loop. An epoch draws as many views as there are."""

    def __init__(
        self, network: SkyNetwork, views: Views, train: CosineSettings, workers: Workers
    ) -> None:
        self.network, self.train, self.device = network.to(workers.device), train, workers.device
        self.table, self.inputs = views.table, torch.from_numpy(views.inputs)
        self.chances, rows = view_chances(views.table), pd.Series(np.arange(len(views.table)))
        pairs = rows.groupby(views.table["pair"].to_numpy())  # a lone view is its own partner
        self.partner = (pairs.transform("min") + pairs.transform("max") - rows).to_numpy()

    @abstractmethod
    def naming(self, logits: Tensor, rows: np.ndarray) -> Tensor:
        """The loss on the classes given to some views."""

    def draw(self, count: int, epoch: int) -> np.ndarray:
        rng = np.random.default_rng([self.train.seed, epoch])
        return rng.choice(len(self.chances), count, p=self.chances)

    def regimen(self) -> Regimen:
        return cosine_regimen(self.train, len(self.batches(1)))

    def batches(self, epoch: int) -> list[Batch]:
        parts = in_batches(self.draw(len(self.chances) // 2, epoch), self.train.batch_size)
        return [Batch(epoch, *batch) for batch in enumerate(parts)]

    def standardised(self, rows: np.ndarray) -> Tensor:
        inputs = self.inputs[torch.from_numpy(rows)].to(self.device) - self.network.mean
        return (inputs / self.network.scale).clamp(-MOST_SIGMAS, MOST_SIGMAS)

    def _losses(self, draws: np.ndarray, seed: list[int] | None) -> dict[str, Tensor]:
        network, inputs = self.network, self.standardised(rows := np.r_[draws, self.partner[draws]])
        shown = Dropout(_INPUT_DROPOUT, seed and [*seed, 1])(inputs)
        codes = network.codes(shown, Dropout(_DROPOUT, seed))
        naming = self.naming(network.classes(codes), rows)
        first, second = network.projector(codes).chunk(2)
        contrast = info_nce(first, second, _TEMPERATURE)
        reconstruction = F.mse_loss(network.decoder(codes), inputs)
        loss = naming + _CONTRAST * contrast + _RECONSTRUCTION * reconstruction
        return {"loss": loss, "naming": naming, "contrast": contrast}

    def backward(self, batch: Batch) -> dict[str, float]:
        losses = self._losses(batch.draws, [self.train.seed, batch.epoch, batch.step])
        self.network.zero_grad()
        losses["loss"].backward()
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """On training views, without dropout. The model is judged on surveys left out instead."""
        parts = in_batches(self.draw(_VALIDATION_VIEWS, 0), self.train.batch_size)
        return mean_losses([self._losses(own, None) for own in parts])

    @torch.no_grad()
    def codes(self, rows: np.ndarray) -> Tensor:
        return self.network.codes(self.standardised(rows), Dropout())

    def whiten(self, rows: np.ndarray) -> None:
        codes = self.codes(rows).double().cpu()
        self.network.centre.copy_(codes.mean(0))
        self.network.basis.copy_(whitening_basis(torch.cov(codes.T), codes.shape[1], _WHITENING))


class _FromLabels(SkyTask):
    @cached_property
    def allowed(self) -> Tensor:
        label, labels = pd.factorize(self.table["class"])
        allowed = [[name in own.split(EITHER) for name in KINDS] for own in labels]
        return torch.tensor(allowed)[torch.from_numpy(label)]

    def naming(self, logits: Tensor, rows: np.ndarray) -> Tensor:
        right = (logits.softmax(1) * self.allowed[rows].to(self.device)).sum(1)
        return -(right + _WRONG_LABELS).log().mean()


def train_network(views: Views, train: CosineSettings, pool: Workers) -> SkyNetwork:
    """From nothing."""
    task = _FromLabels(network := SkyNetwork(train.seed), views, train, pool)
    sample = task.draw(_BASIS_VIEWS, 0)
    inputs = task.inputs[torch.from_numpy(sample)].float()
    network.mean.copy_(inputs.mean(0))
    network.scale.copy_(inputs.std(0) + 0.1)
    optimise(task, pool.machine.checkpoint)
    task.whiten(sample)
    return network
