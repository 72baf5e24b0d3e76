"""The split into training, validation and test sources (Sect. 2.3)."""

import hashlib

import numpy as np
import pandas as pd

from twinlight.analysis.settings import SplitSettings


def assign_split(
    labels: pd.DataFrame, usable: np.ndarray, settings: SplitSettings, by_class: bool = True
) -> pd.Series:
    """'train', 'validation' or 'test' for each row of a label table.

    A split given in the table is obeyed. The others are drawn in an order set by the seed and the
    id alone, so that row order does not matter and few sources change sides when the sample
    changes a little. `usable` sources are divided apart from those that preprocessing dropped,
    which another band may yet use. A source with no class cannot be scored, so it is never held
    out for testing.

    The paper draws `by_class`. Drawing all classes together means that correcting a label moves no
    source, and so a model that uses no labels need not be trained again.
    """
    table = labels.assign(
        usable=usable, stratum=labels["class"] if by_class else labels["class"] != ""
    )
    split = _draw(table, settings.validation, settings.test, settings.seed)
    # Early stopping needs validation sources even if the table names only train and test.
    if not (split[usable] == "validation").any():
        reopened = table.assign(split=split.replace("train", ""))
        split = _draw(reopened, settings.validation, 0.0, settings.seed)
    return split


def _draw(labels: pd.DataFrame, validation: float, test: float, seed: int) -> pd.Series:
    split, drawn = labels["split"].copy(), labels[labels["split"] == ""]
    lots = [hashlib.sha256(f"{seed}/{id_}".encode()).hexdigest() for id_ in drawn["source_id"]]
    drawn = drawn.iloc[np.argsort(lots)]
    for (is_labelled, _), members in drawn.groupby(["stratum", "usable"]):
        order = members.index
        tests = round(test * len(order)) if is_labelled else 0
        held_out = tests + round(validation * len(order))
        split.loc[order[:tests]] = "test"
        split.loc[order[tests:held_out]] = "validation"
        split.loc[order[held_out:]] = "train"
    # However the lots fell, a class keeps a source to learn from and, if its share is one, to test.
    for _, members in drawn[drawn["class"] != ""].groupby(["class", "usable"]):
        tested, share = members.index[split[members.index] == "test"], round(test * len(members))
        if share and not len(tested):
            split.loc[members.index[0]] = "test"
        elif not share or len(tested) == len(members):
            split.loc[tested[share:]] = "train"
    return split


def training_sources(labels: pd.DataFrame, with_classes: bool) -> pd.DataFrame:
    """All that training may know of a label table with its split."""
    seen = labels[labels["split"] != "test"]
    seen = seen.assign(**{"class": seen["class"].where(seen["split"] == "train", "")})
    return seen[["source_id", "split", *["class"] * with_classes]]


def split_facts(labels: pd.DataFrame, usable: np.ndarray) -> dict[str, int]:
    """How many classes there are to learn from, and how many sources to test on."""
    known = labels[usable & (labels["class"] != "")]
    is_test = known["split"] == "test"
    return {"classes": known["class"][~is_test].nunique(), "tested": int(is_test.sum())}
