from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import TINY_MODEL, in_shards, train

from twinlight import TwinlightError, binned_periodogram
from twinlight.core.settings import merged
from twinlight.models.machine import Machine
from twinlight.models.splithalf import task as task_module
from twinlight.models.splithalf import views
from twinlight.models.splithalf.loss import split_half_loss
from twinlight.models.splithalf.network import SplitHalfNetwork
from twinlight.models.splithalf.settings import NetworkSettings, SplitHalfSettings, TrainSettings
from twinlight.models.splithalf.task import SplitHalfTask, plateau_regimen, sampling_weights
from twinlight.models.splithalf.views import Viewer, global_scale, split_halves
from twinlight.models.training import loop
from twinlight.models.training.dropout import Dropout
from twinlight.models.workers import workers
from twinlight.papers.splithalf.variants import ABLATIONS


def fit(curves, labels, **options):
    return train(curves, labels, TINY_MODEL, **options)


def assert_same_weights(first, second):
    torch.testing.assert_close(
        first.network.state_dict(), second.network.state_dict(), atol=0, rtol=0
    )


def test_halves_are_disjoint_sorted_and_of_independent_lengths():
    rng = np.random.default_rng(0)
    pairs = [split_halves(1001, 0.2, rng) for _ in range(300)]
    for first, second in pairs:
        assert not set(first) & set(second)
        assert (np.diff(first) > 0).all() and (np.diff(second) > 0).all()
    lengths = np.array([[len(half) for half in pair] for pair in pairs])
    assert 100 <= lengths.min() < 110 and 490 < lengths.max() <= 501
    assert abs(np.corrcoef(lengths.T)[0, 1]) < 0.2


def test_views_are_fresh_each_epoch_and_independent_of_batch_mates(training_set):
    viewer = Viewer(training_set[0], TINY_MODEL, 1.0)
    alone = viewer.halves(np.array([[3, 0]]), epoch=1).periodograms
    assert np.array_equal(viewer.halves(np.array([[9, 0], [3, 0]]), 1).periodograms[2:], alone)
    assert not np.array_equal(viewer.halves(np.array([[3, 0]]), 2).periodograms, alone)
    assert not np.array_equal(viewer.halves(np.array([[3, 1]]), 1).periodograms, alone)


def test_both_standardisations(training_set):
    curves, _ = training_set
    time, mag, mag_err = curves.points(0)
    shared = Viewer(curves, TINY_MODEL, scale_mag=2.0).whole([0])
    np.testing.assert_allclose(shared.tokens[:, 0], (time - time[0]) / np.ptp(time), atol=1e-6)
    np.testing.assert_allclose(shared.tokens[:, 1], (mag - np.median(mag)) / 2)
    power = binned_periodogram(time, mag, mag_err)
    np.testing.assert_allclose(shared.periodograms[0], power / np.median(power) - 1, atol=1e-5)
    own = Viewer(curves, SplitHalfSettings(views={"standardisation": "per_sample"}), 2.0).whole([0])
    assert np.median(np.abs(own.tokens[:, 1])) == pytest.approx(1)
    expected = np.percentile(np.abs(mag - np.median(mag)), 99)
    assert global_scale(curves, [0], 99) == pytest.approx(expected)


def test_the_sampler_gives_table_1s_balanced_fractions():
    counts = [4729, 4606, 4247, 4140, 4098, 3966, 2904, 1935, 1863, 1662, 1214, 1005, 355, 282]
    classes = np.repeat(list("abcdefghijklmn"), counts)
    shares = 100 * pd.Series(sampling_weights(classes)).groupby(classes).sum()
    assert list(shares.round(1).iloc[[0, 6, 13]]) == [10.2, 8.0, 2.5]
    assert sampling_weights(np.array(["a", "a", "b", ""]))[-1] == pytest.approx(1 / 4)


@pytest.mark.parametrize("held_tokens", [10**9, 300])
def test_gradients_by_pieces_equal_the_whole_batchs(training_set, monkeypatch, held_tokens):
    monkeypatch.setitem(task_module.PIECE_TOKENS, "cpu", 1000)
    monkeypatch.setattr(task_module, "_HELD_TOKENS", held_tokens)
    settings = SplitHalfSettings(network={"dropout": 0})
    network, viewer = SplitHalfNetwork(settings.network), Viewer(training_set[0], settings, 1.0)
    with workers(Machine(2, "cpu")) as pool:
        task = SplitHalfTask(network, viewer, np.arange(16), np.full(16, ""), None, pool)
        batch = task.batches(1)[0]
        task.backward(batch)
    loss = split_half_loss(network(viewer.halves(batch.draws, 1), Dropout()), settings.loss)["loss"]
    expected = torch.autograd.grad(loss, list(network.parameters()))
    ours = [parameter.grad for parameter in network.parameters()]
    torch.testing.assert_close(ours, list(expected), atol=1e-4, rtol=1e-3)  # summation order


def test_test_sources_and_the_thread_count_leave_the_weights_alone(training_set, model):
    curves, labels = training_set
    held_out = labels["source_id"][labels["split"] == "test"]
    is_test = np.repeat(np.isin(curves.source_id, held_out), curves.lengths)
    assert is_test.any()
    spoiled = replace(curves, value=np.where(is_test, curves.value * 2, curves.value))
    other = fit(spoiled, labels, threads=1)
    assert_same_weights(other, model)
    assert other.learned == model.learned != {}


@pytest.mark.parametrize("fatal_step", [(1, 2), (2, 0), (2, 1)])
def test_an_interrupted_run_resumes_to_the_same_weights(
    training_set, model, tmp_path, monkeypatch, fatal_step
):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_WORK_PER_SAVE", 0)
    backward, seen = SplitHalfTask.backward, []

    def interrupted_once(self, batch):
        seen.append((batch.epoch, batch.step))
        if seen[-1] == fatal_step and seen.count(fatal_step) == 1:
            raise KeyboardInterrupt
        return backward(self, batch)

    monkeypatch.setattr(SplitHalfTask, "backward", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        fit(*training_set, checkpoint=tmp_path / "state")
    resumed = fit(*training_set, checkpoint=tmp_path / "state")
    assert_same_weights(resumed, model)
    assert len(seen) == len(set(seen)) + 1
    assert list(resumed.history["epoch"]) == [1, 2]


@pytest.mark.parametrize(("cap_gb", "recomputes"), [(1, False), (2e-4, True)])
def test_shared_periodograms_change_nothing_and_obey_their_cap(
    training_set, model, tmp_path, monkeypatch, cap_gb, recomputes
):
    sharing = {"arrays": tmp_path, "periodogram_gb": cap_gb}
    other = TINY_MODEL.model_copy(update={"network": NetworkSettings(embedding_size=8)})
    train(*training_set, other, **sharing)
    assert 0 < sum(file.stat().st_size for file in tmp_path.glob("*/*/*")) < cap_gb * 1.01e9
    monkeypatch.setattr(views, "many_bin_maxima", computed := Mock(wraps=views.many_bin_maxima))
    assert_same_weights(fit(*training_set, **sharing), model)
    assert computed.called == recomputes


@pytest.mark.parametrize("name", ABLATIONS)
def test_each_of_appendix_as_alternatives_trains_differently(training_set, model, name):
    settings = SplitHalfSettings(**merged(TINY_MODEL.model_dump(), ABLATIONS[name]))
    other = train(*training_set, settings)
    assert other.history["train_loss"].is_monotonic_decreasing
    assert not torch.equal(other.network.curve.frequency, model.network.curve.frequency)


@pytest.mark.parametrize("names", [("training_set", "model"), ("joint_set", "best_model")])
def test_shards_give_the_weights_that_the_whole_does(request, names):
    (curves, labels), whole = map(request.getfixturevalue, names)
    shards = [curves.select(np.array([], int)), *in_shards(curves, 3000)]
    assert len(shards) > 4
    sharded = train(shards, labels, whole.settings)
    assert_same_weights(sharded, whole)
    assert (sharded.bands, sharded.learned) == (whole.bands, whole.learned)


def test_training_needs_no_labels_but_does_need_sources(training_set):
    curves, labels = training_set
    history = fit(curves, labels.assign(**{"class": ""})).history
    assert history["train_loss"].is_monotonic_decreasing
    with pytest.raises(TwinlightError, match="at least 2 training and 2 validation"):
        fit(curves, labels.assign(split="train"))


class Scripted:
    """A task whose validation losses are given in advance."""

    def __init__(self, losses):
        self.network, self.losses, self.weights = torch.nn.Linear(1, 1, bias=False), losses, []

    def regimen(self):
        return plateau_regimen(TrainSettings(learning_rate=1))

    def batches(self, epoch):
        return [None]

    def backward(self, batch):
        self.network.weight.grad = torch.ones(1, 1)
        return {"loss": 1.0}

    def validate(self):
        self.weights.append(self.network.weight.item())
        return {"loss": self.losses[len(self.weights) - 1]}


def test_plateau_schedule_early_stopping_and_best_epoch():
    task = Scripted([5, 4, 4, 6, 5, 3, *[3.5] * 14])
    history = loop.optimise(task)
    assert list(history["learning_rate"]) == [1] * 5 + [0.5] * 4 + [0.25] * 3
    assert task.network.weight.item() == task.weights[5] != task.weights[-1]
