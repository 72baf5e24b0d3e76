"""The model of Madarász et al. as an `Encoder` (Sect. 3 and Appendix A)."""

import logging
from itertools import batched
from typing import Any, ClassVar

lazy import numpy as np
lazy import torch

from twinlight.core.code import code_digest
from twinlight.core.digests import digest
from twinlight.core.errors import TwinlightError
from twinlight.models.encoder import Encoder, Table
from twinlight.models.machine import Machine
from twinlight.models.splithalf.settings import SplitHalfSettings
lazy from twinlight.curves.container import Curves
lazy from twinlight.curves.shelf import empty_shelf
lazy from twinlight.models.arrays import ArrayStore
lazy from twinlight.models.splithalf.network import SplitHalfNetwork
lazy from twinlight.models.splithalf.task import PIECE_TOKENS, SplitHalfTask
lazy from twinlight.models.splithalf.views import Viewer, global_scale, in_pieces
lazy from twinlight.models.training.dropout import Dropout
lazy from twinlight.models.training.loop import optimise
lazy from twinlight.models.training.sample import Sample
lazy from twinlight.models.workers import Workers

_PIECES_IN_FLIGHT = 256

log = logging.getLogger(__name__)


def _shared_periodograms(
    sample: Sample, settings: SplitHalfSettings, machine: Machine
) -> ArrayStore | None:
    """Where runs that draw the same views keep their periodograms for each other."""
    if not (machine.arrays and machine.periodogram_gb):
        return None
    points = (digest(own.offsets, own.time, own.value, own.error) for own in sample.shards)
    draws = settings.periodogram, settings.views.min_fraction, settings.train.seed
    subject = digest(*points, repr(draws), code_digest(Viewer, SplitHalfTask, optimise))
    return ArrayStore(machine.arrays / "binned", subject, machine.periodogram_gb)


def _note_undersampling(baseline_days: float, settings: SplitHalfSettings) -> None:
    peak_widths = baseline_days * settings.periodogram.frequency_step
    if peak_widths > 1 / 1.9 and settings.network.inputs != "curve" and settings.train.epochs:
        log.warning(
            "On a baseline of %.0f days the grid samples each periodogram peak %.1f times, fewer "
            "than the paper's two. Raise periodogram.frequencies to resolve the peaks.",
            *(baseline_days, 1 / peak_widths),
        )


class SplitHalfEncoder(Encoder):
    """Classes only weight the sampler, and never enter the loss."""

    family, recipe = "split-half", "paper"
    settings_type = SplitHalfSettings
    unstored: ClassVar = {"network.norm_groups": 1}
    splits_by_class = True  # Sect. 2.3

    @classmethod
    def new_network(cls, settings: SplitHalfSettings, bands: tuple[str, ...]) -> SplitHalfNetwork:
        return SplitHalfNetwork(settings.network, settings.train.seed)

    @classmethod
    def learns_from_classes(cls, settings: SplitHalfSettings) -> bool:
        return settings.train.sampler == "sqrt_inverse"

    @classmethod
    def learn(
        cls, network: SplitHalfNetwork, sample: Sample, settings: SplitHalfSettings, pool: Workers
    ) -> tuple[Table, dict[str, Any]]:
        if len(sample.bands) > 1:
            raise TwinlightError("recipe paper takes one band. Choose it with preprocess.band.")
        _note_undersampling(sample.outline["baseline_days"].median(), settings)
        training, validation = sample.numbers("train"), sample.numbers("validation")
        classes = sample.rows.reindex(columns=["class"], fill_value="")["class"].to_numpy(object)
        store = _shared_periodograms(sample, settings, pool.machine)
        with empty_shelf() as shelf:
            for shard in sample.shards:
                shelf.add(shard.offsets, shard.time, shard.value, shard.error)
            scale_mag = global_scale(shelf, training, settings.views.scale_percentile)
            viewer = Viewer(shelf, settings, scale_mag, store, pool.device.type)
            task = SplitHalfTask(network, viewer, training, classes[training], validation, pool)
            return optimise(task, pool.machine.checkpoint), {"scale_mag": scale_mag}

    def embed_shard(self, clean: Curves, pool: Workers) -> dict[str, Any]:
        viewer = Viewer(clean, self.settings, self.learned["scale_mag"], device=pool.device.type)
        tokens = np.minimum(clean.lengths, self.settings.views.max_tokens)
        forward = torch.no_grad()(lambda views: self.network(views, Dropout())[0].cpu().numpy())
        budget, vectors = PIECE_TOKENS[pool.device.type], list[np.ndarray]()
        pieces = in_pieces(np.arange(len(clean)), tokens, budget) if len(clean) else []
        for some in batched(pieces, _PIECES_IN_FLIGHT, strict=False):
            for piece in pool.on_device(forward, pool.on_cpu(viewer.whole, some)):
                vectors.extend(piece)
        return {"source_id": clean.source_id, "embedding": vectors, "band": clean.band.astype(str)}
