"""A trained split-half model: everything needed to embed a raw light curve."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from twinlight.best.inputs import input_size, whole
from twinlight.best.network import BestNetwork
from twinlight.best.stars import pool_bands
from twinlight.curves.bands import bands_to_embed, stitched
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.read import as_curves
from twinlight.curves.settings import PreprocessSettings
from twinlight.files import AnyPath
from twinlight.splithalf.dropout import Dropout
from twinlight.splithalf.network import SplitHalfNetwork
from twinlight.splithalf.settings import ModelSettings
from twinlight.splithalf.task import PIECE_TOKENS
from twinlight.splithalf.views import Viewer, in_pieces
from twinlight.training.hardware import Workers, workers
from twinlight.training.saved import embedding_table, origin, write_model
from twinlight.training.settings import Device

FAMILY = "split-half"
_PIECES_IN_FLIGHT = 256
_BEST_PIECE = 256


def new_network(settings: ModelSettings, bands: int) -> SplitHalfNetwork | BestNetwork:
    if settings.recipe == "paper":
        return SplitHalfNetwork(settings.network, settings.train.seed)
    inputs = input_size(settings.best.views, bands)
    return BestNetwork(inputs, settings.network.embedding_size, settings.train.seed)


@dataclass(frozen=True, repr=False)
class SplitHalfModel:
    """The network with the preprocessing, scale and bands that it was trained with."""

    network: SplitHalfNetwork | BestNetwork
    settings: ModelSettings
    preprocessing: PreprocessSettings
    scale_mag: float
    bands: tuple[str, ...]
    dataset: dict[str, Any]  # name, whether it is simulated, and how many sources were trained on
    folder: Path | None = None  # these two once it has been saved and opened
    checksum: str = ""

    def __repr__(self) -> str:
        return f"SplitHalfModel(recipe={self.settings.recipe}, bands={self.bands}, {self.dataset})"

    def save(self, folder: AnyPath) -> None:
        description = {
            "family": FAMILY,
            "recipe": self.settings.recipe,
            "bands": list(self.bands),
            "dataset": self.dataset,
            "scale_mag": self.scale_mag,
            "preprocess": self.preprocessing.model_dump(),
            "settings": self.settings.model_dump(),
        }
        write_model(folder, self.network.state_dict(), description)

    @classmethod
    def restore(cls, weights: dict[str, torch.Tensor], description: dict[str, Any]) -> Self:
        if description["family"] != FAMILY:
            raise ValueError(f"its family is {description['family']}")
        description["settings"]["network"].setdefault("norm_groups", 1)  # where it is not stored
        settings = ModelSettings(**description["settings"])
        bands = tuple(description["bands"])
        network = new_network(settings, len(bands))
        network.load_state_dict(weights)
        preprocessing = PreprocessSettings(**description["preprocess"])
        scale_mag = float(description["scale_mag"])
        return cls(network, settings, preprocessing, scale_mag, bands, *origin(description))

    def embed(
        self,
        curves: Any,
        band: str | None = None,
        threads: int | None = None,
        device: Device = "auto",
    ) -> pd.DataFrame:
        """Preprocess raw curves as in training, and embed each whole (Sect. 3.4.1).

        Parameters
        ----------
        curves
            What `twinlight.read` returns or takes.
        band
            By default the model's own, or the best-sampled band of a source that has none of them.

        Returns
        -------
        DataFrame
            `source_id`, `embedding` (a float32 array), the `band` used and, with recipe best, the
            `period` in days and the `amplitude` in magnitudes.
            `attrs["dropped"]` says why any source is missing.
        """
        curves = as_curves(curves)
        clean, report = self.clean(curves, band)
        dropped = report[report["reason"] != ""]
        table = self.embed_clean(clean, threads, device)
        table.attrs["dropped"] = dict(
            zip(dropped["source_id"], dropped["reason"], strict=True)
        ) | dict(curves.problems)
        return table

    def clean(self, curves: Curves, band: str | None = None) -> tuple[Curves, pd.DataFrame]:
        """`preprocess` as in training, of the bands that this model takes."""
        curves = stitched(curves, band)
        if band is not None:
            named = [own for own in curves.bands if own.casefold() == band.casefold()]
            return preprocess(
                curves, band if band in named or not named else named[0], self.preprocessing
            )
        return preprocess(curves, bands_to_embed(curves, self.bands), self.preprocessing)

    def embed_clean(
        self, curves: Curves, threads: int | None = None, device: Device = "auto"
    ) -> pd.DataFrame:
        """`embed` for curves that are already preprocessed."""
        vectors: list[np.ndarray] = []
        with workers(device, threads) as pool:
            self.network.to(pool.device)
            if self.settings.recipe == "best":
                return self._embed_best(curves, pool)
            viewer = Viewer(curves, self.settings, self.scale_mag, device=pool.device.type)
            tokens = np.minimum(curves.lengths, self.settings.views.max_tokens)
            forward = torch.no_grad()(lambda views: self.network(views, Dropout())[0].cpu().numpy())
            budget = PIECE_TOKENS[pool.device.type]
            pieces = in_pieces(np.arange(len(curves)), tokens, budget) if len(curves) else []
            for start in range(0, len(pieces), _PIECES_IN_FLIGHT):
                views = pool.on_cpu(viewer.whole, pieces[start : start + _PIECES_IN_FLIGHT])
                vectors.extend(row for piece in pool.on_device(forward, views) for row in piece)
        return embedding_table(curves.source_id, vectors, self).assign(band=curves.band.astype(str))

    def _embed_best(self, curves: Curves, pool: Workers) -> pd.DataFrame:
        stars = pool_bands(
            curves, self.bands, self.settings.periodogram.min_period_days, pool.on_cpu
        )

        @torch.no_grad()
        def forward(sources: np.ndarray) -> np.ndarray:
            inputs = torch.from_numpy(whole(stars, sources, self.settings.best.views))
            return np.asarray(self.network(inputs.to(pool.device)).cpu().numpy())

        count = len(stars.source_id)
        pieces = np.split(np.arange(count), range(_BEST_PIECE, count, _BEST_PIECE))
        vectors = [row for piece in pool.on_cpu(forward, pieces) for row in piece]
        used: dict[str, list[str]] = {}
        for source_id, band in zip(curves.source_id, curves.band, strict=True):
            used.setdefault(source_id, []).append(band)
        return embedding_table(stars.source_id, vectors, self).assign(
            band=pd.Series(map("+".join, used.values()), dtype="str"),
            period=1 / stars.frequency[:, 0],
            amplitude=stars.amplitude.round(6),
        )
