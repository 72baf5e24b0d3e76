"""FALCO's scores, as fractions and dex like the paper's, with bootstrap intervals over stars."""

import numpy as np
import pandas as pd

from twinlight.analysis import scores
from twinlight.analysis.scores import Estimate, bootstrap, ratio


def of_task(predictions: pd.DataFrame, task: str) -> pd.DataFrame:
    rows = predictions[predictions["task"] == task]
    return rows.astype({"true": float, "predicted": float}) if task == "logg" else rows


def class_scores(rows: pd.DataFrame) -> dict[str, Estimate]:
    return scores.class_scores(rows["true"], rows["predicted"], rows["source_id"])


def logg_scores(rows: pd.DataFrame) -> dict[str, Estimate]:
    error, true = rows["predicted"] - rows["true"], rows["true"]
    sums = pd.DataFrame(
        {"squared": error**2, "absolute": error.abs(), "true": true, "true2": true**2, "stars": 1}
    )

    def measure(totals: np.ndarray) -> dict[str, np.ndarray]:
        mse, mae, mean, square = np.moveaxis(totals[..., :4] / totals[..., 4:], -1, 0)
        return {
            "r2": 1 - ratio(mse, square - mean**2),
            "mse": mse,
            "mae": mae,
            "rmse": np.sqrt(mse),
        }

    return bootstrap(sums, measure)


def flare_classes(rows: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Flare probabilities as the classes `flare` and `no flare`."""
    names = {True: "flare", False: "no flare"}
    return rows.assign(
        true=rows["true"].map(names), predicted=(rows["predicted"] >= threshold).map(names)
    )
