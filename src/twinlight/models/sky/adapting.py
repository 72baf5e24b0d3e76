"""Adapting `sky` to a survey, with no labels: they would flatter the classifier's own scores."""

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from twinlight.curves.container import concatenated
from twinlight.models.sky.network import SkyNetwork
from twinlight.models.sky.settings import SkySettings
from twinlight.models.sky.task import SkyTask
from twinlight.models.sky.views import REAL, Views, draw_views
from twinlight.models.training.loop import optimise
from twinlight.models.training.sample import Sample
from twinlight.models.training.settings import CosineSettings
from twinlight.models.workers import Workers

_ANY = "any"  # as a class and as a survey
_MOST_SOURCES, _MOST_PAIRS_EACH = 10_000, 10


class _FromItself(SkyTask):
    """Every view is to get the classes that the network first gave to the source's whole curve."""

    def __init__(
        self, network: SkyNetwork, views: Views, train: CosineSettings, workers: Workers
    ) -> None:
        super().__init__(network, views, train, workers)
        self.real, ids = np.flatnonzero(views.table["how"] == REAL), views.table["source_id"]
        with torch.no_grad():
            first = network.classes(self.codes(self.real)).softmax(1)
        self.wanted = first[pd.Index(ids[self.real]).get_indexer(ids)]

    def naming(self, logits: Tensor, rows: np.ndarray) -> Tensor:
        return F.cross_entropy(logits, self.wanted[rows])


def adapt(
    network: SkyNetwork, sample: Sample, settings: SkySettings, pool: Workers
) -> pd.DataFrame:
    """Each source is observed again at the times of the others. Returns the losses by epoch."""
    ids = sample.rows.index[sample.rows["split"].isin(["train", "validation"])]
    ids = ids[np.random.default_rng(settings.train.seed).permutation(len(ids)) < _MOST_SOURCES]
    curves = concatenated([shard.of_sources(ids) for shard in sample.shards])
    sources = pd.DataFrame({"class": _ANY, "survey": _ANY, "period": np.nan}, ids)
    pairs = min(settings.sky.pairs, _MOST_PAIRS_EACH * len(ids)) * bool(settings.train.epochs)
    shortest, threads = settings.periodogram.min_period_days, pool.machine.threads or -1
    views = draw_views(curves, sources, pairs, 0, shortest, settings.train.seed, threads)
    task = _FromItself(network, views, settings.train, pool)
    history = optimise(task, pool.machine.checkpoint)
    task.whiten(task.real)
    return history
