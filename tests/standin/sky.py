"""The stars that the stand-in knows, and their photometry as IRSA would send it."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from twinlight.archives.doctor import ZTF_OIDS, ZTF_STAR
from twinlight.archives.sky import ARCSEC, unit_vectors
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

ALERCE_NAMES = {"RRab": "RRLab", "RRc": "RRLc", "RS CVn": "RSCVn", "SN Ia": "SNIa"}
IRSA_HEADER = (
    b"oid,expid,hjd,mjd,mag,magerr,catflags,filtercode,ra,dec,chi,sharp,filefracday,field,ccdid,"
    b"qid,limitmag,magzp,magzprms,clrcoeff,clrcounc,exptime,airmass,programid\n"
)
_REST = (
    "1.15999997,-0.118000001,20180923395787,1342,0x8,0x4,20.0400009,26.0874596,0.0367406756,"
    "-0.0336680673,7.97045359e-05,30,1.45899999,2\n"
)
# Each star's oids: band, which rows of the band's curve, and arcseconds north of the star.
_OIDS = (
    ("r", slice(None), 0.2),
    ("g", slice(None), 0.15),
    ("r", slice(0, None, 8), 0.05),  # an overlapping field: nearer, but shorter
    ("i", slice(None), 0.1),  # only every other star
    ("r", slice(None), -1.3),  # a neighbour, of every fifth star
)


@cache
def _templates():
    return next(simulate(SimulateSettings(sources=140, median_points=680)))


@cache
def _rows(template, kind):
    """CSV rows with the oid and the position left open."""
    curves, _ = _templates()
    band, rows, _ = _OIDS[kind]
    index = 3 * template + "gir".index(band)
    columns = (*curves.points(index), curves.flags[curves.rows(index)])
    time, mag, error, flags = (column[rows] for column in columns)
    lines = [
        f"@,{round(t * 1e5) + kind},{t + 2400000.5:.10f},{t - 0.002:.12f},"
        f"{m + 3 * (kind == 4):.7f},{e:.9f},{flag},z{band},#,{_REST}"
        for t, m, e, flag in zip(time, mag, error, flags, strict=True)
    ]
    return "".join(lines).encode(), len(lines)


class Sky:
    """`class_sizes` stars, by the paper's class names.

    Every 13th is outside the survey, every 17th has a second ALeRCE name, and the longest oid of
    every 29th turns out to have no epochs.
    """

    def __init__(self, class_sizes):
        rng, labels = np.random.default_rng(0), _templates()[1]
        names = np.repeat(list(class_sizes), list(class_sizes.values()))
        pools = labels.groupby("class").indices
        self.stars = pd.DataFrame(
            {
                "oid": [f"ZTF18a{number:06d}" for number in range(len(names))],
                "class": [ALERCE_NAMES.get(name, name) for name in names],
                "template": [rng.choice(pools.get(name, [0])) for name in names],
                "probability": rng.integers(250, 300, len(names)) / 500,  # so, many ties
                "meanra": rng.uniform(0, 360, len(names)),
                "meandec": np.degrees(np.arcsin(rng.uniform(-0.4, 0.99, len(names)))),
            }
        )
        self.stars.loc[1, ["meanra", "meandec"]] = list(map(float, ZTF_STAR.split()))
        self.stars["simbad"] = labels["simbad_type"].to_numpy()[self.stars["template"]]
        twins = self.stars[::17][lambda stars: stars["class"] != "SNIa"]
        twins = twins.assign(oid=twins["oid"] + "b", meandec=twins["meandec"] + 0.3 / 3600)
        self.alerce = pd.concat([self.stars, twins], ignore_index=True)
        self._places = self.stars[["meanra", "meandec"]].to_numpy()
        self._template = self.stars["template"].to_numpy()
        self._tree = KDTree(unit_vectors(*self._places.T))

    def nearest(self, ra, dec, radius_arcsec):
        distance, star = self._tree.query(unit_vectors(ra, dec))
        return int(star) if distance <= radius_arcsec * ARCSEC else None

    @staticmethod
    def oid(star, kind):
        return (
            int(ZTF_OIDS[kind])
            if star == 1 and kind < 2
            else 600_000_000_000_000 + 10 * star + kind
        )

    def objects(self, ra, dec, radius_deg):
        """(oid, ra, dec, filtercode, nobsrel) of each oid in a cone."""
        star = self.nearest(ra, dec, radius_deg * 3600 + 2)
        if star is None or star % 13 == 0:
            return []
        star_ra, star_dec = self._places[star]
        found = []
        for kind, (band, _, north) in enumerate(_OIDS):
            at = star_ra, star_dec + north / 3600
            inside = np.linalg.norm(unit_vectors(*at) - unit_vectors(ra, dec)) <= np.radians(
                radius_deg
            )
            if inside and not (kind == 3 and star % 2) and not (kind == 4 and star % 5):
                found.append(
                    (self.oid(star, kind), *at, f"z{band}", _rows(self._template[star], kind)[1])
                )
        return found

    def epochs(self, oid):
        if str(oid) in ZTF_OIDS:
            star, kind = 1, ZTF_OIDS.index(str(oid))
        else:
            star, kind = divmod(oid - 600_000_000_000_000, 10)
        if not 0 <= star < len(self.stars) or (star % 29 == 0 and kind == 0):
            return b""
        ra, dec = self._places[star]
        place = f"{ra:.14f},{dec + _OIDS[kind][2] / 3600:.15f}".encode()
        return _rows(self._template[star], kind)[0].replace(b"@", b"%d" % oid).replace(b"#", place)
