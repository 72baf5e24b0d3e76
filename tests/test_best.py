"""`recipe: best`: its period search, its views and the trained model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from astropy.timeseries import LombScargle
from helpers import TINY_BEST, train, vectors

from twinlight import TwinlightError, load, read
from twinlight.curves.preprocess import MOST_POINTS, preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.features.pooled import pool_bands
from twinlight.features.portrait import half_portraits, whole_portraits
from twinlight.models.folded.task import FoldedTask, info_nce
from twinlight.models.training import loop
from twinlight.periodogram.gls import normalise
from twinlight.periodogram.harmonics import explained_by, harmonic_sums
from twinlight.periodogram.search import best_period, search_series
from twinlight.workflow.config import load_config
from twinlight.workflow.graph import Graph


def nightly(rng, count, days):
    return np.sort(rng.integers(0, days, count) + rng.normal(0, 0.08, count))


def test_harmonic_fits_match_astropy():
    rng = np.random.default_rng(0)
    time, mag, error = nightly(rng, 150, 900), rng.normal(size=150), rng.uniform(0.5, 2, 150)
    explained = explained_by(*harmonic_sums(normalise(time, mag, error), 1.7, 5), 10**12)
    exact = [LombScargle(time, mag, error, nterms=terms).power(1.7) for terms in range(1, 6)]
    np.testing.assert_allclose(explained[1:], exact, atol=1e-5)  # the sums are float32


@pytest.mark.parametrize("days", [30, 3000, 40_000])
@pytest.mark.parametrize("seed", range(3))
def test_an_injected_period_is_found_at_any_baseline(days, seed):
    rng = np.random.default_rng(seed)
    time, period = nightly(rng, 250, days), rng.uniform(0.3, 0.9)
    mag = 0.8 * (time / period % 1) + rng.normal(0, 0.05, 250)
    found = best_period(search_series(time, mag, np.full(250, 0.05)), 0.03)
    assert abs(found.frequency - 1 / period) * days < 0.1  # of a peak's width


def test_a_search_too_fine_for_its_baseline_is_refused_by_name():
    series = search_series(np.linspace(0, 3000, 99), np.arange(99.0), np.ones(99))
    with pytest.raises(TwinlightError, match=r"periodogram\.min_period_days is 1e-05"):
        best_period(series, 1e-5)


def test_unequal_eclipses_give_the_orbit_and_not_its_half():
    rng = np.random.default_rng(1)
    time = nightly(rng, 400, 2000)
    phase = time / 2.71 % 1
    mag = np.exp(-(((phase - 0.2) / 0.03) ** 2)) + 0.4 * np.exp(-(((phase - 0.7) / 0.03) ** 2))
    found = best_period(search_series(time, rng.normal(mag, 0.03), np.full(400, 0.03)), 0.03)
    assert (1 / found.frequency, 1 / found.dominant) == pytest.approx((2.71, 1.355), rel=1e-4)


@pytest.fixture
def sinusoid():
    """In g at twice the amplitude and half a magnitude fainter than in r."""
    time = nightly(np.random.default_rng(2), 4000, 2000)
    wave, is_g = 0.1 * np.sin(2 * np.pi * time / 0.37), np.arange(4000) % 2
    table = {
        "time": time,
        "mag": 15 + wave + is_g * (wave + 0.5),
        "band": np.array(["r", "g"])[is_g],
    }
    clean, _ = preprocess(read(pd.DataFrame(table).assign(err=1e-3)), "all", PreprocessSettings())
    return pool_bands(clean, ["g", "r", "i"], np.full((1, 2), 1 / 0.37))


def test_bands_pool_into_one_curve_with_colour_and_ratio(sinusoid):
    np.testing.assert_allclose(sinusoid.level[0], [15.5, 15, np.nan], atol=0.01)
    assert np.exp(sinusoid.log_ratio[0, 0] - sinusoid.log_ratio[0, 1]) == pytest.approx(2, 0.02)
    (portrait,) = whole_portraits(sinusoid.points, sinusoid.frequency[:, 1], np.array([0]))
    # A sinusoid of unit variance, faintest at phase zero, the same in both cycles.
    cycle = np.sqrt(2) * np.cos(2 * np.pi * np.arange(32) / 32)
    np.testing.assert_allclose(portrait[:64], np.append(cycle, np.zeros(32)), atol=0.06)


def test_halves_share_no_point(sinusoid):
    """One wild point may show in either half, and never in both."""
    sinusoid.points.mag[7] = 1e3
    seen = [
        half_portraits(
            sinusoid.points, sinusoid.frequency[:, 1], np.array([0]), np.ones((2, 3), bool), seed
        )[:, -1]
        > 0
        for seed in range(100)
    ]
    assert np.any(seen, axis=0).all()
    assert not np.all(seen, axis=1).any()


def test_info_nce_by_hand():
    # Partners have cosine 1 and strangers 0, so each row's loss is log(1 + exp(-1 / 0.5)).
    assert info_nce(3 * torch.eye(2), torch.eye(2), 0.5).item() == pytest.approx(
        np.log1p(np.exp(-2))
    )


def test_labels_and_threads_change_no_weight_and_a_killed_run_resumes(
    joint_set, best_model, tmp_path, monkeypatch
):
    clean, labels = joint_set
    backward, steps = FoldedTask.backward, iter(range(10**6))

    def dies_once(task, batch):
        if next(steps) == 11:
            raise KeyboardInterrupt
        return backward(task, batch)

    monkeypatch.setattr(FoldedTask, "backward", dies_once)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    job = clean, labels.assign(**{"class": ""}), TINY_BEST
    machine = {"checkpoint": tmp_path / "state", "threads": 1}
    with pytest.raises(KeyboardInterrupt):
        train(*job, **machine)
    resumed = train(*job, **machine)
    history = resumed.history
    assert history["train_loss"].iloc[-1] < history["train_loss"].iloc[0]
    for name, weights in best_model.network.state_dict().items():
        torch.testing.assert_close(resumed.network.state_dict()[name], weights, atol=1e-4, rtol=0)


def test_an_embedding_depends_on_the_curve_alone(survey, best_model, tmp_path):
    raw, labels = survey
    best_model.save(tmp_path)
    table = best_model.embed(raw)
    frame = raw.to_frame().query("source_id < 'sim0000020'").sample(frac=1, random_state=0)
    other = load(tmp_path).embed(frame.assign(time=frame["time"] + 2400000.5), threads=1)
    same = table.set_index("source_id").loc[other["source_id"]]
    np.testing.assert_allclose(vectors(other), vectors(same), atol=1e-3)
    pulsators = labels.query("`class` in ('RRab', 'RRc', 'CEP')").merge(table, on="source_id")
    assert np.isclose(pulsators["period_x"], pulsators["period_y"], rtol=1e-3).mean() > 0.9


def test_a_joint_model_uses_colour_and_does_without_any_band(survey, best_model):
    raw = survey[0]
    table = best_model.embed(raw)
    redder = replace(raw, value=raw.value + np.repeat(raw.band == "g", raw.lengths))
    assert np.abs(vectors(best_model.embed(redder)) - vectors(table)).max(axis=1).mean() > 0.05
    assert set(best_model.embed(raw.select(raw.band != "r"))["band"]) <= {"g", "i", "g+i"}
    foreign = best_model.embed(replace(raw, band=raw.band + "'"))
    assert set(foreign["band"]) == {"g'+i'+r'"}
    assert np.isfinite(vectors(foreign)).all()


def test_awkward_curves_get_an_embedding_or_a_reason(best_model):
    time = nightly(np.random.default_rng(3), 200, 900)
    mag = 15 + np.sin(time)
    tables = {
        "plain": {"time": time, "mag": mag, "err": 0.1},
        "zero errors": {"time": time, "mag": mag, "err": 0.0},
        "not finite": {"time": [*time, np.nan, 5, 6], "mag": [*mag, 15, np.inf, np.nan]},
        "repeated": {"time": np.tile(time, 2), "mag": np.tile(mag, 2), "err": 0.1},
        "constant": {"time": time, "mag": 15.0},
        "one instant": {"time": 5.0, "mag": np.linspace(10, 18, 200)},
        "one point": {"time": [1.0], "mag": 15.0},
        "too long": {"time": np.arange(MOST_POINTS + 1) / 1000, "mag": 15.0},
    }
    table = best_model.embed(
        pd.concat(pd.DataFrame(own).assign(name=name) for name, own in tables.items())
    )
    found = dict(zip(table["source_id"], table["embedding"], strict=True))
    assert np.isfinite(vectors(table)).all()
    for name in ("zero errors", "not finite", "repeated"):
        np.testing.assert_allclose(found[name], found["plain"], atol=1e-3)
    assert table.attrs["dropped"].keys() == {"one point", "one instant", "too long"}
    assert "2,000,000 points" in table.attrs["dropped"]["too long"]


def test_own_data_default_to_best_and_the_papers_sweeps_do_not():
    config = load_config(changes={"datasets.mine.curves": "a.csv", "train.epochs": 3})
    main = Graph(config).place.at(dataset="mine")
    swept, own = main.at(variant="curve-only"), main.settings.of_model().train
    assert (main.settings.recipe, own.learning_rate, own.epochs) == ("best", 2e-3, 3)
    assert (swept.settings.recipe, swept.settings.of_model().train.learning_rate) == ("paper", 1e-4)
    assert (main.cleaning_variant, swept.cleaning_variant) == ("main", "paper")
    assert config.settings("simulated").recipe == "paper"
