"""The CUDA paths against the CPU's. These run only where torch finds a GPU."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from twinlight.curves.cache import Shards, write_cache
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.falco.settings import PrepareSettings
from twinlight.models.families import FAMILIES, open_model
from twinlight.models.location import DEFAULT_MODEL
from twinlight.models.machine import Machine
from twinlight.models.splithalf.attention import attend_each, attend_jagged
from twinlight.models.training.sample import Sample
from twinlight.periodogram.binned import many_bin_maxima
from twinlight.periodogram.settings import PeriodogramSettings
from twinlight.simulate.kepler import simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
FLOAT32 = {"precision": "float32"}
SETTINGS = {
    "paper": {"train": {"epochs": 2, "batch_size": 24}, "network": {"dropout": 0}},
    "best": {"train": {"epochs": 2, "batch_size": 48}},
    "sky": {"train": {"epochs": 2}, "sky": {"pairs": 50}},
    "falco": {
        "network": {"size": "tiny", "window": 50, "coding": "steps"},
        "train": {"steps": 8, "batch_size": 8, "validate_every": 4, "precision": "float32"},
        "embed": {"layer": 1},
    },
    "falco on spectra": {
        "network": {"size": "tiny", "window": 400, "coding": "spectra"},
        "train": {"steps": 8, "batch_size": 8, "validate_every": 4, "views": 2},
    },
}


@pytest.fixture(scope="module")
def clean():
    raw, _ = next(simulate(SimulateSettings(sources=112, median_points=110)))
    return preprocess(raw, "r", PreprocessSettings())[0]


def sample_for(recipe, clean, folder):
    shards = [clean]
    if recipe == "falco":
        raw, _, _ = next(simulate_kepler(SimulateKeplerSettings(stars=30, cadences=800)))
        write_cache([raw], folder / "raw")
        FAMILIES[recipe].clean_survey(folder / "raw", folder / "clean", PrepareSettings())
        shards = list(Shards(folder / "clean"))
    ids = pd.unique(shards[0].source_id)
    split = np.resize(["train", "train", "train", "validation"], len(ids))
    return Sample(shards, pd.DataFrame({"source_id": ids, "split": split, "class": ""}))


def test_periodograms_are_the_cpus(clean):
    views = [clean.points(index) for index in range(len(clean))]
    cpu, gpu = (many_bin_maxima(views, PeriodogramSettings(), own) for own in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu, cpu, atol=2e-3)


def test_attention_and_its_gradient_are_the_cpus():
    lengths, found = [5, 130, 1, 700], []
    qkv = torch.randn(sum(lengths), 3, 2, 32, generator=torch.Generator().manual_seed(0))
    for attend, device in ((attend_each, "cpu"), (attend_jagged, "cuda")):
        out = attend(own := qkv.detach().to(device).requires_grad_(), lengths)
        found.append([out.cpu(), torch.autograd.grad(out.square().sum(), own)[0].cpu()])
    torch.testing.assert_close(found[1], found[0], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("recipe", SETTINGS)
def test_training_and_embedding_are_the_cpus(recipe, clean, tmp_path):
    own, recipe = SETTINGS[recipe], recipe.split()[0]
    family, sample = FAMILIES[recipe], sample_for(recipe, clean, tmp_path)
    settings = family.settings_type(**own)
    start = open_model(DEFAULT_MODEL) if recipe == "sky" else None
    cpu, gpu = (family.train(sample, settings, Machine(1, own), start) for own in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu.history["validation_loss"], cpu.history["validation_loss"], 0.02)
    model = gpu.finish(settings, sample, Machine(2, "cuda"))
    on_gpu, on_cpu = (
        np.stack(model.embed_clean(sample.shards[0], Machine(2, own))["embedding"])
        for own in ("cuda", "cpu")
    )
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.01 * on_cpu.std())


@pytest.mark.parametrize("size", ["tiny", "default"])
def test_falcos_embedding_is_within_a_thousandth_of_the_cpus_in_float32(size, clean, tmp_path):
    family, sample = FAMILIES["falco"], sample_for("falco", clean, tmp_path)
    train = {"steps": 30, "passes": 30, "batch_size": 8, "warmup_steps": 5}
    settings = family.settings_type(network={"size": size}, train=train, embed={"layer": 2})
    model = family.train(sample, settings, Machine(2, "cuda")).finish(settings, sample, Machine())
    exact = settings.model_copy(update={"train": settings.train.model_copy(update=FLOAT32)})
    on_gpu, on_cpu = (
        np.stack(own.embed_clean(sample.shards[0], Machine(None, device))["embedding"])
        for own, device in ((model, "cuda"), (replace(model, settings=exact), "cpu"))
    )
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-3)


@pytest.mark.parametrize(
    ("recipe", "group", "change"),
    [
        ("paper", "network", {"dropout": 0.15}),
        ("falco", "train", {"precision": "auto"}),
        ("falco", "train", {"precision": "bfloat16", "checkpoint_activations": True}),
    ],
)
def test_a_run_goes_on_from_its_checkpoint_on_either_device(recipe, group, change, clean, tmp_path):
    family, sample = FAMILIES[recipe], sample_for(recipe, clean, tmp_path)
    own = SETTINGS[recipe] | {group: SETTINGS[recipe][group] | change}
    machine = Machine(2, "cuda", tmp_path / "checkpoint")
    first = family.train(sample, family.settings_type(**own), machine)
    own["train"] = own["train"] | ({"epochs": 3} if recipe == "paper" else {"steps": 12})
    for device in ("cuda", "cpu"):
        again = family.train(sample, family.settings_type(**own), replace(machine, device=device))
        assert len(again.history) == 3 and np.isfinite(again.history["validation_loss"]).all()
        assert list(again.history["seconds"][:2]) == list(first.history["seconds"])
