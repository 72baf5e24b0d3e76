"""A label table: one row a source, with its class and whatever else is known of it."""

import logging
import re

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.io.columns import ID_NAMES, Layout
from twinlight.io.formats import Readable, describe, read_table
from twinlight.io.sources import spelling
from twinlight.io.values import coded_text, numbers

LEVELS = ("class", "class_mid", "class_broad")
SPLITS = ("train", "validation", "test")
TEXT_COLUMNS = (*LEVELS, "split", "simbad_type")
NUMBER_COLUMNS = ("ra", "dec", "period", "logg")
LEVEL_NAMES = {"class": "class label type vartype classification"} | {
    level: level for level in LEVELS[1:]
}

LABEL_NAMES = {
    "source_id": ID_NAMES,
    **LEVEL_NAMES,
    "split": "split",
    "simbad_type": "simbad_type main_type otype",
    "ra": "ra ra_deg raj2000 meanra ra_icrs radeg",
    "dec": "dec dec_deg dej2000 decj2000 meandec de_icrs dedeg",
    "period": "period period_days",
    "logg": "logg",
}

_LAYOUT = Layout(
    names=LABEL_NAMES,
    required=(("source_id",), ("class", "split", "logg")),
    advice="A label table needs the columns source_id and class; name one {}.",
)
_SPLIT_NAMES = {"training": "train", "val": "validation", "valid": "validation", "testing": "test"}
_NO_LABEL = (
    r"[-?.\N{EN DASH}\N{EM DASH}]*|n/?a|#n/a|<na>|nan|null|none"
    r"|unk|unknown|unclassified|unlabell?ed"
)
_WHOLE_NUMBER = r"^(-?\d+)[.,]0+$"  # as a table with one blank cell writes all the others

log = logging.getLogger(__name__)


def _without_decimals(text: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return text.str.replace(_WHOLE_NUMBER, r"\1", regex=True)


def is_no_label(name: str) -> bool:
    return bool(re.fullmatch(_NO_LABEL, name.casefold()))


def text_column(column: pd.Series, file: object) -> pd.Series:
    """Names with one spelling each: the commonest, where they differ only in letter case."""
    codes, names = coded_text(column, file, str(column.name))
    text = _without_decimals(pd.Series(names[codes], index=column.index, dtype="str"))
    usual = {
        name.casefold(): "" if is_no_label(name) else name
        for name in text.value_counts().index[::-1]
    }
    return text.str.casefold().map(usual).astype("str")


def complete(labels: pd.DataFrame) -> pd.DataFrame:
    """A label table with every column: '' for unknown text and NaN for unknown numbers."""
    text = [name for name in labels if name not in NUMBER_COLUMNS]
    text = list(dict.fromkeys(["source_id", *TEXT_COLUMNS, *text]))
    table = labels.reindex(columns=[*text, *NUMBER_COLUMNS])
    table[text] = table[text].astype("string").fillna("").astype("str")
    return table.astype(dict.fromkeys(NUMBER_COLUMNS, np.float64))


def read_labels(source: AnyPath | pd.DataFrame) -> pd.DataFrame:
    """Read `source_id` and `class`, and any coarser levels, split, position and period."""
    return tidy_labels(*read_table(source, _LAYOUT), describe(source))


def tidy_labels(table: pd.DataFrame, chosen: dict[str, str], file: object) -> pd.DataFrame:
    """`read_labels` of what `read_table` returned."""
    codes, ids = coded_text(table["source_id"], file, chosen["source_id"])
    labels = pd.DataFrame({"source_id": ids[codes]}, index=table.index)
    for role in table.columns.intersection(TEXT_COLUMNS):
        labels[role] = text_column(table[role], file)
    for role in table.columns.intersection(NUMBER_COLUMNS):
        try:
            labels[role] = numbers(table[role], file, chosen[role])
        except TwinlightError as error:  # sexagesimal positions should not block training
            log.warning("%s That column is ignored.", error)
    labels = complete(labels[labels["source_id"] != ""])

    labels["split"] = labels["split"].str.normalize("NFKC").str.casefold().replace(_SPLIT_NAMES)
    if unknown := sorted(set(labels["split"]) - {"", *SPLITS}):
        raise TwinlightError(
            f"{file} has the split {unknown[0]!r}. Use train, validation, test or a blank."
        )
    return _one_row_each(labels, file)


def _one_row_each(labels: pd.DataFrame, file: object) -> pd.DataFrame:
    """A source's rows as one, in which a blank yields to a value."""
    if labels["source_id"].is_unique:
        return labels.reset_index(drop=True)
    sources = labels.mask(labels == "").groupby("source_id", sort=False)
    if (is_torn := (sources[[*LEVELS, "split"]].nunique() > 1).any(axis=1)).any():
        raise TwinlightError(
            f"{file} gives source {is_torn.idxmax()} more than one class or split. Keep one row "
            "a source."
        )
    return complete(sources.first().reset_index())


def as_spelt_in(ids: pd.Series, source_ids: pd.Index) -> pd.Series:
    """Ids as the curves have them. `1001.0` is `1001` and `rr lyr` is `RR Lyr`, in either file."""
    if not len(loose := ids[~ids.isin(source_ids)]):
        return ids
    forms = _without_decimals(source_ids.astype("str")).map(spelling)
    spelt = pd.Series(source_ids, forms)[~forms.duplicated(keep=False)]
    found = _without_decimals(loose).map(spelling).map(spelt)
    # Two stars of a table may differ by letter case alone.
    found = found.where(~found.isin(ids) | (found == _without_decimals(loose)))
    return found.reindex(ids.index).fillna(ids).astype("str")


def match_labels(labels: pd.DataFrame, source_ids: pd.Index, file: object) -> pd.DataFrame:
    """One row for each of `source_ids`, labelled or not. Reports labels that match no curve."""
    labels = _one_row_each(
        labels.assign(source_id=as_spelt_in(labels["source_id"], source_ids)), file
    )
    strays = labels["source_id"][~labels["source_id"].isin(source_ids)]
    if len(strays) == len(labels):
        raise TwinlightError(
            f"No source_id in {file} matches a light curve. It has {list(strays[:3])} and the "
            f"curves have {list(source_ids[:3])}; ids are compared as text."
        )
    if len(strays):
        log.warning(
            "%d of the %d sources in %s have no light curve, such as %s.",
            *(len(strays), len(labels), file, ", ".join(strays[:3])),
        )
    return complete(labels.set_index("source_id").reindex(source_ids).reset_index())


def labels_for(source_ids: pd.Index | pd.Series, labels: Readable) -> pd.DataFrame:
    """A row for each source from a user's label table, which may be None."""
    ids = pd.Index(source_ids, name="source_id")
    if labels is None:
        return complete(ids.to_frame(index=False))
    return match_labels(read_labels(labels), ids, describe(labels))


def has_classes(path: AnyPath) -> bool:
    """Whether a list of targets gives any a class. If it is unreadable, its job will say why."""
    try:
        table, _ = read_table(path, Layout(LABEL_NAMES, (), ""))
    except TwinlightError:
        return True
    return "class" in table and bool(table["class"].notna().any())
