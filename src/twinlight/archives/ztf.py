"""One shard of a ZTF dataset: which oids are each star's, and their epochs as `Curves`."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa

from twinlight.archives.irsa import Irsa
from twinlight.archives.service import GaveUp
from twinlight.archives.settings import ZtfSettings
from twinlight.archives.sky import ARCSEC, position_key, unit_vectors
from twinlight.curves.container import Curves, from_points


def star_oids(objects: pa.Table, ra: float, dec: float, settings: ZtfSettings) -> list[list[str]]:
    """A star's oids in each band, longest first.

    The star is the oid nearest to the position, with every oid within `same_star_arcsec` of that
    one, whatever its band. The others in the cone are neighbours.
    """
    rows = sorted(objects.to_pylist(), key=lambda row: (-row["nobsrel"], row["oid"]))
    rows = [row for row in rows if row["nobsrel"] > 0]
    if not rows:
        return []
    vectors = unit_vectors([row["ra"] for row in rows], [row["dec"] for row in rows])
    anchor = vectors[np.linalg.norm(vectors - unit_vectors(ra, dec), axis=1).argmin()]
    same_star = np.linalg.norm(vectors - anchor, axis=1) <= settings.same_star_arcsec * ARCSEC
    by_band = defaultdict(list)
    for row, belongs in zip(rows, same_star, strict=True):
        if belongs and row["filtercode"][-1] in settings.bands:
            by_band[row["filtercode"]].append(str(row["oid"]))
    return list(by_band.values())


def _positions(targets: pd.DataFrame) -> list[str]:
    placed = targets[targets["oids"] == ""]
    return list(map(position_key, placed["ra"], placed["dec"], strict=True))


def download_ztf(
    targets: pd.DataFrame, irsa: Irsa, settings: ZtfSettings, whole_list: pd.DataFrame
) -> tuple[Curves, list[str]]:
    """The curves of targets that have either `oids` or a position, and the oids used for each."""
    choices = {
        id_: [[oid] for oid in oids.split()]
        for id_, oids in zip(targets["source_id"], targets["oids"], strict=True)
    }
    placed = targets[targets["oids"] == ""]
    located = irsa.locate(_positions(targets), _positions(whole_list))
    for target, objects in zip(placed.itertuples(), located, strict=True):
        choices[target.source_id] = star_oids(objects, target.ra, target.dec, settings)

    def usable(group: list[str]) -> list[str]:
        oids = [oid for oid in group if irsa.epochs.status(oid) != "no data"]
        return oids[:1] if settings.oids == "longest" else oids

    while True:  # an oid that proves to have no epochs makes way for the next longest
        chosen = {
            id_: [oid for group in groups for oid in usable(group)]
            for id_, groups in choices.items()
        }
        if not (missing := irsa.epochs.missing(oid for oids in chosen.values() for oid in oids)):
            break
        try:
            irsa.epochs.download(missing, irsa.by_oids, irsa.settings.ids_per_request)
        except GaveUp as error:
            sources = [id_ for id_, oids in chosen.items() if irsa.epochs.missing(oids)]
            raise GaveUp(f"{error}, or leave their sources out with ztf.skip: {sources}") from error

    ids, bands, points = [], [], []
    for source_id, oids in chosen.items():
        by_band = defaultdict(list)
        for table in map(irsa.epochs.__getitem__, oids):
            by_band[table.schema.metadata[b"band"].decode()].append(table)
        for band in sorted(set(by_band) & set(settings.bands)):
            table = pa.concat_tables(by_band[band])
            # Twin oids of one quadrant repeat each other's exposures.
            _, rows = np.unique(table["expid"].to_numpy(), return_index=True)
            ids.append(source_id)
            bands.append(band)
            points.append(
                [table[name].to_numpy()[rows] for name in ("hmjd", "mag", "magerr", "catflags")]
            )
    return from_points(ids, bands, points, "magnitude", "HMJD"), list(
        map(" ".join, chosen.values())
    )
