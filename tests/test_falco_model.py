import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import run, train, vectors
from sklearn.metrics import classification_report, r2_score

from twinlight import load, read
from twinlight.core.files import write_json
from twinlight.curves.cache import Shards, write_cache
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.network import FalcoNetwork, count_parameters
from twinlight.models.falco.settings import (
    FalcoSettings,
    GptSettings,
    PrepareSettings,
    PretrainSettings,
)
from twinlight.models.falco.task import NextValueTask, learning_rate
from twinlight.models.machine import Machine
from twinlight.models.order import launch, torchrun
from twinlight.models.training import loop
from twinlight.models.workers import Workers
from twinlight.papers.falco.downstream import pretraining_split
from twinlight.papers.falco.heads import Table6Head
from twinlight.papers.falco.next_value import fit_autoregression, next_value_losses
from twinlight.papers.falco.scores import class_scores, logg_scores
from twinlight.papers.falco.settings import HeadSettings
from twinlight.papers.falco.stars import assign_roles
from twinlight.papers.shortfalls import early_stop
from twinlight.simulate.kepler import simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings


def settings(**train):
    train = {
        "steps": 8,
        "batch_size": 8,
        "validate_every": 4,
        "warmup_steps": 0,
        "learning_rate": 1e-3,
    } | train
    return FalcoSettings(network={"size": "tiny", "window": 50, "coding": "steps"}, train=train)


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kepler")
    raw, labels, flares = next(simulate_kepler(SimulateKeplerSettings(stars=70, cadences=800)))
    write_cache([raw], folder / "raw")
    segments = FalcoEncoder.clean_survey(folder / "raw", folder / "prepared", PrepareSettings())
    return raw, (Shards(folder / "prepared"), assign_roles(segments, labels, flares, 0))


def pretrain(prepared, stars, **machine):
    return train(prepared, pretraining_split(stars), settings(), **machine)


@pytest.fixture(scope="module")
def falco(field):
    return pretrain(*field[1])


@pytest.mark.parametrize(
    ("size", "millions"), [("default", 85), ("medium", 308), ("large", 708), ("xlarge", 1477)]
)
def test_sizes_are_table_5s(size, millions):
    assert count_parameters(GptSettings(size=size)) == pytest.approx(millions * 1e6, rel=0.02)


@pytest.mark.parametrize("coding", ["values", "steps"])
@pytest.mark.parametrize("patch", [1, 5, 20])
def test_no_output_depends_on_a_later_input(coding, patch):
    network = FalcoNetwork(GptSettings(size="tiny", window=60, patch=patch, coding=coding))
    generator = torch.Generator().manual_seed(0)
    torch.nn.init.normal_(network.coding.out_of[-1].weight, generator=generator)
    flux = torch.randn(1, 60, generator=generator)
    depends = torch.autograd.functional.jacobian(network, flux)[0, :, 0] != 0
    token = torch.arange(60) // patch
    assert not depends[token[:, None] < token].any()
    assert depends[-1, -1] and depends[-1, 0]


def test_table_4s_schedule():
    rates = [
        learning_rate(step, PretrainSettings()) for step in (999, 1999, 31_000, 60_000, 400_000)
    ]
    assert rates == pytest.approx([1e-4, 2e-4, 1.1e-4, 2e-5, 2e-5])


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        ({"accumulation": 8}, 1e-4),
        ({"checkpoint_activations": True}, 1e-6),
        ({"precision": "bfloat16"}, 0.03),
    ],
)
def test_saving_memory_leaves_the_gradient_alone(falco, change, tolerance):
    windows = np.random.default_rng(0).normal(size=(8, 51)).cumsum(1, np.float32)

    def gradient(own):
        task = NextValueTask(falco.network, own, [None], windows, Workers(torch.device("cpu"), map))
        task.learn(windows)
        return torch.cat([parameter.grad.flatten() for parameter in falco.network.parameters()])

    expected = gradient(settings())
    assert (gradient(settings(**change)) - expected).norm() <= tolerance * expected.norm()


def test_an_interrupted_run_resumes_to_the_same_weights(field, falco, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_WORK_PER_SAVE", 0)
    backward, seen = NextValueTask.backward, []

    def interrupted_once(self, step):
        seen.append(step)
        if seen == [0, 1, 2, 3, 4, 5, 6]:
            raise KeyboardInterrupt
        return backward(self, step)

    monkeypatch.setattr(NextValueTask, "backward", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        pretrain(*field[1], checkpoint=tmp_path / "state")
    resumed = pretrain(*field[1], checkpoint=tmp_path / "state")
    assert (seen[7:], list(resumed.history["step"])) == ([6, 7], [4, 8])
    torch.testing.assert_close(
        resumed.network.state_dict(), falco.network.state_dict(), atol=0, rtol=0
    )


KILLED_AT_STEP_5 = """
import os, sys
from twinlight.models import order
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco import task as pretrain
from twinlight.core.files import read_json
from twinlight.models.training import loop
loop.CHECKPOINT_SECONDS = loop._WORK_PER_SAVE = 0
backward = pretrain.NextValueTask.backward
pretrain.NextValueTask.backward = lambda task, n: os._exit(1) if n == 5 else backward(task, n)
order.run_order(FalcoEncoder, read_json(sys.argv[1]))
"""


def test_two_ranks_match_one_and_resume(field, falco, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    prepared, stars = field[1]
    pretraining_split(stars).to_parquet(tmp_path / "sources")
    job = {name: str(tmp_path / name) for name in ("sources", "folder")}
    job |= {"clean": str(prepared.folder), "settings": settings().model_dump()}
    job["machine"] = {"threads": 1, "device": "cpu", "checkpoint": str(tmp_path / "state")}
    write_json(job, tmp_path / "job.json")
    (tmp_path / "dies.py").write_text(KILLED_AT_STEP_5)
    run("python", *torchrun(2), "dies.py", "job.json", cwd=tmp_path, ok=False)
    launch(FalcoEncoder, job, 2)
    assert "Resuming round 2 at step 2" in capfd.readouterr().err
    # The ranks add the same gradients in another order, and Adam magnifies the rounding.
    torch.testing.assert_close(
        load(job["folder"]).network.state_dict(), falco.network.state_dict(), atol=2e-4, rtol=0
    )


def test_task_stars_leave_the_model_alone(field, falco):
    prepared, stars = field[1]
    alone = pretrain(prepared, stars[~stars["role"].str.startswith("task")])
    torch.testing.assert_close(
        alone.network.state_dict(), falco.network.state_dict(), atol=0, rtol=0
    )
    assert alone.layer == falco.layer


def test_a_saved_model_embeds_a_star_the_same_alone_and_in_other_units(field, falco, tmp_path):
    falco.save(tmp_path)
    expected, table = falco.embed(field[0]), field[0].to_frame()
    one = table[table["source_id"] == expected["source_id"][5]]
    flat = one.assign(source_id="flat", flux=1.0)
    embedded = load(tmp_path).embed(
        read(pd.concat([one.assign(flux=one["flux"] * 4, time=one["time"] + 2454833), flat]))
    )
    np.testing.assert_allclose(vectors(embedded), vectors(expected)[5:6], atol=1e-4)
    assert embedded.attrs["dropped"] == {"flat": "constant flux"}


def test_the_autoregression_finds_the_best_linear_forecast():
    kicks = np.random.default_rng(0).normal(0, 0.1, (400, 41))
    series = np.zeros_like(kicks)
    for step in range(2, 41):
        series[:, step] = 1.5 * series[:, step - 1] - 0.8 * series[:, step - 2] + kicks[:, step]
    forecast = fit_autoregression(series[:300], delta=1.0)(series[300:, :-1])
    assert np.abs(series[300:, 3:] - forecast[:, 2:] - kicks[300:, 3:]).mean() < 0.01


def test_only_measured_cadences_after_measured_ones_are_scored(field, falco):
    raw, inputs = field
    losses = next_value_losses(falco, *inputs, Machine(1)).set_index("source_id")
    star, cadences, loss = losses.index[0], 0, 0.0
    for index in np.flatnonzero(raw.source_id == star):
        flux = pd.Series(raw.points(index)[1], dtype=float)
        flux = flux[flux.first_valid_index() : flux.last_valid_index() + 1]
        steps = (flux / (flux - flux.median()).abs().median()).diff().abs()
        steps = steps.iloc[: (len(flux) - 1) // 50 * 50 + 1].dropna()
        cadences, loss = (
            cadences + len(steps),
            loss + np.where(steps < 1, steps**2 / 2, steps - 0.5).sum(),
        )
    assert losses.loc[star, ["cadences", "last value"]].tolist() == pytest.approx(
        [cadences, loss], rel=1e-4
    )


def test_a_heads_folds_keep_each_star_whole():
    """Each star's rows are alike and its label is arbitrary, so only a leak could score."""
    rng = np.random.default_rng(0)
    points = np.repeat(rng.normal(size=(60, 30)), 4, axis=0)
    rows = pd.DataFrame(
        {"source_id": np.repeat(np.arange(60), 4), "true": np.repeat(list("ab" * 30), 4)}
    )
    predicted = Table6Head("class", "forest", HeadSettings()).cross_validate(points, rows, 0.001)
    assert len(predicted) == 60 and (predicted["true"] == predicted["predicted"]).mean() < 0.75


def test_the_search_finds_the_penalty_that_lets_a_head_learn():
    points = np.random.default_rng(0).normal(size=(150, 3))
    rows = pd.DataFrame(
        {
            "source_id": range(150),
            "true": points[:, 0],
            "role": ["task_train"] * 120 + ["task_test"] * 30,
        }
    )
    predicted = Table6Head("logg", "mlp", HeadSettings(penalties=[1e5, 0.001], folds=2)).test(
        points, rows
    )
    assert (
        set(predicted["penalty"]) == {0.001}
        and r2_score(predicted["true"], predicted["predicted"]) > 0.95
    )


def test_the_flare_head_finds_a_rare_class():
    rng = np.random.default_rng(0)
    true = np.arange(1500) % 33 == 0
    points = rng.normal(size=(1500, 8)).astype(np.float32)
    points[true, 0] += 6
    roles = ["task_train"] * 1200 + ["task_test"] * 300
    rows = pd.DataFrame({"source_id": np.arange(1500) // 30, "true": true, "role": roles})
    found = Table6Head("flare", "mlp", HeadSettings(penalties=[0.001], max_iterations=20)).test(
        points, rows
    )
    assert (found["predicted"][found["true"]] > 0.5).mean() > 0.7
    assert (found["predicted"][~found["true"]] > 0.5).mean() < 0.01


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "source_id": range(90),
            "true": rng.choice(list("abc"), 90),
            "predicted": rng.choice(list("ab"), 90),
        }
    )
    ours = class_scores(rows)
    report = classification_report(
        rows["true"], rows["predicted"], output_dict=True, zero_division=0
    )
    assert ours["accuracy"].value == pytest.approx(report.pop("accuracy"))
    for name, theirs in report.items():
        found = [ours[f"{name} {metric}"].value for metric in ("precision", "recall", "f1")]
        assert found == pytest.approx([theirs["precision"], theirs["recall"], theirs["f1-score"]])
    rows = pd.DataFrame({"true": (true := rng.normal(size=90)), "predicted": rng.normal(true)})
    assert logg_scores(rows)["r2"].value == pytest.approx(r2_score(rows["true"], rows["predicted"]))


def test_the_flare_head_copies_a_batch_of_its_vectors_and_not_all():
    count, width = 40_000, 300
    points = np.random.default_rng(0).standard_normal((count, width), np.float32)
    rows = pd.DataFrame({"source_id": np.arange(count) // 100, "true": np.arange(count) % 33 == 0})
    rows["role"] = np.where(rows["source_id"] % 5, "task_train", "task_test")
    tracemalloc.start()
    Table6Head("flare", "mlp", HeadSettings(penalties=[0.001], max_iterations=1)).test(points, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < points.nbytes


@pytest.mark.parametrize(("rise", "steps"), [(0.019, 20), (0.021, 12)])
def test_only_a_rise_beyond_the_noise_stops_pretraining(field, monkeypatch, rise, steps):
    losses = iter([1.0] + [1 + rise] * 9)
    monkeypatch.setattr(NextValueTask, "validate", lambda _: {"loss": next(losses), "error": 0.01})
    prepared, stars = field[1]
    model = train(prepared, pretraining_split(stars), settings(steps=20, patience_steps=8))
    assert model.history["step"].max() == steps
    assert early_stop(model.history, "it") == ["it stopped early, at step 12 of 20"] * (steps < 20)


def test_a_large_checkpoint_is_not_written_after_every_validation(field, tmp_path, monkeypatch):
    saves = []
    monkeypatch.setattr(loop, "save_checkpoint", lambda *_: saves.append(1))
    pretrain(*field[1], checkpoint=tmp_path / "state")
    assert len(saves) == 2
    monkeypatch.setattr(loop, "_SMALL_BYTES", 0)
    monkeypatch.setattr(loop, "_SAVED_BYTES_A_SECOND", 1000)
    pretrain(*field[1], checkpoint=tmp_path / "state")
    assert len(saves) == 2
