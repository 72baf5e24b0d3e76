"""The app's figures: python benchmarks/vetting.py speed, or teaching DATA.

`speed` drives Chromium on 100,000 simulated sources. In `teaching`, the true labels of the real
stars in DATA/eros2 stand in for the person.
"""

import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import requests
from playwright.sync_api import sync_playwright
from sklearn.metrics import balanced_accuracy_score
from timing import BIN

import twinlight
from twinlight.analysis.classifier import chances, fit_classifier
from twinlight.analysis.vetting import most_instructive
from twinlight.bundle.surveys import splits
from twinlight.curves.cache import write_cache
from twinlight.io.embeddings import vectors_of
from twinlight.io.verdicts import COLUMNS
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

_ROUND, _MOST_LABELS, _DRAWS = 20, 400, 8
_TIMED = """async ([key, selector, count]) => {
  const text = () => document.querySelector("#panel h2").textContent;
  const before = text(), start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  while (document.querySelectorAll(selector).length < count || (key == "j" && text() == before))
    await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def _large_run(folder: Path, copies: int = 50) -> pd.DataFrame:
    """A run's folder with each of 2,000 stars many times over, a little apart. Gives its labels."""
    made = list(simulate(SimulateSettings(sources=2000, median_points=250, bands=("r",))))
    table, rng = pd.concat(twinlight.embed(raw) for raw, _ in made), np.random.default_rng(0)
    large = pd.concat(table.assign(source_id=f"{n}-" + table["source_id"]) for n in range(copies))
    large["embedding"] = list(rng.normal(vectors_of(large), 0.2).astype(np.float32))
    large.to_parquet(folder / "embeddings.parquet", index=False)
    twinlight.load("sky").save(folder / "model")
    shards = (
        replace(raw, source_id=f"{n}-" + raw.source_id) for n in range(copies) for raw, _ in made
    )
    write_cache(shards, folder / "sky/curves")
    return pd.concat(labels for _, labels in made)


def speed() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        labels = _large_run(folder := Path(scratch)).sample(1000, random_state=0)
        said = labels.assign(source_id="7-" + labels["source_id"], verdict="relabelled", period="")
        said.reindex(columns=list(COLUMNS)).to_csv(folder / "said.csv", index=False)
        command, started = [BIN / "twinlight", "serve", folder, "--port", "0"], time.perf_counter()
        command += ["--verdicts", folder / "said.csv"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = next(
                    own[0] for line in server.stderr if (own := re.search(r"http://\S+", line))
                )
                print(f"Start: {time.perf_counter() - started:.0f} s")
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1280, "height": 800})
                page.goto(f'{url}/#queue={{"kind":"outliers"}}')
                page.wait_for_selector("#fold canvas")
                for pause, name in ((400, "after a look"), (0, "with no pause")):
                    times = []
                    for _ in range(20):
                        page.wait_for_timeout(pause)
                        times.append(page.evaluate(_TIMED, ["j", "#panel canvas", 3]))
                    print(f"Next, {name}: median {np.median(times):.0f}, most {max(times):.0f} ms")
                print(f"Gallery: {page.evaluate(_TIMED, ['g', '.card canvas', 48]):.0f} ms")
                for name, path, body in (
                    ("Verdict", "verdict", {"source_id": "3-sim0000003", "verdict": "rejected"}),
                    ("Refit", "refit", None),
                    ("Suggestions", "queue", {"kind": "suggested"}),
                ):
                    (reply := requests.post(f"{url}/api/{path}", json=body)).raise_for_status()
                    print(f"{name}: {1000 * reply.elapsed.total_seconds():.0f} ms")
            finally:
                server.terminate()


def teaching(data: str, model: str = "sky") -> None:
    folder = Path(data, "eros2")
    labels = pd.read_csv(folder / "labels.csv", dtype={"source_id": str})[["source_id", "class"]]
    table = twinlight.embed(folder / "curves.parquet", model).merge(labels)
    table = table[table["class"].map(table["class"].value_counts()) >= 30]
    is_test = (table["source_id"].map(splits(folder)) == "test").to_numpy()
    vectors, true = vectors_of(table), table["class"].to_numpy(object)

    def learning_curve(seed: int, is_offered: bool) -> list[float]:
        order = np.random.default_rng(seed).permutation(np.flatnonzero(~is_test))
        known, scores = list(order[:_ROUND]), []
        while len(known) <= _MOST_LABELS:
            odds = chances(fit_classifier(vectors[known], true[known]), vectors)
            scores.append(balanced_accuracy_score(true[is_test], odds.idxmax(axis=1)[is_test]))
            is_known = is_test | np.isin(np.arange(len(true)), known)
            offered = most_instructive(vectors, odds.to_numpy(), is_known, _ROUND)
            known += list(offered if is_offered else order[len(known) :][:_ROUND])
        return scores

    curves = {
        name: np.mean([learning_curve(seed, name == "offered") for seed in range(_DRAWS)], 0)
        for name in ("offered", "random")
    }
    found = pd.DataFrame(curves, range(_ROUND, _MOST_LABELS + 1, _ROUND))
    print((100 * found).round(1).T.to_string())
    for count in (100, 200, 400):
        level = found["random"][count]
        needed = found.index[found["offered"] >= level].min()
        print(f"{level:.1%}: {count} random labels, or {needed} offered")


if __name__ == "__main__":
    {"speed": speed, "teaching": teaching}[sys.argv[1]](*sys.argv[2:])
