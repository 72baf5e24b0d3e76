"""One light curve, as each survey and library would hand it over."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from astropy.time import Time
from astropy.timeseries import TimeSeries
from standin.kepler import FiveStars

from twinlight import TwinlightError, inspect, read
from twinlight.curves.bands import stitched
from twinlight.curves.container import concatenated
from twinlight.io import formats
from twinlight.io.read import Reading

GAIA_ID = "5284240582308398081"
TIME, MAG, ERROR = [58000.25, 58001.5, 58002.75], [15.5, 16.25, 15.75], [0.02, 0.03, 0.04]


def assert_is_the_curve(curves, source_id=GAIA_ID, band="r"):
    assert (list(curves.source_id), list(curves.band)) == ([source_id], [band])
    assert (list(curves.time), list(curves.value), curves.kind) == (TIME, MAG, "magnitude")
    np.testing.assert_allclose(curves.error, ERROR, rtol=1e-6)


def text_file(folder, header, *columns, name="star.csv", separator=","):
    lines = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("\n".join([header, *lines]).lstrip("\n") + "\n")
    return folder / name


@pytest.mark.parametrize(
    "kind", ["fits", "votable", "ascii.ecsv", "ascii.ipac", "parquet", "memory"]
)
def test_astropy_tables_in_every_format(tmp_path, kind):
    table = Table({"source_id": [int(GAIA_ID)] * 3, "band": ["r"] * 3, "mjd": TIME, "mag": MAG})
    table["mag_err"] = ERROR
    if kind != "memory":
        table.write(tmp_path / "no suffix", format=kind)
    assert_is_the_curve(read(table if kind == "memory" else tmp_path / "no suffix"))


@pytest.mark.parametrize(
    "header",
    [
        "HJD-2450000,Vmag,e_Vmag,Filt",  # VizieR
        "i:jd,i:magpsf,i:sigmapsf,i:fid",  # Fink
        "JD,Magnitude,Uncertainty,Band",  # AAVSO
        "BJD_TDB,unforced_mag,unforced_mag_error,phot_filter",
        "obsmjd,mag_autocorr,magerr_auto,fid",  # PTF
    ],
)
def test_survey_names(tmp_path, header):
    band = [2 if "fid" in header else "r"] * 3
    assert_is_the_curve(read(text_file(tmp_path, header, TIME, MAG, ERROR, band)), "star")


def test_a_column_for_each_band_gives_each_band_unless_one_is_named(tmp_path):
    blue = [17, "", 18]
    file = text_file(tmp_path, "mjd,Bmag,e_Bmag,Vmag,e_Vmag", TIME, blue, ERROR, MAG, ERROR)
    curves = read(file)
    assert (curves.bands, list(curves.points(0)[1])) == (["B", "V"], [17, 18])
    assert_is_the_curve(curves.select(curves.band == "V"), "star", "V")
    assert_is_the_curve(read(file, {"mag": "Vmag"}), "star", "V")


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("preamble", ["", "# OGLE-IV, I band", "# The magnitude against the time"])
def test_no_header(tmp_path, separator, preamble):
    file = text_file(tmp_path, preamble, TIME, MAG, ERROR, name="a.dat", separator=separator)
    (packed := tmp_path / "a.dat.gz").write_bytes(gzip.compress(file.read_bytes()))
    assert_is_the_curve(read(file), "a", "")
    assert_is_the_curve(read(packed), "a", "")


def test_no_header_is_refused_if_it_could_be_flux(tmp_path):
    file = text_file(tmp_path, "", TIME, [1.0, 0.99, 1.01], ERROR, separator=" ")
    with pytest.raises(TwinlightError, match=r"no header.*found: col1, col2"):
        read(file)
    assert read(file, {"time": "col1", "flux": "col2"}).kind == "flux"


@pytest.mark.parametrize("layout", ["lists", "struct of lists", "list of structs"])
def test_nested_parquet_with_nulls(tmp_path, layout):
    points = [
        {"mjd": TIME, "mag": MAG, "magerr": ERROR},
        None,
        {"mjd": [1.0, None], "mag": [None, 9.0], "magerr": None},
    ]
    if layout == "lists":
        nested = {name: [own and own[name] for own in points] for name in points[0]}
    elif layout == "struct of lists":
        nested = {"lc": points, "mag": [0.0] * 3}  # a catalogue's mean magnitude
    else:
        rows = [pd.DataFrame(own).to_dict("records") if own else None for own in points]
        nested = {"lc": rows}
    table = pa.table({"objectid": [int(GAIA_ID), 2, 3], "filterid": [2, 2, 1], **nested})
    pq.write_table(table, tmp_path / "a.parquet")
    for source in (tmp_path / "a.parquet", table, table.to_pandas()):
        curves = read(source)
        assert_is_the_curve(curves.select(curves.source_id == GAIA_ID))
        assert curves.problems == {"2": "its lists are empty"}
        np.testing.assert_equal(curves.points(0), ([1, np.nan], [np.nan] * 2, [np.nan] * 2))


def test_lists_of_unequal_length_cost_only_their_source():
    table = pa.table(
        {"id": ["bad", "007"], "mjd": [[1.0, 2.0], TIME], "mag": [[9.0], MAG], "err": [None, ERROR]}
    )
    assert_is_the_curve(curves := read(table), "007", "")
    assert curves.problems == {"bad": "its lists differ in length"}


def test_a_time_series_as_lightkurve_makes_them():
    flux = MaskedColumn([10.0, 11, 12], mask=[0, 1, 0], unit=units.electron / units.s)
    series = TimeSeries(
        time=Time(TIME, format="mjd"), data={"flux": flux}, meta={"TICID": 42, "SECTOR": 7}
    )
    curves = read(series)
    assert (curves.source_id[0], curves.band[0], curves.kind) == ("42", "S7", "flux")
    np.testing.assert_equal(curves.points(0)[:2], (TIME, [10, np.nan, 12]))


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"Time (h)": [0, 36], "mag": 9}),
        Table({"time": [0, 129600] * units.s, "mag": [9, 9]}),
        pd.DataFrame({"time": ["1858-11-17T00:00:00", "1858-11-18 12:00"], "mag": 9}),
        pd.DataFrame({"time": pd.to_datetime(["1858-11-17 00:00", "1858-11-18 12:00"]), "mag": 9}),
    ],
)
def test_times_become_days(table):
    np.testing.assert_allclose(read(table).time, [0, 1.5])


@pytest.mark.parametrize(
    ("name", "values"),
    [("l_mag", ["", "<", ""]), ("is_limit", [0, 1, 0]), ("mag5sig", [19, 16, 19])],
)
def test_limits_are_not_detections(name, values):
    table = pd.DataFrame({"mjd": TIME, "mag": MAG, name: values})
    np.testing.assert_equal(read(table).value, [15.5, np.nan, 15.75])
    assert inspect(table)["dropped"] == {"upper limit": 1}


def test_alerts_fall_back_to_difference_magnitudes_and_keep_their_sign():
    table = pd.DataFrame(
        {"mjd": TIME, "magpsf_corr": np.nan, "magpsf": [20, 22.5, 20], "isdiffpos": "t"}
    )
    assert list(read(table).value) == [20, 22.5, 20]
    np.testing.assert_allclose(
        read(table.assign(isdiffpos=list("tft"))).value, [100, -10, 100], 1e-6
    )


def test_a_row_number_is_not_an_id():
    assert len(read(pd.DataFrame({"id": range(30), "time": range(30), "mag": 9}))) == 1


@pytest.mark.parametrize("name", ["name", "ps1_objid", "Gaia DR3 ID", "designation"])
def test_sources_are_not_pooled_for_want_of_a_usual_id(name):
    table = pd.DataFrame({"id": range(30), name: list("abc") * 10, "time": range(30), "mag": 9})
    assert list(read(table).source_id) == ["a", "b", "c"]


def test_a_last_chunk_with_no_repeated_id_keeps_its_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "CHUNK_CELLS", 135)
    file = text_file(tmp_path, "id,time,mag", np.arange(60) % 20, range(60), [9] * 60)
    assert list(read(file).lengths) == [3] * 20


def test_kepler_quarters_in_separate_files_are_one_star(tmp_path):
    for stamp in ("2009350155506", "2011177032512"):
        (tmp_path / f"{stamp}.fits").write_bytes(FiveStars().file(757076, stamp))
    curves = read(tmp_path / "*.fits")
    assert (list(curves.source_id), curves.bands) == (["757076"] * 2, ["Q3", "Q9"])
    flux = fits.getdata(tmp_path / "2009350155506.fits")["PDCSAP_FLUX"]
    assert flux.dtype.byteorder == ">"
    np.testing.assert_array_equal(curves.points(0)[1], flux)
    joined = stitched(curves)
    assert (joined.bands, np.nanmedian(joined.value)) == (["Kepler"], pytest.approx(1))


@pytest.mark.parametrize("kind", ["fits", "votable", "parquet", "csv"])
def test_a_truncated_file_is_named(tmp_path, kind):
    file = tmp_path / f"cut.{kind}"
    Table({"time": 58000.5 + np.arange(3000), "mag": [15.25] * 3000, "err": [0.1] * 3000}).write(
        file, format=kind
    )
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) - 9 if kind == "csv" else len(whole) // 2])
    with pytest.raises(TwinlightError, match=rf"cut.{kind} .*(damaged|cut short)"):
        read(file)


def test_a_bad_file_in_a_folder_becomes_a_reason(tmp_path):
    for number in range(30):
        text_file(tmp_path, "mjd,mag,err", TIME, MAG, ERROR, name=f"{number:03d}.csv")
    (tmp_path / "015.csv").write_bytes(bytes(range(256)))
    (tmp_path / "README.md").write_text("not a curve")
    curves = read(tmp_path)
    assert (len(curves), list(curves.problems)) == (29, ["015"])
    assert_is_the_curve(curves.select(curves.source_id == "007"), "007", "")


def test_namesakes_in_two_folders_are_not_pooled(tmp_path):
    for band in "IV":
        text_file(tmp_path, "", TIME, MAG, ERROR, name=f"{band}/star.dat", separator=" ")
    assert list(read(tmp_path).lengths) == [3, 3]


def test_one_source_is_not_joined_across_time_systems(tmp_path):
    text_file(tmp_path, "id,jd,mag", "sss", TIME, MAG, name="a.csv")
    text_file(tmp_path, "id,mjd,mag", "sss", TIME, MAG, name="b.csv")
    curves = read(tmp_path)
    assert list(curves.lengths) == [3]
    assert "MJD times" in curves.problems["b"]


def test_a_folder_of_magnitudes_and_fluxes_keeps_each_sign(tmp_path):
    text_file(tmp_path, "mjd,mag", TIME, [20, 22.5, 99.99], name="a.csv")
    text_file(tmp_path, "mjd,flux", TIME, [100, 10, 1], name="b.csv")
    np.testing.assert_allclose(read(tmp_path).merged().value, [100, 10, np.nan, 100, 10, 1], 1e-6)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_shuffled_rows_stream_as_whole_sources(survey, tmp_path, monkeypatch, suffix):
    table = survey[0].to_frame().sample(frac=1, random_state=0)
    getattr(table, f"to_{suffix}")(tmp_path / "a", index=False)
    monkeypatch.setattr(formats, "CHUNK_CELLS", 18_000)
    batches = list(Reading(tmp_path / "a").batches(points=2000))
    assert len(batches) > 5
    assert sum(len(set(batch.source_id)) for batch in batches) == len(survey[1])
    found, given = (
        own.sort_values(["source_id", "band", "time", "mag"], ignore_index=True)
        for own in (concatenated(batches).to_frame(), table)
    )
    pd.testing.assert_frame_equal(found, given)


def test_real_survey_exports(shared):
    folder = shared / "data/formats"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        found = inspect(folder / name, keep_flagged=True)  # as its counts have no quality cut
        if name.startswith("atlas"):  # and those fainter than the file's own limit
            table = pd.read_csv(folder / name, sep=r"\s+")
            expected["usable_rows"] = ((table["m"] > 0) & (table["m"] < table["mag5sig"])).sum()
        assert (found["rows"], found["usable_rows"]) == (expected["rows"], expected["usable_rows"])
        assert found["median_value"] == pytest.approx(expected["median_usable_value"], abs=1e-4)
        assert found["columns"][f"{expected['value_kind']}_err"] == expected["error"]
        assert found["sources"] == bool(expected["rows"])
    missions = inspect(shared / "data/kepler/fits/*.fits")
    assert (missions["files"], missions["unreadable"]) == (16, {})
