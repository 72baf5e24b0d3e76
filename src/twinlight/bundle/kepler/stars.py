"""The real stars from which `kepler` is made. Only those of `kepler_q9` lend their labels."""

from collections.abc import Iterator
from pathlib import Path

lazy import pandas as pd

from twinlight.bundle.surveys import splits_of
lazy from twinlight.curves.container import Curves
lazy from twinlight.io.read import read

LABELLED, UNLABELLED = "kepler_q9", "kepler"
FILES = (
    *(f"{LABELLED}/curves.parquet", f"{LABELLED}/labels.csv"),
    *(f"{UNLABELLED}/pdcsap.parquet", f"{UNLABELLED}/stars.csv", f"{UNLABELLED}/flares.csv"),
)


def star_table(data: Path) -> pd.DataFrame:
    """`source_id, class, logg` and `split`. A third, and all listed flare stars, are tests."""
    labels, others, flaring = (
        pd.read_csv(data / name, dtype={"source_id": "str", "kic": "str"})
        for name in FILES
        if name.endswith(".csv")
    )
    unlabelled = others[["kic"]].rename(columns={"kic": "source_id"}).assign(**{"class": ""})
    table = pd.concat([labels[["source_id", "class", "logg"]], unlabelled])
    table = table.drop_duplicates("source_id", ignore_index=True)
    split = pd.Series(splits_of(table["source_id"]))
    return table.assign(split=split.mask(table["source_id"].isin(flaring["kic"]), "test"))


def raw_curves(data: Path) -> Iterator[Curves]:
    """As `classify` reads them. A star may be in both."""
    return (read(data / name) for name in FILES if name.endswith(".parquet"))
