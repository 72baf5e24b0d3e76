"""Sources that are odd in themselves, and not through noise, aliases or bad photometry."""

import numpy as np
import pandas as pd

from twinlight.analysis.outliers import check_count, outlier_scores
from twinlight.io.embeddings import vectors_of

_DOUBTS = (
    "day_alias",
    "alias_tie",
    "weak_period",
    "few_nights",
    "poor_phase_coverage",
    "bands_disagree",
)
_FAINTEST_SIGNAL, _FEWEST_POINTS = 3.0, 20  # the amplitude, over the scatter
_FEWEST_TO_COMPARE = 30
_ODD_FACTOR = 1.5


def _doubts(table: pd.DataFrame) -> pd.Series:
    """Why a source's oddness cannot be believed; '' if it can."""
    doubts = table["flags"].fillna("").str.extract(f"({'|'.join(_DOUBTS)})")[0].fillna("")
    doubts = doubts.str.replace("_", " ").mask(table["points"] < _FEWEST_POINTS, "few points")
    # A fold averages the noise down.
    least = np.where(table["variability"] == "periodic", _FAINTEST_SIGNAL / 2, _FAINTEST_SIGNAL)
    is_noisy = table["amplitude"] < least * table["scatter"]
    return doubts.mask(is_noisy, "mostly noise").mask(
        table["variability"] == "constant", "constant"
    )


def _less_noise(scores: np.ndarray, table: pd.DataFrame) -> np.ndarray:
    """A curve of few or noisy points lies far from others for that reason alone."""
    if len(table) < 3 * _FEWEST_TO_COMPARE:
        return scores
    blur = np.log(
        table["scatter"] / table["amplitude"] / np.sqrt(table["points"]) + 1e-4
    ).to_numpy()
    blur = (blur - np.median(blur)).clip(0)
    slope = max(np.polyfit(blur, np.log(scores + 1e-6), 1)[0], 0) if blur.any() else 0
    scores = scores * np.exp(-slope * blur)
    return np.asarray(scores / (np.median(scores) or 1))


def _reasons(table: pd.DataFrame, near: np.ndarray) -> list[str]:
    """How each source differs most from the sources nearest to it."""
    repeats = (table["variability"] == "periodic").to_numpy()
    reasons = [
        [] if own else ["does not repeat"] for own in repeats | (repeats[near].mean(1) < 0.5)
    ]
    measures = {
        "period": table["period"],
        "amplitude": table["amplitude"],
        "scatter about the fold, for its amplitude,": (table["scatter"] / table["amplitude"]).where(
            repeats
        ),
    }
    for name, column in measures.items():
        values = column.to_numpy(float)
        ratios = values / pd.DataFrame(values[near]).median(axis=1).to_numpy()
        with np.errstate(invalid="ignore"):
            is_odd = (ratios > _ODD_FACTOR) | ((ratios < 1 / _ODD_FACTOR) & (name in table))
        for row in np.flatnonzero(is_odd):
            reasons[row].append(f"{name} {ratios[row]:.2g} times its neighbours'")
    return ["; ".join(own) or "the shape of its curve" for own in reasons]


def oddities(table: pd.DataFrame, groups: pd.Series | None = None) -> pd.DataFrame:
    """`score` and `why`, oddest first, within any `groups`. Doubtful sources come last."""
    vectors = vectors_of(table)
    check_count(len(table))
    found = pd.DataFrame({"score": np.nan, "why": "its embedding"}, table.index)
    is_measured = "variability" in table
    doubts = _doubts(table) if is_measured else pd.Series("", table.index)
    found["why"] = found["why"].where(doubts == "", "doubtful: " + doubts)
    for rows in doubts.groupby(
        groups if groups is not None else np.zeros(len(table))
    ).indices.values():
        rows = rows[(doubts == "").to_numpy()[rows]]
        if len(rows) >= 3:
            own, (scores, near) = table.iloc[rows], outlier_scores(vectors[rows])
            found.loc[own.index, "score"] = _less_noise(scores, own) if is_measured else scores
            if is_measured:
                found.loc[own.index, "why"] = _reasons(own, near)
    if (found["score"].isna() & (doubts == "")).any():  # in a group too small to compare within
        found["score"] = found["score"].fillna(pd.Series(outlier_scores(vectors)[0], table.index))
    found["score"] = found["score"].round(3).where(doubts == "", 0)
    return found.sort_values("score", ascending=False, kind="stable")
