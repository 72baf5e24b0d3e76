"""A pre-trained FALCO model: everything needed to embed raw Kepler quarters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from twinlight.curves.container import Curves
from twinlight.curves.read import as_curves
from twinlight.falco.network import FalcoNetwork, autocast, is_small
from twinlight.falco.prepare import prepare
from twinlight.falco.settings import FalcoModelSettings, PrepareSettings
from twinlight.falco.windows import cut, window_starts
from twinlight.files import AnyPath
from twinlight.training.hardware import Workers, workers
from twinlight.training.saved import embedding_table, origin, write_model
from twinlight.training.settings import Device

FAMILY = "falco"
_PIECE_TOKENS = {"cpu": 3200, "cuda": 64_000}


@dataclass(frozen=True, repr=False)
class FalcoModel:
    network: FalcoNetwork
    settings: FalcoModelSettings
    preparing: PrepareSettings
    layer: int  # 0 is the input MLP's output, and n the nth block's
    dataset: dict[str, Any]
    folder: Path | None = None  # these two once it has been saved and opened
    checksum: str = ""

    def __repr__(self) -> str:
        return f"FalcoModel({self.settings.network}, layer={self.layer}, {self.dataset})"

    def save(self, folder: AnyPath) -> None:
        description = {
            "family": FAMILY,
            "recipe": self.settings.network.coding,
            "bands": ["Kepler"],
            "dataset": self.dataset,
            "layer": self.layer,
            "prepare": self.preparing.model_dump(),
            "settings": self.settings.model_dump(),
        }
        write_model(folder, self.network.state_dict(), description)

    @classmethod
    def restore(cls, weights: dict[str, Tensor], description: dict[str, Any]) -> Self:
        settings = FalcoModelSettings(**description["settings"])
        with torch.device("meta"):
            network = FalcoNetwork(settings.network)
        network.load_state_dict(weights, assign=True)
        preparing = PrepareSettings(**description["prepare"])
        return cls(network, settings, preparing, int(description["layer"]), *origin(description))

    def in_pieces(self, function: Any, windows: np.ndarray, pool: Workers) -> Iterator[np.ndarray]:
        """`function` of a few windows at a time, as a tensor, with no gradients."""
        self.network.to(pool.device)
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

    def embed_prepared(
        self, prepared: Curves, threads: int | None = None, device: Device = "auto"
    ) -> pd.DataFrame:
        """`embed` for curves that `prepare` has made."""
        with workers(device, threads, is_small(self.settings.network)) as pool:
            vectors = self.star_vectors(prepared, [self.layer], pool)
        return embedding_table(list(vectors), [layers[0] for layers in vectors.values()], self)

    def embed(
        self,
        curves: Any,
        band: str | None = None,
        threads: int | None = None,
        device: Device = "auto",
    ) -> pd.DataFrame:
        """One embedding a star, from all its quarters, or from the one that `band` names.

        Returns `source_id` and `embedding`; `attrs["dropped"]` says why any star is left out.
        """
        curves = as_curves(curves)
        stars = pd.unique(curves.source_id)
        prepared, report = prepare(
            curves.select(curves.band == band) if band else curves, self.preparing
        )
        table = self.embed_prepared(prepared, threads, device)
        reasons = (
            report.groupby("source_id")["reason"].max().replace("", "no whole window").to_dict()
        )
        left_out = pd.Index(stars).difference(table["source_id"])
        table.attrs["dropped"] = {
            star: reasons.get(star, f"no rows in {band}") for star in left_out
        } | dict(curves.problems)
        return table
