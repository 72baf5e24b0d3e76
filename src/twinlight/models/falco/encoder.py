"""FALCO as an `Encoder`, with its application's log g and flares (Sects. 3 and 6)."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Self

lazy import numpy as np
lazy import pandas as pd
lazy import torch
lazy from scipy.special import expit
lazy from torch import Tensor

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.models.encoder import Encoder, Table, packed
from twinlight.models.falco.settings import FalcoSettings, PrepareSettings
from twinlight.models.machine import Machine
lazy from twinlight.curves.cache import only_of
lazy from twinlight.curves.container import Curves
lazy from twinlight.curves.survey import clean_cache
lazy from twinlight.io.embeddings import vectors_of
lazy from twinlight.models.falco.layers import choose_layer
lazy from twinlight.models.falco.network import FalcoNetwork, autocast, is_small
lazy from twinlight.models.falco.prepare import prepare
lazy from twinlight.models.falco.task import NextValueTask
lazy from twinlight.models.falco.windows import WindowStream, cut, window_starts
lazy from twinlight.models.training.loop import optimise
lazy from twinlight.models.training.sample import Sample
lazy from twinlight.models.workers import Workers

_PIECE_TOKENS = {"cpu": 3200, "cuda": 64_000}
_FLARE_THRESHOLD = 0.5

log = logging.getLogger(__name__)


class FalcoEncoder(Encoder):
    family = recipe = section = "falco"
    settings_type = FalcoSettings
    finishing = ("embed",)
    cleaning_type, cleaning_key = PrepareSettings, "prepare"
    finishes_on_sample = trains_in_ranks = True
    head_names = "classifier", "logg", "flare"
    missions = "Kepler", "K2", "TESS"

    @property
    def layer(self) -> int:
        """0 is the input MLP's output, and n the nth block's."""
        return int(self.learned["layer"])

    @classmethod
    def new_network(cls, settings: FalcoSettings, bands: tuple[str, ...]) -> FalcoNetwork:
        return FalcoNetwork(settings.network, settings.train.seed)

    @classmethod
    def works_in_pieces(cls, settings: FalcoSettings) -> bool:
        return is_small(settings.network)

    @classmethod
    def clean_survey(
        cls,
        raw: AnyPath,
        out: AnyPath,
        cleaning: PrepareSettings,
        threads: int = 1,
        quarters_asked: int | None = None,
    ) -> Table:
        return clean_cache(raw, out, lambda own: prepare(own, cleaning, quarters_asked), threads)

    def clean(self, curves: Curves, band: str | None = None) -> tuple[Curves, dict[str, str]]:
        asked = curves.select(curves.band == band) if band else curves
        prepared, report = prepare(asked, self.cleaning)
        reasons = report.groupby("source_id")["reason"].max().replace("", "no whole window")
        return prepared, dict.fromkeys(curves.source_id, f"no rows in {band}") | reasons.to_dict()

    @classmethod
    def learn(
        cls, network: FalcoNetwork, sample: Sample, settings: FalcoSettings, pool: Workers
    ) -> tuple[Table, dict[str, Any]]:
        """It holds a few shards at a time. The history has one row a validation."""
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
        validation = held_out.sample(train.validation_windows)
        task = NextValueTask(network, settings, stream, validation, pool)
        log.info("Up to %d steps over %d windows.", task.steps, len(stream))
        history = optimise(task, pool.machine.checkpoint)
        steps = (history.pop("epoch") * train.validate_every).clip(upper=task.steps)
        history.insert(0, "step", steps)
        if steps.max() < task.steps:
            log.warning(
                "Stopped at step %d of %d: the validation loss rose.", steps.max(), task.steps
            )
        per_pass = len(stream) // train.batch_size
        return history.assign(steps_per_pass=per_pass, planned_steps=task.steps), {}

    def finish(self, settings: FalcoSettings, sample: Sample | None, machine: Machine) -> Self:
        assert sample is not None
        model = replace(self, settings=settings, bands=("Kepler",))
        layers = range(1, len(model.network.blocks) + 1)

        def by_layer(source_ids: pd.Index) -> dict[str, np.ndarray]:
            vectors: dict[str, np.ndarray] = {}
            with model.running(machine) as pool:
                for curves in only_of(sample.shards, source_ids):
                    vectors |= model.star_vectors(curves, layers, pool)
            return vectors

        if (layer := settings.embed.layer) is None:
            known = sample.sources[sample.sources["split"] != "test"].set_index("source_id")
            layer = choose_layer(layers, known[known.index.isin(sample.rows.index)], by_layer)
        weights = packed(model.network, layer=layer, pooling=settings.embed.pooling)
        return replace(model, weights=weights, learned={"layer": layer})

    def in_pieces(self, function: Any, windows: np.ndarray, pool: Workers) -> Iterator[np.ndarray]:
        """`function` of a few windows at a time, as a tensor, with no gradients."""
        network, precision = self.settings.network, self.settings.train.precision

        def apply(start: int) -> np.ndarray:
            flux = torch.from_numpy(windows[start : start + step]).to(pool.device)
            with torch.no_grad(), autocast(precision, pool.device, network):
                return np.asarray(function(flux).float().cpu().numpy())

        step = max(_PIECE_TOKENS[pool.device.type] * network.patch // network.window, 1)
        return pool.on_device(apply, range(0, len(windows), step))

    def window_vectors(
        self, windows: np.ndarray, layers: Sequence[int], pool: Workers, pooling: str | None = None
    ) -> Iterator[np.ndarray]:
        """Pieces of (windows, layers, dimensions), pooled over time."""

        def pooled(flux: Tensor) -> Tensor:
            states = islice(enumerate(self.network.states(flux)), max(layers) + 1)
            both = (pooling or self.settings.embed.pooling) == "mean_max"
            return torch.stack(
                [
                    torch.cat([x.mean(1), x.amax(1)], 1) if both else x.mean(1)
                    for n, x in states
                    if n in layers
                ],
                1,
            )

        return self.in_pieces(pooled, windows, pool)

    def star_vectors(
        self, prepared: Curves, layers: Sequence[int], pool: Workers
    ) -> dict[str, np.ndarray]:
        """(layers, dimensions) for each star that has a whole window: the mean over its windows."""
        starts, curve = window_starts(prepared, self.settings.network.window)
        windows = cut(prepared.value, starts, self.settings.network.window)
        owners, sums = iter(prepared.source_id[curve]), dict[str, Any]()
        for piece in self.window_vectors(windows, layers, pool):
            for vector, owner in zip(piece, owners, strict=False):
                sums[owner] = sums.get(owner, 0) + vector.astype(np.float64)
        counts = pd.Series(prepared.source_id[curve]).value_counts()
        return {star: (total / counts[star]).astype(np.float32) for star, total in sums.items()}

    def embed_shard(self, clean: Curves, pool: Workers) -> dict[str, Any]:
        vectors = self.star_vectors(clean, [self.layer], pool)
        return {"source_id": list(vectors), "embedding": [own[0] for own in vectors.values()]}

    def measure(self, raw: Curves, embedded: Table) -> dict[str, Any]:
        """`logg` and `flares`, if the model has those heads."""
        prepared, report = prepare(raw, self.cleaning)
        log_amplitude = np.log10(report["amplitude"][report["reason"] == ""].median())

        def outputs(name: str, vectors: np.ndarray) -> np.ndarray:
            extra = np.full((len(vectors), int(self.heads[name].facts["amplitude"])), log_amplitude)
            return self.heads[name].outputs(np.hstack([vectors, extra]))[:, 0]

        answer: dict[str, Any] = {}
        if "logg" in self.heads:
            answer["logg"] = round(float(outputs("logg", vectors_of(embedded))[0]), 2)
        if "flare" in self.heads:
            window, pooling = self.settings.network.window, self.heads["flare"].facts["pooling"]
            starts, _ = window_starts(prepared, window)
            flux, time = cut(prepared.value, starts, window), cut(prepared.time, starts, window)
            with self.running(Machine()) as pool:
                pieces = list(self.window_vectors(flux, [self.layer], pool, pooling))
            chance = expit(outputs("flare", np.concatenate(pieces)[:, 0]))
            answer["flares"] = [
                {
                    "begin": time[row, 0],
                    "end": time[row, -1],
                    "steepest_rise": time[row, np.diff(flux[row]).argmax() + 1],
                    "probability": round(float(chance[row]), 3),
                }
                for row in np.flatnonzero(chance >= _FLARE_THRESHOLD)
            ]
        return answer
