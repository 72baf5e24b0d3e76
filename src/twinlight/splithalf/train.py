"""Train a split-half model on clean curves (Sect. 3 and Appendix A)."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from twinlight.best.stars import MOST_BANDS, ShelvedStars, pool_bands
from twinlight.best.task import BestTask
from twinlight.curves.container import Curves
from twinlight.curves.settings import PreprocessSettings
from twinlight.curves.shelf import empty_shelf
from twinlight.errors import TwinlightError
from twinlight.files import AnyPath
from twinlight.periodogram.store import PeriodogramStore
from twinlight.splithalf.model import SplitHalfModel, new_network
from twinlight.splithalf.network import SplitHalfNetwork
from twinlight.splithalf.settings import ModelSettings
from twinlight.splithalf.task import SplitHalfTask
from twinlight.splithalf.views import Viewer, global_scale
from twinlight.training.checkpoint import digest
from twinlight.training.hardware import workers
from twinlight.training.loop import cosine_regimen, fit, plateau_regimen
from twinlight.training.settings import Device

log = logging.getLogger(__name__)


class Sharing(NamedTuple):
    """Where runs that draw the same views keep their periodograms for each other."""

    folder: AnyPath
    cap_gb: float
    code: str = ""  # changes when the code that computes them does


def _outline(shards: Iterable[Curves]) -> tuple[pd.DataFrame, str]:
    """Each curve's `source_id`, `band` and `baseline_days`, and a digest of all the points."""
    parts, digests = [], []
    for own in shards:
        days = own.time[own.offsets[1:] - 1] - own.time[own.offsets[:-1]]
        parts.append({"source_id": own.source_id, "band": own.band, "baseline_days": days})
        digests.append(digest(own.offsets, own.time, own.value, own.error))
    return pd.concat(map(pd.DataFrame, parts)), digest(*digests)


def train(
    curves: Curves | Iterable[Curves],
    labels: pd.DataFrame,
    settings: ModelSettings,
    preprocessing: PreprocessSettings,
    dataset: dict[str, Any],
    checkpoints: AnyPath | None = None,
    threads: int | None = None,
    device: Device = "auto",
    sharing: Sharing | None = None,
) -> tuple[SplitHalfModel, pd.DataFrame]:
    """Train without letting any class into the loss.

    Parameters
    ----------
    curves
        From `preprocess`, run with the settings `preprocessing`; whole, or in shards, which are
        gone through twice.
    labels
        `source_id`, `split`, and `class` ('' where unknown), which only weights the sampler of
        the paper's recipe.
    dataset
        Facts about the data, to be saved with the model.
    checkpoints
        A folder from which a killed run with the same data and settings goes on.

    Returns
    -------
    The model at its best validation loss, and the history, one row an epoch.
    """
    shards = [curves] if isinstance(curves, Curves) else curves
    outline, data = _outline(shards)
    bands = tuple(outline["band"].value_counts().index[:MOST_BANDS])
    rows = labels.set_index("source_id").loc[outline["source_id"].unique()]
    training, validation = (np.flatnonzero(rows["split"] == s) for s in ("train", "validation"))
    if min(len(training), len(validation)) < 2:
        raise TwinlightError(
            f"Training needs at least 2 training and 2 validation sources; there are "
            f"{len(training)} and {len(validation)}. Add sources, or raise split.validation."
        )
    is_paper = settings.recipe == "paper"
    if is_paper and len(bands) > 1:
        raise TwinlightError("recipe paper takes one band. Choose it with preprocess.band.")
    classes = rows["class"].to_numpy(object)[training] if is_paper else np.array([])
    checkpoint = store = None
    if checkpoints:
        run = digest(data, training, validation, "\n".join(classes), repr(settings))
        checkpoint = Path(checkpoints, f"{run}.safetensors")
    if sharing and is_paper:
        draws = settings.periodogram, settings.views.min_fraction, settings.train.seed
        store = PeriodogramStore(
            sharing.folder, digest(data, repr(draws), sharing.code), sharing.cap_gb
        )
    with empty_shelf() as shelf, workers(device, threads) as pool:
        log.info("Training on %d sources, on the %s.", len(training), pool.device.type.upper())
        network, scale_mag = new_network(settings, len(bands)), 1.0
        if isinstance(network, SplitHalfNetwork):
            _note_undersampling(outline["baseline_days"].median(), settings)
            for shard in shards:
                shelf.add(shard.offsets, shard.time, shard.value, shard.error)
            scale_mag = global_scale(shelf, training, settings.views.scale_percentile)
            viewer = Viewer(shelf, settings, scale_mag, store, pool.device.type)
            task = SplitHalfTask(network, viewer, training, classes, validation, pool)
            history = fit(task, plateau_regimen(settings.train), checkpoint)
        else:
            shortest = settings.periodogram.min_period_days
            pooled = (pool_bands(shard, bands, shortest, pool.on_cpu) for shard in shards)
            stars = ShelvedStars(pooled, shelf)
            best = BestTask(network, stars, settings, training, validation, pool)
            history = fit(best, cosine_regimen(settings.train, len(best.batches(1))), checkpoint)
            best.finish()
    dataset = dataset | {"training_sources": len(training)}
    model = SplitHalfModel(network, settings, preprocessing, scale_mag, bands, dataset)
    return model, pd.DataFrame(history or {"epoch": []})


def _note_undersampling(baseline_days: float, settings: ModelSettings) -> None:
    peak_widths = baseline_days * settings.periodogram.frequency_step
    if peak_widths > 1 / 1.9 and settings.network.inputs != "curve" and settings.train.epochs:
        log.warning(
            "On a baseline of %.0f days the grid samples each periodogram peak %.1f times, fewer "
            "than the paper's two. Raise periodogram.frequencies to resolve the peaks.",
            *(baseline_days, 1 / peak_widths),
        )
