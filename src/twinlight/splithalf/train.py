"""Train a split-half model on clean curves (Sect. 3 and Appendix A)."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from twinlight.best.stars import MOST_BANDS, pool_bands
from twinlight.best.task import BestTask
from twinlight.curves.container import Curves
from twinlight.curves.settings import PreprocessSettings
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


def train(
    curves: Curves,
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
        From `preprocess`, run with the settings `preprocessing`.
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
    rows = labels.set_index("source_id").loc[pd.unique(curves.source_id)]
    training, validation = (np.flatnonzero(rows["split"] == s) for s in ("train", "validation"))
    if min(len(training), len(validation)) < 2:
        raise TwinlightError(
            f"Training needs at least 2 training and 2 validation sources; there are "
            f"{len(training)} and {len(validation)}. Add sources, or raise split.validation."
        )
    is_paper = settings.recipe == "paper"
    if is_paper and len(curves.bands) > 1:
        raise TwinlightError("recipe paper takes one band. Choose it with preprocess.band.")
    classes = rows["class"].to_numpy(object)[training] if is_paper else np.array([])
    data = digest(curves.offsets, curves.time, curves.value, curves.error)
    checkpoint = store = None
    if checkpoints:
        run = digest(data, training, validation, "\n".join(classes), repr(settings))
        checkpoint = Path(checkpoints, f"{run}.safetensors")
    if sharing and is_paper:
        draws = settings.periodogram, settings.views.min_fraction, settings.train.seed
        store = PeriodogramStore(
            sharing.folder, digest(data, repr(draws), sharing.code), sharing.cap_gb
        )
    with workers(device, threads) as pool:
        log.info("Training on %d sources, on the %s.", len(training), pool.device.type.upper())
        bands = tuple(pd.Series(curves.band).value_counts().index[:MOST_BANDS])
        network, scale_mag = new_network(settings, len(bands)), 1.0
        if isinstance(network, SplitHalfNetwork):
            _note_undersampling(curves, settings)
            scale_mag = global_scale(curves, training, settings.views.scale_percentile)
            viewer = Viewer(curves, settings, scale_mag, store, pool.device.type)
            task = SplitHalfTask(network, viewer, training, classes, validation, pool)
            history = fit(task, plateau_regimen(settings.train), checkpoint)
        else:
            stars = pool_bands(curves, bands, settings.periodogram.min_period_days, pool.on_cpu)
            best = BestTask(network, stars, settings, training, validation, pool)
            history = fit(best, cosine_regimen(settings.train, len(best.batches(1))), checkpoint)
            best.finish()
    dataset = dataset | {"training_sources": len(training)}
    model = SplitHalfModel(network, settings, preprocessing, scale_mag, bands, dataset)
    return model, pd.DataFrame(history or {"epoch": []})


def _note_undersampling(curves: Curves, settings: ModelSettings) -> None:
    baseline_days = np.median(
        curves.time[curves.offsets[1:] - 1] - curves.time[curves.offsets[:-1]]
    )
    peak_widths = baseline_days * settings.periodogram.frequency_step
    if peak_widths > 1 / 1.9 and settings.network.inputs != "curve" and settings.train.epochs:
        log.warning(
            "On a baseline of %.0f days the grid samples each periodogram peak %.1f times, fewer "
            "than the paper's two. Raise periodogram.frequencies to resolve the peaks.",
            *(baseline_days, 1 / peak_widths),
        )
