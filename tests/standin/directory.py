"""A few stars by name and number, as SIMBAD, VizieR and MAST's search would list them."""

import io
import re
from typing import NamedTuple

import numpy as np
from astropy.io import fits
from astropy.table import Table

from standin.kepler import KEPLER_STARS
from twinlight.archives.doctor import NUMBERED
from twinlight.archives.sky import ARCSEC, unit_vectors

ODD_NAME = "O'Neil's \"star\"; DROP ../x"
MAST_COLUMNS = {
    own: {"vot.datatype": "char"} for own in ("project", "dataproduct_type", "target_name")
}
FAST_MAS_A_YEAR = 800
# Each TESS star's sector, pipeline, end of file name and minutes a cadence.
TESS_FILES = (
    (1, "SPOC", "s_lc.fits", 2),
    (1, "SPOC", "a_fast-lc.fits", 1 / 3),
    (1, "QLP", "v01_llc.fits", 30),
    (1, "SPOC", "s_dvt.fits", 2),
    (2, "TESS-SPOC", "v1_lc.fits", 30),
    (2, "QLP", "v01_llc.fits", 10),
    (3, "ELEANOR", "v1_lc.fits", 30),
)


class Star(NamedTuple):
    name: str
    ra: float
    dec: float  # in 2000
    pmdec: float
    numbers: dict


class Directory:
    """Each is one of the ZTF sky's stars too. The third is fast, and the last two are a pair."""

    def __init__(self, sky):
        ztf = sky.stars[["meanra", "meandec"]].to_numpy()
        ra, dec = ztf[np.array([2, 3, 4, 5, 5, 6]) % len(ztf)].T
        pmdec = np.array([0, 0, FAST_MAS_A_YEAR, 0, 0, 0])
        dec = dec - pmdec * 19 / 3.6e6 + np.array([0, 0, 0, 0.2, -1.3, 0]) / 3600
        names = "RR Lyr", ODD_NAME, "Runner", "Pair A", "Pair B", "Pleiad"
        numbers = [{"KIC": kic, "TIC": 100 + n} for n, kic in enumerate(KEPLER_STARS)]
        numbers.append({kind: int(NUMBERED[kind]) for kind in ("EPIC", "TIC")})
        self.stars = list(map(Star, names, ra, dec, pmdec, numbers, strict=True))

    def named(self, upload):
        rows = [
            (row, star.name, star.ra, star.dec, 0.0, star.pmdec, "|".join(ids))
            for row, name in upload.iterrows("name_row", "name")
            for star in self.stars
            for ids in [
                [star.name, *(f"{k} {n}" for k, n in star.numbers.items() if star.pmdec == 0)]
            ]
            if name.casefold() == star.name.casefold()
        ]
        names = "name_row", "main_id", "ra", "dec", "pmra", "pmdec", "ids"
        return Table(rows=rows or None, names=names, dtype=[int, str, *[float] * 4, str])

    def numbered(self, query):
        """In a list, or None if the query is for another table."""
        tables = {"V/133/kic": "KIC", "IV/34/epic": "EPIC", "IV/39/tic82": "TIC"}
        if not (kind := tables.get(query["-source"])):
            return None
        asked = query[column := kind.replace("EPIC", "ID")].split(",")
        stars = [own for own in self.stars if str(own.numbers.get(kind)) in asked]
        rows = [(own.numbers[kind], own.ra, own.dec, 0.0, own.pmdec) for own in stars]
        names = column, "RAJ2000", "DEJ2000", "pmRA", "pmDE"
        return [Table(rows=rows or None, names=names, dtype=[int, *[float] * 4])]

    def _observations(self):
        for star in self.stars:
            for kind, number in star.numbers.items():
                project, name, year, files = {
                    "KIC": ("Kepler", f"kplr{number:09d}", 3, [(-1, "Kepler", "llc.fits", 30)]),
                    "EPIC": ("K2", f"ktwo{number}", 3, [(4, "K2", "c04_llc.fits", 29.4244)]),
                    "TIC": ("TESS", str(number), 0, TESS_FILES),
                }[kind]
                for n, (sector, pipeline, end, minutes) in enumerate(files):
                    yield {
                        **{"obsid": 10 * number + n, "project": project, "target_name": name},
                        **{"s_ra": star.ra, "s_dec": star.dec + star.pmdec * year / 3.6e6},
                        **{"provenance_name": pipeline, "sequence_number": sector},
                        "obsID": str(10 * number + n),
                        "dataURI": f"mast:{project}/{number}/{sector}/{minutes}/{name}-{end}",
                    }

    def searched(self, request):
        given, rows = request["params"], list(self._observations())
        for own in given.get("filters", ()):
            rows = [r for r in rows if r.get(own["paramName"], "timeseries") in own["values"]]
        if "position" in given:
            ra, dec, radius = map(float, given["position"].split(","))
            apart = [unit_vectors(r["s_ra"], r["s_dec"]) - unit_vectors(ra, dec) for r in rows]
            rows = [
                r for r, d in zip(rows, apart, strict=True) if d @ d < (3600 * radius * ARCSEC) ** 2
            ]
        if "obsid" in given:
            rows = [own for own in rows if own["obsID"] in given["obsid"].split(",")]
        kinds = {int: "int", str: "string"}
        fields = [
            {"name": name, "type": kinds.get(type(own), "float")}
            for name, own in next(self._observations()).items()
        ]
        paging = {"page": 1, "pagesFiltered": 1}
        return {"status": "COMPLETE", "msg": "", "data": rows, "fields": fields, "paging": paging}

    @staticmethod
    def file(uri):
        """Eight days, at a flux that gives the star away. Every hundredth cadence is flagged."""
        project, number, sector, minutes, _ = re.split("/", uri.removeprefix("mast:"))
        time = 1300 + 27 * int(sector) + np.arange(0, 8, float(minutes) / 1440)
        flux = int(number) % 1000 + 1000 + 20 * np.sin(9 * time)
        columns = [
            fits.Column("TIME", "D", array=time),
            fits.Column("PDCSAP_FLUX", "E", array=flux),
            fits.Column("PDCSAP_FLUX_ERR", "E", array=np.full(len(time), 0.1)),
            fits.Column("QUALITY", "J", array=np.arange(len(time)) % 100 == 0),
        ]
        header = fits.Header(
            {"MISSION": project, "SECTOR" if project == "TESS" else "CAMPAIGN": int(sector)}
        )
        hdus = [fits.PrimaryHDU(header=header), fits.BinTableHDU.from_columns(columns)]
        fits.HDUList(hdus).writeto(file := io.BytesIO())
        return file.getvalue()
