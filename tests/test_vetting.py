"""Queues and verdicts: in a browser, in the file, and from the command line."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
import requests
from astropy.table import Table
from browsing import SCRIPT, launched, opened, search, shows
from helpers import serving
from playwright.sync_api import expect

import twinlight
from twinlight import TwinlightError
from twinlight.analysis.vetting import most_instructive
from twinlight.io.labels import read_labels
from twinlight.io.verdicts import Conflict, Verdicts, read_verdicts

SERVE = ["twinlight", "serve", "stars.parquet", "--labels", "labels.csv", "--verdicts", "said.csv"]
IDS = [f"sim{number:07d}" for number in range(112)]


@pytest.fixture(scope="module")
def folder(survey, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vetting")
    survey[0].to_frame().to_parquet(folder / "stars.parquet")
    labels = survey[1][["source_id", "class", "period"]].assign(name="mine")[40:]
    labels.to_csv(folder / "labels.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving(*SERVE, cwd=folder) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with launched() as own:
        yield own


@pytest.fixture
def page(browser, url, folder):
    (folder / "said.csv").unlink(missing_ok=True)
    requests.post(f"{url}/api/refit?forget=true")
    with opened(browser, url) as page:
        page.select_option("#lists", "all")
        shows(page, IDS[0])
        yield page


def typed(page, key, text):
    page.keyboard.press(key)
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def said(folder):
    return read_verdicts(folder / "said.csv").set_index("source_id")


def test_keys_give_verdicts_that_are_on_disk_and_can_be_undone(page, folder, url):
    model = [
        requests.get(f"{url}/api/source", {"source_id": own}).json()["model"] for own in IDS[:3]
    ]
    for key, then in zip("1x2", IDS[1:], strict=False):
        page.keyboard.press(key)
        shows(page, then)
    typed(page, "n", SCRIPT)
    expect(page.locator("#saved")).to_have_text(f"Saved: {SCRIPT}")
    typed(page, "p", "1,25")
    expect(page.locator("#saved")).to_contain_text("period 1.25 d")
    typed(page, "l", "=1+1")
    shows(page, IDS[4])
    expect(page.locator("#place")).to_have_text("5 of 112, 4 vetted")
    first, second = (list(model[n]["probabilities"])[k] for n, k in ((0, 0), (2, 1)))
    assert list(said(folder)["class"]) == [first, "", second, "=1+1"]
    assert list(said(folder).iloc[3][["verdict", "period", "note"]]) == ["relabelled", 1.25, SCRIPT]
    assert list(read_labels(folder / "said.csv")["class"]) == [first, "", second, "=1+1"]
    assert ",'=1+1," in (folder / "said.csv").read_text()
    page.reload()
    shows(page, IDS[4])
    page.keyboard.press("u")
    shows(page, IDS[3])
    expect(page.locator("#saved")).to_have_text(f"Saved: period 1.25 d · {SCRIPT}")
    assert said(folder)["verdict"][IDS[3]] == ""
    search(page, IDS[50])
    shows(page, IDS[50])
    page.keyboard.press("a")
    expect(page.locator("#saved")).to_contain_text(
        f"✓ {pd.read_csv(folder / 'labels.csv')['class'][10]}"
    )


def test_a_queue_has_its_whole_length_pages_and_a_gallery(page, url):
    search(page, "sim00000")
    expect(page.locator("#place")).to_have_text("1 of 100")
    page.keyboard.press("g")
    expect(page.locator(".card canvas")).to_have_count(48)
    page.click("#later")
    page.click(f".card[title={IDS[95]}]")
    shows(page, IDS[95])
    page.locator("#neighbours button").first.click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#queue-title")).to_have_text("Matches for “sim00000”")
    page.select_option("#lists", "audit")
    total = requests.get(f"{url}/api/audit?count=1").json()["total"]
    expect(page.locator("#place")).to_have_text(f"1 of {total}")
    assert total > 1


def test_filters_tables_and_examples_make_queues(page, survey):
    table = f"Name;score\n{IDS[9]};1\nnobody;2\n{IDS[2]};3\n".encode()
    page.set_input_files("#table", {"name": "mine.csv", "mimeType": "text/csv", "buffer": table})
    shows(page, IDS[9])
    expect(page.locator("#message")).to_contain_text("1 of its sources")
    for column, test, value, scope in (
        ("class", "=", "rrab", "Among all"),
        ("catalog_period", ">", "0.55", "Within this queue"),
    ):
        page.click("#filter")
        page.select_option("#filter-column", column)
        page.select_option("#filter-test", test)
        page.fill("#filter-value", value)
        page.get_by_text(scope).click()
    labels = survey[1].set_index("source_id")
    examples = labels[40:].query("`class` == 'RRab' and period > 0.55").index
    expect(page.locator("#list td button")).to_have_text(list(examples))
    page.click("#more")
    expect(page.locator("#place")).to_have_text(f"1 of {112 - len(examples)}")
    assert labels["class"][page.locator("#list td button").first.inner_text()] == "RRab"


def test_two_tabs_lose_nothing(page, browser, folder):
    with opened(browser, page.url) as other:
        shows(other, IDS[0])
        typed(page, "l", "first")
        shows(page, IDS[1])
        typed(other, "l", "second")
        expect(other.locator("#message")).to_contain_text("was set to first elsewhere")
        typed(other, "n", "look again")
        expect(other.locator("#saved")).to_have_text("Saved: → first · look again")
        page.keyboard.press("u")
        expect(page.locator("#message")).to_contain_text("changed elsewhere")
    assert list(said(folder).loc[IDS[0], ["class", "note"]]) == ["first", "look again"]


def test_a_refit_learns_a_new_class_and_offers_unlabelled_sources(page, url, survey):
    lpv = survey[1].query("`class` == 'LPV'")["source_id"].to_list()
    for name in lpv:
        requests.post(f"{url}/api/verdict", json={"source_id": name, "class": SCRIPT})
    page.click("[data-tab=classifier]")
    page.click("#refit")
    expect(page.locator("#scores tr", has_text=SCRIPT)).to_contain_text("%")
    assert (
        requests.get(f"{url}/api/source", {"source_id": lpv[0]}).json()["model"]["nearest_class"]
        == SCRIPT
    )
    page.click("#teach")
    expect(page.locator("#place")).to_have_text("1 of 20")
    assert set(page.locator("#list td button").all_inner_texts()) <= set(IDS[:40])


@pytest.mark.parametrize("suffix", ["csv", "ecsv", "fits", "vot", "parquet"])
def test_the_export_has_the_verdicts_and_the_users_columns(suffix, url, folder, tmp_path):
    (folder / "said.csv").unlink(missing_ok=True)
    requests.post(f"{url}/api/refit?forget=true")
    for verdict in ({"class": "EA", "period": 2.5, "note": "=1+1"}, {"verdict": "rejected"}):
        assert requests.post(
            f"{url}/api/verdict", json=verdict | {"source_id": IDS[len(verdict) // 3 + 40]}
        ).ok
    (file := tmp_path / f"a.{suffix}").write_bytes(
        requests.post(f"{url}/api/catalogue?format={suffix}").content
    )
    if suffix == "parquet":
        table = pd.read_parquet(file)
        ours = twinlight.classify(folder / "stars.parquet", verdicts=folder / "said.csv")
        pd.testing.assert_frame_equal(table[list(ours)], ours, check_dtype=False)
    else:
        options = {"fits": {"character_as_bytes": False}, "vot": {"use_names_over_ids": True}}
        table = (
            pd.read_csv(file)
            if suffix == "csv"
            else Table.read(file, **options.get(suffix, {})).to_pandas()
        )
    rejected, mended = (table.iloc[row] for row in (40, 41))
    assert list(rejected[["class", "verdict", "name"]]) == ["unknown", "rejected", "mine"]
    assert list(mended[["class", "period", "note"]]) == [
        "EA",
        2.5,
        "'" * (suffix == "csv") + "=1+1",
    ]
    assert np.isnan(mended["period_error"]) and "period_given" in mended["flags"]


def test_a_kill_loses_no_saved_verdict_and_the_page_says_so(page, url, folder):
    """The last to use this module's server."""
    saved = []

    def judge():
        with suppress(requests.RequestException):
            for name in IDS[1:]:
                requests.post(
                    f"{url}/api/verdict", json={"source_id": name, "verdict": "rejected"}
                ).json()
                saved.append(name)

    (server,) = (own for own in psutil.Process().children() if "said.csv" in own.cmdline())
    with ThreadPoolExecutor() as pool:
        pool.submit(judge)
        while len(saved) < 20:
            page.wait_for_timeout(1)
        server.send_signal(signal.SIGKILL)
    assert set(saved) <= set(said(folder).index)
    page.keyboard.press("x")
    expect(page.locator("#message")).to_contain_text("The server has stopped")
    expect(page.locator("#saved")).to_have_text("No verdict yet.")


def test_writers_share_a_file_that_a_spreadsheet_may_have_saved(tmp_path):
    (file := tmp_path / "said.csv").write_text(
        "\ufeffSource_ID;class;verdict;period;note;time;by\n007;NA x;Accepted;1,5;;;me\n"
    )
    writers = Verdicts(file), Verdicts(file)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: writers[n % 2].change(f"s{n}", {"note": f"-{n}\n,"}), range(40)))
    records = Verdicts(file).records()
    assert len(records) == 41 and records["s7"]["note"] == "-7 ,"
    assert [records["007"][own] for own in ("verdict", "period", "by")] == ["accepted", "1.5", "me"]
    with pytest.raises(Conflict):
        writers[0].change("s7", {"note": "mine"}, seen={})
    with pytest.raises(TwinlightError, match="above zero"):
        writers[0].change("s7", {"period": "-1"})


def test_a_file_of_the_users_own_is_not_taken_for_verdicts(folder):
    with pytest.raises(TwinlightError, match="is not a file of verdicts"):
        Verdicts(folder / "labels.csv")


def test_the_suggested_are_doubtful_unlabelled_and_apart(folder):
    vectors, first = np.arange(100.0)[:, None], np.where(np.arange(100) % 50 < 5, 0.55, 0.99)
    chosen = most_instructive(vectors, np.column_stack([first, 1 - first]), vectors[:, 0] == 0, 2)
    assert sorted(chosen // 50) == [0, 1] and set(chosen) < {*range(1, 5), *range(50, 55)}
    found = twinlight.suggest(folder / "stars.parquet", folder / "labels.csv", count=5)
    assert len(found) == 5 and set(found["source_id"]) < set(IDS[:40])
