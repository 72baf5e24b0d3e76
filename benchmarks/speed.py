"""The figures of docs/speed.md: python benchmarks/speed.py [PART]...

The parts are engines, everyday, files, interfaces and falco, which are the default; paper and
growth, which take about an hour each; and gpu. They need the extra `benchmark` and an idle
machine. The curves are simulated, and kept in results/.
"""

import json
import re
import subprocess
import sys
import time
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
import torch
from stock import StockNetwork, stock_periodogram, stock_preprocess
from timing import BIN, HEADING, in_turns, process, row
from workload import THREADS, WORK, csv_folder, long_table, workflow

import twinlight
from twinlight.analysis.lookalikes import Lookalikes
from twinlight.core.parallel import thread_map
from twinlight.core.project import PROJECT
from twinlight.curves.cache import read_shard, shard_paths
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.io.read import Reading
from twinlight.models.encoder import packed
from twinlight.models.machine import Machine
from twinlight.models.splithalf.encoder import SplitHalfEncoder
from twinlight.models.splithalf.settings import SplitHalfSettings
from twinlight.models.workers import workers
from twinlight.periodogram.binned import median_scaled

SAMPLED = 400  # curves that the stock recipe embeds; its time is scaled up from them


def stock_embed_seconds(curves: Curves) -> float:
    """For each curve, with the groups of four shared among the same threads."""
    network = StockNetwork().eval()

    @torch.no_grad()
    def embed(group: np.ndarray) -> None:
        points = [curves.points(index) for index in group]
        maxima = median_scaled(np.stack([stock_periodogram(*own) for own in points]))
        tokens = [np.column_stack([(t - t[0]) / np.ptp(t), m - np.median(m)]) for t, m, _ in points]
        network([torch.tensor(own).float() for own in tokens], torch.tensor(maxima).float())

    groups = np.argsort(curves.lengths[:SAMPLED]).reshape(-1, 4)
    with workers(Machine(THREADS, "cpu")) as pool:
        return in_turns([lambda: list(pool.on_cpu(embed, groups))], 1, warm=0)[0] / SAMPLED


def read_and_preprocess(path: Path) -> int:
    batches, kept = Reading(path).batches(), 0
    while some := list(islice(batches, THREADS)):
        each = partial(preprocess, band="r", settings=PreprocessSettings())
        kept += sum(len(clean.time) for clean, _ in thread_map(each, some, THREADS))
    return kept


def files() -> None:
    many, one, out = (
        long_table("20000", sources=20_000),
        long_table("1", sources=1),
        WORK / "out.parquet",
    )
    paper = SplitHalfSettings()  # untrained, which takes as long
    weights, learned = packed(SplitHalfEncoder.new_network(paper, ())), {"scale_mag": 1.0}
    SplitHalfEncoder(weights, paper, PreprocessSettings(), ("r",), {}, learned).save(WORK / "paper")
    clean, _ = preprocess(read_shard(shard_paths(WORK / "curves")[0]), "r", PreprocessSettings())
    stock = 20_000 * stock_embed_seconds(clean)
    for recipe, model in (("paper", WORK / "paper"), ("best", "catalina")):
        embed = partial(process, "twinlight", "embed", "--model", model, "--out", out)
        embed(one)
        row(f"`embed`, one curve, whole process, `{recipe}`", *embed(one))
        rival = ("nifty-ls and the stock network", stock) if recipe == "paper" else ()
        row(f"`embed`, 20,000 curves, `{recipe}`", *embed(many), *rival)

    large, kept = long_table("25M", rows=25e6), []
    read_and_preprocess(one)
    sides = [
        lambda: kept.append(read_and_preprocess(large)),
        lambda: kept.append(len(stock_preprocess(large))),
    ]
    ours, theirs = in_turns(sides, 1, warm=0)
    assert abs(kept[0] / kept[1] - 1) < 1e-3, kept
    row("Reading and preprocessing 25 million rows", ours, 0, "pandas groupby", theirs)

    small = csv_folder(2000)
    sides = [
        lambda: twinlight.read(small),
        lambda: pd.concat([pd.read_csv(own).assign(source_id=own.stem) for own in small.iterdir()]),
    ]
    ours, theirs = in_turns(sides, 1)
    row("Reading 2,000 CSV files", ours, 0, "pandas, unchecked", theirs)

    vectors = np.random.default_rng(0).standard_normal((10**6, 64), np.float32)
    known = Lookalikes(
        pd.DataFrame({"source_id": np.arange(10**6).astype(str), "embedding": list(vectors)})
    )
    sides = [
        lambda: known.of_source("7", 10),
        lambda: np.linalg.norm(vectors - vectors[7], axis=1).argpartition(11),
    ]
    ours, theirs = in_turns(sides, 9)
    row("`similar` among a million, once loaded", ours, 0, "NumPy's norm", theirs)
    plan = "--snakefile", PROJECT / "Snakefile", "--dry-run", "--directory", WORK / "dry", "all"
    row(
        "Dry run of `all` with `config/paper.yaml`",
        *process("snakemake", *plan, "--configfile", PROJECT / "config/paper.yaml"),
    )


def time_web(curves: Path, size: int) -> None:
    command, started = [BIN / "twinlight", "serve", curves, "--port", "0"], time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        url = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
        first = json.load(urlopen(f"{url}/api/map"))["ids"][0]
        row(f"Web: start, {size:,} curves", time.perf_counter() - started)
        upload = long_table("1", sources=1).read_bytes()
        for work, path, body in (
            ("click", f"source?source_id={first}", None),
            ("upload", "upload", upload),
        ):
            fetch = partial(urlopen, f"{url}/api/{path}", body)
            row(
                f"Web: {work}, {size:,} curves",
                in_turns([lambda fetch=fetch: fetch().read()], 5)[0],
            )
        server.terminate()


def interfaces() -> None:
    for size in (20, 2000):
        curves, labels = long_table(str(size), sources=size), WORK / "labels.parquet"
        for name, own in {
            "inspect": {},
            "classify": {},
            "similar": {"to": "sim0000001"},
            "outliers": {},
            "audit": {"labels": labels},
        }.items():
            words = [word for key, value in own.items() for word in (f"--{key}", value)]
            row(f"`{name}`, {size:,} curves", *process("twinlight", name, curves, *words))
            row(
                "The same from Python",
                in_turns([partial(getattr(twinlight, name), curves, **own)], 1)[0],
            )
        row(
            f"`run`, {size:,} curves",
            *process("twinlight", "run", curves, "--out", WORK / f"run{time.time_ns()}"),
        )
        time_web(curves, size)


def paper() -> None:
    workflow("results/paper_size/split.parquet")
    model = "results/paper_size/trained/main"
    row(
        "The paper's training",
        *workflow(model, "--forcerun", "train_model"),
        "Published, on a GPU",
        87 * 60,
    )


if __name__ == "__main__":
    print(HEADING)
    here = {own.__name__: own for own in (files, interfaces, paper)}
    for part in sys.argv[1:] or ("engines", "everyday", "files", "interfaces", "falco"):
        (here.get(part) or import_module(part).main)()
