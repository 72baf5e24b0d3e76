"""FALCO by spectra, and the target `kepler`, on a simulated field."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, Checkout

import twinlight
from twinlight.bundle.kepler.stars import star_table
from twinlight.core.settings import flattened, read_settings
from twinlight.models.estimators import logistic, standardised
from twinlight.models.falco.gravity import gravities, training_range
from twinlight.models.head import Head
from twinlight.simulate.kepler import simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings

QUICK = {"steps": 40, "decay_steps": 40, "warmup_steps": 4, "views": 2, "batch_size": 32}


@pytest.fixture(scope="module")
def field():
    curves, labels, _ = next(
        simulate_kepler(SimulateKeplerSettings(stars=200, quarters=1, cadences=800))
    )
    labels = labels[labels["class"] != ""]
    return curves.of_sources(labels["source_id"]), labels


def test_spectra_teach_classes_with_no_labels_and_the_model_is_saved_whole(field, tmp_path):
    curves, labels = field
    settings = flattened(read_settings([ROOT / "config/spectra.yaml"]))
    settings = {
        key: own for key, own in settings.items() if "heads" not in key and "sweeps" not in key
    }
    model = twinlight.fit(curves, recipe="falco", settings=settings | {"falco.train": QUICK})
    model.save(tmp_path)
    table = twinlight.load(tmp_path).embed(curves).merge(labels, on="source_id")
    vectors, classes = np.stack(table["embedding"]), table["class"].to_numpy(str)
    assert (
        standardised(logistic()).fit(vectors[::2], classes[::2]).score(vectors[1::2], classes[1::2])
        > 0.75
    )
    assert model.history["train_loss"].iloc[-1] < 1.5


def test_a_head_gives_no_logg_beyond_its_stars_or_their_labels():
    known = np.random.default_rng(0).normal(size=(300, 4))
    head = Head.of_layers(0, 1, [np.eye(4)[:, :1]], [2.5], error=0.03)
    head.arrays.update(training_range(known, (2.5 + known[:, 0]).clip(1.6, 3.3)))
    found = gravities({"logg": head}, np.array([[0.5, 0, 0, 0], [1.5, 0, 0, 0], [0, 30, 0, 0]]))
    np.testing.assert_array_equal(found["logg"], [3, np.nan, np.nan])
    assert list(found["flags"]) == ["", "logg_out_of_range", "logg_out_of_range"]


def test_the_target_makes_a_model_from_no_test_star(field, tmp_path):
    (curves, labels), data = field, tmp_path / "data"
    for name in ("kepler_q9", "kepler"):
        (data / name).mkdir(parents=True)
    table, few = curves.to_frame(), labels["source_id"][:6]
    table[["source_id", "time", "flux"]].to_parquet(data / "kepler_q9/curves.parquet")
    labels[["source_id", "class", "logg"]].to_csv(data / "kepler_q9/labels.csv", index=False)
    table[table["source_id"].isin(few)].to_parquet(data / "kepler/pdcsap.parquet")
    few.rename("kic").to_csv(data / "kepler/stars.csv", index=False)
    few[:2].rename("kic").to_csv(data / "kepler/flares.csv", index=False)
    config = {"falco.train": QUICK, "kepler_heads": {"views": 2, "epochs": 4}, "surveys": str(data)}
    project = Checkout(tmp_path / "project", config)
    project.snakemake("kepler")
    made, stars = project.folder / "results/bundled.kepler", star_table(data)
    seen = set(pd.read_parquet(made / "stars.parquet")["source_id"])
    assert seen == set(stars.query("split != 'test'")["source_id"]) and not seen & set(few[:2])
    found = twinlight.classify(curves.of_sources(few), made / "model")
    assert {"logg", "logg_error", "flares", "p_SOLARLIKE"} <= set(found)
    planned = project.planned("kepler", changes={"kepler_heads.epochs": 3})
    assert "fit_kepler_heads" in planned and "pretrain_kepler" not in planned
