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
lazy from astropy.table import Table
lazy from pyvo.dal import DALAccessError, DALQueryError, TAPService

from twinlight.archives.ledger import NO_DATA, Ledger
from twinlight.archives.replies import parse_csv, parse_votables
from twinlight.archives.service import BadReply, GaveUp, Refused, Service, Unreachable
from twinlight.archives.settings import IrsaService
from twinlight.archives.sky import heliocentric_delay_days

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
_CONE_SECONDS = 4, 90  # the best and the worst that others report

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
            return next(iter(self.service.ask(parse_votables, job.result_uri).values()), None)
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

    def _cost_of_cones(self, count: int) -> str:
        least, most = (count * own / self.settings.connections / 3600 for own in _CONE_SECONDS)
        return (
            f"Without TAP, the {count:,} positions left need a cone each, which would take from "
            f"{least:.1f} to {most:.0f} hours. Run the same command again later, or accept that "
            "with archives.irsa.route: cones."
        )

    def locate(self, keys: Sequence[str], whole_list: Sequence[str]) -> list[pa.Table]:
        """The oids within the radius of each position. Other jobs have the rest of the list."""
        if (missing := self.objects.missing(keys)) and self.settings.route != "cones":
            try:
                self.objects.put(self.by_upload(missing))
                self.objects.record()
            except (Refused, GaveUp) as error:
                if isinstance(error, Unreachable) and not self.service.has_answered:
                    raise
                left, cause = len(self.objects.missing(whole_list)), str(error).rstrip(".")
                if self.settings.route == "bulk" or left > self.settings.most_cones:
                    raise type(error)(f"{cause}. {self._cost_of_cones(left)}") from error
                log.warning("%s. Falling back to one cone a position, which is slower.", cause)
        self.objects.download(keys, self.by_cone)
        return [self.objects[key] for key in keys]
