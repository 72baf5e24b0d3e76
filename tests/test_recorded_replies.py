"""What the services really sent to other people."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from standin.services import Reply

from twinlight.archives.alerce import Alerce, parse_classifiers, parse_objects
from twinlight.archives.connect import Archives
from twinlight.archives.irsa import Irsa, parse_epochs
from twinlight.archives.label_tables import ask_vizier, label_table
from twinlight.archives.mast import STAMPS, Mast, parse_kepler
from twinlight.archives.replies import parse_votables
from twinlight.archives.service import BadReply, GaveUp, Refused
from twinlight.archives.settings import CatalogueSettings, LabelTable, ZtfSettings
from twinlight.archives.simbad import Simbad, parse_matches
from twinlight.archives.ztf import download_ztf, star_oids
from twinlight.workflow.config import load_config


@pytest.fixture
def replies(shared):
    return shared / "archives/replies"


def test_alerce_offers_the_default_classifier_and_classes(replies):
    offered = parse_classifiers((replies / "alerce/classifiers.json").read_bytes()).to_pandas()
    settings = CatalogueSettings()
    row = offered.set_index("classifier_name").loc[settings.classifier]
    assert row["classifier_version"] == settings.version
    assert set(settings.classes) < set(row["classes"])


@pytest.mark.parametrize(("name", "rows"), [("full_page_size20", 20), ("short_page_size200", 27)])
def test_alerce_pages(replies, name, rows):
    page = parse_objects((replies / f"alerce/objects_{name}.json").read_bytes()).to_pandas()
    assert len(page) == rows
    assert page["probability"].is_monotonic_decreasing
    assert page["meanra"][0] == pytest.approx(307.47413)
    assert (page["oid"][0], page["probability"][0]) == ("ZTF17aabopdz", 0.992)


@pytest.mark.parametrize(
    ("name", "ra", "dec", "longest"),
    [
        ("2oids_small", 37.3214502, -15.0642158, {"1342208400005458", "1342108400003276"}),
        ("4oids_rrlyrae", 93.2053317, 15.1116995, {"512214200009577", "512114200006644"}),
        (
            "4oids_offset_1p5arcsec",
            324.9891137,
            -12.7639116,
            {"390201300000364", "390101300000271"},
        ),
        ("6oids_3fields", 42.2065095, 26.7255502, {"606212300003700", "606112300001983"}),
        ("empty", 349.0122448, -32.7782477, set()),
    ],
)
def test_irsa_cones(replies, name, ra, dec, longest):
    path = replies / f"irsa/cone_{name}.csv"
    curves, objects = parse_epochs(path.read_bytes())
    expected = pd.read_csv(path, dtype={"oid": str})
    assert set(curves) == set(expected["oid"])
    for oid, rows in expected.groupby("oid"):
        np.testing.assert_allclose(curves[oid]["hmjd"], rows["hjd"] - 2400000.5, atol=1e-8, rtol=0)
        np.testing.assert_allclose(curves[oid]["mag"], rows["mag"], atol=1e-5)
        assert curves[oid]["catflags"].to_pylist() == list(rows["catflags"])
    assert {oids[0] for oids in star_oids(objects, ra, dec, ZtfSettings())} == longest


@pytest.mark.parametrize("name", ["4oids_rrlyrae", "4oids_offset_1p5arcsec"])
def test_a_blank_hjd_is_rebuilt_to_within_two_seconds(replies, name):
    path = replies / f"irsa/cone_{name}.csv"
    blanked = pd.read_csv(path, dtype=str).assign(hjd="NaN").to_csv(index=False).encode()
    rebuilt, (original, _) = parse_epochs(blanked)[0], parse_epochs(path.read_bytes())
    for oid, table in original.items():
        np.testing.assert_allclose(rebuilt[oid]["hmjd"], table["hmjd"], atol=2 / 86400, rtol=0)


@pytest.mark.parametrize(
    ("stamp", "quarter"), [("2009350155506", 3), ("2010009091648", 4), ("2010174085026", 5)]
)
def test_kepler_files(replies, stamp, quarter):
    path = replies / f"mast/kplr011442793-{stamp}_llc.fits"
    table, facts = parse_kepler(path.read_bytes())
    assert facts == (11442793, quarter, 25)
    assert stamp in STAMPS[quarter]
    for name in table.column_names:
        np.testing.assert_array_equal(table[name], fits.getdata(path)[name])
    with pytest.raises(BadReply):
        parse_kepler(path.read_bytes()[: 2880 * 20])


def test_votables(replies):
    tables = parse_votables((replies / "vizier/kang2010_J_ApJ_706_83.xml").read_bytes())
    table = next(iter(tables.values()))
    assert (len(table), table["Seq"][0]) == (50, 1)
    (table,) = parse_votables(
        (replies / "irsa/id_686103400034440_votable.xml").read_bytes()
    ).values()
    assert "oid" in table.colnames
    for may_be_cut in (False, True):
        with pytest.raises(BadReply, match="no connection"):
            body = (replies / "vizier/error_in_200_database_unreachable.xml").read_bytes()
            parse_votables(body, may_be_cut)


@pytest.fixture
def replay(replies, standin, tmp_path):
    """A service whose every answer is a recorded file, or the one that a request leads to."""

    def service(key, file):
        choose = file if callable(file) else lambda _: file
        setattr(standin.services, key, lambda asked: Reply((replies / choose(asked)).read_bytes()))
        settings = load_config(changes=standin.config | {"archives.patience.attempts": 1}).archives
        return Archives(settings, tmp_path).service(key)

    return service


@pytest.mark.parametrize("name", ["J_ApJ_701_1219", "V_147_sdss12"])
def test_viziers_client_takes_a_cut_reply_only_if_it_asked_for_few_rows(replay, name):
    vizier = replay("vizier", f"vizier/overflow_50_rows_{name}.xml")
    table = LabelTable(vizier=name, columns={"kic": ["KIC"]})
    assert len(ask_vizier(vizier, name, table, rows=50)) == 50
    with pytest.raises(GaveUp, match="OVERFLOW"):
        ask_vizier(vizier, name, table)


def test_alerces_client_knows_a_page_that_ignores_its_filters_and_a_wrong_class(replay):
    page, listed = "alerce/objects_full_page_size20.json", "alerce/classifiers.json"
    service = replay("alerce", lambda asked: page if "objects" in asked.path else listed)
    alerce = Alerce(service, CatalogueSettings(), 20)
    with pytest.raises(Refused, match="ignored the filters"):
        alerce.most_probable("QSO", 5)
    assert alerce.class_size("QSO") is None
    with pytest.raises(Refused, match=r"no class RRab .*RRLab"):
        alerce.check_empty(["RRab"])


def test_irsas_client_takes_a_stars_longest_curves_from_a_cone(replay, replies):
    service = replay("irsa", name := "irsa/cone_4oids_rrlyrae.csv")
    service.settings = service.settings.model_copy(update={"route": "cones"})
    star = pd.DataFrame({"source_id": ["a"], "ra": 93.2053317, "dec": 15.1116995, "oids": ""})
    curves, _ = download_ztf(star, Irsa(service, 24, 1.5), ZtfSettings(), star)
    longest = pd.read_csv(replies / name).groupby(["filtercode", "oid"]).size()
    assert list(curves.lengths) == list(longest.groupby("filtercode").max())


def test_masts_client_joins_a_stars_quarters(replay):
    mast = Mast(replay("mast", lambda asked: "mast/" + asked.path.rpartition("/")[2]))
    assert list(mast.download(["11442793"], [3, 5]).band) == ["Q3", "Q5"]


def test_simbads_client_refuses_a_match_with_another_catalogue(replay):
    with pytest.raises(GaveUp, match="angDist"):
        Simbad(replay("simbad", "xmatch/query_res_2mass.csv")).cross_match(["1.0 2.0"])


def test_a_cross_match_keeps_the_nearest(replies):
    matches = parse_matches(
        (replies / "xmatch/query_res_2mass.csv").read_bytes(), "my_id", type="Qfl"
    )
    assert matches[1].to_pylist() == [{"type": "EEU", "arcsec": 1.352044}]


@pytest.mark.parametrize(
    "parse", [parse_objects, parse_classifiers, parse_epochs, parse_kepler, parse_votables]
)
def test_a_web_page_is_never_taken_for_data(replies, parse):
    with pytest.raises(BadReply):
        parse((replies / "alerce/objects_redirect_308.html").read_bytes())


def test_audenaerts_list_as_a_local_file(shared, tmp_path):
    text = (shared / "data/kepler/audenaert_targets.txt").read_text()
    (tmp_path / "list.csv").write_text("starname,starclass\n" + text)
    columns = {"kic": ["starname"], "class": ["starclass"]}
    rows = label_table("list", LabelTable(file=str(tmp_path / "list.csv"), columns=columns), None)
    counts = rows["class"].value_counts()
    assert (counts["ECLIPSE"], counts["SOLARLIKE"], counts["RRLYR_CEPHEID"]) == (974, 1800, 62 - 19)
