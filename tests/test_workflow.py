"""The real workflow, in a throwaway copy of the project."""

import os
import signal
import time

import pandas as pd
import pytest
from helpers import TINY_CONFIG, Checkout

from twinlight.core.parallel import usable_cores

TABLE = "results/table2.csv"
EVALUATION = {"probe_embeddings", "make_table", "publish_results"}
FROM_TRAINING = EVALUATION | {"train_model", "finish_model", "embed_curves"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Checkout(tmp_path_factory.mktemp("project"), TINY_CONFIG)
    project.first_output = project.snakemake(TABLE)
    return project


def test_the_first_run_writes_table_2_and_says_that_it_is_simulated(project):
    table = pd.read_csv(project.folder / TABLE)
    scores = ["lr_bacc", "lr_f1", "svm_bacc", "svm_f1"]
    assert list(table) == ["level", "n_classes", *scores, "dataset", "n_test"]
    assert list(table["level"]) == ["class", "class_mid", "class_broad"]
    assert set(table["dataset"]) == {"simulated"}
    assert table[scores].stack().between(0, 100).all()
    assert "SIMULATED" in project.first_output


def test_asking_for_eight_cores_takes_no_more_than_there_are(project):
    assert f"Provided cores: {min(usable_cores(), 8)}" in project.first_output


def test_embedding_in_parts_gives_the_same_table(project):
    target = "results/simulated/embeddings/untrained.parquet"
    project.snakemake(target)
    whole = pd.read_parquet(project.folder / target)
    assert "embed_part" in project.snakemake(target, changes={"embedding_jobs": 2})
    parted = pd.read_parquet(project.folder / target)
    pd.testing.assert_frame_equal(parted, whole)
    assert parted.attrs == whole.attrs != {}


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in project.snakemake(TABLE)


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({"probe.c": 10}, EVALUATION),
        ({"loss.gamma": 0.5}, FROM_TRAINING),
        (
            {"preprocess.grid_width_mag": 0.05},
            FROM_TRAINING | {"preprocess_curves", "split_sources"},
        ),
        ({"device": "cpu", "probe.c": 1}, set()),
    ],
)
def test_a_setting_reruns_only_what_depends_on_it(project, changes, rules):
    assert set(project.planned(TABLE, changes=changes)) == rules


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("models/splithalf/network.py", FROM_TRAINING),
        ("core/lanes.py", FROM_TRAINING),
        ("analysis/probes.py", EVALUATION),
        ("cli/main.py", set()),
        ("models/folded/network.py", set()),
    ],
)
def test_an_edit_reruns_only_what_uses_that_code(project, file, rules):
    assert set(project.planned_after_editing(f"src/twinlight/{file}", TABLE)) == rules


def test_a_misspelt_key_stops_the_run_before_any_job(project):
    output = project.snakemake(TABLE, changes={"train.epoch": 2}, ok=False)
    assert "train.epoch: there is no such setting" in output
    assert "Job stats" not in output and "Traceback" not in output


@pytest.mark.slow
def test_going_to_another_dataset_and_back_retrains_nothing(project):
    before = (project.folder / TABLE).read_text()
    other = {"dataset": "other", "datasets.other.simulate": {"sources": 100, "median_points": 100}}
    project.snakemake(TABLE, changes=other)
    assert "other (simulated)" in (project.folder / TABLE).read_text()
    assert project.planned(TABLE) == {"publish_results": 1}
    project.snakemake(TABLE)
    assert (project.folder / TABLE).read_text() == before


def test_a_killed_run_resumes_to_the_same_model(tmp_path):
    project, changes = Checkout(tmp_path, TINY_CONFIG), {"train.epochs": 12}
    weights = tmp_path / "results/simulated/models/main/weights.safetensors"
    process = project.start(str(weights.relative_to(tmp_path)), changes=changes)
    while not list(tmp_path.glob("results/store/checkpoints/[!.]*")):
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert "Resuming epoch" in project.snakemake("model", changes=changes)
    resumed = weights.read_bytes()
    forced = project.snakemake("model", "-R", "train_model", changes=changes)
    assert "Resuming" not in forced and "Epoch 1/12" in forced
    assert weights.read_bytes() == resumed
