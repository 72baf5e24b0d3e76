"""Names to positions, from SIMBAD by astroquery."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from astropy.table import Table
from astroquery.simbad import SimbadClass
from pyvo.dal import TAPService

from twinlight.archives.ledger import NO_DATA
from twinlight.archives.service import Service

# The names go in an uploaded table and never into the query, so none can be taken for ADQL.
_QUERY = (
    "SELECT names.name_row, basic.main_id, basic.ra, basic.dec, basic.pmra, basic.pmdec, ids.ids "
    "FROM TAP_UPLOAD.names AS names JOIN ident ON ident.id = names.name "
    "JOIN basic ON basic.oid = ident.oidref JOIN ids ON ids.oidref = basic.oid"
)


class _Simbad(SimbadClass):
    """At the address of the settings, and without first asking for the service's limits."""

    hardlimit = 2_000_000

    def __init__(self, service: Service) -> None:
        super().__init__()
        self._own = TAPService(service.settings.url, session=service.session)

    @property
    def tap(self) -> TAPService:
        return self._own


def resolve_names(service: Service, names: Sequence[str]) -> dict[str, pa.Table]:
    """Each one's J2000 position, its proper motion, and its KIC, EPIC and TIC `numbers`."""
    text = np.array([name.encode("ascii", "replace") for name in names])
    upload = Table({"name_row": np.arange(len(names), dtype=np.int32), "name": text})

    def ask() -> dict[str, pa.Table]:
        found = dict.fromkeys(names, NO_DATA)
        sent = _Simbad(service).query_tap(_QUERY, maxrec=10 * len(names), names=upload)
        for row in sent.to_pandas().dropna(subset=["ra", "dec"]).to_dict("records"):
            numbers = "|".join(re.findall(r"\b(?:KIC|EPIC|TIC) +\d+(?=\||$)", str(row["ids"])))
            place = {key: [float(row[key])] for key in ("ra", "dec", "pmra", "pmdec")}
            found[names[row["name_row"]]] = pa.table(place | {"numbers": [numbers]})
        return found

    return service.through(ask)
