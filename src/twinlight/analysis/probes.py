"""Classifiers on frozen embeddings (Sects. 3.4.1 and 4.1)."""

import logging
import warnings
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from twinlight.analysis.neighbours import spread_sample
from twinlight.analysis.settings import ProbeSettings
from twinlight.core.errors import TwinlightError
from twinlight.io.embeddings import vectors_of
from twinlight.io.labels import LEVELS
from twinlight.models.estimators import fit_each, logistic, standardised

PROBES = ("lr", "svm")
type Trial = tuple[str, str]  # a probe and a class level
EVERY_TRIAL = tuple(product(PROBES, LEVELS))

log = logging.getLogger(__name__)


def make_probe(name: str, settings: ProbeSettings) -> Any:
    """An unfitted logistic regression, RBF SVM or random forest, with balanced class weights."""
    probe = {
        "lr": logistic(settings.c, 5000, class_weight="balanced"),
        "svm": SVC(C=settings.c, class_weight="balanced"),
        # With leaves of one source, class weights would change nothing.
        "forest": RandomForestClassifier(
            200, min_samples_leaf=3, class_weight="balanced", random_state=0
        ),
    }[name]
    return standardised(probe) if settings.standardise else probe


def labelled(embeddings: pd.DataFrame, labels: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """The vectors, (sources, dimensions), and label rows of the sources that have both."""
    table = labels[labels["class"] != ""].merge(embeddings, on="source_id", suffixes=("", "_found"))
    if table.empty:
        raise TwinlightError("No embedded source has a class. Give a label table to get scores.")
    return vectors_of(table).astype(np.float64), table.drop(columns="embedding")


def _predict(
    vectors: np.ndarray,
    labels: pd.DataFrame,
    folds: Sequence[np.ndarray],
    trials: Sequence[Trial],
    settings: ProbeSettings,
    threads: int,
) -> pd.DataFrame:
    """Predict each fold, a mask of sources, from all the others or a sample of them."""
    others = [np.flatnonzero(~fold) for fold in folds]
    finest = pd.factorize(labels["class"])[0]
    fitting = [rows[spread_sample(finest[rows], settings.max_sources)] for rows in others]
    if (most := max(map(len, others))) > settings.max_sources:
        log.warning(
            "The probes are fitted on %d of %d sources, with the largest classes thinned. "
            "Raise probe.max_sources to use more.",
            *(settings.max_sources, most),
        )
    classes = {level: labels[level].to_numpy(object) for _, level in trials}
    # A level that merges nothing here has the predictions of the finer one.
    same_as = {
        level: next(k for k in classes if (classes[k] == own).all())
        for level, own in classes.items()
    }

    def predict(fit: tuple[Trial, int]) -> np.ndarray:
        (probe, level), held_out, rows = fit[0], folds[fit[1]], fitting[fit[1]]
        if len(set(classes[level][rows])) < 2:
            log.warning("%s has one class, so it is not scored.", level)
            return np.full(held_out.sum(), "", object)
        fitted = make_probe(probe, settings).fit(vectors[rows], classes[level][rows])
        return np.asarray(fitted.predict(vectors[held_out]))

    fits = list(
        product(
            dict.fromkeys((probe, same_as[level]) for probe, level in trials), range(len(folds))
        )
    )
    predicted = dict(zip(fits, fit_each(predict, fits, threads), strict=True))
    return pd.concat(
        pd.DataFrame(
            {"level": level, "source_id": labels["source_id"][fold], "true": classes[level][fold]}
            | {
                probe: predicted[(probe, same_as[level]), number]
                for probe, at in trials
                if at == level
            }
        )
        for level in classes
        for number, fold in enumerate(folds)
    )


def predict_test_split(
    vectors: np.ndarray,
    labels: pd.DataFrame,
    settings: ProbeSettings,
    threads: int = 1,
    trials: Sequence[Trial] = EVERY_TRIAL,
) -> pd.DataFrame:
    """Fit each probe on train plus validation and predict the test split, at each class level.

    Returns one row a level and test source: `level, source_id, true`, and a column a probe. A
    level with a single class has blank predictions.
    """
    test = (labels["split"] == "test").to_numpy()
    if not test.any() or labels["class"][~test].nunique() < 2:
        raise TwinlightError(
            f"Scoring needs two classes to learn and a test source; there are "
            f"{labels['class'][~test].nunique()} and {test.sum()}. Label more sources."
        )
    return _predict(vectors, labels, [test], trials, settings, threads)


def cross_validate(
    vectors: np.ndarray,
    labels: pd.DataFrame,
    settings: ProbeSettings,
    threads: int = 1,
    trials: Sequence[Trial] = EVERY_TRIAL,
) -> pd.DataFrame:
    """`predict_test_split` for every source given, by stratified folds (Sect. 3.4.2)."""
    if labels["class"].nunique() < 2 or labels["class"].value_counts().max() < settings.folds:
        raise TwinlightError(
            f"Cross-validation needs two classes, and one with {settings.folds} sources. "
            "Label more sources, or lower probe.folds."
        )
    splitter = StratifiedKFold(settings.folds, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of very small classes
        held_out = [rows for _, rows in splitter.split(vectors, labels["class"])]
    folds = [np.isin(np.arange(len(labels)), rows) for rows in held_out]
    return _predict(vectors, labels, folds, trials, settings, threads)
