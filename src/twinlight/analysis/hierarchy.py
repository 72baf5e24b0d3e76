"""Coarser class levels, from a table that maps each class to them."""

import logging

import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.io.columns import Layout, plain
from twinlight.io.formats import read_table
from twinlight.io.labels import LEVEL_NAMES, LEVELS, text_column

_LAYOUT = Layout(
    names=LEVEL_NAMES,
    required=tuple((level,) for level in LEVELS),
    advice="A hierarchy needs the columns class, class_mid and class_broad; name one {}.",
)

log = logging.getLogger(__name__)


def read_hierarchy(path: AnyPath) -> pd.DataFrame:
    table, _ = read_table(path, _LAYOUT)
    table = pd.DataFrame({level: text_column(table[level], path) for level in LEVELS})
    table = table.drop_duplicates()
    if (repeated := table["class"].map(plain).duplicated()).any():
        raise TwinlightError(
            f"{path} lists the class {table['class'][repeated].iloc[0]} twice. Keep one row."
        )
    return table


def with_levels(labels: pd.DataFrame, hierarchy: pd.DataFrame) -> pd.DataFrame:
    """Fill a label table's blank coarser levels. An unlisted class stays a class of its own."""
    listed = hierarchy.set_index(hierarchy["class"].map(plain))
    key = labels["class"].map(plain)
    own_levels = (labels[list(LEVELS[1:])] != "").any(axis=1)
    if unlisted := sorted(set(labels["class"][~key.isin(listed.index) & ~own_levels]) - {""}):
        log.warning(
            "The hierarchy does not list %s, so each is a class of its own at every level. "
            "Give your own with the setting hierarchy.",
            ", ".join(unlisted[:10]),
        )
    labels, finer = labels.copy(), labels["class"]
    for level in LEVELS[1:]:
        mapped = key.map(listed[level]).fillna("").astype("str")
        given = labels[level].where(labels[level] != "", mapped)
        labels[level] = finer = given.where(given != "", finer)
    return labels
