"""MAST's search, by astroquery; and the K2 and TESS files that it finds."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import local
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from astropy.coordinates import SkyCoord
lazy from astroquery.mast import ObservationsClass
lazy from astroquery.mast.discovery_portal import PortalAPI

from twinlight.archives.ledger import NO_DATA, Ledger
from twinlight.archives.service import BadReply, Service, excerpt
from twinlight.core.errors import TwinlightError
from twinlight.io.read import Reading

_OBSERVATION = ["obsid", "target_name", "s_ra", "s_dec", "provenance_name", "sequence_number"]


def parse_light_curve(body: bytes) -> pa.Table:
    """Every cadence, and whether the pipeline's own quality cut keeps it."""
    if len(body) % 2880 or not body.startswith(b"SIMPLE"):
        raise BadReply(f"the reply is not a whole FITS file: {excerpt(body)[:60]}")
    with TemporaryDirectory() as folder:
        (file := Path(folder, "curve.fits")).write_bytes(body)
        try:
            every, cut = (next(Reading(file, None, own).parts())[1] for own in (True, False))
        except TwinlightError as error:
            raise BadReply(str(error).replace(str(file), "the file")) from error
    columns = {"time": every.time, "flux": every.value, "flux_err": every.error}
    return pa.table(columns | {"is_good": np.isfinite(cut.value)})


class Portal:
    def __init__(self, service: Service, radius_arcsec: float) -> None:
        self.service, self.radius_arcsec, self._threads = service, radius_arcsec, local()
        self.cones = Ledger(service, "positions", radius_arcsec=radius_arcsec)
        self.lists, self.files = Ledger(service, "targets"), Ledger(service, "files")

    def _client(self) -> Any:
        """One a thread, as it keeps state between a request and its parsing."""
        if not hasattr(self._threads, "client"):
            api, url = PortalAPI(self.service.session), self.service.settings.url.rstrip("/")
            api.MAST_REQUEST_URL = f"{url}/api/v0/invoke"
            api.COLUMNS_CONFIG_URL = f"{url}/portal/Mashup/Mashup.asmx/columnsconfig"
            self._threads.client = ObservationsClass()
            self._threads.client._portal_api_connection = api
        return self._threads.client

    def _observations(self, projects: Sequence[str], **criteria: Any) -> pd.DataFrame:
        criteria |= {"project": list(projects), "dataproduct_type": "timeseries"}

        def ask() -> pd.DataFrame:
            try:
                found = self._client().query_criteria(**criteria)
            except Exception:
                self._threads.__dict__.clear()  # it may have kept a bad list of columns
                raise
            return (
                found[_OBSERVATION].to_pandas()
                if len(found)
                else pd.DataFrame(columns=_OBSERVATION)
            )

        return self.service.through(ask).astype({"obsid": "str", "target_name": "str"})

    def stars_near(self, key: str) -> pa.Table:
        """The `target_name, ra, dec` of a project's stars, for a key such as `K2+Kepler ra dec`."""
        projects, ra, dec = key.split()
        centre, radius = SkyCoord(float(ra), float(dec), unit="deg"), self.radius_arcsec / 3600
        found = self._observations(projects.split("+"), coordinates=centre, radius=radius)
        stars = found.drop_duplicates("target_name").rename(columns={"s_ra": "ra", "s_dec": "dec"})
        return pa.Table.from_pandas(stars[["target_name", "ra", "dec"]], preserve_index=False)

    def products(self, keys: Sequence[str]) -> dict[str, pa.Table]:
        """The light-curve files for keys such as `TESS 358108509`, all of one project."""
        project, names = keys[0].split()[0], [own.split()[1] for own in keys]
        if (seen := self._observations([project], target_name=names)).empty:
            return dict.fromkeys(keys, NO_DATA)

        def ask() -> pd.DataFrame:
            # An observation's own dataURL is often a transit report, and not its light curve.
            listed = self._client().get_product_list(seen["obsid"].to_list())
            return listed["obsID", "dataURI"].to_pandas().astype("str")

        files = seen.merge(self.service.through(ask), left_on="obsid", right_on="obsID")
        files = files[files["dataURI"].str.endswith("lc.fits")].drop(columns=["obsid", "obsID"])
        return {
            key: pa.Table.from_pandas(files[files["target_name"] == name], preserve_index=False)
            for key, name in zip(keys, names, strict=True)
        }

    def file(self, uri: str) -> pa.Table:
        """Not by astroquery, which reports a failed download only in a manifest."""
        url = f"{self.service.settings.url.rstrip('/')}/api/v0.1/Download/file"
        return self.service.ask(parse_light_curve, url, if_absent=NO_DATA, params={"uri": uri})
