"""Queues: the sources that a search, a filter or any other choice gives, in order."""

import operator
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field
lazy from matplotlib.path import Path as Outline

from twinlight.analysis.kin import likeness
from twinlight.analysis.outliers import disagreements
from twinlight.analysis.vetting import most_instructive, taught_classes
from twinlight.api.explore.catalogue import Catalogue
from twinlight.core.errors import TwinlightError
from twinlight.io.labels import as_spelt_in
from twinlight.io.verdicts import REJECTED

type Test = Literal["=", "!=", "<", ">", "contains"]

_TESTS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_MOST_EXAMPLES = 2000


class Queue(BaseModel):
    """`kind` says which of the other fields count. `where` narrows any kind."""

    kind: Literal["all", "search", "lasso", "ids", "outliers", "audit", "like", "suggested"] = "all"
    text: str = Field(default="", description="For search: part of an id or of the user's columns")
    outline: list[tuple[float, float]] = Field(default=[], description="For lasso: map corners")
    ids: list[str] = Field(default=[], description="For ids")
    of: Queue | None = Field(default=None, description="For like: the examples")
    count: int = Field(default=20, ge=1, le=1000, description="For suggested")
    where: list[tuple[str, Test, str]] = Field(default=[], description="Column, test and value")


def _passes(table: pd.DataFrame, name: str, test: Test, value: str) -> np.ndarray:
    if name not in table:
        raise TwinlightError(f"There is no column {name[:60]}. There are {', '.join(table)}.")
    column, wanted = table[name], value.strip().lower()
    if test == "contains" or not pd.api.types.is_numeric_dtype(column):
        text = column.astype("str").fillna("").str.lower()
        if test == "contains":
            return np.asarray(text.str.contains(wanted, regex=False))
        return np.asarray(_TESTS[test](text, wanted))
    if not wanted and test in ("=", "!="):
        return np.asarray(column.isna() == (test == "="))
    if np.isnan(number := pd.to_numeric(wanted, errors="coerce")):
        raise TwinlightError(f"The column {name} holds numbers, and {value[:40]!r} is none.")
    return np.asarray(_TESTS[test](column.to_numpy(float, na_value=np.nan), number))


def matching(catalogue: Catalogue, text: str) -> np.ndarray:
    """The shortest ids first."""
    rows = np.flatnonzero(catalogue.searched.str.contains(text.strip().lower(), regex=False))
    lengths = catalogue.known["source_id"].str.len().to_numpy()
    return np.asarray(rows[np.argsort(lengths[rows], stable=True)])


def doubted(catalogue: Catalogue) -> pd.DataFrame:
    if "class" not in catalogue.known:
        raise TwinlightError("An audit needs labels. Start twinlight serve with --labels.")
    return disagreements(catalogue.lookalikes.vectors, catalogue.labels.to_numpy(object))


def oddest(catalogue: Catalogue) -> np.ndarray:
    if "outlier_score" not in catalogue.known:
        raise TwinlightError("Outliers need at least 3 sources.")
    return np.argsort(-catalogue.known["outlier_score"].to_numpy(), stable=True)


def _like(catalogue: Catalogue, examples: np.ndarray, said: pd.DataFrame) -> np.ndarray:
    """Those of the examples that were rejected count against."""
    table, is_rejected = catalogue.lookalikes.table, (said["verdict"] == REJECTED).to_numpy()
    rest = np.setdiff1d(np.arange(len(table)), examples)
    examples = examples[:: len(examples) // _MOST_EXAMPLES + 1]
    like, unlike = (table.iloc[examples[is_rejected[examples] == own]] for own in (False, True))
    if like.empty or not len(rest):
        raise TwinlightError("Choose some sources as examples first, but not all of them.")
    return np.asarray(rest[np.argsort(-likeness(table.iloc[rest], like, unlike), stable=True)])


def _suggested(catalogue: Catalogue, count: int, said: pd.DataFrame) -> np.ndarray:
    is_known = (taught_classes(catalogue.labels, said) != "") | (said["verdict"] != "")
    odds = catalogue.answers.filter(regex="^p_").to_numpy() if catalogue.head else None
    return most_instructive(catalogue.lookalikes.vectors, odds, is_known.to_numpy(), count)


def _chosen(catalogue: Catalogue, queue: Queue, said: pd.DataFrame) -> np.ndarray:
    match queue.kind:
        case "search":
            return matching(catalogue, queue.text)
        case "lasso":
            outline = Outline(np.reshape(queue.outline, (-1, 2)))
            return np.flatnonzero(outline.contains_points(catalogue.known[["x", "y"]].to_numpy()))
        case "ids":
            ids = as_spelt_in(pd.Series(queue.ids, dtype="str"), catalogue.lookalikes.ids)
            rows = catalogue.lookalikes.ids.get_indexer_for(ids.unique())
            return np.asarray(rows[rows >= 0])
        case "outliers":
            return oddest(catalogue)
        case "audit":
            return np.asarray(doubted(catalogue).index)
        case "like":
            return _like(catalogue, rows_of(catalogue, queue.of or Queue(kind="ids"), said), said)
        case "suggested":
            return _suggested(catalogue, queue.count, said)
    return np.arange(len(catalogue.known))


def rows_of(catalogue: Catalogue, queue: Queue, said: pd.DataFrame) -> np.ndarray:
    """`said` are the verdicts, with a row for each source."""
    rows = _chosen(catalogue, queue, said)
    table = catalogue.sources.assign(verdict=said["verdict"], note=said["note"])
    for condition in queue.where:
        rows = rows[_passes(table, *condition)[rows]]
    return rows
