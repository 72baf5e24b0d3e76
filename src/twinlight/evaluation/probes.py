"""Classifiers on frozen embeddings, and Table 2 (Sects. 3.4.1 and 4.1)."""

import logging
import warnings
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from twinlight.curves.labels import LEVELS
from twinlight.errors import TwinlightError
from twinlight.evaluation.scores import scores
from twinlight.evaluation.settings import ProbeSettings
from twinlight.explore.neighbours import spread_sample
from twinlight.parallel import thread_map

PROBES = ("lr", "svm")
Job = tuple[str, str]  # a probe and a class level
EVERY_JOB = tuple(product(PROBES, LEVELS))

log = logging.getLogger(__name__)


def make_probe(name: str, settings: ProbeSettings) -> Any:
    """An unfitted logistic regression, RBF SVM or random forest, with balanced class weights."""
    probe = {
        "lr": LogisticRegression(alpha=1 / settings.c, class_weight="balanced", max_iter=5000),
        "svm": SVC(C=settings.c, class_weight="balanced"),
        # With leaves of one source, class weights would change nothing.
        "forest": RandomForestClassifier(
            200, min_samples_leaf=3, class_weight="balanced", random_state=0
        ),
    }[name]
    return make_pipeline(StandardScaler(), probe) if settings.standardise else probe


def labelled(embeddings: pd.DataFrame, labels: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """The vectors, (sources, dimensions), and label rows of the sources that have both."""
    table = labels[labels["class"] != ""].merge(embeddings, on="source_id", suffixes=("", "_found"))
    if table.empty:
        raise TwinlightError("No embedded source has a class. Give a label table to get scores.")
    return np.stack(table.pop("embedding")).astype(np.float64), table


def _predict(
    vectors: np.ndarray,
    labels: pd.DataFrame,
    folds: Sequence[np.ndarray],
    jobs: Sequence[Job],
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
    classes = {level: labels[level].to_numpy(object) for _, level in jobs}
    # A level that merges nothing here has the predictions of the finer one.
    same_as = {
        level: next(k for k in classes if (classes[k] == own).all())
        for level, own in classes.items()
    }

    def predict(task: tuple[Job, int]) -> np.ndarray:
        (probe, level), held_out, rows = task[0], folds[task[1]], fitting[task[1]]
        if len(set(classes[level][rows])) < 2:
            log.warning("%s has one class, so it is not scored.", level)
            return np.full(held_out.sum(), "", object)
        fitted = make_probe(probe, settings).fit(vectors[rows], classes[level][rows])
        return np.asarray(fitted.predict(vectors[held_out]))

    tasks = list(
        product(dict.fromkeys((probe, same_as[level]) for probe, level in jobs), range(len(folds)))
    )
    with threadpool_limits(1):
        predicted = dict(zip(tasks, thread_map(predict, tasks, threads), strict=True))
    return pd.concat(
        pd.DataFrame(
            {"level": level, "source_id": labels["source_id"][fold], "true": classes[level][fold]}
            | {
                probe: predicted[(probe, same_as[level]), number]
                for probe, at in jobs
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
    jobs: Sequence[Job] = EVERY_JOB,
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
    return _predict(vectors, labels, [test], jobs, settings, threads)


def cross_validate(
    vectors: np.ndarray,
    labels: pd.DataFrame,
    settings: ProbeSettings,
    threads: int = 1,
    jobs: Sequence[Job] = EVERY_JOB,
) -> pd.DataFrame:
    """`predict_test_split` for every source given, by stratified folds (Sect. 3.4.2)."""
    if labels["class"].nunique() < 2 or labels["class"].value_counts().max() < settings.folds:
        raise TwinlightError(
            f"Cross-validation needs two classes, and one with {settings.folds} sources. "
            "Label more sources, or lower probe.folds."
        )
    splitter = StratifiedKFold(settings.folds, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # about classes smaller than the fold count
        held_out = [rows for _, rows in splitter.split(vectors, labels["class"])]
    folds = [np.isin(np.arange(len(labels)), rows) for rows in held_out]
    return _predict(vectors, labels, folds, jobs, settings, threads)


def table2(predictions: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """Scores of both probes at each class level, from `predict_test_split`."""
    rows = []
    for level, group in predictions.groupby("level", sort=False):
        row: dict[str, object] = {"level": level, "n_classes": group["true"].nunique()}
        for probe in PROBES:
            for name, score in scores(group["true"], group[probe]).items():
                row[f"{probe}_{name}"] = round(score.value, 1)
        rows.append(row | {"dataset": dataset, "n_test": len(group)})
    return pd.DataFrame(rows)
