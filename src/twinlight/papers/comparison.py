"""Each published value beside ours."""

import numpy as np
import pandas as pd

KEYS = ["item", "row", "column"]
_CLASS_COUNTS = ("n_used", "number")  # in Table 1, and in FALCO's Table 2
_TIMES = ("relative_time", "hours_per_pass")


def class_drift(rows: pd.DataFrame) -> float:
    """The summed difference from the paper's class counts, per cent of the published total."""
    counts = rows[rows["column"].isin(_CLASS_COUNTS) & (rows["row"] != "total")]
    return float(
        100
        * (counts["ours"].fillna(0) - counts["published"]).abs().sum()
        / counts["published"].sum()
    )


def _verdict(row: pd.Series) -> str:
    if row["relation"] == "below":
        return "agrees" if row["ours"] < row["published"] else "higher"
    decimals = len(row["as_published"].partition(".")[2])
    low, high = (row["ours"],) * 2 if np.isnan(row["low"]) else (row["low"], row["high"])
    if round(low, decimals) > row["published"]:
        return "higher"
    return "lower" if round(high, decimals) < row["published"] else "agrees"


def compare(
    published: pd.DataFrame, ours: pd.DataFrame, dataset: str, is_papers: bool
) -> pd.DataFrame:
    """`published` is read as text, so that its rounding is known; `ours` is from `Cells.long`.

    There is a verdict only for values measured on the paper's own dataset, and never for times,
    which depend on the machine.
    """
    rows = published.rename(columns={"published": "as_published"}).merge(ours, "left", KEYS)
    rows["published"] = rows["as_published"].astype(float)
    judged = is_papers & (rows["dataset"] == dataset) & rows["ours"].notna()
    judged &= ~rows["column"].isin(_TIMES) & (rows["item"] != "tableC1")
    rows["verdict"] = ""
    if judged.any():
        table = "Table 2" if rows["item"].str.startswith("falco/").all() else "Table 1"
        drift = f"; class counts differ from {table} by {class_drift(rows):.1f}%"
        rows.loc[judged, "verdict"] = rows[judged].apply(_verdict, axis=1) + drift
    rows["dataset"] = rows["dataset"].fillna(dataset)
    columns = [*KEYS, "relation", "published", "ours", "low", "high", "dataset", "verdict"]
    return rows[columns].round({"ours": 3, "low": 3, "high": 3})
