"""The probes behind Table 5 and the baselines."""

from collections.abc import Mapping

import pandas as pd

from twinlight.analysis.probes import EVERY_TRIAL, cross_validate, labelled, predict_test_split
from twinlight.analysis.rivals import band_combinations, feature_vectors
from twinlight.analysis.settings import ProbeSettings
from twinlight.io.labels import LEVELS


def predict_by_bands(
    by_band: Mapping[str, pd.DataFrame], labels: pd.DataFrame, settings: ProbeSettings, threads: int
) -> pd.DataFrame:
    """LR on each band's embeddings and on their concatenations (Sect. 4.4)."""
    parts, trials = [], [("lr", level) for level in LEVELS]
    for bands, embeddings in band_combinations(by_band):
        vectors, rows = labelled(embeddings, labels)
        predictions = cross_validate(vectors, rows, settings, threads, trials)
        parts.append(predictions.assign(bands=bands, dimensions=vectors.shape[1]))
    return pd.concat(parts)


def predict_by_rivals(
    untrained: pd.DataFrame,
    properties: pd.DataFrame,
    labels: pd.DataFrame,
    settings: ProbeSettings,
    threads: int,
) -> pd.DataFrame:
    """The model's split and probes, on the untrained network and on hand-crafted features."""
    forests = [("forest", level) for level in LEVELS]
    rivals = {
        "untrained network": (untrained, EVERY_TRIAL),
        "hand-crafted features": (feature_vectors(properties, labels), (*EVERY_TRIAL, *forests)),
    }
    return pd.concat(
        predict_test_split(*labelled(table, labels), settings, threads, trials).assign(
            representation=name
        )
        for name, (table, trials) in rivals.items()
    )
