"""`fetch` and `classify --crossmatch`, against the stand-in on loopback."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import yaml
from astropy import units as u
from astropy.coordinates import SkyCoord
from helpers import run
from standin.directory import FAST_MAS_A_YEAR, ODD_NAME
from standin.server import StandIn, archives_at, closed_port
from standin.sky import Sky

import twinlight
from twinlight import TwinlightError
from twinlight.archives.fetching import ztf
from twinlight.archives.fetching.lists import position, read_targets
from twinlight.cli.main import main
from twinlight.core.settings import merged

HASTE = {"archives.patience": {"first_wait_seconds": 0, "attempts": 12}}


@pytest.fixture
def server(sky):
    with StandIn(sky) as own:
        yield own


def settings(server, folder):
    return server.config | HASTE | {"cache_dir": str(folder / "cache")}


def config_file(server, folder):
    folder.mkdir(exist_ok=True)
    (file := folder / "standin.yaml").write_text(yaml.dump(merged({}, settings(server, folder))))
    return file


def fetched(server, folder, targets, survey, **options):
    own = settings(server, folder)
    return twinlight.fetch(targets, survey, folder / "curves", settings=own, **options)


def mixed_list(server, folder):
    lyr, _, runner, a, b, _ = server.services.directory.stars
    hours, degrees = SkyCoord(lyr.ra, lyr.dec, unit="deg").to_string("hmsdms", sep=":").split()
    rows = [
        ("named", "rr lyr", "", ""),
        ("=placed", "", hours, degrees),
        ("misspelt", "RR Lyrr", "", ""),
        ("named", "rr lyr", "", ""),
        ("blank", "", "", ""),
        ("empty sky", "", 10.0, -80.0),
        ("a", "", a.ra, a.dec),
        ("b", "", b.ra, b.dec),
        ("between", "", a.ra, (a.dec + b.dec) / 2),
        ("fast", runner.name, "", ""),
        ("odd", ODD_NAME, "", ""),
        ("numbered", f"TIC {lyr.numbers['TIC']}", "", ""),
    ]
    table = pd.DataFrame(rows, columns=["ID", "Name", "RA", "Dec"])
    table.to_csv(folder / "targets.csv", sep=";", index=False)
    return folder / "targets.csv"


@pytest.mark.parametrize("survey", ["ztf", "kepler", "tess"])
def test_a_mixed_list_gives_the_right_curves_and_goes_on_to_a_catalogue(survey, server, tmp_path):
    report = fetched(server, tmp_path, mixed_list(server, tmp_path), survey)
    assert len(report) == 12
    report = report.drop_duplicates("source_id").set_index("source_id")
    lost = {"misspelt": "not found", "blank": "not found", "empty sky": "not found"}
    assert dict(report["status"]) == dict.fromkeys(report.index, "found") | lost | {
        "between": "ambiguous"
    }
    ids, points = report["survey_id"], report["points"]
    assert ids["named"] == ids["=placed"] == ids["numbered"]
    assert ids[["named", "a", "b", "fast", "odd"]].is_unique
    assert report["separation_arcsec"][["=placed", "a", "b", "fast"]].max() < 0.3
    curves = twinlight.read(tmp_path / "curves")
    assert dict(curves.to_frame().groupby("source_id").size()) == dict(points[points > 0])
    rows = curves.to_frame().query("source_id == 'a'")
    if survey == "ztf":  # two oids in r, and none of the neighbour's rows, which are 3 mag fainter
        assert len(ids["a"].split()) == 3
        theirs = curves.of_sources(["b"]).value
        assert np.median(theirs) - rows.query("band == 'r'")["mag"].median() == pytest.approx(
            3, abs=0.1
        )
    elif survey == "tess":
        steps = rows.groupby("band")["time"].agg(lambda own: round(1440 * own.diff().median()))
        assert (dict(steps), round(rows["flux"].median())) == ({"S1": 2, "S2": 30}, 1103)
    else:
        assert (set(rows["band"]), round(rows["flux"].median())) == ({"Q3", "Q4", "Q9"}, 1699)
    found = twinlight.classify(tmp_path / "curves").set_index("source_id")
    assert set(found.index) == set(points.index[points > 0])
    assert found["dec"]["b"] == pytest.approx(server.services.directory.stars[4].dec, abs=1e-6)
    assert found["model"].str.startswith("sky" if survey == "ztf" else "kepler").all()
    sent = len(server.log)
    fetched(server, tmp_path, tmp_path / "targets.csv", survey)
    assert len(server.log) == sent
    assert len(pd.read_csv(tmp_path / "curves/_report.csv")) == 12


def test_an_epic_number_gives_k2_and_a_sky_coord_may_move(server, tmp_path):
    assert fetched(server, tmp_path, ["EPIC 211117077", 211117077], "kepler")["points"].min() > 380
    assert twinlight.read(tmp_path / "curves").bands == ["C4"]
    star, speed = server.services.directory.stars[2], u.mas / u.yr
    moving = {"pm_ra_cosdec": 0 * speed, "pm_dec": FAST_MAS_A_YEAR * speed}
    places = [SkyCoord(star.ra, star.dec, unit="deg", **own) for own in (moving, {})]
    assert [fetched(server, tmp_path, own, "ztf")["status"][0] for own in places] == [
        "found",
        "not found",
    ]


@pytest.mark.parametrize("survey", ["ztf", "tess"])
def test_faults_and_a_kill_change_nothing(survey, server, tmp_path):
    targets = mixed_list(server, tmp_path)
    clean = fetched(server, tmp_path / "clean", targets, survey)
    half, server.fault_rate, server.delay_seconds = len(server.log) * 3 // 2, 0.2, 0.01
    server.scripted = [None, "cut off"]  # so few requests might meet none by chance
    words = ["fetch", targets, "--survey", survey, "--out", tmp_path / "again/curves"]
    words = [*map(str, words), "--configfile", str(config_file(server, tmp_path / "again"))]
    with subprocess.Popen([sys.executable, "-m", "twinlight", *words]) as process:
        while len(server.log) < half and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert (process.returncode, main(words)) == (-9, 0)
    assert any(entry.fault for entry in server.log)
    for name in ("_report.csv", *filter(None, clean["file"])):
        ours, theirs = (tmp_path / own / "curves" / name for own in ("again", "clean"))
        assert ours.read_bytes() == theirs.read_bytes()


def test_a_star_that_fails_is_a_row_and_alone_is_asked_for_again(server, tmp_path):
    server.services.poisoned_oid = Sky.oid(2, 0)
    assert list(fetched(server, tmp_path, ["RR Lyr", "Pair A"], "ztf")["status"]) == [
        "failed",
        "found",
    ]
    server.services.poisoned_oid, sent = None, len(server.log)
    assert set(fetched(server, tmp_path, ["RR Lyr", "Pair A"], "ztf")["status"]) == {"found"}
    assert [entry.request.query["ID"] for entry in server.log[sent:]] == [[str(Sky.oid(2, 0))]]


@pytest.mark.parametrize("count", [250, pytest.param(10_000, marks=pytest.mark.slow)])
def test_positions_take_a_tenth_of_the_requests_of_one_cone_each(count, tmp_path):
    with StandIn(Sky({"RRab": count})) as server:
        table = server.sky.stars.rename(columns={"oid": "id"})[["id", "meanra", "meandec"]]
        report = fetched(server, tmp_path, table, "ztf")
    assert (report["status"] == "found").sum() == count - len(range(0, count, 13))
    assert len(server.log) <= count / 10


def test_odd_names_stay_text_in_queries_and_file_names(server, tmp_path):
    names = [ODD_NAME, ODD_NAME.replace(" ", "\n"), "x'); DELETE FROM basic; --", "<a>&\N{SNOWMAN}"]
    report = fetched(server, tmp_path, names, "ztf")
    assert list(report["status"]) == ["found", "found", "not found", "not found"]
    (request,) = server.requests_to("names")
    assert not set(request.form["QUERY"].decode()) & set("';\n")
    files = sorted(own.name for own in tmp_path.rglob("*.parquet"))
    assert files == [report["file"][0]] and files[0].startswith("O_Neil_s_star_DROP_x-ztf-")
    assert list(twinlight.read(tmp_path / "curves").source_id[:1]) == [ODD_NAME]


def test_with_no_network_it_says_so_and_the_cache_stays_whole(server, tmp_path):
    report = fetched(server, tmp_path, "RR Lyr", "ztf")
    closed = archives_at(closed_port()) | HASTE | {"cache_dir": str(tmp_path / "cache")}
    for target, survey in (
        ("RR Lyr", "ztf"),
        ("10 20", "ztf"),
        ("10 20", "tess"),
        (757076, "kepler"),
    ):
        with pytest.raises(TwinlightError, match="cannot be reached"):
            twinlight.fetch(target, survey, tmp_path / "other", settings=closed)
    sent = len(server.log)
    assert fetched(server, tmp_path, "RR Lyr", "ztf").equals(report) and len(server.log) == sent


def test_a_dry_run_connects_to_nothing_and_a_long_list_is_refused(server, tmp_path, caplog):
    caplog.set_level("INFO")
    report = fetched(server, tmp_path, mixed_list(server, tmp_path), "kepler", dry_run=True)
    assert "Understood 11 of 12 targets" in caplog.text
    assert report.attrs["forecast"]["requests"] > 10 * 18
    with pytest.raises(TwinlightError, match=r"limit is 100,000.*HATS"):
        fetched(server, tmp_path, pd.DataFrame({"ra": np.ones(100_001), "dec": 1}), "ztf")
    assert (server.log, [own.name for own in tmp_path.iterdir()]) == ([], ["targets.csv"])


@pytest.mark.parametrize(
    "text",
    [
        "187.5 -0.25",
        "187.5,-.25",
        "12:30:00 -00:15:00",
        "12 30 00.0 -00 15 00",
        "12h30m00s-00d15m00s",
    ],
)
def test_a_position_is_read_in_any_usual_form(text):
    assert position(text) == pytest.approx((187.5, -0.25))


@pytest.mark.parametrize(
    "content",
    [
        "RR Lyr\nKIC 757076\n187.5 -0.25\n",
        "\ufeff# mine\r\nName\r\nRR Lyr\r\n\r\nkplr000757076\r\n12 30 00 -00 15 00\r\n",
        "My stars\nname,KIC,ra,dec\nRR Lyr,,,\n,757076,,\n,,187.5,-0.25\n",
        "name;kic;ra;dec\nRR Lyr;;;\n;757076;;\n;;187,5;-0,25\n",
    ],
)
def test_a_list_as_people_save_it(content, tmp_path):
    (tmp_path / "list.txt").write_text(content)
    table = read_targets(tmp_path / "list.txt", "", 10, "")
    assert (table["name"][0], table["KIC"][1], table["dec"][2]) == ("RR Lyr", "757076", -0.25)
    assert (table["reason"] == "").all() and len(table) == 3


def test_bad_targets_get_a_reason():
    rows = {"id": ["a", "b", "c", "c"], "ra": ["400", "ten", "1", "2"], "dec": ["0", "5", "1", "1"]}
    reasons = read_targets(pd.DataFrame(rows), "", 10, "")["reason"]
    assert list(reasons.str[-11:]) == ["no position"] * 2 + ["ent targets"] * 2
    with pytest.raises(TwinlightError, match="is not a file"):
        read_targets("tragets.csv", "", 10, "")


def test_a_fields_offset_is_taken_out_only_where_it_is_clear():
    rng = np.random.default_rng(0)
    assert ztf._offset(rng.normal(0.05, 0.02, 40), rng.normal(0, 0.02, 500)) == pytest.approx(
        0.05, abs=0.01
    )
    assert ztf._offset(rng.normal(0.05, 0.3, 40), rng.normal(0, 0.3, 500)) == 0


def test_a_crossmatch_says_what_is_known_and_its_failure_loses_nothing(server, tmp_path):
    table = server.sky.stars.loc[[2, 7], ["oid", "meanra", "meandec"]]
    fetched(server, tmp_path, table, "ztf")
    twinlight.classify(tmp_path / "curves")
    assert not server.requests_to("simbad")
    files = [config_file(server, tmp_path)]
    server.scripted = ["403"]
    failed, found = (
        twinlight.classify(tmp_path / "curves", crossmatch=True, config_files=files) for _ in "12"
    )
    assert list(failed["crossmatch"]) == ["failed"] * 2 and failed["class"].equals(found["class"])
    assert list(found["crossmatch"]) == ["known", "new"]
    known = found.iloc[0][["simbad_name", "simbad_type", "vsx_listed_type", "vsx_period"]]
    assert list(known) == ["V* A, b", server.sky.stars["simbad"][2], "RRAB/BL", 0.5]


def test_a_list_of_targets_is_a_dataset_of_the_workflow(server, tmp_path):
    table = server.sky.stars[["oid", "meanra", "meandec", "class"]].sample(40, random_state=0)
    table.to_csv(tmp_path / "stars.csv", index=False)
    words = "twinlight run stars.csv --survey ztf --out run results/stars/split.parquet"
    run(*words.split(), "--configfile", config_file(server, tmp_path), cwd=tmp_path)
    split = pd.read_parquet(tmp_path / "run/results/stars/split.parquet")
    assert set(split["source_id"]) == set(table["oid"][table.index % 13 > 0])
    assert (
        split.merge(table, left_on="source_id", right_on="oid").eval("class_x == class_y")
    ).all()
