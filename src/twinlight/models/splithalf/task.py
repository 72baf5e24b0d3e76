"""One step of split-half training, and the validation loss."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from twinlight.models.splithalf.loss import split_half_loss
from twinlight.models.splithalf.network import SplitHalfNetwork
from twinlight.models.splithalf.settings import TrainSettings
from twinlight.models.splithalf.views import Viewer, Views, in_pieces
from twinlight.models.training.batches import Batch, in_batches, mean_losses
from twinlight.models.training.dropout import Dropout
from twinlight.models.training.loop import Regimen, staleness
from twinlight.models.workers import Workers

PIECE_TOKENS = {"cpu": 12_000, "cuda": 250_000}  # to stay in cache; to run a batch whole
# About 1.6 GB of activations. Past it a batch's remaining pieces are run twice instead of held.
_HELD_TOKENS = 250_000
_SAMPLER, _DROPOUT = 1, 2  # seed streams


def sampling_weights(classes: np.ndarray) -> np.ndarray:
    """Probabilities that go as 1/sqrt(size of the source's class) (Sect. 3.5).

    Unlabelled sources, whose class is '', keep their natural share.
    """
    weights = np.ones(len(classes))
    if (known := classes != "").any():
        _, member_of, sizes = np.unique(classes[known], return_inverse=True, return_counts=True)
        weights[known] = sizes[member_of] ** -0.5 / (sizes[member_of] ** -0.5).mean()
    return np.asarray(weights / weights.sum())


def plateau_regimen(settings: TrainSettings) -> Regimen:
    """The rate falls each time that `plateau_epochs` pass with no better loss."""

    def rate(losses: Sequence[float], _: int) -> float:
        cuts = sum(stale % settings.plateau_epochs == 0 for stale in staleness(losses) if stale)
        return float(settings.learning_rate * settings.plateau_factor**cuts)

    return Regimen(
        settings.epochs, settings.stop_epochs, rate, settings.clip_norm, settings.weight_decay
    )


class SplitHalfTask:
    """The `Task` of the training loop, over curves `training` and `validation` of a `Viewer`."""

    def __init__(
        self,
        network: SplitHalfNetwork,
        viewer: Viewer,
        training: np.ndarray,
        classes: np.ndarray,
        validation: np.ndarray,
        workers: Workers,
    ) -> None:
        self.network = network.to(workers.device)
        self.viewer, self.settings, self.workers = viewer, viewer.settings, workers
        self.training, self.classes, self.validation = training, classes, validation
        mean_fraction = (1 + self.settings.views.min_fraction) / 2
        limit = 2 * self.settings.views.max_tokens
        self._pair_tokens = np.minimum(viewer.curves.lengths * mean_fraction, limit) + 150
        self._epoch: list[Batch] = []
        self._ahead: dict[tuple[int, int], Iterator[Views]] = {}

    def regimen(self) -> Regimen:
        return plateau_regimen(self.settings.train)

    def batches(self, epoch: int) -> list[Batch]:
        """A draw is a curve, and how often it came up before in this epoch."""
        train = self.settings.train
        rng = np.random.default_rng([train.seed, _SAMPLER, epoch])
        if train.sampler == "sqrt_inverse" and len(set(self.classes) - {""}) > 1:
            curves = rng.choice(self.training, len(self.training), p=sampling_weights(self.classes))
        else:
            curves = rng.permutation(self.training)
        draws = np.column_stack([curves, pd.Series(curves).groupby(curves).cumcount()])
        self._epoch = [Batch(epoch, *own) for own in enumerate(in_batches(draws, train.batch_size))]
        self._ahead.clear()
        return self._epoch

    def _views(self, draws: np.ndarray, epoch: int) -> Iterator[Views]:
        """The threads start on them at once."""
        budget = PIECE_TOKENS[self.workers.device.type]
        pieces = in_pieces(draws, self._pair_tokens[draws[:, 0]], budget)
        return self.workers.on_cpu(lambda piece: self.viewer.halves(piece, epoch), pieces)

    def _views_of(self, batch: Batch) -> list[Views]:
        """And those of the next batch are made while this one is learnt."""
        begun = self._ahead.pop((batch.epoch, batch.step), None)
        views = list(begun or self._views(batch.draws, batch.epoch))
        for own in self._epoch[batch.step + 1 : batch.step + 2]:
            self._ahead = {(own.epoch, own.step): self._views(own.draws, own.epoch)}
        return views

    def backward(self, batch: Batch) -> dict[str, Tensor]:
        """Pieces go forward apart, meet in the loss, which needs the whole batch, and go back."""
        pieces = self._views_of(batch)
        held = np.cumsum([len(views.tokens) for views in pieces]) <= _HELD_TOKENS
        parameters = list(self.network.parameters())

        def forward(piece: int, with_graph: bool) -> list[Tensor]:
            seed = [self.settings.train.seed, _DROPOUT, batch.epoch, batch.step, piece]
            with torch.set_grad_enabled(with_graph):
                drop = Dropout(self.settings.network.dropout, seed)
                return list(self.network(pieces[piece], drop))

        numbers = range(len(pieces))
        outputs = list(self.workers.on_device(lambda i: forward(i, bool(held[i])), numbers))
        leaves = [[output.detach().requires_grad_() for output in piece] for piece in outputs]
        losses = self._losses(leaves)
        losses["loss"].backward()

        def gradients(piece: int) -> tuple[Tensor, ...]:
            made = outputs[piece] if held[piece] else forward(piece, True)
            pulls = [leaf.grad for leaf in leaves[piece] if leaf.grad is not None]
            return torch.autograd.grad(made[: len(pulls)], parameters, pulls)

        by_piece = self.workers.on_device(gradients, numbers)
        for parameter, shares in zip(parameters, zip(*by_piece, strict=True), strict=True):
            parameter.grad = torch.stack(shares).sum(0) if shares[1:] else shares[0].contiguous()
        return {name: loss.detach() for name, loss in losses.items()}

    def _losses(self, outputs: list[list[Tensor]]) -> dict[str, Tensor]:
        return split_half_loss(list(map(torch.cat, zip(*outputs, strict=True))), self.settings.loss)

    @cached_property
    def _validation_views(self) -> list[list[Views]]:
        """Drawn once, so that the loss changes only when the weights do."""
        train = self.settings.train
        # Shuffled, since a batch of one class would have too little variance.
        curves = np.random.default_rng([train.seed, _SAMPLER, 0]).permutation(self.validation)
        draws = np.column_stack([curves, np.zeros_like(curves)])
        return [list(self._views(batch, 0)) for batch in in_batches(draws, train.batch_size)]

    def validate(self) -> dict[str, float]:
        forward = torch.no_grad()(lambda views: self.network(views, Dropout()))
        losses = [
            self._losses(list(self.workers.on_device(forward, pieces)))
            for pieces in self._validation_views
        ]
        return mean_losses(losses)
