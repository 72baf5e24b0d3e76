import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import in_shards, read_cache

from twinlight import TwinlightError, read
from twinlight.curves.cache import shard_paths, write_cache
from twinlight.io.labels import labels_for, match_labels, read_labels
from twinlight.io.writing import write_csv

CLEAN = """source_id,band,time,mag,mag_err
007,r,58000.25,15.5,0.02
5284240582308398081,g,58001.5,16.25,0.03
007,r,58002.75,15.75,0.04
"""
HEADER, BODY = CLEAN.split("\n", 1)
SAVED_AS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": "# " + CLEAN.replace(",", "   "),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "capitals and units": "Source ID, Filter, Time (d), MAG, Mag Err\n" + BODY.replace(",", ", "),
    "title": "Time and mag of my stars\n\n" + CLEAN,
    "title of numbers": "Field 271.25 -29.5\nSeasons 2023 2024\n\n" + CLEAN,
    "empty rows": HEADER + "\n,,,,\n\n" + BODY + ",,,,\n",
    "comments and a repeated header": CLEAN.replace("\n007", f"\n# next\n{HEADER}\n007"),
    "a row of units": HEADER + "\n,,d,mag,mag\n" + BODY,
    "grouped thousands": CLEAN.replace(",", ";").replace(".", ",").replace(";58", ";58."),
    "a total": CLEAN + "Total,,174004.5,47.5,0.09\n",
    "quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.split()),
    "a line break in a cell": CLEAN.replace("\n007", '\n"007\n"', 1),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "ZTF's band names": CLEAN.replace(",r,", ",zr,").replace(",g,", ",ZTF_g,"),
}


@pytest.fixture
def file(tmp_path):
    def save(text):
        (tmp_path / "stars.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "stars.csv"

    return save


@pytest.mark.parametrize("text", [CLEAN, *SAVED_AS.values()], ids=["clean", *SAVED_AS])
def test_a_file_reads_the_same_however_it_was_saved(file, text):
    curves = read(file(text))
    assert list(curves.source_id) == ["007", "5284240582308398081"]
    assert list(curves.band) == ["r", "g"]
    assert list(curves.time) == [58000.25, 58002.75, 58001.5]
    assert list(curves.value) == [15.5, 15.75, 16.25]
    np.testing.assert_allclose(curves.error, [0.02, 0.04, 0.03])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "stars.csv is empty"),
        (HEADER, "no rows"),
        ("epoch,mag\n1,2\n", r"stars.csv has no time column \(found: epoch, mag\).*columns.time"),
        ("time,mag,MAG\n1,2,3\n", "more than one mag column"),
        ("time,mag\n01/02/2020,15\n", "column time holds '01/02/2020'"),
        ("time,mag\n58000,5,15,2\n", "rows longer than its header"),
        ("time;mag\n58,123;15\n", "decimal or a thousands comma"),
        ("id,time,mag\n3.0191E+12,1,15\n", "rounded as a number"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("id,time,mag\nMüller,1,15\n".encode("latin-1"), "CSV UTF-8"),
        (b"PAR1 and then nothing", "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(file, text, message):
    with pytest.raises(TwinlightError, match=message):
        read(file(text))


def test_a_no_break_space_does_not_split_a_source(file):
    assert len(read(file("name,time,mag\nRR Lyr,1,8\nRR\N{NO-BREAK SPACE}Lyr,2,8\n"))) == 1


def test_columns_can_be_named(file):
    assert read(file("epoch,V\n1,15\n"), {"time": "epoch", "mag": "V"}).value[0] == 15
    with pytest.raises(TwinlightError, match="no column 'sig'"):
        read(file("time,mag\n1,15\n"), {"mag_err": "sig"})


def test_heliocentric_time_is_preferred_and_limits_are_not_measurements(file):
    curves = read(file("mjd,hjd,mag\n1,11,15\n2,12,>17.2\n3,13,16\n"))
    assert (curves.time_system, list(curves.time)) == ("HJD", [11, 12, 13])
    assert np.isnan(curves.value[1])


def test_flux_is_put_on_one_zero_point(file):
    curves = read(file("time,flux,zp\n1,100,25\n2,1000,27.5\n"))
    assert curves.kind == "flux"
    np.testing.assert_allclose(curves.value, 100)


def test_parquet_keeps_long_ids_and_refuses_coarse_times(tmp_path):
    ids = pd.array([5284240582308398081, None], "Int64")
    table = pd.DataFrame({"source_id": ids, "time": 2458000.5, "mag": 15.0})
    table.to_parquet(tmp_path / "a.parquet")
    assert list(read(tmp_path / "a.parquet").source_id) == ["", "5284240582308398081"]
    with pytest.raises(TwinlightError, match="float32"):
        read(table.astype({"time": "float32"}))


def test_the_cache_returns_what_it_was_given(survey, tmp_path):
    raw, _ = survey
    write_cache(in_shards(raw, points=5000), tmp_path)
    assert len(shard_paths(tmp_path)) > 3
    cached = read_cache(tmp_path)
    pd.testing.assert_frame_equal(cached.to_frame(), raw.to_frame())
    assert (cached.kind, cached.time_system) == ("magnitude", "HMJD")


def test_labels_are_tidied_and_matched(file, caplog):
    text = "ID;Class;Split\n007;RRab;Train\n8; rrab;val\n9;RRab;TEST\n9;RRab;test\n10;N/A;\n"
    labels = match_labels(
        read_labels(file(text)), pd.Index(["7", "8", "007", "10"], name="source_id"), "f"
    )
    assert list(labels["class"]) == ["", "RRab", "RRab", ""]
    assert list(labels["split"]) == ["", "validation", "train", ""]
    assert "1 of the 4 sources in f have no light curve, such as 9" in caplog.text


@pytest.mark.parametrize(
    ("rows", "ids", "classes"),
    [
        ("a,?|b,None|c,unknown|d,Unclassified|e,EA", "a b c d e", ["", "", "", "", "EA"]),
        ("a,1|b,1.0|c,2.00|d,1.5", "a b c d", ["1", "1", "2", "1.5"]),
        ("1001.0,EA|007.0,RRc|752.01,LPV", "1001 007 7 752.01", ["EA", "RRc", "", "LPV"]),
        ("1001,EA", "1001.0 1002.0", ["EA", ""]),
        ("a,|a,EA|b,RRc|b,?|7,|7.0,LPV", "a b 7", ["EA", "RRc", "LPV"]),
    ],
)
def test_labels_as_people_write_them(file, rows, ids, classes):
    path = file("source_id,class\n" + rows.replace("|", "\n") + "\n")
    assert list(labels_for(pd.Index(ids.split()), path)["class"]) == classes


def test_arrays_are_a_curve():
    time, mag = np.arange(60.0), np.linspace(14, 15, 60)
    expected = read(pd.DataFrame({"time": time, "mag": mag, "mag_err": 0.1})).to_frame()
    for given in ((time, mag, np.full(60, 0.1)), {"time": time, "mag": mag, "err": 0.1}):
        pd.testing.assert_frame_equal(read(given).to_frame(), expected)
    with pytest.raises(TwinlightError, match="equally long"):
        read((time, mag[1:]))


def test_a_small_file_that_unpacks_to_gigabytes_is_refused_by_name(tmp_path):
    (tmp_path / "rows.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2_500_000) * 200)
    rows = pa.table({"time": np.ones(10**6), "mag": np.ones(10**6)})
    with pq.ParquetWriter(tmp_path / "rows.parquet", rows.schema) as writer:
        for _ in range(50):
            writer.write_table(rows)
    long = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["1" * 10**5])
    table = pa.table({"time": long, "mag": np.random.default_rng(0).random(10**5)})
    pq.write_table(table, tmp_path / "text.parquet", store_schema=False)
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 3e6
        with pytest.raises(TwinlightError, match=f"{path.name} unpacks to more than 100 times"):
            read(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source_id,class\na,EA\na,RRc\n", "source a more than one class"),
        ("source_id,class,split\na,EA,holdout\n", "the split 'holdout'"),
        ("source_id,kind\na,EA\n", "no class column"),
        ("source_id,class\nb,EA\n", "No source_id in .* matches"),
    ],
)
def test_bad_labels_are_refused(file, text, message):
    with pytest.raises(TwinlightError, match=message):
        match_labels(read_labels(file(text)), pd.Index(["a"], name="source_id"), "labels.csv")


def test_a_formula_stays_text_in_a_csv(tmp_path):
    write_csv(pd.DataFrame({"source_id": ["=1+1", "a"], "x": [-1.5, 2]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "source_id,x\n'=1+1,-1.5\na,2.0\n"
