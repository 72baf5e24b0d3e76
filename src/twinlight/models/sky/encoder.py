"""`recipe: sky` as an `Encoder`."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any

lazy import numpy as np
lazy from safetensors.numpy import load
lazy from threadpoolctl import threadpool_limits

from twinlight.core.parallel import usable_cores
from twinlight.curves.settings import GentleSettings
from twinlight.models.encoder import Encoder, Table, understood
from twinlight.models.machine import Machine
from twinlight.models.sky.settings import SkySettings
lazy from twinlight.curves.bands import bands_used
lazy from twinlight.curves.container import Curves
lazy from twinlight.features.variability.measure import (
    Star,
    as_columns,
    in_pieces,
    joined,
    source_bounds,
)
lazy from twinlight.models.head import softmax
lazy from twinlight.models.sky.adapting import adapt
lazy from twinlight.models.sky.forward import Arrays, codes_of, embeddings_of, logits_of
lazy from twinlight.models.sky.inputs import describe
lazy from twinlight.models.sky.network import SkyNetwork
lazy from twinlight.models.sky.verdict import measured
lazy from twinlight.models.training.sample import Sample
lazy from twinlight.models.workers import Workers


class SkyEncoder(Encoder):
    family = recipe = "sky"
    settings_type = SkySettings
    cleaning_type = GentleSettings
    default_start = "sky"
    pools_bands, keeps_flagged = True, False

    @classmethod
    def new_network(cls, settings: SkySettings, bands: tuple[str, ...]) -> SkyNetwork:
        return SkyNetwork(settings.train.seed)

    @classmethod
    def learn(
        cls, network: SkyNetwork, sample: Sample, settings: SkySettings, pool: Workers
    ) -> tuple[Table, dict[str, Any]]:
        return adapt(network, sample, settings, pool), {}

    @cached_property
    def arrays(self) -> Arrays:
        with understood(self.folder):
            return load(self.weights)

    @contextmanager
    def running(self, machine: Machine) -> Iterator[Workers]:
        """On the CPU whatever the device, as nearly all of the work is the period search."""
        with ThreadPoolExecutor(machine.threads or usable_cores()) as pool, threadpool_limits(1):
            yield Workers(None, pool.map, machine)

    def embed_shard(self, clean: Curves, pool: Workers) -> dict[str, Any]:
        arrays = self.arrays

        def piece(stars: list[Star]) -> tuple[np.ndarray, np.ndarray]:
            codes = codes_of(arrays, np.array([describe(star) for star in stars]))
            found = map(measured, stars, softmax(logits_of(arrays, codes)), strict=True)
            return embeddings_of(arrays, codes), joined(found)

        parts = in_pieces(piece, clean, self.settings.periodogram.min_period_days, pool.on_cpu)
        return {
            "source_id": clean.source_id[source_bounds(clean)[:-1]],
            "embedding": [row for vectors, _ in parts for row in vectors],
            "band": bands_used(clean),
            **as_columns(clean, joined(found for _, found in parts)),
        }
