"""Re-observation, the target `sky`, and starting from a saved model."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import Checkout, Folder
from test_periods import TIME, nights, rr_lyrae, star

import twinlight
from twinlight import TwinlightError
from twinlight.bundle.sample import training_views, without
from twinlight.bundle.surveys import splits
from twinlight.features.variability.measure import Star
from twinlight.models.sky.forward import codes_of
from twinlight.models.sky.settings import INPUTS, BundleSettings
from twinlight.models.sky.templates import template_of
from twinlight.models.training.dropout import Dropout
from twinlight.simulate.rarities import _covered
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate
from twinlight.simulate.walks import bridge


def test_a_bridge_has_a_gaussian_processs_mean_and_variance():
    rng, knots, values = np.random.default_rng(0), np.array([0.0, 4, 5]), np.array([1.0, -2, 0.5])
    time = np.array([-2.0, 1, 4, 4.5, 9])
    alike = [np.exp(-np.abs(own[:, None] - knots) / 3) for own in (knots, time)]
    gain = np.linalg.solve(alike[0], alike[1].T).T
    draws = np.array([bridge(rng, time, knots, values, 3) for _ in range(4000)])
    np.testing.assert_allclose(draws.mean(0), gain @ values, atol=0.05)
    np.testing.assert_allclose(draws.var(0), 1 - (gain * alike[1]).sum(1), atol=0.06)


def test_the_area_that_two_discs_share():
    lens = 2 * np.pi / 3 - np.sqrt(3) / 2
    np.testing.assert_allclose(_covered(np.array([1.0, 3]), 1, 1), [lens, 0], atol=1e-6)
    assert _covered(np.array([0.2]), 1, 0.5) == pytest.approx(np.pi / 4, abs=1e-3)


def test_a_template_is_the_star_without_its_noise():
    table = star(TIME, rr_lyrae(TIME), 0.05)
    table.loc[7, "mag"] += 3
    own = Star(twinlight.load("sky").clean(twinlight.read(table))[0], 0, 1, 0.03)
    template = template_of(own, "CEP", np.nan, 560)  # a class that is given no modulation
    time = np.arange(500) / 500 * 0.5731
    found, true = template.signal(time, np.random.default_rng(0)), rr_lyrae(time)
    assert template.period == pytest.approx(0.5731, rel=1e-4)
    assert min(np.std(np.roll(found, shift) - true) for shift in range(500)) < 0.025
    assert template_of(own, "CEP", 0.7, 560) is None  # the catalogue's period is another


def test_numpy_runs_the_network_that_torch_trains():
    model = twinlight.load("sky")
    values = torch.randn(5, INPUTS, generator=torch.Generator().manual_seed(0))
    inputs = (values * model.network.scale + model.network.mean).numpy()
    expected = model.network.codes(values, Dropout()).detach()
    np.testing.assert_allclose(codes_of(model.arrays, inputs), expected, atol=1e-3)


@pytest.fixture
def surveys(tmp_path):
    for seed, name in enumerate(["eros2", "ztf_vsx"]):
        settings = SimulateSettings(
            sources=30, median_points=80, classes=("RRab", "EA", "LPV"), seed=seed
        )
        ((curves, labels),) = simulate(settings)
        (folder := tmp_path / "data" / name).mkdir(parents=True)
        curves.to_frame().to_parquet(folder / "curves.parquet")
        labels[["source_id", "class", "period"]].to_csv(folder / "labels.csv", index=False)
    return tmp_path / "data"


def test_test_stars_and_a_survey_left_out_have_no_part_in_training(surveys):
    folders, settings = sorted(surveys.iterdir()), BundleSettings(pairs=60)
    before = training_views(folders, settings, 1)
    table = pd.read_parquet(file := folders[0] / "curves.parquet")
    is_test = table["source_id"].map(splits(folders[0])) == "test"
    table.assign(time=table["time"] * (1 + 0.01 * is_test)).to_parquet(file)
    np.testing.assert_array_equal(training_views(folders, settings, 1).inputs, before.inputs)
    assert is_test.any() and (before.table.query("survey == 'EROS-2'")["host"] == "ZTF").any()
    assert "ZTF" not in without(before, "ZTF").table[["survey", "host"]].to_numpy()


def test_the_target_makes_a_model_and_one_without_each_survey(surveys, tmp_path):
    project = Checkout(tmp_path / "project", {"bundle": {"pairs": 200, "epochs": 40}})
    assert "needs --config surveys=" in project.snakemake("sky", ok=False)
    project.config["surveys"] = str(surveys)
    assert "SIMULATED" not in project.snakemake("sky")
    made = project.folder / "results/bundled.sky"
    assert twinlight.load(made / "without-ZTF").learned["surveys"] == ["EROS-2"]
    rng = np.random.default_rng(0)
    new = [star(t := nights(rng), rr_lyrae(t, 0.531 + n / 70), id=n) for n in range(8)]
    assert set(twinlight.classify(pd.concat(new), made / "model")["family"]) == {"RR Lyrae"}
    assert "observe_surveys" not in project.planned("sky", changes={"bundle.epochs": 3})
    assert "observe_surveys" in project.planned("sky", changes={"bundle.pairs": 3})


@pytest.mark.slow
def test_a_run_from_sky_learns_the_users_classes(stars):
    labels = pd.read_csv(stars / "labels.csv")
    labels.assign(**{"class": "my " + labels["class"]}).to_csv(stars / "labels.csv", index=False)
    folder = Folder(stars)
    folder.run("--from", "sky", sky__pairs=50, train__epochs=3)
    model, sky = twinlight.load(folder.out), twinlight.load("sky")
    assert model.dataset["started_from"] == f"sky {sky.checksum[:8]}"
    moved = model.arrays["layers.1.weight"] - sky.arrays["layers.1.weight"]
    assert 0 < moved.std() < 0.1 * sky.arrays["layers.1.weight"].std()
    found = twinlight.classify(folder.out).merge(labels, on="source_id")
    assert (found["nearest_class"] == "my " + found["class_y"]).mean() > 0.9
    assert "replace the model of --from" in folder.run("--from", folder.out, ok=False)


def test_any_model_can_be_started_from(survey, model, best_model):
    curves, still = survey[0], {"train.epochs": 0}
    again = twinlight.fit(curves, start=model, settings=still)
    assert again.recipe == "paper" and again.weights == model.weights
    wider = twinlight.fit(curves, start="catalina", settings=still)  # which has one band, not three
    ours, theirs = (own.network.encoder[0].weight for own in (wider, twinlight.load("catalina")))
    assert torch.equal(ours[:, : theirs.shape[1]], theirs) and ours.shape[1] > theirs.shape[1]
    for options, message in (
        ({"start": best_model, "recipe": "paper"}, "is of recipe best"),
        ({"start": model, "settings": {"network.embedding_size": 8}}, "another shape"),
        ({"start": "skye"}, "skye is not a whole twinlight model"),
    ):
        with pytest.raises(TwinlightError, match=message):
            twinlight.fit(curves, **options)
