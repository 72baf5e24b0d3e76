"""`classify`, `similar`, `outliers` and `audit`, from Python and the command line."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import run
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import twinlight
from twinlight import TwinlightError
from twinlight.analysis import graph
from twinlight.analysis.classifier import chances, fit_classifier, predict
from twinlight.analysis.neighbours import Neighbours
from twinlight.cli.main import main
from twinlight.models.location import DEFAULT_MODEL, FIRST_MODEL
from twinlight.simulate.kepler import simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate


def blobs(count, apart, seed=0):
    """Three Gaussian classes in 8 dimensions."""
    true = np.arange(count) % 3
    vectors = np.random.default_rng(seed).normal(size=(count, 8)) + apart * np.eye(8)[true]
    return vectors.astype(np.float32), np.array(list("abc"), object)[true]


def as_table(vectors):
    return pd.DataFrame(
        {"source_id": [f"{n:03d}" for n in range(len(vectors))], "embedding": list(vectors)}
    )


def test_neighbours_match_scipy_far_from_the_origin():
    vectors = blobs(500, 3)[0] + 1000
    rows, distances = Neighbours(vectors).of(vectors[:50], 5, own=np.arange(50))
    exact = cdist(vectors[:50], vectors)
    np.testing.assert_array_equal(rows, exact.argsort(1)[:, 1:6])
    np.testing.assert_allclose(distances, np.sort(exact, 1)[:, 1:6], rtol=1e-4)


def test_probabilities_are_the_true_posterior_and_strangers_are_unknown():
    head, (fresh, _) = fit_classifier(*blobs(3000, 1.5)), blobs(3000, 1.5, seed=1)
    odds = np.exp(1.5 * fresh[:, :3])  # Bayes's rule for these Gaussians
    assert np.abs(chances(head, fresh).to_numpy() - odds / odds.sum(1, keepdims=True)).mean() < 0.03
    assert 0.01 < (predict(head, fresh)["class"] == "unknown").mean() < 0.05
    assert (predict(head, fresh + 8 * np.eye(8)[7])["class"] == "unknown").all()


@pytest.mark.parametrize("labelled", [2, 4, 15])
def test_a_few_labels_classify_the_rest(labelled):
    vectors, classes = blobs(300, 12)
    table = as_table(vectors)
    found = twinlight.classify(
        table,
        labels=table[:labelled].assign(**{"class": classes[:labelled]}).drop(columns="embedding"),
    )
    taught = np.isin(classes, classes[:labelled])
    assert (found["nearest_class"] == classes)[taught].all()
    assert found["probability"].between(1 / 3, 1).all()


@pytest.mark.parametrize("most", [50_000, 150])
def test_planted_oddities_and_wrong_labels_come_first(monkeypatch, most):
    monkeypatch.setattr(graph, "MOST_EXACT", most)
    vectors, classes = blobs(300, 12)
    vectors[17, 5], classes[[30, 31]] = 20, "c"
    table = as_table(vectors)
    assert twinlight.outliers(table)["source_id"][0] == "017"
    doubted = twinlight.audit(
        table, pd.DataFrame({"source_id": table["source_id"], "class": classes})
    )
    assert dict(zip(doubted["source_id"], doubted["neighbours_class"], strict=True)) == {
        "030": "a",
        "031": "b",
    }


def test_catalina_knows_pulsators_and_binaries_and_not_quasars():
    classes = ("RRab", "RRc", "EB/EW", "QSO", "SN Ia")
    ((curves, labels),) = simulate(SimulateSettings(sources=150, classes=classes, seed=5))
    found = twinlight.classify(curves, "catalina").merge(
        labels, on="source_id", suffixes=("", "_true")
    )
    expected = found["class_true"].replace({"QSO": "unknown", "SN Ia": "unknown"})
    assert (found["class"] == expected).groupby(found["class_true"]).mean().min() > 0.7
    assert sum(file.stat().st_size for file in FIRST_MODEL.iterdir()) < 5e6


def test_an_amplitude_that_catalina_could_not_see_is_unknown():
    time = np.sort(np.random.default_rng(0).uniform(0, 2000, 300))
    wave = np.sin(2 * np.pi * time / 0.33) + np.random.default_rng(1).normal(0, 0.1, 300)
    tables = [
        pd.DataFrame({"name": size, "time": time, "mag": 15 + size * wave, "err": size / 10})
        for size in (0.002, 0.2)
    ]
    assert list(twinlight.classify(pd.concat(tables), "catalina")["class"]) == ["unknown", "RRc"]


@pytest.fixture
def folder(survey, tmp_path, monkeypatch):
    table = survey[0].to_frame().query("source_id < 'sim0000030'")
    table.replace({"sim0000001": "=1+1"}).to_csv(tmp_path / "curves.csv", index=False)
    table.query("source_id == 'sim0000002'").drop(columns="source_id").to_csv(tmp_path / "new.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_new_file_finds_its_twin_and_formulas_stay_text(folder, best_model, capsys):
    best_model.save("mine")
    assert main(["embed", "curves.csv", "--model", "mine", "--out", "e.parquet"]) == 0
    assert (
        main(["similar", "e.parquet", "--to", "new.csv", "--model", "mine", "--out", "s.csv"]) == 0
    )
    assert pd.read_csv("s.csv").iloc[0][["query", "source_id", "distance"]].to_list() == [
        "new",
        "sim0000002",
        0,
    ]
    assert main(["similar", "e.parquet", "--to", "=1+1", "--out", "s.csv"]) == 0
    assert set(pd.read_csv("s.csv")["query"]) == {"'=1+1"}
    for words, message in {
        "similar e.parquet --to new.csv": "embeddings of another model",
        "classify e.parquet": "embeddings of another model",
        "classify curves.csv --model mine": "no classifier of its own",
        "similar e.parquet --to sim000002": "Did you mean",
    }.items():
        assert main(words.split()) == 1
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    ["embed curves.csv", "classify .", "outliers *.csv", "audit new.csv --labels curves.csv"],
)
def test_an_input_is_never_overwritten(folder, capsys, words):
    before = (folder / "curves.csv").read_bytes()
    assert main([*words.split(), "--out", "./curves.csv"]) == 1
    assert "one of the inputs" in capsys.readouterr().err
    assert (folder / "curves.csv").read_bytes() == before


def test_a_classifier_of_other_weights_is_not_used(folder, best_model):
    best_model.save("mine")
    shutil.copy(DEFAULT_MODEL / "classifier.safetensors", "mine")
    with pytest.raises(TwinlightError, match="no classifier"):
        twinlight.classify("new.csv", "mine")


def test_difference_flux_is_refused_by_name():
    table = pd.DataFrame({"mjd": range(99), "forcediffimflux": np.sin(np.arange(99))})
    with pytest.raises(TwinlightError, match="difference flux"):
        twinlight.embed(table)


def test_help_imports_nothing_slow():
    imported = run("python", "-X", "importtime", "-m", "twinlight", "classify", "--help")
    assert "usage: twinlight classify" in imported
    assert not any(f" {name}\n" in imported for name in ("numpy", "pandas", "torch", "pydantic"))


def test_the_public_names_are_listed():
    assert {"Encoder", "fit", "load", "classify", "TwinlightError"} <= set(dir(twinlight))
    assert all(getattr(twinlight, name).__doc__ for name in twinlight.__all__)


def test_planning_a_run_imports_nothing_slow():
    plan = "import sys, twinlight.workflow.launch as own, twinlight.workflow.stage as s; s.stages()"
    imported = run("python", "-c", f"{plan}; print(*sys.modules)").split()
    assert "twinlight.papers.falco.targets.figures" in imported
    assert not {"numpy", "pandas", "torch", "matplotlib"} & set(imported)


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("paper", {"train.epochs": 1}),
        ("falco", {"falco.network.size": "tiny", "falco.train.steps": 3}),
    ],
)
def test_fit_trains_the_papers_families_too(survey, recipe, settings, tmp_path):
    kepler = SimulateKeplerSettings(stars=60, quarters=1, cadences=800)
    curves, labels = survey if recipe == "paper" else next(simulate_kepler(kepler))[:2]
    (model := twinlight.fit(curves, labels, recipe=recipe, settings=settings)).save(tmp_path)
    assert twinlight.load(tmp_path).recipe == recipe
    found = twinlight.classify(curves, tmp_path)
    pd.testing.assert_frame_equal(found, twinlight.classify(curves, model))
    assert set(found["nearest_class"]) <= {*labels["class"], "constant"}
    with pytest.raises(TwinlightError, match=r"did you mean train\.epochs"):
        twinlight.fit(curves, settings={"train.epoch": 1})


def test_among_many_sources_nearly_all_the_exact_neighbours_are_found():
    rng = np.random.default_rng(0)
    vectors = np.float32(rng.normal(size=(9000, 10)) @ rng.normal(size=(10, 40)))
    vectors[:300] = vectors[0]  # copies
    rows, distances = graph.nearest_others(vectors, 10)
    exact = NearestNeighbors(n_neighbors=10).fit(vectors).kneighbors()[0]
    assert (distances <= exact[:, -1:] + 0.02).mean() > 0.97
    assert (rows != np.arange(9000)[:, None]).all()
