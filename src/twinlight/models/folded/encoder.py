"""`recipe: best` as an `Encoder`."""

from dataclasses import replace
from typing import Any, Self

lazy import numpy as np
lazy import torch

from twinlight.core.code import code_digest
from twinlight.core.digests import digest
from twinlight.curves.settings import GentleSettings
from twinlight.models.encoder import Encoder, Table, packed
from twinlight.models.folded.settings import FoldedSettings
from twinlight.models.machine import Machine
lazy from twinlight.curves.bands import bands_used
lazy from twinlight.curves.container import Curves
lazy from twinlight.curves.shelf import empty_shelf
lazy from twinlight.features.pooled import Pooled, Shelved, pool_bands
lazy from twinlight.features.variability.measure import (
    as_columns,
    fold_frequencies,
    measure_sources,
)
lazy from twinlight.models.arrays import ArrayStore
lazy from twinlight.models.folded.network import FoldedNetwork
lazy from twinlight.models.folded.task import FoldedTask
lazy from twinlight.models.folded.views import input_size, whole
lazy from twinlight.models.training.loop import optimise
lazy from twinlight.models.training.sample import Sample
lazy from twinlight.models.training.whitening import whitening_basis
lazy from twinlight.models.workers import Workers

_PIECE = 256  # sources


def _measured(clean: Curves, settings: FoldedSettings, pool: Workers) -> np.ndarray:
    """`measure_sources`, or what an earlier job found in the same curves."""
    shortest, folder = settings.periodogram.min_period_days, pool.machine.arrays
    if not folder:
        return measure_sources(clean, shortest, pool.on_cpu)
    store = ArrayStore(folder / "periods", code_digest(measure_sources))
    owners = "\n".join(clean.source_id)
    key = digest(repr(shortest), owners, clean.offsets, clean.time, clean.value, clean.error)
    if (found := store.get(key)) is None:
        store.put(key, found := measure_sources(clean, shortest, pool.on_cpu))
    return found


def _pooled(clean: Curves, found: np.ndarray, bands: tuple[str, ...], pool: Workers) -> Pooled:
    return pool_bands(clean, bands, fold_frequencies(clean, found), pool.on_cpu)


class FoldedEncoder(Encoder):
    family, recipe = "folded", "best"
    settings_type = FoldedSettings
    finishing = "best.whitening", "network.embedding_size"
    cleaning_type = GentleSettings
    pools_bands, keeps_flagged = True, False

    @classmethod
    def new_network(cls, settings: FoldedSettings, bands: tuple[str, ...]) -> FoldedNetwork:
        inputs = input_size(settings.best.views, len(bands))
        return FoldedNetwork(inputs, settings.network.embedding_size, settings.train.seed)

    @classmethod
    def learn(
        cls, network: FoldedNetwork, sample: Sample, settings: FoldedSettings, pool: Workers
    ) -> tuple[Table, dict[str, Any]]:
        with empty_shelf() as shelf:
            parts = (
                _pooled(shard, _measured(shard, settings, pool), sample.bands, pool)
                for shard in sample.shards
            )
            sides = sample.numbers("train"), sample.numbers("validation")
            task = FoldedTask(network, Shelved(parts, shelf), settings, *sides, pool)
            history, codes = optimise(task, pool.machine.checkpoint), task.codes()
        network.centre.copy_(codes.mean(0))
        return history, {"covariance": torch.cov(codes.T).tolist()}

    def finish(self, settings: FoldedSettings, sample: Sample | None, machine: Machine) -> Self:
        covariance = torch.tensor(self.learned["covariance"], dtype=torch.float64)
        with self.running(Machine(1, "cpu")):  # so that the rounding is always the same
            size, whitening = settings.network.embedding_size, settings.best.whitening
            self.network.basis = whitening_basis(covariance, size, whitening)
        return replace(self, weights=packed(self.network), settings=settings, learned={})

    def embed_shard(self, clean: Curves, pool: Workers) -> dict[str, Any]:
        found = _measured(clean, self.settings, pool)
        pooled = _pooled(clean, found, self.bands, pool)

        @torch.no_grad()
        def forward(sources: np.ndarray) -> np.ndarray:
            inputs = torch.from_numpy(whole(pooled, sources, self.settings.best.views))
            return np.asarray(self.network(inputs.to(pool.device)).cpu().numpy())

        count = len(pooled.source_id)
        pieces = np.split(np.arange(count), range(_PIECE, count, _PIECE))
        return {
            "source_id": pooled.source_id,
            "embedding": [row for piece in pool.on_cpu(forward, pieces) for row in piece],
            "band": bands_used(clean),
            **as_columns(clean, found),
        }
