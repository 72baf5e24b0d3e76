"""Table 6's MLPs and their rivals, fitted and scored with each star on one side (Sect. 4)."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.decomposition import PCA
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from twinlight.models.estimators import fit_each, standardised
from twinlight.models.head import Head
from twinlight.papers.falco.settings import HeadSettings

# scikit-learn's lbfgs has no use for Table 6's learning rates and early stopping.
_TABLE_6 = {
    "class": partial(MLPClassifier, (80,), solver="lbfgs"),
    "logg": partial(MLPRegressor, hidden_layer_sizes=(100, 50, 20), solver="lbfgs"),
    "flare": partial(
        MLPClassifier,
        (1024, 256, 64),
        solver="sgd",
        learning_rate="adaptive",
        learning_rate_init=0.01,
    ),
}
_PCA_COMPONENTS = 20
_PATIENCE_EPOCHS = 8
_ROWS_AT_ONCE = 4000
_ROWS_FOR_A_TREE = 50_000  # or a forest on the paper's raw windows would take tens of gigabytes


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))


def _chances(fitted: Any, vectors: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    batches = _batches(rows.index.to_numpy())
    return np.concatenate([fitted.predict_proba(vectors[own])[:, -1] for own in batches])


def _stopped_early(mlp: MLPClassifier, vectors: np.ndarray, rows: pd.DataFrame) -> Any:
    """The MLP at its best log loss on a tenth of the stars. It copies a batch at a time.

    scikit-learn's own early stopping goes by accuracy, which with 3% of flares is content with a
    first epoch that finds none.
    """
    # Flare stars and quiet ones are drawn apart, so that both sides have some of each.
    stars = rows.groupby("source_id")["true"].any().sample(frac=1, random_state=0)
    is_checked = rows["source_id"].map(stars.groupby(stars).cumcount() % 10 == 1)
    learn, check = rows[~is_checked], rows[is_checked if is_checked.any() else ~is_checked]
    scaler, rng = StandardScaler(), np.random.RandomState(0)
    for batch in _batches(learn.index.to_numpy()):
        scaler.partial_fit(vectors[batch])
    fitted = make_pipeline(scaler, mlp.set_params(random_state=rng))  # a number repeats one shuffle
    best, losses = fitted, list[float]()
    while len(losses) < mlp.max_iter:
        for batch in _batches(rng.permutation(learn.index)):
            known = scaler.transform(vectors[batch])
            mlp.partial_fit(known, learn["true"][batch].to_numpy(), classes=[False, True])
        chances = _chances(fitted, vectors, check)
        losses.append(log_loss(check["true"], chances, labels=[False, True]))
        if (stale := len(losses) - 1 - np.argmin(losses)) == 0:
            best = deepcopy(fitted)
        elif stale >= _PATIENCE_EPOCHS:
            break
    return best


class Table6Head:
    """Predicts `class`, `logg` or `flare` by one `method`: mlp, pca, forest or boosting.

    A table of `source_id` and `true` is indexed by row of the vectors. A star is never on both
    sides of a fold, and for class and log g their predictions are averaged into one.
    """

    def __init__(self, task: str, method: str, settings: HeadSettings, threads: int = 1) -> None:
        self.task, self.method, self.settings, self.threads = task, method, settings, threads
        self.fitted: Any = None  # by the last `predict`

    def _fitted(self, vectors: np.ndarray, rows: pd.DataFrame, penalty: float) -> Any:
        kind = "Regressor" if self.task == "logg" else "Classifier"
        if self.method in ("forest", "boosting"):
            family = "RandomForest" if self.method == "forest" else "HistGradientBoosting"
            options = {"max_features": 0.15} | (
                {"early_stopping": False}
                if self.method == "boosting"
                else {"max_samples": min(len(rows), _ROWS_FOR_A_TREE)}
            )
            estimator = getattr(ensemble, family + kind)(random_state=0, **options)
        else:
            mlp = _TABLE_6[self.task](
                activation="tanh",
                alpha=penalty,
                max_iter=self.settings.max_iterations,
                random_state=0,
            )
            if self.task == "flare":
                return _stopped_early(mlp, vectors, rows)
            reduce = (
                [PCA(min(_PCA_COMPONENTS, *vectors.shape), random_state=0)]
                if self.method == "pca"
                else []
            )
            estimator = standardised(*reduce, mlp)
        # OpenMP's limit is each thread's own, and boosting crawls when its threads share a core.
        with threadpool_limits(1, "openmp"):
            return estimator.fit(vectors[rows.index], rows["true"].to_numpy())

    def _predict(self, fitted: Any, vectors: np.ndarray, rows: pd.DataFrame) -> pd.DataFrame:
        if self.task == "flare":
            return rows.assign(predicted=_chances(fitted, vectors, rows))
        vectors, stars = vectors[rows.index], rows["source_id"].to_numpy()
        if self.task == "logg":
            predicted = pd.Series(fitted.predict(vectors)).groupby(stars).mean()
        else:
            chances = pd.DataFrame(fitted.predict_proba(vectors), columns=fitted.classes_)
            predicted = chances.groupby(stars).mean().idxmax(axis=1)
        rows = rows.drop_duplicates("source_id")
        return rows.assign(predicted=rows["source_id"].map(predicted))

    def _score(self, predictions: pd.DataFrame) -> float:
        true, predicted = predictions["true"], predictions["predicted"]
        if self.task == "flare":
            return float(average_precision_score(true, predicted))
        return float(
            -((true - predicted) ** 2).mean() if self.task == "logg" else (true == predicted).mean()
        )

    def cross_validate(
        self, vectors: np.ndarray, rows: pd.DataFrame, penalty: float
    ) -> pd.DataFrame:
        """Each star predicted from the other folds."""
        count = min(self.settings.folds, rows["source_id"].nunique())
        folds = GroupKFold(count, shuffle=True, random_state=0).split(
            rows, groups=rows["source_id"]
        )

        def predict(fold: tuple[np.ndarray, np.ndarray]) -> pd.DataFrame:
            fitted = self._fitted(vectors, rows.iloc[fold[0]], penalty)
            return self._predict(fitted, vectors, rows.iloc[fold[1]])

        return pd.concat(fit_each(predict, folds, self.threads))

    def predict(
        self, vectors: np.ndarray, rows: pd.DataFrame, learn: np.ndarray, apply: np.ndarray
    ) -> pd.DataFrame:
        """Cross-validate the penalty on the rows `learn`, fit them, and predict `apply`."""
        known, penalties = (vectors, rows[learn]), self.settings.penalties
        penalty = penalties[0]
        if self.method in ("mlp", "pca") and len(penalties) > 1:
            penalty = max(
                penalties, key=lambda trial: self._score(self.cross_validate(*known, trial))
            )
        (fitted,) = fit_each(lambda chosen: self._fitted(*known, chosen), [penalty])
        self.fitted = fitted
        return self._predict(fitted, vectors, rows[apply]).assign(penalty=penalty)

    def saved(self, **facts: Any) -> Head:
        """The MLP that `predict` fitted last."""
        return Head.of_pipeline(self.fitted, amplitude=self.settings.amplitude, **facts)

    def test(self, vectors: np.ndarray, rows: pd.DataFrame) -> pd.DataFrame:
        """`predict` the stars whose role is `task_test` from those whose role is `task_train`."""
        role = rows["role"].to_numpy()
        return self.predict(vectors, rows, role == "task_train", role == "task_test")
