"""The target `kepler`, which makes the bundled model again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

lazy import pandas as pd

from twinlight.bundle.kepler.settings import KeplerHeadSettings
from twinlight.bundle.kepler.stars import FILES, raw_curves, star_table
from twinlight.core.errors import TwinlightError
from twinlight.core.project import PROJECT
from twinlight.core.settings import checked, merged, only_known, read_settings
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.settings import FalcoSettings, PrepareSettings
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.stage import stage
lazy from twinlight.bundle.kepler import heads
lazy from twinlight.bundle.kepler.flare_head import fit_flares
lazy from twinlight.curves.cache import Shards, write_cache
lazy from twinlight.curves.container import concatenated
lazy from twinlight.io.writing import write_parquet
lazy from twinlight.models.falco.prepare import prepare
lazy from twinlight.models.head import Head
lazy from twinlight.models.saved import read_model
lazy from twinlight.models.training.sample import Sample

_NAME = "kepler"


def _falco(at: Place) -> dict[str, Any]:
    """Those of config/spectra.yaml, unless the config says otherwise."""
    usual = read_settings([PROJECT / "config/spectra.yaml"])["falco"]
    return merged(usual, at.config.falco.model_dump(exclude_unset=True))


def _files(at: Place) -> dict[str, str]:
    files = {name: Path(at.config.surveys or ".", name).expanduser() for name in FILES}
    if not (at.config.surveys and all(own.is_file() for own in files.values())):
        raise TwinlightError(
            f"The target kepler needs --config surveys=FOLDER, which holds {', '.join(FILES)}."
        )
    return {name: str(own) for name, own in files.items()}


def _cleaning(at: Place) -> dict[str, Any]:
    return {
        "prepare": checked(PrepareSettings, _falco(at)["prepare"], "falco.prepare").model_dump()
    }


def _training(at: Place) -> dict[str, Any]:
    own = checked(FalcoSettings, only_known(FalcoSettings, _falco(at)), "falco")
    if own.network.forecasts or _cleaning(at)["prepare"]["scale"] != "median":
        raise TwinlightError("The target kepler needs coding: spectra and scale: median.")
    return {"falco": own.model_dump()} | _cleaning(at)


@stage(makes="kepler.clean kepler.stars", files=_files, settings=_cleaning, is_bulky=True)
def prepare_kepler(job: Job) -> None:
    """The stars outside the test split, at one cadence. Nothing later sees the others."""
    data = Path(job.input[FILES[0]]).parents[1]
    stars, settings = star_table(data).query("split != 'test'"), job.settings["prepare"]
    own = (raw.of_sources(stars["source_id"]) for raw in raw_curves(data))
    clean = concatenated([prepare(raw, PrepareSettings(**settings))[0] for raw in own])
    write_cache([clean], job.output["clean"])
    write_parquet(stars, job.output["stars"])


@stage(
    makes="kepler.trained",
    inputs="kepler.clean kepler.stars",
    settings=_training,
    all_cores=True,
    gpu=lambda _: True,
    mem_mb=4000,
    minutes=60,
)
def pretrain_kepler(job: Job) -> None:
    """FALCO's weights, from no labels."""
    sample = Sample(Shards(job.input["clean"]), job.table("stars")[["source_id", "split"]])
    settings = FalcoSettings(**job.settings["falco"])
    model = FalcoEncoder.train(sample, settings, job.machine).finish(settings, sample, job.machine)
    dataset = {"name": _NAME, "simulated": False} | model.dataset
    cleaning = PrepareSettings(**job.settings["prepare"])
    replace(model, cleaning=cleaning, dataset=dataset).save(job.output["trained"])


def _labelled(job: Job) -> tuple[Any, pd.DataFrame, KeplerHeadSettings]:
    clean, stars = concatenated(list(Shards(job.input["clean"]))), job.table("stars")
    return clean, stars.set_index("source_id"), KeplerHeadSettings(**job.settings)


def _head_settings(at: Place) -> dict[str, Any]:
    return at.config.kepler_heads.model_dump()


@stage(
    makes="kepler.flare",
    inputs="kepler.clean kepler.stars",
    settings=_head_settings,
    mem_mb=4000,
    minutes=30,
)
def inject_flares(job: Job) -> None:
    """The flare head, from flares injected into the real stars."""
    clean, stars, own = _labelled(job)
    head = fit_flares(clean, stars["class"], own.views // 3 + 1, own.epochs, job.threads)
    head.save(job.output["flare"], _NAME)


@stage(
    makes="kepler.model",
    inputs="kepler.clean kepler.stars kepler.trained kepler.flare",
    settings=_head_settings,
    all_cores=True,
    mem_mb=4000,
    minutes=30,
)
def fit_kepler_heads(job: Job) -> None:
    """The saved model, with its heads for class, log g and flares."""
    clean, stars, own = _labelled(job)
    model = FalcoEncoder.restore(*read_model(folder := Path(job.input["trained"])), folder)
    fitted = heads.fit_heads(model, clean, stars, own, job.machine)
    flare = Head.open(Path(job.input["flare"]), _NAME)
    assert flare
    replace(model, heads=fitted | {"flare": flare}).save(job.output["model"])
