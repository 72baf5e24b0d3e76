"""The labelled surveys from which the model `sky` is made, as one sample."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from zlib import crc32

lazy import numpy as np
lazy import pandas as pd

lazy from twinlight.curves.container import Curves
lazy from twinlight.io.read import read

# By folder. Those of one survey are left out together.
SURVEYS = {
    **dict.fromkeys(("catalina", "catalina_north", "crts_transients", "crts_field"), "Catalina"),
    **dict.fromkeys(("asas", "asas_macc"), "ASAS"),
    **{"eros2": "EROS-2", "ogle_cep": "OGLE", "sdss_rrlyrae": "SDSS"},
    **dict.fromkeys(("ztf_vsx", "ztf_periodic", "ztf_agn", "ztf_bts", "ztf_field"), "ZTF"),
}
SAME_SOURCES = "crts_mantra"  # other photometry of some of crts_transients, for testing only
_ANY_CEPHEID = "CEP|T2CEP|ACEP"
_CLASSES = {
    **{"Constant": "constant", "RRe": "RRc", "RRL": "RRab|RRc|RRd", "Ellipsoidal": "ELL"},
    **{"CEP (unspecified)": _ANY_CEPHEID, "PCEB": "Reflection|EA|ELL"},
}
_ORIGINALS = {"10: ACEP": "ACEP", "12: Cep-II": "T2CEP", "CEP": _ANY_CEPHEID, "CEPII": "T2CEP"}
_LOTS, _TEST_LOTS, _VALIDATION_LOTS = 15, 5, 2


def _labels(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "labels.csv", dtype={"source_id": str, "group": str})


def splits_of(keys: Iterable[str]) -> np.ndarray:
    """By a checksum, so that a source's side depends on nothing but its id."""
    lots = np.array([crc32(key.encode()) % _LOTS for key in keys])
    sides = [lots < _TEST_LOTS, lots < _TEST_LOTS + _VALIDATION_LOTS], ["test", "validation"]
    return np.select(*sides, "train")


def splits(folder: Path) -> pd.Series:
    """By id. A third are for testing, unless the survey has a split. No source stands twice."""
    labels = _labels(folder).set_index("source_id", drop=False)
    if "split" in labels:
        return labels["split"]
    keys = labels["group" if "group" in labels else "source_id"]
    split = pd.Series(splits_of(keys), labels.index)
    if "group" in labels and (twins := folder.with_name(SAME_SOURCES)).is_dir():
        split[keys.isin(_labels(twins)["group"])] = "test"
    if folder.name == "asas" and (twins := folder.with_name("asas_macc")).is_dir():
        split[split.index.isin(_labels(twins)["asas_twin_id"])] = "twin"
    return split


def labels_of(folder: Path) -> pd.DataFrame:
    """By an id that names the folder: `class`, `period`, `split`, `survey` and `folder`.

    `taught` is the class too, with any others that the catalogue confuses it with.
    """
    labels = (
        _labels(folder)
        .set_index("source_id")
        .reindex(columns=["class", "original_label", "period"])
    )
    classes = labels["original_label"].map(_ORIGINALS).fillna(labels["class"].replace(_CLASSES))
    # Sinusoids of short period that these catalogues so label are as often contact binaries.
    is_doubtful = (folder.name == "asas") & (classes == "DSCT")
    is_doubtful |= (folder.name == "catalina") & (classes == "RS CVn") & (labels["period"] < 1)
    is_doubtful |= (folder.name == "catalina") & (classes == "DSCT") & (labels["period"] > 0.11)
    taught = classes.mask(is_doubtful, classes + "|EB/EW|ELL")
    table = labels[["period"]].assign(
        **{"class": classes, "taught": taught, "split": splits(folder)},
        survey=SURVEYS.get(folder.name, SURVEYS["catalina"]),
        folder=folder.name,
    )
    return table.set_axis(f"{folder.name}/" + table.index)


def curves_of(folder: Path) -> Curves:
    """Raw, and with the ids of `labels_of`."""
    raw = read(folder / "curves.parquet")
    return replace(raw, source_id=f"{folder.name}/" + raw.source_id, positions={})
