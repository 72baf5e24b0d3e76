"""The sources to download: the paper's catalogue, or a user's list."""

import logging
from math import ceil

import numpy as np
import pandas as pd

from twinlight.archives.alerce import PAPER_NAMES, Alerce
from twinlight.archives.connect import Archives
from twinlight.archives.label_tables import kic_numbers
from twinlight.archives.settings import CatalogueSettings
from twinlight.archives.sky import first_within, position_key, unit_vectors
from twinlight.archives.supernovae import supernovae
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.io.columns import Layout
from twinlight.io.formats import read_table
from twinlight.io.labels import LABEL_NAMES, complete, tidy_labels
from twinlight.io.values import coded_text, numbers

_ZTF_LIST = Layout(
    LABEL_NAMES
    | {"source_id": "source_id object_id name id source object star target", "oid": "oid objectid"},
    required=(("ra", "oid"), ("dec", "oid")),
    advice="A list of ZTF targets needs ra and dec in degrees, or oid; name one {}.",
)
_KEPLER_LIST = Layout(
    LABEL_NAMES | {"source_id": "kic kepid kepler_id kic_id source_id id"},
    required=(("source_id",),),
    advice="A list of Kepler targets needs a column named kic or {}.",
)

log = logging.getLogger(__name__)


def paper_catalogue(
    archives: Archives, settings: CatalogueSettings, limit: int | None
) -> tuple[pd.DataFrame, dict[str, int | None]]:
    """The sources of Sect. 2.1, likeliest first, and how many each class had above the cut."""
    alerce = Alerce(archives.service("alerce"), settings, archives.settings.alerce.page_size)
    share = ceil(limit / (len(settings.classes) + settings.supernovae)) if limit else None
    wanted = min(settings.max_class_size, share or settings.max_class_size)
    # A class's size is judged from its pages, since ALeRCE may fail to count it.
    asked = max(wanted, settings.min_class_size)
    found = {name: alerce.most_probable(name, asked) for name in settings.classes}
    alerce.check_empty([name for name, rows in found.items() if rows.empty])
    parts, available = [], dict[str, int | None]()
    for name, rows in found.items():
        size = len(rows) if len(rows) < asked else alerce.class_size(name)
        available[PAPER_NAMES.get(name, name)] = size
        if len(rows) >= max(settings.min_class_size, 1):
            parts.append(rows.head(wanted))
            log.info("ALeRCE: %d %s.", len(parts[-1]), name)
        else:
            log.warning("ALeRCE has only %d %s, so that class is left out.", len(rows), name)
    if settings.supernovae:
        available["SN Ia in ALeRCE"] = alerce.class_size("SNIa")
        confirmed = supernovae(archives.service("supernovae"))
        available["SN Ia"] = len(confirmed)
        parts.append(confirmed[:share])
    if not parts:
        raise TwinlightError("No class is large enough. Lower ztf.catalogue.min_class_size.")
    rows = pd.concat(parts).sort_values(["probability", "source_id"], ascending=[False, True])
    rows = (
        rows.dropna(subset=["ra", "dec"]).drop_duplicates("source_id").drop(columns="probability")
    )
    return complete(rows.assign(oids="")).reset_index(drop=True), available


def read_ztf_targets(path: AnyPath) -> pd.DataFrame:
    """A list of positions or data-release oids. Rows with one `source_id` pool their oids."""
    table, chosen = read_table(path, _ZTF_LIST)
    table = table.reset_index(drop=True)

    def text(role: str) -> pd.Series:
        column = table.get(role, pd.Series("", table.index))
        codes, names = coded_text(column, path, chosen.get(role, role))
        return pd.Series(names[codes], dtype="str")

    given = text("oid")
    # An alert name such as ZTF17aabopdz is no data-release oid, but does name a position.
    oid = given.where(given.str.fullmatch(r"\d{10,19}"), "")
    ra, dec = (
        numbers(table[role], path, chosen[role]) if role in table else np.full(len(table), np.nan)
        for role in ("ra", "dec")
    )
    lost = (oid == "") & ~((ra >= 0) & (ra <= 360) & (np.abs(dec) <= 90))
    if lost.all():
        raise TwinlightError(
            f"{path} has no row with a data-release oid, such as 686103400034440, or with an ra "
            "from 0 to 360 and a dec from -90 to 90 degrees."
        )
    ids = text("source_id").where(lambda names: names != "", given)
    ids = ids.where(
        ids != "", [position_key(*at).replace(" ", "_") for at in zip(ra, dec, strict=True)]
    )
    places = pd.DataFrame({"id": ids, "ra": ra, "dec": dec})[oid == ""].drop_duplicates()
    if (repeated := places["id"].duplicated()).any():
        raise TwinlightError(
            f"{path} gives {places['id'][repeated].iloc[0]} two positions. Keep one."
        )
    targets = tidy_labels(table.assign(source_id=ids), chosen | {"source_id": "source_id"}, path)
    oids = oid[oid != ""].groupby(ids).agg(lambda own: " ".join(sorted(set(own))))
    unusable = targets["source_id"].isin(ids[lost]) & ~targets["source_id"].isin(oids.index)
    return targets.assign(
        oids=targets["source_id"].map(oids).astype("string").fillna("").astype("str"),
        status=np.where(unusable, "no valid position or oid", ""),
    )


def read_kepler_targets(path: AnyPath) -> pd.DataFrame:
    table, chosen = read_table(path, _KEPLER_LIST)
    codes, names = coded_text(table["source_id"], path, chosen["source_id"])
    given = pd.Series(names[codes], table.index, "str")
    kic = kic_numbers(given)
    targets = tidy_labels(table.assign(source_id=kic.fillna(given)), chosen, path)
    return targets.assign(status=np.where(targets["source_id"].isin(kic), "", "not a KIC number"))


def mark_duplicates(targets: pd.DataFrame, radius_arcsec: float) -> pd.Series:
    """The `status` column, with each repeat of an earlier star marked.

    Positions whose cones overlap could claim the same oid, so they count as one star.
    """
    status, wanted = targets["status"].copy(), targets[targets["status"] == ""]
    placed = wanted[wanted["oids"] == ""]
    if len(placed):
        owner = first_within(unit_vectors(placed["ra"], placed["dec"]), 2 * radius_arcsec)
        repeats = owner != np.arange(len(placed))
        status.loc[placed.index[repeats]] = (
            "duplicate of " + placed["source_id"].to_numpy()[owner[repeats]]
        )
    claimed: dict[str, str] = {}
    for row, source_id, oids in wanted[["source_id", "oids"]].itertuples():
        if earlier := [claimed[oid] for oid in oids.split() if oid in claimed]:
            status.loc[row] = f"duplicate of {earlier[0]}"
        else:
            claimed |= dict.fromkeys(oids.split(), source_id)
    return status
