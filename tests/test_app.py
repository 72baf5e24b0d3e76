"""`twinlight serve`: the map, the star and uploads, in a real browser, over HTTP and over MCP."""

import asyncio
import gzip
import http.client
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import requests
import yaml
from browsing import SCRIPT, launched, on_screen, opened, plotted, search, shows
from helpers import serving
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect
from standin.kepler import FiveStars
from standin.server import StandIn, archives_at, closed_port

from twinlight import read
from twinlight.api.explore.star import space_answer
from twinlight.archives import watch
from twinlight.core.errors import TwinlightError
from twinlight.core.settings import merged
from twinlight.models.encoder import packed
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.network import FalcoNetwork
from twinlight.models.falco.settings import SHAPES, FalcoSettings, PrepareSettings
from twinlight.models.head import Head


def spiky_star():
    """Half a day's period, three stray points, and too few rows in g."""
    time = np.sort(np.random.default_rng(0).uniform(0, 300, 400))
    mag = 15 + 0.2 * np.sin(4 * np.pi * time / 1.0246) + 6 * (np.arange(400) % 150 == 9)
    band = np.where(np.arange(400) < 2, "g", "r")
    return pd.DataFrame(
        {"source_id": "spiky", "band": band, "time": time, "mag": mag, "mag_err": 0.02}
    )


@pytest.fixture(scope="module")
def folder(survey, tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("app"), {"sim0000000": SCRIPT, "sim0000001": "=1+1"}
    table = survey[0].to_frame().replace(names).drop(columns="flags")
    short = table[:6].assign(source_id=[f"short{n}" for n in range(6)])
    pd.concat([table, short, spiky_star()]).to_csv(folder / "curves.csv", index=False)
    labels = survey[1][["source_id", "class", "simbad_type", "period"]].replace(names)
    labels.loc[60:, "class"] = [f"mine {n % 12}" for n in labels.index[60:]]
    labels.assign(nickname="V" + labels.index.astype(str) + " Cyg")[:100].to_csv(
        folder / "labels.csv", index=False
    )
    three = table[table["source_id"].isin([f"sim000000{n}" for n in (5, 6, 7)])]
    pd.concat([three.assign(source_id="new" + three["source_id"].str[-1]), short]).to_csv(
        folder / "new.csv", index=False
    )
    odd = spiky_star().rename(columns={"time": "quando", "mag": "quanto"})
    odd[["quando", "quanto"]].to_csv(folder / "odd.csv", index=False)
    (folder / "star.fits").write_bytes(FiveStars().file(757076, "2011177032512"))
    time = 800 + 0.0204336 * np.arange(2000)
    flux = np.random.default_rng(0).normal(1 + 0.01 * np.sin(time), 1e-4)
    flux += 0.01 * (time > 820) * np.exp(-np.abs(time - 820) / 0.04)
    pd.DataFrame({"time": time, "flux": flux, "quarter": 9}).to_csv(
        folder / "flaring.csv", index=False
    )
    pd.DataFrame({"time": time, "flux": flux, "quarter": 9})[:90].to_csv(
        folder / "brief.csv", index=False
    )
    return folder


@pytest.fixture(scope="module")
def mast(sky):
    with StandIn(sky) as server:
        yield server


@pytest.fixture(scope="module")
def url(folder, mast):
    (folder / "standin.yaml").write_text(yaml.dump(merged({}, mast.config)))
    words = "twinlight serve curves.csv --labels labels.csv --configfile standin.yaml"
    with serving(*words.split(), cwd=folder) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with launched() as own:
        yield own


@pytest.fixture
def page(browser, url):
    for own in requests.get(f"{url}/api/uploads").json()["uploads"]:
        requests.delete(f"{url}/api/uploads/{own['upload']}")
    with opened(browser, url) as page:
        yield page


def test_a_click_shows_the_source_as_text_with_its_plots_and_neighbours(page, url):
    page.mouse.click(*on_screen(page, url).loc[SCRIPT])
    shows(page, SCRIPT)
    inked = (
        "all => all.map(c => c.getContext('2d').getImageData(70, 9, 300, 50).data.some(Boolean))"
    )
    assert page.locator("#panel canvas").evaluate_all(inked) == [True] * 3
    nearest = requests.get(f"{url}/api/similar", {"source_id": SCRIPT}).json()["neighbours"][0]
    page.locator("#neighbours button").first.click()
    shows(page, nearest["source_id"])


def test_the_plots_ignore_strays_and_zoom_and_follow_the_period(page):
    search(page, "spiky")
    expect(page.locator("#panel")).to_contain_text("Band g is not used: only 2 of its 2 rows")
    assert plotted(page, "curve", "p.scales.y.max") < 16
    assert plotted(page, "curve", "p.data.at(-1)[0]") == 0.02
    page.get_by_text("Show 3 more").click()
    assert plotted(page, "curve", "p.scales.y.max") > 21
    page.fill("#period", "3")
    before = plotted(page, "periodogram", "p.ctx.canvas.toDataURL()")
    box = page.locator("#periodogram .u-over").bounding_box()
    peak = plotted(page, "periodogram", "p.valToPos(0.5123, 'x')")
    page.mouse.click(box["x"] + peak + 3, box["y"] + 20)
    assert float(page.input_value("#period")) == pytest.approx(0.5123, abs=5e-5)
    assert plotted(page, "periodogram", "p.ctx.canvas.toDataURL()") != before
    page.click("#curve .enlarge")
    page.wait_for_timeout(200)
    box = page.locator("#curve .u-over").bounding_box()
    assert box["width"] > 1000
    page.mouse.move(box["x"] + 100, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 300, steps=3)
    page.mouse.up()
    assert plotted(page, "curve", "p.scales.x.max - p.scales.x.min") < 40


def test_the_users_columns_are_shown_and_searched_and_the_left_out_are_found(page):
    search(page, "v1 cyg")
    shows(page, "=1+1")
    expect(page.locator("#yours")).to_contain_text("nicknameV1 Cyg")
    expect(page.locator("#ours")).not_to_contain_text("Cyg")
    search(page, "short3")
    expect(page.locator("#message")).to_contain_text("short3: fewer than 5 points")
    page.click("[data-tab=left-out]")
    expect(page.locator("#left-out tr")).to_have_count(7)


def test_the_key_lists_every_class_beside_the_map_and_isolates_one(page, url):
    classes = requests.get(f"{url}/api/map").json()["colours"]["class"]
    assert len(set(classes["palette"])) == len(classes["names"]) > 24
    expect(page.locator(".entry")).to_have_count(len(classes["names"]))
    key, last, drawn = (
        page.locator(own).last.bounding_box() for own in ("#legend", ".entry", "#map")
    )
    assert key["x"] >= drawn["x"] + drawn["width"] and last["y"] < key["y"] + key["height"]
    assert page.evaluate("sourceMap.onTop.reduce((a, b) => a + b)") == 100
    page.click(".entry[title='mine 3']")
    assert page.evaluate("sourceMap.isolated.reduce((a, b) => a + b)") == 4
    page.get_by_text("Queue these").click()
    expect(page.locator("#place")).to_have_text("1 of 4")
    page.select_option("#colour", "period")
    expect(page.locator(".tick").filter(has_text=" 1 d")).to_be_visible()


def test_back_a_reload_and_a_link_keep_the_view(page, url, browser):
    page.select_option("#colour", "amplitude")
    page.select_option("#lists", "outliers")
    first, second = (
        own["source_id"] for own in requests.get(f"{url}/api/outliers?count=2").json()["sources"]
    )
    shows(page, first)
    page.mouse.move(200, 200)
    page.mouse.wheel(0, -300)
    page.wait_for_url("**zoom=*")
    zoom = page.evaluate("sourceMap.view")
    page.keyboard.press("j")
    shows(page, second)
    page.fill("#kic", "Vega")
    with opened(browser, page.url) as other:
        for own in (other, page):
            own.reload()
            shows(own, second)
            expect(own.locator("#place")).to_contain_text("2 of")
            assert (own.input_value("#colour"), own.evaluate("sourceMap.view")) == (
                "amplitude",
                zoom,
            )
    page.go_back()
    shows(page, first)
    page.fill("#kic", "Vega")
    page.press("#kic", "Enter")
    expect(page.locator("#message")).to_contain_text("not a KIC number")
    assert page.evaluate("sourceMap.view") == zoom


def test_a_lasso_is_a_queue_that_a_stray_click_does_not_erase(page, url):
    spots = on_screen(page, url)
    low, high = (spots.loc["=1+1"].round() + step for step in (-14, 14))
    page.click("#lasso")
    page.mouse.move(*low)
    page.mouse.down()
    for corner in ((high["x"], low["y"]), high, (low["x"], high["y"])):
        page.mouse.move(*corner)
    page.mouse.up()
    inside = spots.index[((spots > low) & (spots < high)).all(axis=1)]
    expect(page.locator("#place")).to_have_text(f"1 of {len(inside)}")
    page.mouse.click(2, 45)
    page.mouse.dblclick(2, 45)
    page.click("#export")
    with page.expect_download() as download:
        page.click("#export-queue")
    exported = pd.read_csv(download.value.path())["source_id"]
    assert set(exported) == {name.replace("=1+1", "'=1+1") for name in inside}
    released = requests.post(f"{url}/api/export", json=["=1+1"]).text
    assert released.startswith("source_id,x,y,class") and "\n'=1+1," in released


def test_uploads_answer_for_every_source_and_stay_until_removed(page, folder, url):
    page.set_input_files("#upload", [folder / "star.fits", folder / "new.csv"])
    shows(page, "new5")
    expect(page.locator("#neighbours button").first).to_have_text("sim0000005")
    expect(page.locator(".upload td", has_text="Not on the map: fewer than 5")).to_have_count(6)
    page.reload()
    shows(page, "new5")
    spot = page.evaluate(
        "(m => sourceMap.screen(m.x, m.y))(sourceMap.uploads.find(m => m.source_id == 'new7'))"
    )
    page.locator("#map").click(position=dict(zip("xy", spot, strict=True)))
    shows(page, "new7")
    page.get_by_text("Remove").first.click()
    expect(page.locator(".upload h3")).to_have_text(["star.fits"])
    reply = requests.post(f"{url}/api/upload?name=a.csv", (folder / "new.csv").read_bytes()).json()
    assert [own["source"]["source_id"] for own in reply["sources"] if "model" in own] == [
        "new5",
        "new6",
        "new7",
    ]
    assert reply["source"] == reply["placed"][0] and reply["plots"]["bands"]


def test_odd_columns_are_chosen_on_the_page(page, folder, url):
    search(page, "spiky")
    shows(page, "spiky")
    page.set_input_files(
        "#upload",
        {"name": "<b>.csv", "mimeType": "text/csv", "buffer": (folder / "odd.csv").read_bytes()},
    )
    expect(page.locator("#message")).to_contain_text(
        "<b>.csv has no time column (found: quando, quanto). Choose time under Columns."
    )
    expect(page.locator("#panel h2")).to_have_count(0)
    page.select_option("[name=time]", "quando")
    page.select_option("[name=mag]", "quanto")
    page.get_by_text("Read again").click()
    shows(page, "<b>")
    expect(page.locator(".upload")).to_contain_text(
        "time from quando, mag from quanto. Used 400 of 400"
    )
    query = {"column": ["time=quando", "mag=quanto"]}
    reply = requests.post(f"{url}/api/upload", (folder / "odd.csv").read_bytes(), params=query)
    assert reply.json()["source"]["period"] == pytest.approx(0.5123, abs=1e-4)


def test_the_kepler_panel_needs_no_model_and_says_why_it_has_no_answer(page, folder):
    for name, texts in {
        "flaring.csv": ["Model kepler: CONTACT_ROT", "No log g", "Flares: 1,"],
        "star.fits": ["No flares were found"],
        "brief.csv": ["No answer: the star has too few points"],
    }.items():
        page.set_input_files("#upload", folder / name)
        for text in texts:
            expect(page.locator("#panel")).to_contain_text(text)


def test_a_falco_of_the_paper_gives_windows_at_its_threshold_or_says_that_it_did_not_look(folder):
    settings, width = FalcoSettings(network={"size": "nano"}), 2 * SHAPES["nano"].width
    layers = np.zeros(width), np.ones(width), [np.zeros((width, 1))], [np.array([1.0])]
    parts = (
        packed(FalcoNetwork(settings.network)),
        settings,
        PrepareSettings(),
        (),
        {},
        {"layer": 1},
    )

    def answer(given, **stored):
        head = Head.of_layers(*layers, amplitude=False, pooling="mean_max", **stored)
        return space_answer(
            FalcoEncoder(*parts, {"flare": head}), read(folder / "star.fits"), given
        )

    found = answer(None), answer(None, threshold=0.8), answer(0.7, threshold=0.8)
    assert [len(own["flares"]) for own in found] == [21, 0, 21]
    assert "flares" not in space_answer(FalcoEncoder(*parts), read(folder / "star.fits"), None)


def test_a_kic_from_an_archive_that_is_healthy_slow_or_down(page, url, mast):
    def ask(number):
        page.fill("#kic", number)
        page.press("#kic", "Enter")

    ask("KIC 001026032")
    expect(page.locator("#panel")).to_contain_text("Model kepler")
    sent = len(mast.requests_to("mast"))
    assert requests.post(f"{url}/api/kic?number=1026032").json()["falco"]["flares"] == []
    assert len(mast.requests_to("mast")) == sent > 0
    assert "no light curve" in requests.post(f"{url}/api/kic?number=5").json()["error"]
    mast.delay_seconds = 1
    ask("757076")
    expect(page.locator("#message")).to_contain_text("8 of 18 quarters")
    page.get_by_text("Cancel").click()
    expect(page.locator("#message")).to_contain_text("cancelled")
    mast.delay_seconds, mast.scripted = 0, ["504"] * 200
    ask("9726699")
    expect(page.locator("#message")).to_contain_text("MAST kept failing")
    mast.scripted = []


def test_a_hung_archive_is_given_up(monkeypatch):
    assert watch._LONGEST_SILENCE_SECONDS < 30
    monkeypatch.setattr(watch, "_LONGEST_SILENCE_SECONDS", 0.2)
    with pytest.raises(TwinlightError, match="has sent nothing"):
        watch.Watch().wait_for(lambda: time.sleep(60))


def test_bad_uploads_get_a_message_and_the_server_lives(url, folder):
    many = "id,time,mag\n" + "".join(f"s{n // 2},{n},9\n" for n in range(500))
    for body, message in (
        (b"", "is empty"),
        (bytes(range(256)), "UTF-8"),
        ((folder / "star.fits").read_bytes()[:9000], "cut short"),
        (b"time,mag\n1,15\n", "fewer than 5 points"),
        (many, "250 sources"),
    ):
        reply = requests.post(f"{url}/api/upload", body, params={"name": "../a[1].csv"})
        assert (reply.status_code, message in reply.json()["error"]) == (400, True), reply.text
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("POST", "/api/upload", headers={"Content-Length": str(10**9)})
    assert connection.getresponse().status == 413  # with none of the body sent
    packed = gzip.compress(b"1,2\n" * 51_000_000, 1)
    assert requests.post(f"{url}/api/upload?name=a.csv.gz", packed).status_code == 413
    assert requests.get(f"{url}/api/summary").json()["sources"] > 100


@pytest.mark.parametrize("header", ["Origin", "Host", "Sec-Fetch-Site"])
def test_other_sites_are_refused(url, folder, header):
    headers = {header: "cross-site" if "Sec" in header else "elsewhere.invalid"}
    assert not requests.get(f"{url}/api/map", headers=headers).ok
    verdict = {"source_id": "spiky", "verdict": "rejected"}
    assert not requests.post(f"{url}/api/verdict", json=verdict, headers=headers).ok
    assert not list(folder.glob("*.verdicts.csv"))


def test_an_assistant_gets_the_same_answers_over_mcp(folder, url):
    (folder / "closed.yaml").write_text(yaml.dump(merged({}, archives_at(closed_port()))))
    words = "-m twinlight serve new.csv --verdicts mcp.csv --mcp --configfile closed.yaml"
    server = StdioServerParameters(command=sys.executable, args=words.split(), cwd=folder)

    async def converse():
        async with Client(server) as client:
            return (
                await client.call_tool("source", {"source_id": "new5"}),
                await client.call_tool("analyse_file", {"path": "star.fits"}),
                await client.call_tool("similar", {"source_id": "nobody"}),
                await client.call_tool("give_verdict", {"source_id": "new6", "label": "odd"}),
                await client.call_tool("queue", {"wanted": {"where": [["verdict", "=", ""]]}}),
                await client.call_tool("export_catalogue", {"path": "new.csv"}),
            )

    with ThreadPoolExecutor() as pool:  # Playwright has an event loop in this thread
        source, star, mistake, _, queue, refused = pool.submit(asyncio.run, converse()).result()
    served = requests.get(f"{url}/api/source", {"source_id": "sim0000005"}).json()
    assert source.structured_content["model"]["class"] == served["model"]["class"]
    assert star.structured_content["falco"]["trained_on"] == "kepler"
    assert queue.structured_content["ids"] == ["new5", "new7"]
    assert "exists" in refused.content[0].text
    assert mistake.is_error
    assert "No source is named nobody" in mistake.content[0].text
