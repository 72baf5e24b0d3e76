"""How far a classifier can be trusted: what it made of labelled sources that it was not shown."""

import numpy as np
import pandas as pd

from twinlight.analysis.scores import wilson
from twinlight.models.head import Head

ALL = "(all)"


def cross_validated_scores(head: Head) -> pd.DataFrame:
    """By class: recall and precision with 95% intervals, and how many were taken for each class."""
    names, counts = head.facts["classes"], np.array(head.facts["confusion"])
    hits, rows = counts.diagonal(), []
    totals = zip(
        [*hits, hits.sum()],
        [*counts.sum(1), counts.sum()],
        [*counts.sum(0), counts.sum()],
        strict=True,
    )
    for name, (right, members, claimed) in zip([*names, ALL], totals, strict=True):
        rows.append({"class": name, "sources": members})
        for score, among in (("recall", members), ("precision", claimed)):
            values = np.round(wilson(right, among, 1), 3) if among else [np.nan] * 3
            rows[-1] |= dict(zip((score, f"{score}_low", f"{score}_high"), values, strict=True))
    taken = pd.DataFrame([*counts, counts.sum(0)], columns=[f"as {name}" for name in names])
    return pd.DataFrame(rows).join(taken)


def describe_scores(head: Head) -> str:
    table, counts = cross_validated_scores(head), np.array(head.facts["confusion"])
    shown, names = table[["class", "sources"]].copy(), head.facts["classes"]
    for score in ("recall", "precision"):
        values = 100 * table[[score, f"{score}_low", f"{score}_high"]].to_numpy()
        shown[score] = [
            "{:.0f}% ({:.0f} to {:.0f})".format(*own) if own[0] >= 0 else "" for own in values
        ]
    np.fill_diagonal(counts, 0)
    shown["taken for"] = [
        *(
            ", ".join(f"{names[n]} {row[n]}" for n in np.argsort(-row)[:3] if row[n])
            for row in counts
        ),
        "",
    ]
    lines = shown.to_string(index=False)
    return f"The classifier's cross-validated scores, with 95% intervals:\n{lines}"
