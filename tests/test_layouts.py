"""One star in the layouts of many surveys and programs, each after the format's description."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.io import fits

from twinlight import TwinlightError, classify, inspect, read

RNG = np.random.default_rng(5)
T = np.sort(58000 + RNG.choice(900, 60, replace=False) + RNG.uniform(0.1, 0.4, 60)).round(5)
M = (14 + 0.3 * np.sin(2 * np.pi * T / 3.7) + RNG.normal(0, 0.01, 60)).round(3)
F = (10 ** (0.4 * (23.9 - M))).round(2)
IS_BAD = np.arange(60) % 10 == 3


def lines(row, bad_row=None):
    """`row` is formatted with t (MJD), jd, m, f (microjanskys) and the row's number n."""
    return "".join(
        (bad_row if bad_row and IS_BAD[n] else row).format(
            t=t, jd=f"{t + 2400000.5:.5f}", m=m, f=f, n=n
        )
        + "\n"
        for n, (t, m, f) in enumerate(zip(T, M, F, strict=True))
    )


# The text, and the role and name of its value. Those with a second kind of row drop six.
TEXTS = {
    "AAVSO": (
        "JD,Magnitude,Uncertainty,Band,Observer Code,Comp Star 1,Comments,"
        "Validation Flag,Cmag,HJD,Star Name\n"
        + lines(
            "{jd},{m},0.01,V,AB{n},110,caf\udce9,V,11.0,,RR LYR",
            "{jd},<{m},,V,CD,95,,V,9.5,,RR Lyr",
        ),
        "mag Magnitude",
    ),
    "ASAS-3": (
        "# The All Sky Automated Survey\n# HJD-2450000, 5 apertures\n#ra= 17.0 17:00:00.1\n"
        "#     HJD      MAG_2  MAG_0  MER_2 MER_0 GRADE FRAME\n"
        + lines("  {t} {m} 9.0 0.01 0.5 A {n}", "  {t} {m} 9.0 0.01 0.5 D {n}"),
        "mag MAG_2",
    ),
    "ASAS-SN Sky Patrol 2": (
        "# ASAS-SN SkyPatrol ID: 1234\n#\n"
        "JD,Flux,Flux Error,Mag,Mag Error,Limit,FWHM,Filter,Quality,Camera\n"
        + lines("{jd},{f},1,{m},0.01,17.1,1.5,g,G,bi", "{jd},{f},1,{m},0.01,17.1,1.5,g,B,bj"),
        "mag Mag",
    ),
    "Gaia DR3": (
        "source_id,transit_id,g_transit_time,g_transit_flux,g_transit_flux_error,g_transit_mag,"
        "bp_obs_time,bp_flux,bp_flux_error,bp_mag,variability_flag_g_reject,rejected_by_photometry\n"
        + lines("42,9{n},{t},{f},9,{m},,,,,false,false", "42,9{n},{t},{f},9,{m},,,,,true,false"),
        "mag g_transit_mag, bp_mag",
    ),
    "Gaia Science Alerts": (
        "Gaia16aye\n#Date,JD(TCB),averagemag.\n"
        + lines("2016-01-01 10:00:00,{jd},{m}", "2016-01-01 10:00:00,{jd},untrusted"),
        "mag averagemag.",
    ),
    "NEOWISE": (
        "ra,dec,mjd,w1mpro,w1sigmpro,w1flux,w2mpro,qual_frame,nb,source_id,scan_id\n"
        + lines("10,10,{t},{m},0.01,5,9,10,1,s{n},a", "10,10,{t},{m},null,5,9,5,2,s{n},b"),
        "mag w1mpro",
    ),
    "AstroImageJ": (
        "\tLabel\tslice\tJ.D.-2400000\tJD_SOBS\tBJD_TDB\tAIRMASS\trel_flux_T1\trel_flux_C2\t"
        "rel_flux_err_T1\tSource-Sky_T1\tPeak_T1\n"
        + lines("{n}\tf{n}.fit\t{n}\t{t}\t{jd}\t{jd}\t1.2\t{f}\t0.5\t0.01\t{f}\t{f}"),
        "flux rel_flux_T1",
    ),
    "SNANA": (
        "SURVEY: DES\nSNID: 1234\nRA: 53.17 deg\nREDSHIFT_FINAL: 1.76 +- 0.53\n\nNOBS: 60\n"
        "VARLIST:  MJD  FLT FIELD FLUXCAL FLUXCALERR MAG MAGERR ZPT\n"
        + lines("OBS: {t} r NULL {f} 0.01 99 9 3{n}")
        + "END:\n",
        "flux FLUXCAL",
    ),
    "K2SFF": ("BJD - 2454833, Corrected Flux\n" + lines("{t},{f},"), "flux Corrected Flux"),
    "SuperWASP": (
        "HJD,camera,magnitude,magnitude error\n" + lines("{jd},101,{m},0.01"),
        "mag magnitude",
    ),
    "VizieR": (
        "#RESOURCE=yCat\n#Column\tHJD\t(F13.5)\n\n"
        "recno\tHJD\tl_Vmag\tVmag\te_Vmag\n \td\t \tmag\tmag\n"
        "--\t-----\t-\t-----\t-----\n" + lines("{n}\t{jd}\t \t{m}\t0.01", "{n}\t{jd}\t>\t{m}\t"),
        "mag Vmag",
    ),
    "Fink": (
        "i:objectId,i:jd,i:fid,i:magpsf,i:sigmapsf,d:tag\n"
        + lines("ZTF1,{jd},1,{m},0.01,valid", "ZTF1,{jd},1,{m},0.01,badquality"),
        "mag i:magpsf",
    ),
    "columns listed in comments": (
        "# 1 HJD  Heliocentric date\n# 2 MAG  Aperture magnitude\n# 3 X\n# 4 MAGERR\n"
        + lines("{jd} {m} 1{n}.5 0.01"),
        "mag MAG",
    ),
    "detrended and comparison fluxes": (
        "time,flux_detrended,raw_flux,comp_flux,flux_C2\n" + lines("{t},1.0{n},{f},5{n},6{n}"),
        "flux raw_flux",
    ),
    "an id first, and no header": (lines("star_a {t} {m} 0.01 V"), "mag col3"),
    "DASCH": (
        json.dumps(
            [
                "date_jd,magcal_local,magcal_magdep,magcal_local_rms,series",
                *lines("{jd},9,{m},0.01,a", "{jd},,,,mc").split(),
            ]
        ),
        "mag magcal_magdep",
    ),
    "Lasair": (
        json.dumps(
            {
                "objectId": "ZTF1",
                "objectData": {"ncand": 54},
                "candidates": [
                    {"jd": t + 2400000.5, "fid": 1}
                    | ({"diffmaglim": 20} if bad else {"magpsf": m, "sigmapsf": 0.01})
                    for t, m, bad in zip(T, M, IS_BAD, strict=True)
                ],
            }
        ),
        "mag magpsf",
    ),
}
WHOLE = ("AstroImageJ", "SNANA", "K2SFF", "SuperWASP", "columns", "detrended", "an id")


@pytest.mark.parametrize("layout", TEXTS)
def test_text_layouts(tmp_path, layout):
    text, chosen = TEXTS[layout]
    (file := tmp_path / "star.txt").write_text(text, errors="surrogateescape")
    role, name = chosen.split(" ", 1)
    kept = np.ones(60, bool) if layout.startswith(WHOLE) else ~IS_BAD
    curves = read(file)
    assert (len(curves), inspect(file)["columns"][role]) == (1, name)
    usable = np.isfinite(curves.value)
    np.testing.assert_allclose(curves.value[usable], (M if role == "mag" else F)[kept], rtol=1e-6)
    np.testing.assert_allclose(np.diff(curves.time[usable]), np.diff(T[kept]), atol=1e-6)


def fits_file(folder, *tables, **cards):
    hdus = [fits.BinTableHDU.from_columns(own, name=name) for name, own in tables]
    for hdu in hdus:
        hdu.header.update(cards)
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(folder / "star.fits")
    return folder / "star.fits"


def columns(**values):
    return [
        fits.Column(name, "J" if own.dtype.kind == "i" else "D", array=own)
        for name, own in values.items()
    ]


@pytest.mark.parametrize(
    ("cards", "others", "system"),
    [
        ({"SECTOR": 3, "BJDREFI": 2457000}, {"PDCSAP_FLUX": F, "SAP_FLUX": M}, "BTJD"),
        ({"QUARTER": 3, "BJDREFI": 2454833, "BJDREFF": 0.0}, {"PDCSAP_FLUX": F}, "BKJD"),
        ({}, {"RAW_FLUX": M, "CORR_FLUX": F, "PCA_FLUX": M}, "BTJD"),
        ({}, {"FLUX": F, "FRAW": M, "FRAW_ERR": M, "FCOR": M}, "BKJD"),
    ],
)
def test_space_photometry_gets_its_quality_cut(tmp_path, cards, others, system):
    file = fits_file(
        tmp_path, ("LC", columns(TIME=T - 56000, QUALITY=32 * IS_BAD, **others)), **cards
    )
    curves = read(file)
    assert curves.time_system == system
    np.testing.assert_allclose(curves.value, np.where(IS_BAD, np.nan, F), rtol=1e-6)
    np.testing.assert_allclose(read(file, keep_flagged=True).value, F, rtol=1e-6)


def test_fits_scaling_nulls_and_time_keywords(tmp_path):
    stored = np.where(IS_BAD, -32768, (1000 * (M - 14)).round()).astype(np.int16)
    own = [
        *columns(TIME=(T - 51910) * 86400 - 500),
        fits.Column("MAG", "I", null=-32768, array=stored),
    ]
    cards = {"MJDREFI": 51910, "MJDREFF": 0.0, "TIMEUNIT": "s", "TIMEZERO": 500}
    file = fits_file(tmp_path, ("GTI", columns(START=T)), ("LC", own), **cards)
    fits.setval(file, "TSCAL2", value=0.001, ext=2)
    fits.setval(file, "TZERO2", value=14.0, ext=2)
    curves = read(file)
    assert curves.time_system == "JD-2451910.5"
    np.testing.assert_allclose(curves.time, T - 51910, atol=1e-8)
    np.testing.assert_allclose(curves.value, np.where(IS_BAD, np.nan, M), rtol=1e-6)


@pytest.mark.parametrize(("names", "bands"), [(["V", "I"], ["I", "V"]), (["BEST", "APER1"], [""])])
def test_further_fits_tables_are_bands_or_else_apertures(tmp_path, names, bands):
    curves = read(
        fits_file(tmp_path, *((own, columns(MJD=T, MAG=M + n)) for n, own in enumerate(names)))
    )
    assert (curves.bands, len(curves.time)) == (bands, 60 * len(bands))


def test_snanas_separators_part_its_sources(tmp_path):
    time = np.concatenate([T, [-777], T, [-777]])
    curves = read(fits_file(tmp_path, ("PHOT", columns(MJD=time, FLUXCAL=np.resize(F, 122)))))
    assert [np.isfinite(curves.points(n)[1]).sum() for n in range(len(curves))] == [60, 60]


def test_joined_files_may_order_their_columns_differently(tmp_path):
    (file := tmp_path / "a.csv").write_text("mjd,mag\n1,15\n#2.5,99\nmag,mjd\n16,2\n")
    assert read(file).to_frame()[["time", "mag"]].to_numpy().tolist() == [[1, 15], [2, 16]]


@pytest.mark.parametrize(
    "header",
    ["mjd,g,g_err,r,r_err", "mjd,mag_g,magerr_g,mag_r,magerr_r", "JD,gmag,e_gmag,rmag,e_rmag"],
)
def test_wide_tables(tmp_path, header):
    (file := tmp_path / "a.csv").write_text(
        f"{header}\n" + lines("{t},{m},0.01,9,0.02", "{t},{m},0.01,,")
    )
    curves = read(file)
    assert (list(curves.band), list(curves.lengths)) == (["g", "r"], [60, 54])
    np.testing.assert_allclose(curves.error, [0.01] * 60 + [0.02] * 54)


def test_a_wide_table_with_times_for_each_band():
    curves = read({"mjd_g": T, "mag_g": M, "mjd_r": T + 0.01, "mag_r": M - 1})
    np.testing.assert_allclose(curves.time, np.append(T, T + 0.01))


def test_differences_gain_their_reference_flux():
    reference = 10 ** (0.4 * (23.9 - 14.0))
    table = pd.DataFrame({"jd": T, "forcediffimflux": F - reference, "zpdiff": 23.9})
    whole = read(table.assign(nearestrefmag=14.0, dnearestrefsrc=0.2))
    np.testing.assert_allclose(25 - 2.5 * np.log10(whole.value), M, atol=1e-4)
    alerts = {"mjd": T, "magpsf": 23.9 - 2.5 * np.log10(np.abs(F - reference)), "magnr": 14.0}
    np.testing.assert_allclose(read(alerts | {"isdiffpos": reference < F}).value, M, atol=1e-4)


@pytest.mark.parametrize(
    "table",
    [
        {"jd": T, "forcediffimflux": F},
        {"jd": T, "forcediffimflux": F, "zpdiff": 25, "nearestrefmag": 14, "dnearestrefsrc": 4},
        {"mjd": T, "magpsf": M, "fid": 1},
        {"mjd": T, "diff_flux": F},
        {"mjd": T, "flux": F - F.mean()},
    ],
)
def test_differences_with_no_reference_are_kept_but_never_classified(table):
    assert [inspect(table)[own] for own in ("usable_rows", "difference_sources")] == [60, 1]
    with pytest.raises(TwinlightError, match="difference flux"):
        classify(read(table).to_frame())


@pytest.mark.parametrize("is_raw", [True, False])
def test_a_zero_point_is_applied_only_to_a_flux_that_follows_it(is_raw):
    zero_point = np.random.default_rng(0).uniform(24, 26, 60)
    flux = F * 10 ** (0.4 * (zero_point - 25) * is_raw)
    np.testing.assert_allclose(read({"mjd": T, "flux": flux, "zp": zero_point}).value, F, rtol=1e-5)


def test_parts_per_million_are_not_differences():
    curves = read({"time": T, "flux (ppm)": 1e6 * (F / F.mean() - 1)})
    np.testing.assert_allclose(curves.value, F / F.mean(), rtol=1e-6)


def test_a_nest_within_a_nest_joins_a_stars_matches():
    points = [[{"mjd": t, "mag": m} for t, m in zip(T, M + n, strict=True)] for n in range(2)]
    matches = {"objectid": [1, 2], "filterid": [1, 2], "lc": points}
    curves = read(pa.table({"name": ["a", "b"], "ztf": [matches, None]}))
    assert (list(curves.source_id), curves.bands) == (["a", "a"], ["g", "r"])
    assert curves.problems == {"b": "its lists are empty"}


def test_a_reference_that_the_user_names_makes_differences_total():
    table = {"mjd": T, "m": 23.9 - 2.5 * np.log10(F - 5000), "mag5sig": 19.0}
    curves = read(table | {"star": 23.9 - 2.5 * np.log10(5000)}, {"reference_mag": "star"})
    np.testing.assert_allclose(curves.value, M, atol=1e-4)
