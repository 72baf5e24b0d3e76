"""Kepler's stars as MAST would send them, and their catalogues as VizieR and TASOC would."""

import io

import numpy as np
from astropy.io import fits

from twinlight.archives.doctor import KEPLER_STAR
from twinlight.archives.mast import STAMPS
from twinlight.simulate.kepler import simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings

KEPLER_STARS = (757076, 1026032, 3100006, 9726699, KEPLER_STAR)
QUARTER_OF_STAMP = {stamp: quarter for quarter, own in enumerate(STAMPS) for stamp in own}
MATHUR = "J/ApJS/229/30/catalog"


def _file(kic, quarter, release, time, flux):
    columns = [
        fits.Column("TIME", "D", array=time),
        fits.Column("PDCSAP_FLUX", "E", array=flux),
        fits.Column("PDCSAP_FLUX_ERR", "E", array=np.full(len(time), 0.1)),
        fits.Column("SAP_QUALITY", "J", array=np.isnan(flux) * 32),
    ]
    header = fits.Header({"KEPLERID": kic, "QUARTER": quarter, "DATA_REL": release})
    table = fits.BinTableHDU.from_columns(columns, name="LIGHTCURVE")
    fits.HDUList([fits.PrimaryHDU(header=header), table]).writeto(file := io.BytesIO())
    return file.getvalue()


class FiveStars:
    def __init__(self):
        kics = list(KEPLER_STARS)
        self.classes = {"starname": ["1026032", "fakerrlyr_1"], "starclass": ["ECLIPSE", "RRLYR"]}
        self.tables = {
            "J/A+A/687/A208/notes": {"Note": ["a", "b", "c"]},
            "J/A+A/687/A208/table1": {"KIC": kics[:2]},
            "J/ApJS/236/42/giants": {
                "KIC": kics[:3],
                "numax": [9.0, 50, 200],
                "log(g)": [1.9, 2.6, 3.2],
            },
            "J/MNRAS/493/1388/table1": {"KIC": kics[:2], "Per": [30.0, 40]},
            "J/MNRAS/493/1388/table2": {"KIC": kics[:1], "numax": [0.5], "Teff": [3800]},
            MATHUR: {
                "KIC": kics,
                "r_log(g)": [1, 0, 1, 1, 2],
                "n_log(g)i": ["AST", "KIC", "AST", "AST", "SPE"],
                "log(g)": [1.9, 2.6, 3.2, 5, 4.3],
            },
            "J/ApJS/241/29/table2": {
                "KIC": [9726699] * 60,
                "Q": [9] * 60,
                "Begin": 811.0 + np.arange(60),
                "End": 811.1 + np.arange(60),
            },
        }

    def rows(self):
        """What the config should expect of each table."""
        names = {
            "paunzen2024": "J/A+A/687/A208/table1",
            "yu2018": "J/ApJS/236/42/giants",
            "mathur2017": MATHUR,
            "yang2019": "J/ApJS/241/29/table2",
        }
        return {name: len(self.tables[own]["KIC"]) for name, own in names.items()}

    def file(self, kic, stamp, release=25):
        """Q3, Q4 and Q9; but 3100006 misses Q9, and only Kepler-90 has the short Q4."""
        quarter = QUARTER_OF_STAMP.get(stamp)
        wrong_q4 = quarter == 4 and (stamp == "2010009091648") != (kic == KEPLER_STAR)
        is_there = kic in KEPLER_STARS and quarter in (3, 4, 9) and (kic, quarter) != (3100006, 9)
        if wrong_q4 or not is_there:
            return None
        time = 90.0 * quarter + 0.0204336 * np.arange(4400)
        flux = np.where(np.arange(4400) % 100 == 0, np.nan, kic % 1000 + 1000 + np.sin(time))
        return _file(kic, quarter, release, time, flux)


class SimulatedField(FiveStars):
    """Enough stars for each of FALCO's tasks, in Q0 and, if they flare, Q1."""

    def __init__(self, stars):
        super().__init__()
        settings = SimulateKeplerSettings(stars=stars, quarters=1, cadences=1500)
        ((self.curves, labels, flares),) = simulate_kepler(settings)
        kic = lambda table: (table["source_id"].str[6:].astype(int) + 10**6).tolist()  # noqa: E731
        quiet, giants = labels["class"] == "non-variable", labels.dropna(subset="logg")
        variables = labels[~quiet & (labels["class"] != "")]
        self.classes = {"starname": kic(variables), "starclass": list(variables["class"])}
        self.tables |= {
            "J/A+A/687/A208/table1": {"KIC": kic(labels[quiet])},
            "J/ApJS/236/42/giants": {"KIC": kic(giants), "log(g)": list(giants["logg"])},
            MATHUR: {
                "KIC": kic(labels),
                "n_log(g)i": list(np.where(labels["logg"].notna(), "AST", "KIC")),
                "log(g)": list(labels["logg"].fillna(4.4)),
            },
            "J/ApJS/241/29/table2": {
                "KIC": kic(flares),
                "Q": [0] * len(flares),
                "Begin": list(flares["begin"]),
                "End": list(flares["end"]),
            },
        }

    def file(self, kic, stamp, release=25):
        quarter, curves = QUARTER_OF_STAMP[stamp], self.curves
        own = (curves.source_id == f"simkic{kic - 10**6:06d}") & (curves.band == f"Q{quarter}")
        return _file(kic, quarter, release, *curves.points(own.argmax())[:2]) if own.any() else None
