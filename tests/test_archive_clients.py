"""The clients against the stand-in."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from standin.kepler import KEPLER_STARS, MATHUR
from standin.server import FAULTS, archives_at, closed_port

from twinlight import TwinlightError
from twinlight.archives.alerce import Alerce
from twinlight.archives.connect import Archives
from twinlight.archives.dataset import download, plan
from twinlight.archives.irsa import Irsa
from twinlight.archives.label_tables import label_table
from twinlight.archives.mast import Mast
from twinlight.archives.service import GaveUp, Refused
from twinlight.archives.settings import CatalogueSettings, KeplerSettings, ZtfSettings
from twinlight.archives.simbad import Simbad
from twinlight.archives.supernovae import supernovae
from twinlight.cli.main import main
from twinlight.core.parallel import thread_map
from twinlight.core.settings import merged
from twinlight.workflow.config import load_config

BRISK = {"archives.patience.first_wait_seconds": 0.001}


@pytest.fixture
def connect(standin, tmp_path):
    def connected(changes=None, cache="cache"):
        settings = load_config(changes=standin.config | BRISK | (changes or {})).archives
        return Archives(settings, tmp_path / cache)

    return connected


@pytest.fixture
def fetch(sky, connect, tmp_path):
    """Download the first 40 stars by position."""

    def fetched(changes=None, cache="cache", **settings):
        sky.stars[:40][["meanra", "meandec"]].to_csv(tmp_path / "list.csv", index_label="id")
        origin = ZtfSettings(targets=str(tmp_path / "list.csv"), **settings)
        archives = connect(changes, cache)
        return download(plan(origin, archives, None, None)[0], 0, origin, archives)

    return fetched


@pytest.mark.parametrize(("page_size", "wanted"), [(10, 150), (37, 150), (50, 1000), (1000, 20)])
def test_paging_survives_unordered_ties(sky, connect, page_size, wanted):
    alerce = Alerce(connect().service("alerce"), CatalogueSettings(), page_size)
    quasars = sky.alerce[sky.alerce["class"] == "QSO"]
    expected = quasars.sort_values(["probability", "oid"], ascending=[False, True])[:wanted]
    assert list(alerce.most_probable("QSO", wanted)["source_id"]) == list(expected["oid"])


def test_the_catalogue_is_cut_named_and_free_of_duplicates(sky, connect):
    origin = ZtfSettings(catalogue={"min_class_size": 10, "max_class_size": 30})
    targets, facts = plan(origin, connect(), None, None)
    kept = targets[targets["status"] == ""]
    counts = kept["class"].value_counts()
    assert "Blazar" not in counts and "TDE" not in counts
    assert (counts["RRab"], counts["RS CVn"], counts["SN Ia"]) == (14, 14, 14)
    assert (targets["class"] == "QSO").sum() == 30
    assert facts["available"]["QSO"] == (sky.alerce["class"] == "QSO").sum()
    assert targets["status"].str.startswith("duplicate of ZTF").sum() > 5
    assert not kept["source_id"].str.removesuffix("b").duplicated().any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"version": "2.2.0"}, r"no source of any class in version 2.2.0 .*it lists: 2.1.0"),
        ({"classes": ["RRab"]}, "no class RRab"),
    ],
)
def test_a_wrong_classifier_is_not_an_empty_sky(connect, settings, message):
    with pytest.raises(TwinlightError, match=message):
        plan(ZtfSettings(catalogue=settings), connect(), None, None)


def test_a_listed_version_with_no_rows_stops_the_run_and_is_not_remembered(standin, connect):
    expected = plan(ZtfSettings(), connect(cache="clean"), None, None)
    standin.services.version_with_rows = "2.2.0"
    with pytest.raises(TwinlightError, match=r"no source of any class in version 2\.1\.0"):
        plan(ZtfSettings(), connect(), None, None)
    standin.services.version_with_rows, standin.services.listed_version = "2.1.0", "2.0.0"
    targets, facts = plan(ZtfSettings(), connect(), None, None)
    assert targets.equals(expected[0]) and facts == expected[1]


def test_a_count_that_times_out_costs_only_that_number(sky, standin, connect):
    origin = ZtfSettings(catalogue={"min_class_size": 10, "max_class_size": 30})
    expected, counted = plan(origin, connect(cache="clean"), None, None)
    assert counted["available"]["SN Ia in ALeRCE"] == (sky.alerce["class"] == "SNIa").sum()
    standin.services.counts_time_out, standin.log = True, []
    targets, facts = plan(origin, connect(), None, None)
    assert targets.equals(expected)
    assert facts["available"] == counted["available"] | {"QSO": None, "SN Ia in ALeRCE": None}
    assert sum(own.query.get("count") == ["true"] for own in standin.requests_to("alerce")) == 4


def test_an_ignored_filter_is_noticed(standin, connect):
    standin.services.ignores_class = True
    with pytest.raises(Refused, match="ignored the filters"):
        plan(ZtfSettings(), connect(), None, None)


def test_a_web_page_in_place_of_the_supernovae_is_noticed(standin, connect):
    url = standin.config["archives.supernovae.url"].replace("__", "/")
    with pytest.raises(GaveUp, match="ZTF cosmology"):
        supernovae(connect({"archives.supernovae.url": url}).service("supernovae"))


def test_each_star_gets_its_longest_oids_and_not_its_neighbours(sky, standin, fetch):
    curves, facts = fetch()
    used = {int(star): set(map(int, oids.split())) for star, oids in facts["oids"].items()}
    assert used[10] == {sky.oid(10, kind) for kind in (0, 1, 3)}
    assert used[29] == {sky.oid(29, kind) for kind in (1, 2)}  # its longest had no epochs
    assert used[13] == set()
    assert (curves.flags == 32768).any()
    assert 500 < np.median(curves.lengths[curves.band == "r"]) < 900
    assert len(standin.requests_to("irsa")) <= 5
    assert facts["queries"][1]["counts"]["no data"] == 1
    assert not standin.services.jobs  # nothing is left on the server


def test_every_route_gives_the_same_curves(standin, fetch):
    expected = fetch()[0].to_frame()
    standin.services.reads_one_id = True
    pd.testing.assert_frame_equal(fetch(cache="one id")[0].to_frame(), expected)
    standin.services.tap_is_down = True
    pd.testing.assert_frame_equal(fetch(cache="cones")[0].to_frame(), expected)
    with pytest.raises(GaveUp, match="503"):
        fetch({"archives.irsa.route": "bulk"}, cache="bulk")


def test_without_tap_a_long_list_stops_with_the_cost_of_cones(standin, fetch):
    standin.services.tap_is_down = True
    # One job's share is short enough, but the list is not. 40 cones of 90 s on 1 connection.
    changes = {"archives.irsa": {"most_cones": 20, "connections": 1}, "archives.sources_per_job": 5}
    with pytest.raises(GaveUp, match=r"503.* the 40 positions left .* from 0\.0 to 1 hours"):
        fetch(changes)
    assert not standin.requests_to("irsa")


def test_merging_oids_adds_epochs(fetch):
    assert len(fetch(oids="merged")[0].time) > 1.04 * len(fetch()[0].time)


def test_only_a_changed_query_is_asked_again(standin, fetch, tmp_path):
    def asked(**settings):
        standin.log.clear()
        fetch(**settings)
        return {entry.request.service for entry in standin.log}

    assert asked() == {"tap", "irsa"}
    assert asked() == set()
    assert asked(radius_arcsec=1.0) == {"tap"}
    assert asked(release=23) == {"tap", "irsa"}
    records = [
        json.loads(path.read_text()) for path in tmp_path.glob("cache/irsa-oids-*/query.json")
    ]
    assert {record["query"]["release"] for record in records} == {23, 24}
    assert all(record["dates"][0] and record["counts"]["ok"] > 80 for record in records)


def test_a_failure_is_isolated_reported_and_retried_alone(sky, standin, fetch, tmp_path):
    standin.services.poisoned_oid = oid = sky.oid(8, 1)
    with pytest.raises(GaveUp, match=rf"for 1 of \d+ oids: {oid}.*ztf.skip: \['8'\]"):
        fetch()
    counts = json.loads(next(tmp_path.glob("cache/irsa-oids-*/query.json")).read_text())["counts"]
    assert (counts["failed"], counts["no data"]) == (1, 1)
    assert "8" not in fetch(skip=["8"])[0].source_id
    standin.services.poisoned_oid = None
    standin.log.clear()
    assert "8" in fetch()[0].source_id
    assert [request.query["ID"] for request in standin.requests_to("irsa")] == [[str(oid)]]


def test_a_service_that_is_down_is_soon_left_alone(standin, connect):
    standin.scripted = ["504"] * 10_000
    mast = Mast(connect({"archives.patience.attempts": 2}).service("mast"))
    with pytest.raises(Refused, match=r"MAST kept failing \(status 504"):
        mast.download([str(kic) for kic in range(1, 2000)], [9])
    assert len(standin.log) < 60


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_retried(sky, standin, connect, fault):
    irsa, oid = Irsa(connect().service("irsa"), 24, 1.5), sky.oid(2, 0)
    standin.scripted = [fault, fault]
    assert len(irsa.by_oids([str(oid)])[str(oid)]) == sky.epochs(oid).count(b"\n")
    assert len(standin.log) == 3


def test_retry_after_is_obeyed_and_a_ban_is_not_retried(standin, connect):
    service = connect().service("supernovae")
    standin.scripted, standin.retry_after = ["429"], 1
    service.ask(len, service.settings.url)
    assert standin.log[1].time - standin.log[0].time >= 1
    for fault, message in (("429", "asks us to wait 7200 s"), ("403", "status 403")):
        standin.scripted, standin.retry_after, standin.log = [fault], 7200, []
        with pytest.raises(Refused, match=message):
            service.ask(len, service.settings.url)
        assert len(standin.log) == 1


def test_a_silent_service_times_out(standin, connect):
    standin.delay_seconds = 1
    patience = {"archives.patience": {"read_seconds": 0.05, "attempts": 2}}
    with pytest.raises(GaveUp, match="timed out"):
        supernovae(connect(patience).service("supernovae"))


def test_separate_clients_share_one_connection_cap(standin, connect):
    standin.delay_seconds = 0.05

    def client(number):
        mast = Mast(connect({"archives.mast.connections": 3}).service("mast"))
        mast.download([str(100 * number + kic) for kic in range(1, 8)], [9])

    thread_map(client, range(4), 4)
    assert standin.most_open["mast"] == 3


def test_kepler_quarters(standin, connect, tmp_path):
    (tmp_path / "kics.txt").write_text("KIC\n003100006\nKIC 11442793\n3100006\nVega\n")
    origin = KeplerSettings(targets=str(tmp_path / "kics.txt"), quarters=[4, 9])
    targets, _ = plan(origin, connect(), None, None)
    assert list(targets["status"]) == ["", "", "not a KIC number"]
    curves, facts = download(targets, 0, origin, connect())
    found = list(zip(curves.source_id, curves.band, strict=True))
    assert found == [("3100006", "Q4"), ("11442793", "Q4"), ("11442793", "Q9")]
    assert (curves.kind, np.isnan(curves.points(0)[1]).sum()) == ("flux", 44)
    assert facts["queries"][0]["counts"] == {"ok": 3, "no data": 1}
    standin.services.kepler_release = 21
    with pytest.raises(Refused, match="release"):
        download(targets, 0, origin, connect(cache="old"))


def test_a_list_may_mix_oids_and_positions(sky, connect, tmp_path):
    ra, dec = sky.stars.loc[4, ["meanra", "meandec"]]
    rows = [
        f"a;{sky.oid(2, 0)};;",
        f"a;{sky.oid(2, 1)};;",
        f"b;{sky.oid(2, 1)};;",
        f"c;;{ra};{dec}",
        "d;;400;0",
    ]
    (tmp_path / "list.csv").write_text("\n".join(["Name;OID;RA;Dec", *rows]))
    origin = ZtfSettings(targets=str(tmp_path / "list.csv"), bands=["g", "r"])
    targets, _ = plan(origin, connect(), None, None)
    assert list(targets["status"]) == ["", "duplicate of a", "", "no valid position or oid"]
    curves, _ = download(targets, 0, origin, connect())
    assert list(curves.source_id + curves.band) == ["ag", "ar", "cg", "cr"]


def test_simbad_is_asked_once_and_unmatched_sources_stay(sky, standin, connect):
    sources = sky.stars[1:9].rename(columns={"oid": "source_id", "meanra": "ra", "meandec": "dec"})
    sources.loc[8, "ra"] = np.nan
    types = Simbad(connect().service("simbad")).types(sources)
    assert list(types["simbad_type"]) == [*sources["simbad"][:6], "", ""]
    assert len(standin.log) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": 4}, "sent 3 rows of yu2018, not the 4"),
        ({"vizier": "J/none"}, "has no table J/none"),
        ({"columns.logg": ["LOGG"]}, r"no column LOGG \(found: KIC, numax, log\(g\)\)"),
    ],
)
def test_a_wrong_guess_about_a_table_fails_loudly(connect, change, message):
    archives = connect({f"archives.label_tables.yu2018.{key}": to for key, to in change.items()})
    table = archives.settings.label_tables["yu2018"]
    with pytest.raises(TwinlightError, match=message):
        label_table("yu2018", table, archives.host_of(table))


def test_label_tables(connect):
    archives = connect()
    tables = {
        name: label_table(name, table, archives.host_of(table))
        for name, table in archives.settings.label_tables.items()
    }
    assert tables["audenaert2021"].to_dict("list") == {"kic": ["1026032"], "class": ["ECLIPSE"]}
    assert list(tables["mathur2017"]["kic"]) == list(map(str, KEPLER_STARS))
    assert list(tables["yu2018"]["logg"]) == [1.9, 2.6, 3.2]
    assert len(tables["yang2019"]) == 60  # more than VizieR's default


def fetched_table(archives, name):
    table = archives.settings.label_tables[name]
    return label_table(name, table, archives.host_of(table))


def test_a_catalogues_table_is_chosen_by_its_columns(standin, connect):
    tables = standin.services.kepler.tables
    tables["J/MNRAS/493/1388/table3"] = tables["J/MNRAS/493/1388/table2"]
    with pytest.raises(TwinlightError, match=r"2 of the tables .*1388/table1 \(KIC, Per\)"):
        fetched_table(connect(), "yu2020")
    del tables["J/MNRAS/493/1388/table3"]
    assert list(fetched_table(connect(), "yu2020")["teff"]) == [3800]
    columns = {"archives.label_tables.yu2020.columns": {"numax": ["Per"], "teff": ["Per"]}}
    assert list(fetched_table(connect(columns), "yu2020")["teff"]) == [30, 40]


@pytest.mark.parametrize("spelling", ["n_log(g)i", "n_log_g_i", "n_loggi"])
def test_mathurs_table_must_mark_some_stars_as_seismic(standin, connect, spelling):
    table = standin.services.kepler.tables[MATHUR]
    marks = table.pop("n_log(g)i")
    with pytest.raises(TwinlightError, match=r"no column n_log\(g\)i"):
        fetched_table(connect(), "mathur2017")
    table[spelling] = ["KIC"] * 5
    with pytest.raises(TwinlightError, match="No row of the table mathur2017 has AST"):
        fetched_table(connect(), "mathur2017")
    table[spelling] = marks
    assert list(fetched_table(connect(), "mathur2017")["provenance"]) == marks


def test_a_whole_table_that_comes_cut_short_is_refused(standin, connect):
    standin.services.vizier_limit = 50
    with pytest.raises(GaveUp, match="OVERFLOW"):
        fetched_table(connect({"archives.label_tables.yang2019.rows": None}), "yang2019")


def doctor(config, tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text(yaml.dump(merged({}, config)))
    status = main(["doctor", "--configfile", str(tmp_path / "mine.yaml")])
    lines = capsys.readouterr().out.splitlines()
    return status, [line for line in lines if line.startswith("FAIL")], lines[-1]


def test_doctor_names_the_assumption_that_fails(standin, tmp_path, capsys):
    assert doctor(standin.config, tmp_path, capsys) == (0, [], "21 of 21 assumptions hold.")
    standin.services.reads_one_id = standin.services.is_idia_mirror = True
    status, failures, _ = doctor(standin.config, tmp_path, capsys)
    assert (status, failures) == (1, ["FAIL  IRSA: one request takes several IDs"])


def test_doctor_with_no_network(tmp_path, capsys):
    status, _, summary = doctor(archives_at(closed_port()), tmp_path, capsys)
    assert (status, summary) == (1, "0 of 21 assumptions hold.")
