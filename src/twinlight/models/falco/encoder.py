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
lazy from threadpoolctl import threadpool_limits
lazy from torch import Tensor

from twinlight.core.files import AnyPath
from twinlight.models.encoder import Encoder, Table, packed
from twinlight.models.falco.settings import SHORTEST_SPECTRUM, FalcoSettings, PrepareSettings
from twinlight.models.machine import Machine
lazy from twinlight.curves.cache import only_of
lazy from twinlight.curves.container import Curves
lazy from twinlight.curves.survey import clean_cache
lazy from twinlight.io.embeddings import vectors_of
lazy from twinlight.models.falco.flares import find_flares, flare_table
lazy from twinlight.models.falco.gravity import gravities
lazy from twinlight.models.falco.layers import choose_layer
lazy from twinlight.models.falco.network import FalcoNetwork, autocast, is_small
lazy from twinlight.models.falco.prepare import INTERPOLATED, prepare
lazy from twinlight.models.falco.spectra import spectral_tokens
lazy from twinlight.models.falco.spectra_task import SpectraTask
lazy from twinlight.models.falco.task import NextValueTask
lazy from twinlight.models.falco.windows import (
    Windows,
    cut,
    in_groups,
    spread_windows,
    window_starts,
)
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
    head_names = "classifier", "logg", "giant", "flare"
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
        too_short = f"fewer than {SHORTEST_SPECTRUM} cadences in a row"
        too_short = "no whole window" if self.settings.network.forecasts else too_short
        reasons = report.groupby("source_id")["reason"].max().replace("", too_short)
        return prepared, dict.fromkeys(curves.source_id, f"no rows in {band}") | reasons.to_dict()

    @classmethod
    def learn(
        cls, network: FalcoNetwork, sample: Sample, settings: FalcoSettings, pool: Workers
    ) -> tuple[Table, dict[str, Any]]:
        """It holds a few shards at a time. The history has one row a validation."""
        train = settings.train
        task = (
            NextValueTask.of_sample(network, settings, sample, pool)
            if settings.network.forecasts
            else SpectraTask(network, settings, sample, pool)
        )
        log.info("Up to %d steps over %d windows.", task.steps, task.windows)
        history = optimise(task, pool.machine.checkpoint)
        steps = (history.pop("epoch") * train.validate_every).clip(upper=task.steps)
        history.insert(0, "step", steps)
        if steps.max() < task.steps:
            log.warning(
                "Stopped at step %d of %d: the validation loss rose.", steps.max(), task.steps
            )
        per_pass = task.windows // train.batch_size
        return history.assign(steps_per_pass=per_pass, planned_steps=task.steps), {}

    def finish(self, settings: FalcoSettings, sample: Sample | None, machine: Machine) -> Self:
        assert sample is not None
        model = replace(self, settings=settings, bands=("Kepler",))
        layers = range(1, len(model.network.blocks) + 1)
        if not settings.network.forecasts:  # its summary is of the last layer
            return replace(model, learned={"layer": layers[-1]})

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
            with torch.no_grad(), autocast(precision, pool.device, network, to_embed=True):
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

    def spectra_vectors(self, tokens: np.ndarray, pool: Workers) -> np.ndarray:
        """The embedding of each window, from its `spectral_tokens`."""
        with torch.no_grad():
            vectors = self.network.summarised(torch.from_numpy(tokens).to(pool.device))[1]
        return np.asarray(vectors.cpu().numpy())

    def _embed_spectra(self, prepared: Curves, pool: Workers) -> dict[str, Any]:
        table = spread_windows(prepared, self.settings.network.window)
        star, ids = pd.factorize(prepared.source_id[table["curve"]])
        weights = (table := table.reset_index(drop=True))["measured"].to_numpy()

        def embedded(group: tuple[pd.Index, Windows]) -> tuple[pd.Index, np.ndarray]:
            return group[0], self.spectra_vectors(spectral_tokens(*group[1]), pool)

        sums = np.zeros((len(ids), self.network.coding.summary.out_features))
        with threadpool_limits(1, "blas"):
            for rows, vectors in pool.on_cpu(embedded, in_groups(prepared, table)):
                np.add.at(sums, star[rows], vectors * weights[rows, None])
        cadences = np.bincount(star, weights, len(ids))
        means = (sums / cadences[:, None]).astype(np.float32)
        return {"source_id": ids, "embedding": list(means), "cadences": cadences.astype(int)}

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
        if not self.settings.network.forecasts:
            return self._embed_spectra(clean, pool)
        vectors = self.star_vectors(clean, [self.layer], pool)
        return {"source_id": list(vectors), "embedding": [own[0] for own in vectors.values()]}

    def _amplitudes(self, raw: Curves) -> pd.Series:
        """For heads that are also given what scaling removes."""
        kept = prepare(raw, self.cleaning)[1].query("reason == ''")
        return np.log10(kept.groupby("source_id")["amplitude"].median())

    def estimates(self, embedded: Table, raw: Curves | None = None) -> Table:
        if "logg" not in self.heads or embedded.empty:
            return super().estimates(embedded)
        vectors, cadences = vectors_of(embedded), embedded.get("cadences")
        if self.heads["logg"].facts.get("amplitude"):
            if raw is None:
                return super().estimates(embedded)
            vectors = np.column_stack([vectors, self._amplitudes(raw)[embedded["source_id"]]])
        counts = None if cadences is None else cadences.to_numpy(float)
        return gravities(self.heads, vectors, counts).set_axis(embedded.index)

    def _flaring_windows(self, raw: Curves, prepared: Curves, threshold: float) -> Table:
        """By the paper's head, which says only that a window holds a flare."""
        head, window = self.heads["flare"], self.settings.network.window
        starts, curve = window_starts(prepared, window)
        flux, time = cut(prepared.value, starts, window), cut(prepared.time, starts, window)
        with self.running(Machine()) as pool:
            pieces = list(self.window_vectors(flux, [self.layer], pool, head.facts["pooling"]))
        if not pieces:
            return flare_table([], [])
        vectors, ids = np.concatenate(pieces)[:, 0], prepared.source_id[curve]
        if head.facts["amplitude"]:
            vectors = np.column_stack([vectors, self._amplitudes(raw)[ids]])
        chance = expit(head.outputs(vectors)[:, 0])
        rise, blank = time[np.arange(len(time)), np.diff(flux).argmax(1) + 1], chance * np.nan
        rows = np.column_stack([rise, time[:, 0], time[:, -1], blank, blank, rise, chance])
        return flare_table(list(ids[chance >= threshold]), list(rows[chance >= threshold]))

    def flares(
        self, raw: Curves, band: str | None = None, threshold: float | None = None
    ) -> Table | None:
        if not (head := self.heads.get("flare")):
            return None
        prepared, _ = self.clean(raw, band)
        least = head.facts.get("threshold", _FLARE_THRESHOLD) if threshold is None else threshold
        if "pooling" in head.facts:
            return self._flaring_windows(raw, prepared, least)
        ids, rows = [], []
        with threadpool_limits(1, "blas"):
            for index in np.flatnonzero(prepared.lengths >= SHORTEST_SPECTRUM):
                measured = prepared.flags[prepared.rows(index)] != INTERPOLATED
                rows += (own := find_flares(head, *prepared.points(index)[:2], measured, least))
                ids += [prepared.source_id[index]] * len(own)
        return flare_table(ids, rows)
