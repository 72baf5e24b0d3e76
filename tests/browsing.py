"""A real browser on a served page. TWINLIGHT_BROWSER=firefox takes Firefox for Chromium.

Firefox 153 ESR needs Playwright 1.59, which does not see its downloads.
"""

import os
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

SCRIPT = "<script>document.title='ran'</script><img src=x onerror=document.title='ran'>"


@contextmanager
def launched():
    name = os.environ.get("TWINLIGHT_BROWSER", "chromium")
    if not (program := shutil.which(name)):
        pytest.skip(f"{name} is not installed")
    expect.set_options(timeout=int(os.environ.get("TWINLIGHT_PATIENCE_MS", 60_000)))
    with sync_playwright() as playwright:
        options = {"channel": "moz-firefox"} if name == "firefox" else {}
        yield getattr(playwright, name).launch(executable_path=program, **options)


@contextmanager
def opened(browser, url):
    """At a laptop's size. No script may fail or run unasked, and nothing may leave the server."""
    page, mishaps = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: mishaps.append(error))
    own = url.partition("/#")[0], "blob:", "data:"
    page.on("request", lambda sent: sent.url.startswith(own) or mishaps.append(sent.url))
    page.goto(url)
    expect(page.locator("#panel")).not_to_be_empty()
    yield page
    assert (page.title(), mishaps) == ("twinlight", [])
    page.close()


def on_screen(page, url):
    """Each source's position in the window."""
    mapped, box = requests.get(f"{url}/api/map").json(), page.locator("#map").bounding_box()
    spots = page.evaluate("m => m.x.map((x, i) => sourceMap.screen(x, m.y[i]))", mapped)
    return pd.DataFrame(spots, mapped["ids"], ["x", "y"]) + np.array([box["x"], box["y"]])


def search(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def shows(page, source_id):
    expect(page.locator("#panel h2")).to_have_text(source_id)


def plotted(page, figure, expression):
    """Of the uPlot `p` in one of the panel's figures."""
    return page.locator(f"#{figure} .frame").evaluate(f"({{plot: p}}) => {expression}")
