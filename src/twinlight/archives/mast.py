"""Kepler long-cadence light curves from MAST, one file a star and quarter.

Their names are computed, since astroquery would search twice for each of 200,000 stars.
"""

import io
import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
lazy from astropy.io import fits

from twinlight.archives.ledger import NO_DATA, Ledger
from twinlight.archives.service import BadReply, GaveUp, Service, excerpt
from twinlight.archives.settings import MastService
from twinlight.curves.container import Curves, from_points

# The time stamp in the names of each quarter's files. Q4 ended early on the module that failed.
STAMPS = (
    ("2009131105131",), ("2009166043257",), ("2009259160929",), ("2009350155506",),
    ("2010078095331", "2010009091648"), ("2010174085026",), ("2010265121752",),
    ("2010355172524",), ("2011073133259",), ("2011177032512",), ("2011271113734",),
    ("2012004120508",), ("2012088054726",), ("2012179063303",), ("2012277125453",),
    ("2013011073258",), ("2013098041711",), ("2013131215648",),
)  # fmt: skip
_COLUMNS = {
    "TIME": np.float64,
    "PDCSAP_FLUX": np.float32,
    "PDCSAP_FLUX_ERR": np.float32,
    "SAP_QUALITY": np.int32,
}


def parse_kepler(body: bytes) -> tuple[pa.Table, tuple[int, int, int]]:
    """Every cadence, NaNs included, and the file's KIC, quarter and data release."""
    if len(body) % 2880 or not body.startswith(b"SIMPLE"):
        raise BadReply(f"the reply is not a whole FITS file: {excerpt(body)[:60]}")
    try:
        with warnings.catch_warnings(action="ignore"), fits.open(io.BytesIO(body)) as file:
            kic, quarter, release = (file[0].header[k] for k in ("KEPLERID", "QUARTER", "DATA_REL"))
            rows = file["LIGHTCURVE"].data
            table = pa.table({name: rows[name].astype(kind) for name, kind in _COLUMNS.items()})
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise BadReply(f"the FITS file cannot be read ({error})") from error
    return table, (kic, quarter, release)


class Mast:
    def __init__(self, service: Service) -> None:
        assert isinstance(service.settings, MastService)
        self.service, self.settings = service, service.settings
        self.files = Ledger(service, "files", data_release=self.settings.data_release)

    def _checked(self, kic: int, quarter: int, body: bytes) -> pa.Table:
        table, found = parse_kepler(body)
        if found != (asked := (kic, quarter, self.settings.data_release)):
            raise self.service.refused(f"sent the KIC, quarter and release {found}, not {asked}")
        return table

    def quarter(self, kic: int, quarter: int) -> pa.Table:
        """No rows if the star was not observed then."""
        name = f"{kic:09d}"
        for stamp in STAMPS[quarter]:
            url = f"{self.settings.url}/{name[:4]}/{name}/kplr{name}-{stamp}_llc.fits"
            table = self.service.ask(partial(self._checked, kic, quarter), url, if_absent=NO_DATA)
            if len(table):
                break
        return table

    def by_key(self, keys: Sequence[str]) -> dict[str, pa.Table]:
        """For a key such as `757076 Q9`."""
        return {keys[0]: self.quarter(*map(int, keys[0].split(" Q")))}

    def download(self, kics: Sequence[str], quarters: Sequence[int]) -> Curves:
        """One curve a star and quarter, since each has its own flux level. Bands are Q0 to Q17."""
        wanted = [f"{kic} Q{q}" for kic in kics for q in sorted(set(quarters))]
        try:
            self.files.download(wanted, self.by_key)
        except GaveUp as error:
            raise GaveUp(f"{error}, or leave those stars out with kepler.skip") from error
        found = [key for key in wanted if self.files.status(key) == "ok"]
        points = [[column.to_numpy() for column in self.files[key].columns] for key in found]
        ids, bands = [key.split()[0] for key in found], [key.split()[1] for key in found]
        return from_points(ids, bands, points, "flux", "BKJD")
