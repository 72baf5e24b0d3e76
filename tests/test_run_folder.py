"""A run's folder never lies, and loses nothing."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import Folder, kill, read_until

import twinlight

TABLE_2 = {"table2.csv", "table2_details.csv"}
MAIN = {"embeddings.parquet", "classifier.csv", "dropped.csv", "history.csv", *TABLE_2} | {
    f"model/{name}" for name in ("model.json", "weights.safetensors", "classifier.safetensors")
}
TRAINS = "Training on"


@pytest.fixture(scope="module")
def _finished(module_stars):
    (folder := Folder(module_stars)).run(train__epochs=2)
    return folder


@pytest.fixture
def folder(_finished, tmp_path):
    """A finished run, copied elsewhere with its inputs and with new dates, as `cp -r` does."""
    shutil.copytree(_finished.stars, tmp_path / "stars", copy_function=shutil.copy)
    return Folder(tmp_path / "stars")


def test_fit_gives_the_runs_model(_finished, tmp_path):
    assert set(_finished.published()) == MAIN
    curves, labels = _finished.stars / "stars.parquet", _finished.stars / "labels.csv"
    model = twinlight.fit(curves, labels, settings={"train.epochs": 2}, name="stars")
    assert isinstance(model, twinlight.Encoder) and len(model.history) == 2
    pd.testing.assert_frame_equal(
        twinlight.classify(curves, model), twinlight.classify(_finished.out)
    )
    model.save(tmp_path)
    for name in ("model.json", "weights.safetensors", "classifier.safetensors"):
        assert (tmp_path / name).read_bytes() == (_finished.out / "model" / name).read_bytes()


def test_a_failed_retraining_fails_again_and_keeps_the_model(folder):
    before = folder.published()
    for _ in range(2):
        output = folder.run(train__learning_rate="1e9", ok=False)
        assert "Lower the learning_rate" in output.splitlines()[-1]
        assert folder.published() == before
    assert TRAINS not in folder.run()  # the setting that failed is not remembered
    assert folder.published() == before


def test_settings_are_remembered_one_target_mixes_nothing_and_going_back_is_free(folder):
    before = folder.published()
    assert TRAINS not in folder.run()  # after which it knows its curves' new place
    output = folder.run("model", "training_curves.png", train__seed=1)
    for text in ("train.epochs=2", "train.seed from its default to 1", "train_model", "Epoch 2/2"):
        assert text in output
    after = folder.published()
    assert set(after) == MAIN | {"training_curves.png", "training_curves.pdf"}
    assert after["model/weights.safetensors"] != before["model/weights.safetensors"]
    assert len(twinlight.classify(folder.out)) == len(
        pd.read_parquet(folder.out / "embeddings.parquet")
    )

    output = folder.run(train__seed="")
    assert "No stage has to be redone" in output and TRAINS not in output
    assert "Withdrawn" in output and folder.published() == before
    assert "Nothing to be done" in folder.run()


def test_what_cannot_change_the_weights_trains_nothing(folder):
    before = folder.published()
    labels = pd.read_csv(folder.stars / "labels.csv")
    labels.loc[labels.index[labels["class"] == "EA"][0], "class"] = "LPV"
    labels.to_csv(folder.stars / "labels {x}.csv", index=False)
    (folder.stars / "stars.parquet").rename(folder.stars / "moved.parquet")
    changes = {"best__whitening": 0.2, "loss__gamma": 0.7, "train__stop_epochs": 1}
    assert TRAINS not in folder.run(curves="moved.parquet", labels="labels {x}.csv", **changes)
    assert folder.published()["model/weights.safetensors"] != before["model/weights.safetensors"]
    assert twinlight.load(folder.out).dataset["name"] == "moved"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_second_run_is_refused_and_a_killed_one_leaves_no_job_behind(folder, number):
    before, record = folder.published(), (folder.out / "twinlight-config.json").read_text()
    process = folder.start(train__epochs=5000)
    assert "Epoch 1/5000" in read_until(process, "Epoch 1/")
    assert "Another run is working" in folder.run(labels=None, train__seed=7, ok=False)
    said = kill(process, number)
    assert process.returncode and (number == signal.SIGKILL or "SIGTERM" in said.splitlines()[-1])
    assert folder.published() == before
    assert (folder.out / "twinlight-config.json").read_text() == record


def test_an_edit_that_keeps_a_files_size_and_date_is_seen(folder):
    labels = folder.stars / "labels.csv"
    folder.run()
    status = labels.stat()
    labels.write_text(labels.read_text().replace("EA", "EB"))
    os.utime(labels, ns=(status.st_atime_ns, status.st_mtime_ns))
    folder.run()
    assert "EB" in twinlight.load(folder.out).heads["classifier"].facts["classes"]


def test_a_file_that_the_user_edited_is_kept_when_it_is_replaced(folder):
    before = folder.published()
    (folder.out / "table2.csv").write_text("my notes")
    (folder.out / "figure4.png").write_text("my own")
    folder.run()
    assert folder.published() == before | {"figure4.png": b"my own"}
    assert [own.read_text() for own in folder.out.glob("results/replaced/*/*")] == ["my notes"]


@pytest.mark.parametrize(
    "labelled", [pytest.param("one class", marks=pytest.mark.slow), "two a class"]
)
def test_too_few_labels_still_give_embeddings_from_several_files(stars, labelled):
    table, labels = pd.read_parquet(stars / "stars.parquet"), pd.read_csv(stars / "labels.csv")
    for name, part in table.groupby(table["source_id"] < "sim0000030"):
        part.to_parquet(stars / f"{name}.parquet")
    few = (
        labels.query("`class` == 'EA'")
        if labelled == "one class"
        else labels.groupby("class").head(2)
    )
    few.to_csv(stars / "labels.csv", index=False)
    output = (folder := Folder(stars)).run("False.parquet", curves="True.parquet", train__epochs=1)
    missing = {
        *TABLE_2,
        *["model/classifier.safetensors", "classifier.csv"] * (labelled == "one class"),
    }
    assert set(folder.published()) == MAIN - missing
    assert ("have one class" if labelled == "one class" else "no Table 2") in output
    assert len(pd.read_parquet(folder.out / "embeddings.parquet")) > 50


def test_a_word_that_is_neither_curves_nor_a_target_changes_nothing(stars):
    output = (folder := Folder(stars)).run("tabel2.csv", ok=False)
    assert "Did you mean table2.csv?" in output and not folder.out.exists()


def test_the_last_line_gives_the_systems_reason_for_a_failed_write(stars):
    program, *words = Folder(stars).words()
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *words],
        cwd=stars,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )
    assert done.returncode and "File too large" in done.stderr.splitlines()[-1]
