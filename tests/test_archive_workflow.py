"""config/paper.yaml against the stand-in, with only addresses and sizes changed."""

import os
import signal
import sqlite3
import time
from contextlib import closing

import pandas as pd
import pytest
from helpers import Checkout, read_cache, run
from standin.server import archives_at, closed_port

from twinlight.curves.cache import read_manifest

PAPER = {"base": ["config/paper.yaml"]}
SIZES = {
    "datasets.ztf.ztf.catalogue": {"min_class_size": 10, "max_class_size": 12},
    "archives.sources_per_job": 60,
    "archives.alerce.page_size": 10,
    "archives.irsa.ids_per_request": 10,
    "train.epochs": 1,
    "periodogram.frequencies": 20_000,
}
CURVES = "results/ztf/curves"


def finished(folder):
    """Each item that the cache holds, with its status and reply."""
    items = {}
    for path in folder.glob("cache/*/replies.sqlite"):
        with closing(sqlite3.connect(path)) as db:
            rows = db.execute("SELECT key, status, reply FROM items WHERE status != 'failed'")
            rows = [row for row in rows if not row[0].endswith(" total")]  # which may be given up
            items |= {(path.parent.name, key): rest for key, *rest in rows}
    return items


def test_from_nothing_to_table_2_and_never_downloading_twice(standin, tmp_path):
    project = Checkout(tmp_path, standin.config | SIZES)
    output = project.snakemake("results/table2.csv", "results/ztf/simbad.parquet", **PAPER)
    assert "GB over the network" in output and "SIMULATED" not in output
    table = pd.read_csv(tmp_path / "results/table2.csv")
    assert (set(table["dataset"]), table["n_classes"][0]) == ({"ztf"}, 13)
    status = pd.read_csv(tmp_path / "results/ztf/downloads.csv")["status"].str.split().str[0]
    assert set(status) == {"ok", "no", "duplicate"}
    assert read_manifest(tmp_path / CURVES)["queries"][1]["query"]["release"] == 24
    assert standin.most_open["irsa"] <= 4
    assert (
        project.planned("results/table2.csv", changes={"archives.irsa.connections": 2}, **PAPER)
        == {}
    )

    standin.log.clear()
    project.snakemake(CURVES, "results/ztf/simbad.parquet", "--forceall", **PAPER)
    project.snakemake(CURVES, changes={"limit": 28}, **PAPER)
    assert len(pd.read_csv(tmp_path / "results/ztf/downloads.csv")) <= 28
    assert standin.log == []


def test_faults_and_a_kill_end_in_the_same_cache(standin, tmp_path):
    config = standin.config | SIZES | {"archives.patience.first_wait_seconds": 0.005}
    clean, rough = Checkout(tmp_path / "clean", config), Checkout(tmp_path / "rough", config)
    clean.snakemake(CURVES, **PAPER)
    halfway = len(standin.requests_to("irsa")) // 2

    standin.log, standin.fault_rate, standin.delay_seconds = [], 0.2, 0.01
    process = rough.start(CURVES, **PAPER)
    while len(standin.requests_to("irsa")) < halfway:
        assert process.poll() is None
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    done = {key for _, key in finished(rough.folder)}
    assert 0 < len(done) < len(finished(clean.folder))
    assert len({entry.fault for entry in standin.log}) > 5

    time.sleep(0.2)  # for the server to log what was in flight
    standin.log = []
    rough.snakemake(CURVES, **PAPER)
    asked_again = {oid for request in standin.requests_to("irsa") for oid in request.query["ID"]}
    assert asked_again and not asked_again & done
    assert not standin.requests_to("alerce", "supernovae")
    assert finished(rough.folder) == finished(clean.folder)
    frames = (read_cache(project.folder / CURVES).to_frame() for project in (rough, clean))
    pd.testing.assert_frame_equal(*frames)


def test_kepler_and_its_label_tables(standin, tmp_path):
    project = Checkout(tmp_path, standin.config)
    one_quarter = ["config/paper.yaml", "config/one_quarter.yaml"]
    project.snakemake("results/kepler/falco/stars.parquet", "kepler_labels", base=one_quarter)
    assert len(list(tmp_path.glob("results/kepler_labels/*.parquet"))) == 6
    assert len(read_cache(tmp_path / "results/kepler/curves")) == 4
    assert not list(tmp_path.rglob("*.fits"))
    stars = pd.read_parquet(tmp_path / "results/kepler/falco/stars.parquet").set_index("source_id")
    assert stars["class"].to_dict() == {
        "757076": "non-variable",
        "1026032": "ECLIPSE",
        "9726699": "",
        "11442793": "",
    }
    assert stars["logg"].dropna().to_dict() == {"757076": 1.9, "1026032": 2.6, "9726699": 5}
    assert list(stars.index[stars["has_flares"]]) == ["9726699"]


def test_with_no_network_the_run_names_the_service_and_the_demo(tmp_path):
    project = Checkout(tmp_path, archives_at(closed_port()))
    output = project.snakemake("results/table2.csv", ok=False, **PAPER)
    assert output.count("Trying again") == 1
    assert "ALeRCE cannot be reached" in output.splitlines()[-1]
    assert "make results" in output.splitlines()[-1]


@pytest.mark.slow
def test_a_users_list_of_positions_from_the_command_line(sky, standin, tmp_path):
    sky.stars[:30][["meanra", "meandec"]].to_csv(tmp_path / "stars.csv", index=False)
    changes = standin.config | {"train.epochs": 1, "ztf.bands": "[r]"}
    settings = [f"--set={key}={value}" for key, value in changes.items()]
    run(
        "twinlight", "run", "stars.csv", "--archive", "ztf", "--out", "out", *settings, cwd=tmp_path
    )
    assert len(pd.read_parquet(tmp_path / "out/embeddings.parquet")) >= 26
    assert not (tmp_path / "out/table2.csv").exists()
