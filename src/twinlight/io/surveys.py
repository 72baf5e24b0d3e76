"""What is known of each survey's files. This is data alone; the logic is the same for all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple


class Cut(NamedTuple):
    """The rows in which a column passes a test. A file without the column has none."""

    column: str
    test: Literal["bits", "in", "not in", "<", ">", "blank"]
    value: Any = None

    def written(self, column: str) -> str:
        value = ", ".join(self.value) if isinstance(self.value, tuple) else self.value
        return f"{column} {self.test.replace('bits', '&')}" + f" {value}" * (value is not None)


@dataclass(frozen=True, eq=False)
class Survey:
    """Column names are separated by spaces, and compared without case or punctuation."""

    name: str
    source: str  # where the layout and the cuts are described
    has: str  # the columns that tell its files apart; `a|b` is either
    columns: Mapping[str, str] = field(default_factory=dict)  # by role, best first; "" for none
    why: str = ""  # the reason for the first choice of magnitude or flux
    rejects: tuple[Cut, ...] = ()
    limits: tuple[Cut, ...] = ()
    time_system: str = ""  # unless the file says otherwise
    band: str = ""
    bands: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # each one's own columns
    differences: str = ""  # the columns that hold difference photometry
    signed: str = ""  # magnitudes that are written negative for a negative flux
    one_star: str = ""  # ids of which a star may have several
    between_sources: float | None = None  # the time in a row that only parts two sources
    missions: tuple[str, ...] = ()  # as the header names them, if `has` is not enough
    is_whole: bool = True  # whether `has` proves the layout, so that other columns are harmless
    errors_mark_limits: bool = True


_TRUE = ("true", "t", "1")
KEPLER_BITS, _TESS_BITS, ZTF_BITS = 1_130_799, 17_087, 32_768
_BIT_MASKS = "lightkurve's default bit masks, after the Kepler Archive Manual and the TESS SDPDD"
_SPACE_FLUX = {"flux": "flux pdcsap_flux sap_flux", "flags": "quality sap_quality"}
_ZTF_FLAGS = "ZTF Science Data System Explanatory Supplement, light curve flags"
_CATFLAGS = Cut("catflags", "bits", ZTF_BITS)
_GAIA_TIME = "BJD-2455197.5"
_GAIA_REJECTS = tuple(
    Cut(name, "in", _TRUE)
    for name in ("rejected", "rejected_by_photometry", "rejected_by_variability")
)

SURVEYS = (  # the first that fits is taken
    Survey(
        "AAVSO",
        "AAVSO, International Database download",
        "jd magnitude observer_code|validation_flag",
        {"source_id": "star_name", "mag_err": "uncertainty hquncertainty", "flags": ""},
        rejects=(Cut("validation_flag", "in", ("t",)),),  # found discrepant
    ),
    Survey(
        "AAVSO extended format",
        "AAVSO, Extended File Format",
        "date mag|magnitude merr|magerr cname|kname|mtype",
        {"source_id": "name starid", "time": "date"},
    ),
    Survey(
        "ASAS-3",
        "the header of ASAS-3's photometry files",
        "hjd mag_0 mer_0",
        {"mag": "mag_#", "mag_err": "mer_#"},
        "ASAS-3 lists first the aperture that suits the star",
        rejects=(Cut("grade", "in", ("c", "d", "f")),),
        time_system="HJD-2450000",
        band="V",
    ),
    Survey(
        "ASAS-SN",
        "ASAS-SN, Sky Patrol 1 and 2 and the Variable Stars Database",
        "hjd|jd camera mag mag_err|mag_error flux flux_err|flux_error",
        {"mag": "mag", "flux": ""},
        rejects=(Cut("quality", "in", ("b",)),),
    ),
    Survey(
        "ATLAS",
        "ATLAS forced photometry server, output description",
        "mjd m ujy|mag5sig|dfitmag",
        {"mag": "m", "mag_err": "dm dfitmag", "flux": "ujy", "band": "f filt filter"},
        rejects=(Cut("err", ">", 0),),
        signed="m",
        errors_mark_limits=False,
    ),
    Survey(
        "WISE",
        "IRSA, NEOWISE Explanatory Supplement, cautionary notes on single exposures",
        "mjd w1mpro|w1mpro_ep",
        {
            "mag": "w1mpro w1mpro_ep",
            "mag_err": "w1sigmpro w1sigmpro_ep",
            "source_id": "name designation source_id_mf cntr_01",
            "flux": "",
        },
        "W1 is the deeper band",
        rejects=(
            Cut("qual_frame", "in", ("0",)),
            Cut("qi_fact", "<", 0.1),
            Cut("saa_sep", "<", 0),
            Cut("moon_masked", "in", ("10", "11", "1000", "1100", "1110", "1111")),
        ),
        limits=(Cut("mag_err", "blank"),),
    ),
    Survey(
        "AstroImageJ",
        "Collins et al. 2017, AJ 153, 77",
        "rel_flux_T1",
        {"flux": "rel_flux_T1", "mag": "", "ra": "", "dec": ""},
        "T1 is the target, and the others are comparison stars",
    ),
    Survey(
        "Muniwin",
        "C-Munipack, light curve files",
        "v-c s1",
        {"mag": "v-c", "mag_err": "s1"},
        "it is the target less its comparison star",
    ),
    Survey(
        "Gaia",
        "Gaia DR3 data model, epoch_photometry",
        "g_transit_time",
        rejects=_GAIA_REJECTS,
        time_system=_GAIA_TIME,
        bands={
            band: {
                "time": "g_transit_time" if band == "G" else f"{band}_obs_time",
                "mag": f"{prefix}_mag",
                "flux": f"{prefix}_flux",
                "flux_err": f"{prefix}_flux_error",
                "rejected_by_variability": f"variability_flag_{band}_reject",
            }
            for band, prefix in (("G", "g_transit"), ("BP", "bp"), ("RP", "rp"))
        },
    ),
    Survey(
        "Gaia",
        "Gaia DR2 data model, light_curve; and DR1's phot_variable_time_series_gfov",
        "rejected_by_photometry|g_magnitude time|observation_time",
        rejects=_GAIA_REJECTS,
        time_system=_GAIA_TIME,
    ),
    Survey(
        "Gaia Science Alerts",
        "Gaia Science Alerts, light curve download",
        "jd averagemag",
        {"mag": "averagemag"},
        band="G",
    ),
    Survey(
        "Pan-STARRS",
        "MAST, PS1 Detection table fields",
        "obstime psfflux filterid|filter",
        {"flux": "psfflux", "zero_point": "", "time": "obstime"},
        "it is in janskys already, so no zero point is applied",
        rejects=(Cut("psfqfperfect", "<", 0.85),),
        time_system="MJD",
    ),
    Survey(
        "SNANA",
        "SNANA manual, data files",
        "mjd fluxcal",
        {"flux": "fluxcal", "mag": "", "zero_point": ""},
        "it is calibrated already, and keeps what is too faint for a magnitude",
        differences="fluxcal",
        between_sources=-777,
    ),
    Survey(
        "ZTF forced photometry",
        "Masci et al. 2023, arXiv:2305.16279",
        "jd forcediffimflux",
        {"flux": "forcediffimflux", "mag": ""},
        rejects=(
            Cut("infobitssci", ">", 33_554_431),
            Cut("scisigpix", ">", 25),
            Cut("sciinpseeing", ">", 4),
        ),
        differences="forcediffimflux",
    ),
    Survey(
        "ZTF alerts",
        "ZTF Avro alert schema, as ALeRCE, Fink and Lasair serve it",
        "magpsf|magpsf_corr|mag_corr fid|isdiffpos|sigmapsf",
        {"mag": "magpsf_corr mag_corr dc_mag magpsf mag", "flux": "", "flags": ""},
        "it includes the reference image's light",
        rejects=(Cut("tag", "in", ("badquality",)),),
        differences="magpsf mag",
        errors_mark_limits=False,  # ALeRCE writes 100 where it cannot correct an error
    ),
    Survey(
        "ANTARES",
        "ANTARES client, locus light curves",
        "ant_mjd ant_mag",
        {"time": "ant_mjd", "mag": "ant_mag_corrected ant_mag", "band": "ant_passband"},
        "it includes the reference image's light",
        differences="ant_mag",
    ),
    Survey(
        "Rubin",
        "Rubin Observatory, Science Data Model schemas",
        "midpointmjdtai|expmidptmjd psfflux|scienceflux",
        {"flux": "scienceflux psfflux", "mag": "", "source_id": "dia_object_id object_id"},
        "it is measured on the image itself, not on a difference",
        rejects=tuple(
            Cut(name, "in", _TRUE)
            for name in ("psfFlux_flag", "pixelFlags_saturatedCenter", "pixelFlags_crCenter")
        ),
    ),
    Survey(
        "StarEmbed",
        "Li et al. 2025, StarEmbed dataset card",
        "mjd target past_feat_dynamic_real",
        {"mag": "target", "mag_err": "past_feat_dynamic_real"},
    ),
    Survey(
        "DASCH",
        "DASCH DR7, light curve columns",
        "magcal_magdep",
        {"mag": "magcal_magdep", "mag_err": "magcal_local_rms magcal_magdep_rms", "ra": ""},
        "it is DASCH's preferred calibration",
        errors_mark_limits=False,
    ),
    Survey(
        "SuperWASP",
        "NASA Exoplanet Archive, SuperWASP documentation",
        "tammag2|tamflux2",
        {"mag": "tammag2", "flux": "tamflux2", "time": "hjd tmid", "flags": ""},
        "it is corrected for systematic errors",
    ),
    Survey(
        "INTEGRAL OMC",
        "OMC archive, data description",
        "barytime mag_v",
        {"time": "barytime", "mag": "mag_v"},
        time_system="BJD-2451544.5",
        band="V",
    ),
    Survey(
        "PTF",
        "IRSA, PTF light curve table",
        "obsmjd mag_autocorr",
        {"mag": "mag_autocorr", "mag_err": "magerr_auto"},
        rejects=(Cut("goodflag", "in", ("0",)),),
        one_star="oid",
    ),
    Survey(
        "Catalina",
        "Catalina Surveys DR2, cone search",
        "masterid|id mjd mag magerr blend",
        one_star="masterid id",
    ),
    Survey(
        "TESS QLP",
        "Huang et al. 2020, RNAAS 4, 204",
        "sap_flux kspsap_flux|det_flux",
        {"flux": "sap_flux", "flux_err": "kspsap_flux_err det_flux_err", "flags": "quality"},
        "QLP's other fluxes are high-pass filtered",
        rejects=(Cut("flags", "not in", ("0",)),),
        time_system="BTJD",
    ),
    Survey(
        "TESS TGLC",
        "Han & Brandt 2023, AJ 165, 71",
        "aperture_flux cal_aper_flux",
        {"flux": "aperture_flux"},
        "the calibrated fluxes are detrended over one day",
        rejects=(Cut("tess_flags", "bits", _TESS_BITS), Cut("tglc_flags", ">", 0)),
        time_system="BTJD",
    ),
    Survey(
        "TESS eleanor",
        "Feinstein et al. 2019, PASP 131, 094502",
        "raw_flux corr_flux",
        {"flux": "corr_flux", "flux_err": "flux_err"},
        rejects=(Cut("quality", "not in", ("0",)),),
        time_system="BTJD",
    ),
    Survey(
        "TESS TASOC",
        "Handberg et al. 2021, AJ 162, 170",
        "flux_raw flux_corr",
        {"flux": "flux_corr"},
        rejects=(Cut("quality", "bits", 1), Cut("pixel_quality", "bits", _TESS_BITS)),
        time_system="BTJD",
    ),
    Survey(
        "TESS CDIPS",
        "Bouma et al. 2019, ApJS 245, 13",
        "tmid_bjd irm1",
        {"mag": "irm1", "mag_err": "ire1", "flux": ""},
        "it is not detrended",
        rejects=(Cut("irq1", "not in", ("g", "0")),),
    ),
    Survey(
        "TESS PATHOS",
        "Nardiello et al. 2019, MNRAS 490, 3806",
        "psf_flux_cor",
        {"flux": "psf_flux_cor"},
        rejects=(Cut("dquality", "bits", _TESS_BITS),),
        time_system="BTJD",
    ),
    Survey(
        "K2 EVEREST",
        "Luger et al. 2018, AJ 156, 99",
        "fraw fcor fraw_err",
        {"flux": "flux fcor", "flux_err": "fraw_err"},
        rejects=(Cut("quality", "bits", KEPLER_BITS),),
        time_system="BKJD",
    ),
    Survey(
        "K2SFF",
        "Vanderburg & Johnson 2014, PASP 126, 948",
        "fraw fcor",
        {"flux": "fcor"},
        rejects=(Cut("moving", ">", 0),),
        time_system="BKJD",
    ),
    Survey(
        "K2VARCAT",
        "Armstrong et al. 2015, A&A 579, A19",
        "aptflux detflux",
        {"flux": "detflux"},
        time_system="BKJD",
    ),
    Survey(
        "TESS",
        _BIT_MASKS,
        "quality|sap_quality flux|pdcsap_flux|sap_flux",
        _SPACE_FLUX,
        rejects=(Cut("flags", "bits", _TESS_BITS),),
        missions=("TESS",),
    ),
    Survey(
        "Kepler and K2",
        _BIT_MASKS,
        "quality|sap_quality flux|pdcsap_flux|sap_flux",
        _SPACE_FLUX,
        rejects=(Cut("flags", "bits", KEPLER_BITS),),
        missions=("Kepler", "K2"),
    ),
    Survey(
        "Kepler and K2",
        _BIT_MASKS,
        "quality|sap_quality pdcsap_flux|sap_flux|cadenceno kic|kepid|epic|quarter|campaign",
        _SPACE_FLUX,
        rejects=(Cut("flags", "bits", KEPLER_BITS),),
        is_whole=False,
    ),
    Survey(
        "TESS",
        _BIT_MASKS,
        "quality pdcsap_flux|sap_flux|cadenceno tic|ticid|sector",
        _SPACE_FLUX,
        rejects=(Cut("flags", "bits", _TESS_BITS),),
        is_whole=False,
    ),
    # Only the bits that both reject. One of TESS's is Kepler's cosmic ray, which marks flares too.
    Survey(
        "Kepler or TESS",
        _BIT_MASKS,
        "quality|sap_quality pdcsap_flux|sap_flux|cadenceno",
        _SPACE_FLUX,
        rejects=(Cut("flags", "bits", KEPLER_BITS & _TESS_BITS),),
        is_whole=False,
    ),
    Survey(
        "ZTF",
        _ZTF_FLAGS,
        "catflags oid|objectid filtercode|filterid",
        rejects=(_CATFLAGS,),
        one_star="oid",
    ),
    Survey("ZTF", _ZTF_FLAGS, "catflags", rejects=(_CATFLAGS,), one_star="oid", is_whole=False),
)
UNKNOWN = Survey("", "", "", one_star="oid", is_whole=False)
