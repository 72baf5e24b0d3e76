"""`twinlight serve`, in a real browser, over HTTP and over MCP."""

import asyncio
import gzip
import http.client
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import requests
import yaml
from helpers import serving
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect, sync_playwright
from standin.kepler import FiveStars
from standin.server import StandIn, archives_at, closed_port

from twinlight import load
from twinlight.analysis.classifier import fit_classifier
from twinlight.core.settings import merged
from twinlight.models.encoder import packed
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.network import FalcoNetwork
from twinlight.models.falco.settings import SHAPES, FalcoSettings, PrepareSettings
from twinlight.models.head import Head

SCRIPT = "<script>document.title='ran'</script><img src=x onerror=document.title='ran'>"


def falco_with_known_answers(folder):
    """An untrained network whose heads say log g 2.5, and that every window holds a flare."""
    settings = FalcoSettings(network={"size": "nano"})
    facts = {"name": "toy", "simulated": True}
    weights = packed(FalcoNetwork(settings.network))
    FalcoEncoder(weights, settings, PrepareSettings(), (), facts, {"layer": 1}).save(folder)
    checksum, width = load(folder).checksum, SHAPES["nano"].width
    for name, size, bias in (("logg", width, 2.5), ("flare", 2 * width, 3.0)):
        layers = np.zeros(size), np.ones(size), [np.zeros((size, 1))], [np.array([bias])]
        head = Head.of_layers(*layers, amplitude=False, pooling="mean_max")
        head.save(folder / f"{name}.safetensors", checksum)
    vectors = np.random.default_rng(0).normal(size=(20, width))
    fit_classifier(vectors, np.tile(["SOLARLIKE", "ECLIPSE"], 10)).save(
        folder / "classifier.safetensors", checksum
    )


@pytest.fixture(scope="module")
def folder(survey, tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("app"), {"sim0000000": SCRIPT, "sim0000001": "=1+1"}
    table = survey[0].to_frame()
    table.replace(names).to_csv(folder / "curves.csv", index=False)
    survey[1][["source_id", "class", "simbad_type"]].replace(names).to_csv(
        folder / "labels.csv", index=False
    )
    table.query("source_id == 'sim0000005'").drop(columns="source_id").to_csv(folder / "new.csv")
    (folder / "star.fits").write_bytes(FiveStars().file(757076, "2011177032512"))
    falco_with_known_answers(folder / "falco")
    return folder


@pytest.fixture(scope="module")
def mast(sky):
    with StandIn(sky) as server:
        yield server


@pytest.fixture(scope="module")
def url(folder, mast):
    (folder / "standin.yaml").write_text(yaml.dump(merged({}, mast.config)))
    words = "twinlight serve curves.csv --labels labels.csv --falco falco --configfile standin.yaml"
    with serving(*words.split(), cwd=folder) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, url):
    page, mishaps = browser.new_page(viewport={"width": 1300, "height": 800}), []
    page.on("pageerror", lambda error: mishaps.append(error))
    page.on("request", lambda sent: sent.url.startswith((url, "blob:")) or mishaps.append(sent.url))
    page.goto(url)
    expect(page.locator("#legend")).to_contain_text("RRab")
    expect.set_options(timeout=60_000)
    yield page
    assert (page.title(), mishaps) == ("twinlight", [])
    page.close()


def on_screen(page, url):
    """Each source's position in the window."""
    mapped, box = requests.get(f"{url}/api/map").json(), page.locator("#map").bounding_box()
    spots = page.evaluate("m => m.x.map((x, i) => sourceMap.screen(x, m.y[i]))", mapped)
    return pd.DataFrame(spots, mapped["ids"], ["x", "y"]) + np.array([box["x"], box["y"]])


def test_a_click_shows_the_source_as_text_with_its_plots_and_neighbours(page, url):
    page.mouse.click(*on_screen(page, url).loc[SCRIPT])
    expect(page.locator("#panel h2")).to_have_text(SCRIPT)
    inked = (
        "all => all.map(c => c.getContext('2d').getImageData(60, 9, 300, 100).data.some(Boolean))"
    )
    assert page.locator("#panel canvas").evaluate_all(inked) == [True] * 3
    nearest = requests.get(f"{url}/api/similar", {"source_id": SCRIPT}).json()["neighbours"][0]
    page.locator("#panel td button").first.click()
    expect(page.locator("#panel h2")).to_have_text(nearest["source_id"])


def test_search_and_colour(page):
    page.fill("#search", "=1+")
    page.press("#search", "Enter")
    expect(page.locator("#panel h2")).to_have_text("=1+1")
    page.select_option("#colour", "period")
    expect(page.locator("#legend")).to_contain_text("log")
    page.select_option("#colour", "simbad_type")
    expect(page.locator("#legend")).to_contain_text("RRLyrae")


def test_a_lasso_exports_what_it_encloses(page, url):
    spots = on_screen(page, url)
    low, high = (spots.loc["=1+1"].round() + step for step in (-30, 30))
    page.click("#lasso")
    page.mouse.move(*low)
    page.mouse.down()
    for corner in ((high["x"], low["y"]), high, (low["x"], high["y"])):
        page.mouse.move(*corner)
    page.mouse.up()
    with page.expect_download() as download:
        page.click("#export")
    inside = spots.index[((spots > low) & (spots < high)).all(axis=1)]
    exported = pd.read_csv(download.value.path())["source_id"]
    assert set(exported) == {name.replace("=1+1", "'=1+1") for name in inside}


def test_uploads_good_and_bad(page, folder):
    page.set_input_files(
        "#upload", {"name": "<b>.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"}
    )
    expect(page.locator("#message")).to_contain_text("<b>.csv has no time column (found: a, b)")
    page.set_input_files("#upload", folder / "new.csv")
    expect(page.locator("#panel h2")).to_have_text("new")
    expect(page.locator("#panel td button").first).to_have_text("sim0000005")
    twin, *_, placed = page.evaluate("sourceMap.marks")
    assert (placed["x"], placed["y"]) == pytest.approx((twin["x"], twin["y"]), abs=0.01)

    page.set_input_files("#upload", folder / "star.fits")
    expect(page.locator("#panel h2")).to_have_text("757076")
    for text in (
        "log g = 2.50",
        "Windows with a flare: 21",
        "ECLIPSE",
        "trained on simulated data",
    ):
        expect(page.locator("#panel")).to_contain_text(text)


def test_a_kic_is_downloaded_once(page, url, mast):
    page.fill("#kic", "KIC 001026032")
    page.press("#kic", "Enter")
    expect(page.locator("#panel")).to_contain_text("Windows with a flare: 63")  # three quarters
    sent = len(mast.requests_to("mast"))
    assert requests.post(f"{url}/api/kic?number=1026032").json()["falco"]["logg"] == 2.5
    assert len(mast.requests_to("mast")) == sent > 0
    for number, message in (("5", "no long-cadence light curve"), ("Vega", "not a KIC number")):
        assert message in requests.post(f"{url}/api/kic?number={number}").json()["error"]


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


@pytest.mark.parametrize("header", ["Origin", "Host"])
def test_other_sites_are_refused(url, header):
    assert not requests.get(f"{url}/api/map", headers={header: "elsewhere.invalid"}).ok


def test_an_assistant_gets_the_same_answers_over_mcp(folder, url):
    (folder / "closed.yaml").write_text(yaml.dump(merged({}, archives_at(closed_port()))))
    words = "-m twinlight serve new.csv --falco falco --mcp --configfile closed.yaml"
    server = StdioServerParameters(command=sys.executable, args=words.split(), cwd=folder)

    async def converse():
        async with Client(server) as client:
            return (
                await client.call_tool("source", {"source_id": "new"}),
                await client.call_tool("analyse_file", {"path": "star.fits"}),
                await client.call_tool("similar", {"source_id": "nobody"}),
            )

    with ThreadPoolExecutor() as pool:  # Playwright has an event loop in this thread
        source, star, mistake = pool.submit(asyncio.run, converse()).result()
    served = requests.get(f"{url}/api/source", {"source_id": "sim0000005"}).json()
    assert source.structured_content["model"]["class"] == served["model"]["class"]
    assert star.structured_content["falco"]["simulated"] is True
    assert mistake.is_error
    assert "No source is named nobody" in mistake.content[0].text
