"""The scikit-learn estimators that are fitted on frozen embeddings, and fitting many at once."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from twinlight.core.parallel import thread_map


def logistic(c: float = 1.0, iterations: int = 500, **options: Any) -> LogisticRegression:
    """`c` is the inverse strength of the L2 penalty, as the paper gives it."""
    return LogisticRegression(alpha=1 / c, max_iter=iterations, **options)


def standardised(*steps: Any) -> Any:
    return make_pipeline(StandardScaler(), *steps)


def fit_each[Item, Result](
    fit: Callable[[Item], Result], items: Iterable[Item], threads: int = 1
) -> list[Result]:
    """One fit a thread. BLAS's own threads make such small products many times slower."""
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        warnings.filterwarnings("ignore", "The number of unique classes")  # if labels are few
        return thread_map(fit, items, threads)
