"""Training must pay: each model against what could be had without it, on simulated stars."""

import pandas as pd
import pytest
from helpers import train

from twinlight.analysis.probes import cross_validate, labelled
from twinlight.analysis.scores import gain
from twinlight.analysis.settings import ProbeSettings, SplitSettings
from twinlight.analysis.split import assign_split
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.falco.prepare import prepare
from twinlight.models.falco.settings import FalcoSettings, PrepareSettings
from twinlight.models.folded.settings import FoldedSettings
from twinlight.models.machine import Machine
from twinlight.models.splithalf.settings import SplitHalfSettings
from twinlight.papers.falco.downstream import pretraining_split
from twinlight.papers.falco.next_value import next_value_losses
from twinlight.papers.falco.stars import assign_roles
from twinlight.simulate.kepler import simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

RECIPES = {
    "paper": lambda epochs: SplitHalfSettings(
        train={"epochs": epochs, "batch_size": 32, "learning_rate": 1e-3},
        periodogram={"frequencies": 20_000, "bins": 250},
    ),
    "best": lambda epochs: FoldedSettings(
        train={"epochs": epochs, "batch_size": 64}, network={"embedding_size": 16}
    ),
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_trained_model_beats_an_untrained_one(recipe):
    ((raw, labels),) = simulate(SimulateSettings(sources=500, median_points=120, bands=("r",)))
    clean, _ = preprocess(raw, "r", PreprocessSettings())
    usable = labels["source_id"].isin(clean.source_id).to_numpy()
    labels["split"] = assign_split(labels, usable, SplitSettings())

    def predicted(epochs):
        table = train(clean, labels, RECIPES[recipe](epochs)).embed(raw)
        return cross_validate(*labelled(table, labels), ProbeSettings(), 1, [("lr", "class")])

    trained, untrained = predicted(6), predicted(0)
    assert gain(trained["true"], trained["lr"], untrained["lr"]).low > 3


def test_falco_forecasts_better_than_the_last_value():
    ((raw, labels, flares),) = simulate_kepler(SimulateKeplerSettings(stars=90, cadences=800))
    prepared, segments = prepare(raw, PrepareSettings())
    stars = assign_roles(segments, labels, flares, 0)

    def losses(steps):
        schedule = {"steps": steps, "warmup_steps": 10, "decay_steps": 150, "passes": 9}
        settings = FalcoSettings(
            network={"size": "nano", "window": 50, "coding": "steps"},
            train=schedule | {"learning_rate": 0.005, "validation_windows": 50},
        )
        model = train(prepared, pretraining_split(stars), settings)
        table = next_value_losses(model, [prepared], stars, Machine(1))
        return pd.Series(table[["model", "last value"]].sum())

    trained, untrained = losses(150), losses(0)
    assert trained["model"] < 0.9 * trained["last value"] <= untrained["model"]
