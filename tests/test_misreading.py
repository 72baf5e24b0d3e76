"""The reader checks its reading against the data, and a refusal's advice works."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from disguises import disguise, misreading

from twinlight import TwinlightError, embed, inspect, read
from twinlight.cli.main import main
from twinlight.io import formats

RNG = np.random.default_rng(1)
TIME = np.sort(58000 + RNG.choice(900, 120, replace=False) + RNG.uniform(0.1, 0.4, 120))
MAG = 14 + 0.2 * np.sin(2 * np.pi * TIME / 2.7) + RNG.normal(0, 0.01, 120)
STAR = pd.DataFrame({"mjd": TIME, "mag": MAG})
ODD = np.arange(120) % 2


def test_no_disguise_is_misread_and_few_are_refused(tmp_path):
    refused = 0
    for seed in range(2000):
        known = disguise(seed, tmp_path / "stars")
        try:
            assert not misreading(read(tmp_path / "stars"), known), seed
        except TwinlightError:
            refused += 1
    assert refused <= 400


def test_every_known_fault_is_read_rightly(shared):
    cases = json.loads((shared / "faults/expected.json").read_text())
    with pytest.raises(TwinlightError, match="float32"):
        read(shared / "faults" / "float32_jd_as_text.csv")
    found = {name: inspect(shared / "faults" / name) for name in cases if "float32" not in name}
    for name, own in found.items():
        chosen = own["columns"]
        role = "mag" if "mag" in chosen else "flux"
        own |= {"time": chosen["time"], "value": chosen[role], "error": chosen.get(f"{role}_err")}
        own["bands"] = own["rows_per_band"]
        own["source_ids"] = sorted(set(read(shared / "faults" / name).source_id))
        right = {key: value for key, value in cases[name]["right"].items() if key in own}
        right.pop("columns", None)  # which need not be named
        assert {key: own[key] for key in right} == right, name
    assert found["thirty_rows_twice.csv"]["epochs"] == 30
    assert found["atlas_difference.txt"]["difference_sources"] == 1
    assert "twice" in found["one_sector_twice"]["unreadable"]["pipeline_b"]


REFUSED = {  # the table, the cause, and for each piece of advice its curves and usable rows
    "groups": (
        STAR.assign(k=ODD + 1, mag=MAG + ODD),
        "k parts the rows",
        [(2, 120), (2, 120), (1, 120)],
    ),
    "joined files": (
        pd.concat([STAR.assign(file="a"), STAR.assign(file="b")]),
        "file parts the rows",
        [(2, 240), (2, 240), (1, 240)],
    ),
    "restarts": (
        pd.concat([STAR, STAR.assign(mag=MAG + 2)]),
        "same times more than once",
        [(1, 240)],
    ),
    "seconds": (
        STAR.assign(mjd=(TIME - 58000) * 86400).rename(columns={"mjd": "t"}),
        "need not be days",
        [(1, 120)],
    ),
    "float32": (
        STAR.assign(mjd=(TIME + 2400000.5).astype("f4").astype(float)),
        "float32",
        [(1, 120)],
    ),
    "no magnitudes": (STAR.assign(mag=MAG * 500), "not magnitudes", [(1, 120)]),
    "no time": (
        STAR.assign(mjd=TIME - 58000).rename(columns={"mjd": "NAME"}),
        "no time",
        [(1, 120)],
    ),
    "no value": (STAR.rename(columns={"mag": "NAME"}), "no mag", [(1, 120), (1, 120)]),
    "apertures": (
        STAR.rename(columns={"mag": "mag1"}).assign(mag2=MAG + 1, NAME=MAG),
        "more than one mag",
        [(1, 120)],
    ),
    "nests": (
        pd.DataFrame({"a": [STAR.to_dict("list")], "b": [STAR[:9].to_dict("list")]}),
        "each of a, b",
        [(1, 9)],
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_cause_and_its_advice_works(case):
    table, cause, results = REFUSED[case]
    with pytest.raises(TwinlightError, match=cause) as refusal:
        read(table)
    advice = re.findall(r"--column (\w+)=([\w.]*\w)", str(refusal.value).replace("UNIT", "s"))
    curves = [read(table, {role: name}) for role, name in advice]
    assert [(len(own), np.isfinite(own.value).sum()) for own in curves] == results


@pytest.mark.parametrize(
    ("others", "sources", "bands"),
    [
        ({"camera": ODD, "mag": MAG + ODD}, 1, ["0", "1"]),
        ({"camera": ODD}, 1, [""]),
        ({"file": [f"m31_{'BV'[n % 2]}_{n}.fit" for n in range(120)]}, 1, ["B", "V"]),
        ({"name": "field_7", "star_no": ODD}, 2, [""]),
        ({"ra": 10 + 0.002 * ODD, "dec": 0.0}, 2, [""]),
        ({"ra": 10 + RNG.normal(0, 0.001, 120), "dec": 0.0}, 1, [""]),
        ({"name": np.array(["u Her", "U Her"])[ODD], "ra": 10.0 + ODD, "dec": 0.0}, 2, [""]),
        ({"name": np.array(["RR Lyr", "rrlyr"])[ODD], "ra": 10.0, "dec": 0.0}, 1, [""]),
        ({"season": TIME // 365, "mag": MAG + (TIME - 58000) / 100}, 1, [""]),
    ],
)
def test_whose_rows(others, sources, bands):
    curves = read(STAR.assign(**others))
    assert (len(set(curves.source_id)), curves.bands) == (sources, bands)


def test_a_column_that_changes_only_in_a_later_chunk_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "CHUNK_CELLS", 600)
    pd.concat([STAR.assign(k="x"), STAR.assign(k="q")]).to_parquet(tmp_path / "a.pq")
    with pytest.raises(TwinlightError, match="k changes within a source"):
        read(tmp_path / "a.pq")
    assert read(tmp_path / "a.pq", {"band": "k"}).bands == ["q", "x"]


def test_files_of_one_name_are_joined_only_if_they_can_be_one_curve():
    early, late = STAR[:60].assign(name="RR Lyr"), STAR[60:].assign(name="RR LYR")
    as_jd = late.assign(jd=late["mjd"] + 2400000.5).drop(columns="mjd")
    np.testing.assert_allclose(read([early, as_jd]).time, TIME, atol=1e-8)
    assert "twice" in read([early, early.copy()]).problems["curve1"]
    tables = [early, early.assign(mjd=early["mjd"] + 1, mag=18)]
    assert "--column ignore=name" in read(tables).problems["curve1"]
    assert len(read(tables, {"ignore": "name"})) == 2


@pytest.mark.parametrize("origin", [2400000, 2400000.5])
def test_the_hour_of_the_night_tells_an_mjd_from_a_reduced_jd(origin):
    full = TIME + 2400000.5
    curves = read({"time": full - origin * ODD, "mag": MAG})
    assert np.ptp(curves.time - full) < 1e-8


def test_a_source_on_two_unknown_origins_costs_only_itself():
    table = pd.concat([STAR.assign(id="a"), STAR.assign(id="b", mjd=TIME - 50000 * ODD)])
    curves = read(table)
    assert list(curves.source_id) == ["a"]
    assert "different origins" in curves.problems["b"]


def test_a_date_and_a_time_of_day_in_two_columns():
    table = {"date": ["1858/11/18", "1858/11/19"], "UT": ["06:00:00", "12:00:00"], "mag": [9, 10]}
    assert list(read(table).time) == [1.25, 2.5]


def test_errors_that_are_all_placeholders_mark_no_limits():
    assert inspect(STAR.assign(mag_err=99.0))["usable_rows"] == 120
    assert inspect(STAR.assign(mag=MAG.round(1) - 14))["usable_rows"] == 120


def test_a_command_says_what_it_dropped_and_can_keep_it(tmp_path, capsys):
    STAR.assign(catflags=32768 * ODD).to_csv(file := tmp_path / "a.csv", index=False)
    file.write_text(file.read_text() + "1,2,3,4,5,6\n")
    assert main(["classify", str(file)]) == 0
    assert "Dropped 61 of 121 rows (60: flagged; 1: damaged)" in capsys.readouterr().err
    assert main(["classify", str(file), "--keep-flagged"]) == 0
    assert "Dropped" not in capsys.readouterr().err


def test_short_curves_get_an_answer_and_one_instant_does_not():
    tables = {"night": STAR.assign(mjd=np.linspace(0, 0.3, 120)), "short": STAR[:8]}
    tables["instant"] = STAR.assign(mjd=58000.0)
    table = embed(pd.concat([own.assign(name=name) for name, own in tables.items()]))
    assert list(table["source_id"]) == ["night", "short"]
    assert table.attrs["dropped"] == {"instant": "all its points have the same time"}
