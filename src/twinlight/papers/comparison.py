"""Each published value beside ours."""

import numpy as np
import pandas as pd

from twinlight.analysis.scores import Z_95
from twinlight.papers.cells import TOO_FEW

KEYS = ["item", "row", "column"]
_CLASS_COUNTS = ("n_used", "number")  # in Table 1, and in FALCO's Table 2


def class_drift(rows: pd.DataFrame) -> float:
    """The summed difference from the paper's class counts, per cent of the published total."""
    counts = rows[rows["column"].isin(_CLASS_COUNTS) & (rows["row"] != "total")]
    return float(
        100
        * (counts["ours"].fillna(0) - counts["published"]).abs().sum()
        / counts["published"].sum()
    )


def _margin(rows: pd.DataFrame) -> pd.Series:
    """How far a perfect replication lands from the published value, 19 times in 20.

    The paper's sample is taken to err as much as ours, and each run has a seed of its own.
    """
    sampling = np.maximum(rows["high"] - rows["ours"], rows["ours"] - rows["low"]).fillna(0)
    seeds = Z_95 * rows["seed_scatter"].astype(float).fillna(0)
    rounding = 0.5 * 10.0 ** -rows["as_published"].str.partition(".")[2].str.len()
    return np.sqrt(2) * np.hypot(sampling, seeds) + rounding * (rows["relation"] == "equal")


def _verdicts(rows: pd.DataFrame) -> np.ndarray:
    excess = rows["ours"] - rows["published"]
    cases = {
        TOO_FEW: rows["interval"] == TOO_FEW,
        "higher": (excess > rows["margin"]) & (rows["relation"] != "above"),
        "lower": (-excess > rows["margin"]) & (rows["relation"] != "below"),
    }
    return np.select(list(cases.values()), list(cases), "agrees")


def compare(published: pd.DataFrame, ours: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """`published` is read as text, so that its rounding is known; `ours` is from `Cells.long`.

    A row with a departure gets no verdict. One that can never be matched brings its own.
    """
    renamed = {"published": "as_published", "departures": "always"}
    rows = published.rename(columns=renamed).merge(ours, "left", KEYS)
    rows["published"] = rows["as_published"].astype(float)
    parts = rows[["departures", "always"]].fillna("").itertuples(index=False)
    rows["departures"] = ["; ".join(filter(None, own)) for own in parts]
    judged = rows["ours"].notna() & (rows["departures"] == "")
    rows["margin"], rows["verdict"] = _margin(rows).where(judged), ""
    if judged.any():
        table = "Table 2" if rows["item"].str.startswith("falco/").all() else "Table 1"
        drift = f"; class counts differ from {table} by {class_drift(rows):.1f}%"
        rows.loc[judged, "verdict"] = np.strings.add(_verdicts(rows[judged]), drift)
    rows["dataset"] = rows["dataset"].fillna(dataset)
    numbers = ["ours", "low", "high", "margin"]
    columns = [*KEYS, "relation", "published", *numbers, "interval", "dataset", "departures"]
    return rows[[*columns, "verdict"]].round(dict.fromkeys(numbers, 4))
