"""A part of a table, as every format hands it over."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

ROW_NUMBER = "row of the file"
"""A column added to a nested table, whose every row is a source unless something names it."""


class Chunk(NamedTuple):
    """`facts` are what a header says: `source_id`, `band`, `mission`, `ra`, `dec`, `time_system`,
    `time_unit`, `time_zero`, `unit:<column>`, the `preamble` of a text file, and
    whether it is `headless`.
    """

    table: pd.DataFrame
    facts: Mapping[str, str] = {}
    problems: Mapping[str, str] = {}  # sources with no rows, and why
    damaged: int = 0  # lines that could not be parted into cells


def distinct_names(names: Iterable[object]) -> list[str]:
    """A repeated name gains `(2)`, which comparisons of names ignore."""
    seen, distinct = Counter[str](), []
    for name in map(str, names):
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
