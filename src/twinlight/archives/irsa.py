"""ZTF data-release photometry from IRSA.

IRSA keeps a light curve for each oid, which is one star in one field, CCD quadrant and filter.
Positions go to oids in bulk by TAP, and oids to epochs many to a request.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from twinlight.archives.ledger import NO_DATA, Ledger
from twinlight.archives.replies import parse_csv, parse_votable
from twinlight.archives.service import BadReply, GaveUp, Refused, Service
from twinlight.archives.settings import IrsaService
from twinlight.archives.sky import heliocentric_delay_days, position_key

_EPOCH = {
    "filtercode": pa.string(),
    **dict.fromkeys(("oid", "expid", "catflags"), pa.int64()),
    **dict.fromkeys(("hjd", "mjd", "exptime", "ra", "dec"), pa.float64()),
    **dict.fromkeys(("mag", "magerr"), pa.float32()),
}
_OBJECT = pa.schema(
    {"oid": pa.int64(), "ra": pa.float64(), "dec": pa.float64()}
    | {"filtercode": pa.string(), "nobsrel": pa.int64()}
)
_MAX_OBJECTS = 1_000_000

log = logging.getLogger(__name__)


def parse_epochs(body: bytes) -> tuple[dict[str, pa.Table], pa.Table]:
    """Each oid's epochs, flagged ones included, and a table of those oids like TAP's."""
    table = parse_csv(body, _EPOCH)
    column = {name: table[name].to_numpy() for name in _EPOCH if name != "filtercode"}
    hmjd = column["hjd"] - 2400000.5
    if (blank := np.isnan(hmjd)).any():
        middle = column["mjd"][blank] + np.nan_to_num(column["exptime"][blank]) / 2 / 86400
        hmjd[blank] = middle + heliocentric_delay_days(
            middle, column["ra"][blank], column["dec"][blank]
        )
    epochs = table.select(["expid", "mag", "magerr", "catflags"]).append_column("hmjd", [hmjd])
    curves, objects = {}, []
    for oid in np.unique(column["oid"]).tolist():
        rows = np.flatnonzero(column["oid"] == oid)
        band = table["filtercode"][rows[0]].as_py()
        curves[str(oid)] = epochs.take(rows).replace_schema_metadata({"band": band[-1]})
        ra = column["ra"][rows]
        ra = ra[0] + np.median((ra - ra[0] + 180) % 360 - 180)  # a star may straddle RA 0
        place = {"ra": ra % 360, "dec": np.median(column["dec"][rows])}
        objects.append({"oid": oid, **place, "filtercode": band, "nobsrel": len(rows)})
    return curves, pa.Table.from_pylist(objects, _OBJECT)


class Irsa:
    def __init__(self, service: Service, release: int, radius_arcsec: float) -> None:
        assert isinstance(service.settings, IrsaService)
        self.service, self.settings = service, service.settings
        self.release, self.radius_deg = release, radius_arcsec / 3600
        self.objects = Ledger(service, "positions", release=release, radius_arcsec=radius_arcsec)
        self.epochs = Ledger(service, "oids", release=release)

    def ask(self, **query: Any) -> tuple[dict[str, pa.Table], pa.Table]:
        # With no COLLECTION it would follow the newest release.
        query |= {"COLLECTION": f"ztf_dr{self.release}", "FORMAT": "CSV"}
        return self.service.ask(parse_epochs, self.settings.url, params=query)

    def by_oids(self, oids: Sequence[str]) -> dict[str, pa.Table]:
        """Epochs of each oid. One counts as empty only after a reply with a header and no rows."""
        curves, _ = self.ask(ID=oids)
        if set(curves) - set(oids):
            raise self.service.refused("sent oids that were not asked for")
        absent = [oid for oid in oids if oid not in curves]
        if len(curves) > 1 and absent and not self.ask(ID=absent)[0]:
            return curves | dict.fromkeys(absent, NO_DATA)
        if len(oids) == 1 and absent:
            return {absent[0]: NO_DATA}
        for oid in absent:  # it has not been shown to read more than one ID
            curves |= self.by_oids([oid])
        return curves

    def by_cone(self, keys: Sequence[str]) -> dict[str, pa.Table]:
        """The oids around one position. Their epochs come too, and are kept."""
        curves, objects = self.ask(POS=f"CIRCLE {keys[0]} {self.radius_deg:.8f}")
        self.epochs.put(curves)
        return {keys[0]: objects}

    def by_upload(self, keys: Sequence[str]) -> dict[str, pa.Table]:
        """The oids around each position, from one TAP job."""
        found = self.service.retrying(lambda: self._run_job(keys))
        try:
            target = np.asarray(found["target_row"])
            columns = {name: np.asarray(found[name]).tolist() for name in _OBJECT.names}
        except (KeyError, TypeError) as error:
            raise self.service.refused(f"answered tap_query without the column {error}") from error
        if len(found) >= _MAX_OBJECTS:
            raise self.service.refused("cut its answer short; lower archives.sources_per_job")
        objects = pa.table(columns, _OBJECT)
        return {key: objects.filter(target == row) for row, key in enumerate(keys)}

    def _run_job(self, keys: Sequence[str]) -> Any:
        from astropy.table import Table
        from pyvo.dal import DALAccessError, DALQueryError, TAPService

        ra, dec = np.array([key.split() for key in keys], float).T
        upload = Table({"target_row": np.arange(len(keys), dtype=np.int32), "ra": ra, "dec": dec})
        query = self.settings.tap_query.replace("{release}", str(self.release))
        query = query.replace("{radius_deg}", f"{self.radius_deg:.8f}")
        tap = TAPService(self.settings.tap_url, session=self.service.session)
        job = None
        try:
            job = tap.submit_job(query, maxrec=_MAX_OBJECTS, uploads={"targets": upload}).run()
            started = time.monotonic()
            while job.phase not in ("COMPLETED", "ERROR", "ABORTED"):
                waited = time.monotonic() - started
                if waited > 60 * self.settings.tap_minutes:
                    raise self.service.refused(f"did not finish a TAP job in {waited:.0f} s")
                time.sleep(min(0.1 + waited / 2, 30))
            job.raise_if_error()
            return self.service.ask(parse_votable, job.result_uri)
        except DALQueryError as error:
            raise self.service.refused(f"rejected tap_query ({error})") from error
        except Refused, GaveUp:
            raise
        except (DALAccessError, ValueError, AttributeError, SyntaxError) as error:
            if getattr(error, "code", None) == 404:
                raise self.service.refused(f"has no TAP at {self.settings.tap_url}") from error
            raise BadReply(f"TAP job: {error}") from error
        finally:
            if job:
                with suppress(DALAccessError, Refused, GaveUp):  # it expires anyway
                    job.delete()

    def locate(self, ra_deg: Sequence[float], dec_deg: Sequence[float]) -> list[pa.Table]:
        """The oids within the radius of each position."""
        keys = list(map(position_key, ra_deg, dec_deg, strict=True))
        if (missing := self.objects.missing(keys)) and self.settings.route != "cones":
            try:
                self.objects.put(self.by_upload(missing))
                self.objects.record()
            except (Refused, GaveUp) as error:
                if self.settings.route == "bulk":
                    raise
                log.warning("%s Falling back to one cone a position, which is slower.", error)
        self.objects.download(keys, self.by_cone)
        return [self.objects[key] for key in keys]
