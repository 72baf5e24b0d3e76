"""The paper's 46,000 positions from the stand-in archive: `python benchmarks/download.py`.

Counts the requests and the memory, and times a dry run. Everything stays on loopback.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from helpers import Checkout  # noqa: E402
from standin.server import StandIn  # noqa: E402
from standin.sky import Sky  # noqa: E402

PAPER = {"base": ["config/paper.yaml"]}

published = pd.read_csv(ROOT / "resources/published.csv").query("column == 'n_available'")
# A little over the cap of 5000, so that there is something to cut.
sizes = dict(
    zip(published["row"], published["published"].clip(upper=5400).astype(int), strict=True)
)

with StandIn(Sky(sizes)) as server, TemporaryDirectory() as temporary:
    project, results = Checkout(Path(temporary), server.config), Path(temporary, "results/ztf")
    project.snakemake("results/ztf/download/plan.json", **PAPER)
    started = time.perf_counter()
    jobs = project.planned("results/table2.csv", **PAPER)
    print(f"Dry run: {sum(jobs.values())} jobs in {time.perf_counter() - started:.1f} s")

    project.snakemake("results/ztf/curves", **PAPER)
    status = pd.read_csv(results / "downloads.csv")["status"].str.replace(" of .*", "", regex=True)
    print(f"Targets: {len(status)}, {status.value_counts().to_dict()}")
    for services in (["alerce"], ["irsa"], ["tap"]):
        print(f"Requests to {services[0]}: {len(server.requests_to(*services))}")
    jobs_run = pd.concat(pd.read_csv(path, sep="\t") for path in results.rglob("*.tsv"))
    print(f"Largest job: {jobs_run['max_rss'].max():.0f} MB; all jobs: {jobs_run['s'].sum():.0f} s")
    for name, folder in (("cache", Path(temporary, "cache")), ("results", results)):
        states = [path.stat() for path in folder.rglob("*") if path.is_file()]
        size = sum({own.st_ino: own.st_size for own in states}.values())  # a link takes no room
        print(f"Disk in {name}: {size / 1e9:.2f} GB")
