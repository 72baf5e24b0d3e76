"""Writing tables for people."""

import pandas as pd

from twinlight.core.files import AnyPath, replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def csv_text(table: pd.DataFrame) -> str:
    """A CSV in which a spreadsheet will not take a user's id or class for a formula."""
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    # Not `Series.map`, which would turn the whole numbers of a mixed column into floats.
    cells = {name: list(map(as_text, table[name])) for name in text}
    safe = table.assign(
        **{name: pd.Series(own, table.index, object) for name, own in cells.items()}
    )
    return str(safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n"))


def write_csv(table: pd.DataFrame, path: AnyPath) -> None:
    with replacing(path) as temporary:
        temporary.write_text(csv_text(table), encoding="utf-8")


def write_parquet(table: pd.DataFrame, path: AnyPath) -> None:
    with replacing(path) as temporary:
        table.to_parquet(temporary, index=False)
