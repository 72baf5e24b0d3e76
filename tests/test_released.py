"""Files that release 0.1.0 (commit 0311654) wrote, from simulated curves."""

import json
import tarfile
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, Folder, read_cache, vectors

import twinlight
from twinlight.api.explore.catalogue import open_catalogue
from twinlight.api.explore.star import space_answer
from twinlight.api.source import Source
from twinlight.archives.connect import Archives
from twinlight.archives.mast import Mast
from twinlight.archives.service import Service
from twinlight.workflow.config import load_config


@pytest.fixture
def old(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/release-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("model", "curves", "embeddings"),
    [
        ("run", "stars.parquet", "run/embeddings.parquet"),
        ("paper", "stars.parquet", "paper/embeddings.parquet"),
        ("falco", "kepler_star.parquet", "falco_embeddings.parquet"),
    ],
)
def test_a_model_embeds_as_it_did_and_survives_saving(old, model, curves, embeddings):
    twinlight.load(old / model).save(old / "again")
    then = twinlight.embed(old / embeddings, old / "again")
    now = twinlight.embed(old / curves, old / "again")
    np.testing.assert_allclose(vectors(now), vectors(then), atol=1e-3)  # another torch
    pd.testing.assert_frame_equal(*(own.filter(["source_id", "band"]) for own in (now, then)))
    assert twinlight.load(old / "again").heads.keys() == twinlight.load(old / model).heads.keys()


def test_heads_answer_as_they_did(old):
    then = pd.read_csv(old / "classes.csv")
    columns = ["source_id", "nearest_class", "probability"]
    pd.testing.assert_frame_equal(
        twinlight.classify(old / "run")[columns], then[columns], atol=2e-3
    )
    # Away from its run's curves, an old table cannot be measured, and says so.
    alone = twinlight.classify(pd.read_parquet(old / "run/embeddings.parquet"), old / "run")
    pd.testing.assert_frame_equal(alone[then.columns], then, check_dtype=False, atol=2e-3)
    assert alone["flags"].str.startswith("not_measured").all()
    star = twinlight.read(old / "kepler_star.parquet")
    now = space_answer(twinlight.load(old / "falco"), star, None)
    then = json.loads((old / "falco_answer.json").read_text())
    assert now["logg"] == pytest.approx(then["logg"], abs=0.011)
    assert now["probabilities"] == pytest.approx(then["probabilities"] | {"constant": 0}, abs=1e-3)


def test_a_runs_curves_and_labels_open_in_the_app(old, monkeypatch):
    cached = read_cache(old / "run/results/stars/curves").to_frame()
    pd.testing.assert_frame_equal(cached, twinlight.read(old / "stars.parquet").to_frame())
    spots = lambda table: pd.DataFrame({"x": np.zeros(len(table)), "y": 0.0})  # noqa: E731
    monkeypatch.setattr("twinlight.api.explore.catalogue._positions", spots)  # a UMAP is slow
    with ExitStack() as stack:
        catalogue = open_catalogue(Source(old / "run"), stack)
        assert set(catalogue.sources["class"]) == {"RRab", "EA", "LPV"}
        assert catalogue.curves.get("sim0000003").bands == ["g", "r"]


def test_a_download_is_not_asked_for_again(old, monkeypatch):
    monkeypatch.delattr(Service, "ask")  # so that no request can be sent
    url = json.loads(next(old.glob("cache/*/query.json")).read_text())["query"]["url"]
    archives = Archives(load_config(changes={"archives.mast.url": url}).archives, old / "cache")
    curves = Mast(archives.service("mast")).download(["757076"], [9])
    assert (len(curves.time), np.nanmedian(curves.value)) == (4400, pytest.approx(1076.0142))


def test_running_again_in_a_folder_keeps_its_settings_and_its_model(old):
    before = (folder := Folder(old)).published()
    assert "Epoch 2/2" in folder.run(probe__c=3)
    assert twinlight.load(folder.out).cleaning.min_points == 30
    (kept,) = folder.out.glob("results/replaced/*")
    for name in ("model/weights.safetensors", "model/model.json", "embeddings.parquet"):
        assert (kept / name).read_bytes() == before[name]
    assert len(twinlight.classify(kept)) == len(pd.read_csv(old / "classes.csv"))
