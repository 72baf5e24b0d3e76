"""The views on which `sky` is trained."""

from pathlib import Path

import numpy as np
import pandas as pd

from twinlight.bundle.surveys import curves_of, labels_of
from twinlight.curves.bands import ALL_BANDS
from twinlight.curves.container import concatenated
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import GentleSettings
from twinlight.models.sky.classes import CONSTANT, EITHER, KINDS
from twinlight.models.sky.settings import BundleSettings
from twinlight.models.sky.views import Views, draw_views
from twinlight.periodogram.settings import SearchSettings

_INVENTED_TIMES, _CONSTANTS_PER_OTHER = 0.25, 3


def training_views(folders: list[Path], settings: BundleSettings, threads: int) -> Views:
    """No test star is looked at, nor lends its times or its noise."""
    shards, tables = [], []
    for folder in folders:
        labels = labels_of(folder).query("split in ('train', 'validation')")
        labels = labels.assign(**{"class": labels["taught"]}).sample(frac=1, random_state=0)
        clean, _ = preprocess(
            curves_of(folder).of_sources(labels.index), ALL_BANDS, GentleSettings()
        )
        first = labels["class"].str.partition(EITHER)[0]
        labels = labels[labels.index.isin(clean.source_id) & first.isin(list(KINDS))]
        most = settings.most_sources * np.where(
            labels["class"] == CONSTANT, _CONSTANTS_PER_OTHER, 1
        )
        tables.append(labels[labels.groupby("class").cumcount() < most])
        shards.append(clean.of_sources(tables[-1].index))
    shortest = SearchSettings().min_period_days
    sample = concatenated(shards), pd.concat(tables)
    return draw_views(*sample, settings.pairs, _INVENTED_TIMES, shortest, settings.seed, threads)


def without(views: Views, survey: str) -> Views:
    """Neither its sources, nor its times and noise."""
    return views.take((views.table["survey"] != survey) & (views.table["host"] != survey))
