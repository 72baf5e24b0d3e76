"""A catalogue under a person's verdicts, and the sources whose verdicts would teach most."""

import numpy as np
import pandas as pd

from twinlight.analysis.answers import vsx_type
from twinlight.analysis.classifier import UNKNOWN
from twinlight.io.labels import as_spelt_in
from twinlight.io.verdicts import REJECTED

_POOL = 5  # times as many doubtful sources as are asked for, to spread the choice over
_OF_THE_OLD_PERIOD = ("period_error", "second_period", "false_alarm", "epoch")
_OF_THE_OLD_CLASS = ("probability", "family", "family_probability")


def verdicts_for(source_ids: pd.Series, verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each source, with '' and NaN where nothing was said."""
    ids = as_spelt_in(verdicts["source_id"], pd.Index(source_ids.unique()))
    own = verdicts.set_axis(ids)[~ids.duplicated(keep="last").to_numpy()].reindex(source_ids)
    return own.fillna(dict.fromkeys(("class", "verdict", "note"), "")).set_axis(source_ids.index)


def with_verdicts(catalogue: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    """The person's class and period in place of the model's, with `verdict` and `note`."""
    own, table = verdicts_for(catalogue["source_id"], verdicts), catalogue.copy()
    before, is_judged = table.get("class", pd.Series("", table.index)), own["verdict"] != ""
    after = own["class"].mask(own["verdict"] == REJECTED, UNKNOWN).where(is_judged, before)
    table["class"] = after
    table.loc[after != before, table.columns.intersection(_OF_THE_OLD_CLASS)] = np.nan
    if "vsx_type" in table:
        table.loc[is_judged, "vsx_type"] = after[is_judged].map(vsx_type)
    if "variability" in table:
        is_new = own["period"].notna() & ~np.isclose(own["period"], table["period"], 1e-9, 0)
        table.loc[is_new, table.columns.intersection(_OF_THE_OLD_PERIOD)] = np.nan
        table.loc[is_new, "period"], table.loc[is_new, "variability"] = own["period"], "periodic"
        table.loc[is_new, "flags"] = (table["flags"].fillna("") + " period_given").str.strip()
    added = {"model_class": before, "note": own["note"], "verdict": own["verdict"]}
    for name, column in added.items():
        table.insert(list(table).index("class") + 1, name, column)
    return table


def taught_classes(labels: pd.Series, verdicts: pd.DataFrame) -> pd.Series:
    """Labels under `verdicts_for` the same sources. A rejection takes a label away."""
    return verdicts["class"].where(verdicts["verdict"] != "", labels)


def most_instructive(
    vectors: np.ndarray, chances: np.ndarray | None, is_known: np.ndarray, count: int
) -> np.ndarray:
    """Rows to label next: those that are torn between two classes, and unlike each other.

    With no `chances` they are only spread out.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~is_known))
    doubt = np.ones(len(rows))
    if chances is not None:
        second, first = np.sort(chances[rows])[:, -2:].T
        doubt = 1.01 - first + second
    pool = np.argsort(-doubt, stable=True)[: _POOL * count]
    rows, doubt, chosen = rows[pool], doubt[pool], []
    own, apart = vectors[rows], np.full(len(rows), np.inf)
    for _ in range(min(count, len(rows))):
        chosen.append(int((doubt * apart).argmax()))
        apart = np.minimum(apart, np.linalg.norm(own - own[chosen[-1]], axis=1))
        apart[chosen[-1]] = -1
    return np.asarray(rows[chosen])
