"""Training, finishing and using a model of any family."""

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import pandas as pd

from twinlight.core.model_files import WEIGHTS
from twinlight.core.settings import flattened, merged, without
from twinlight.models.encoder import Encoder
from twinlight.models.location import model_folder
from twinlight.models.saved import HISTORY, read_model
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.stage import stage
lazy from twinlight.analysis.classifier import own_classifier
lazy from twinlight.analysis.trust import cross_validated_scores
lazy from twinlight.curves.cache import Shards
lazy from twinlight.io.writing import write_csv, write_parquet
lazy from twinlight.models.order import launch
lazy from twinlight.models.training.sample import Sample

HEAVY: dict[str, Any] = {"all_cores": True, "gpu": lambda _: True}


def family_code(at: Place) -> type[Encoder]:
    return at.settings.family


def opened(job: Job) -> Any:
    """A job's model, without a word of the other families, whose code is in no key of this one."""
    folder = (
        Path(job.input["trained"]) if "trained" in job.input else Path(job.input["model"]).parent
    )
    return job.code.restore(*read_model(folder), folder)


def training_settings(at: Place) -> dict[str, Any]:
    """Without those that only `finish` reads. The cleaning's are in the clean curves already."""
    own = without(flattened(at.settings.of_model().model_dump()), at.settings.family.finishing)
    return {"settings": merged({}, own)}


def finishing_settings(at: Place) -> dict[str, Any]:
    return {
        "settings": at.settings.of_model().model_dump(),
        "cleaning": at.settings.of_cleaning().model_dump(),
        "dataset": at.config.facts(at.dataset),
    }


def _training_inputs(at: Place) -> dict[str, str]:
    uses_classes = at.settings.family.learns_from_classes(at.settings.of_model())
    sources = at.path("sources_and_classes" if uses_classes else "sources")
    return {"clean": at.path("clean"), "sources": sources}


@stage(
    makes="trained",
    inputs=_training_inputs,
    files=lambda at: {"start": (own := at.settings.start) and str(model_folder(own) / WEIGHTS)},
    settings=training_settings,
    code=family_code,
    in_ranks=lambda at: at.settings.family.trains_in_ranks,
    mem_mb=8000,
    minutes=720,
    **HEAVY,
)
def train_model(job: Job) -> None:
    """The network's weights. A killed job goes on from its checkpoint."""
    machine = {
        key: str(own) if isinstance(own, Path) else own for key, own in asdict(job.machine).items()
    }
    order = {**job.settings, **job.input, "folder": str(job.output["trained"]), "machine": machine}
    launch(job.code, order, job.site["ranks"])


@stage(
    makes="model weights history",
    inputs=lambda at: at.paths(
        "trained clean split" if at.settings.family.finishes_on_sample else "trained"
    ),
    settings=finishing_settings,
    code=family_code,
    mem_mb=6000,
    minutes=240,
    all_cores=True,
    gpu=lambda at: at.settings.family.finishes_on_sample,
)
def finish_model(job: Job) -> None:
    """The saved model: the weights with whatever is chosen after training, and their origin."""
    trained, facts = opened(job), job.settings["dataset"]
    cleaning = trained.cleaning_type(**job.settings["cleaning"])
    sample = (
        Sample(Shards(job.input["clean"]), job.table("split")) if "split" in job.input else None
    )
    model = replace(trained, cleaning=cleaning, dataset=facts | trained.dataset)
    model = model.finish(model.settings_type(**job.settings["settings"]), sample, job.machine)
    model.save(job.output["model"].parent)
    history = pd.read_parquet(Path(job.input["trained"], HISTORY))
    write_csv(history.assign(dataset=facts["name"]), job.output["history"])


def _embedding_inputs(at: Place) -> dict[str, str]:
    if (count := at.config.embedding_jobs) == 1:
        return at.paths("clean model weights")
    return {f"part:{n}": at.path("part.embeddings", part=f"{n}-of-{count}") for n in range(count)}


@stage(
    makes="embeddings",
    inputs=_embedding_inputs,
    code=family_code,
    mem_mb=6000,
    minutes=240,
    all_cores=True,
    gpu=lambda at: at.config.embedding_jobs == 1,  # or it only joins the parts
)
def embed_curves(job: Job) -> None:
    """One embedding a source, from the whole light curve."""
    tables, seconds = list(map(pd.read_parquet, job.each("part").values())), 0.0
    if not tables:
        model, shards = opened(job), Shards(job.input["clean"])
        part, count = job.settings.get("part", (0, 1))
        wanted = job.table("held_out")["source_id"] if "held_out" in job.input else None
        model.network  # noqa: B018 (built before the clock starts)
        for number in np.array_split(np.arange(len(shards)), count)[part]:
            clean, started = shards[number], time.perf_counter()
            clean = clean if wanted is None else clean.of_sources(wanted)
            tables.append(model.embed_clean(clean, job.machine))
            seconds += time.perf_counter() - started
    table = pd.concat([own for own in tables if len(own)] or [pd.DataFrame()])
    if "held_out" in job.input:  # for FALCO's comparison of patches
        table.attrs["seconds_per_star"] = seconds / max(len(table), 1)
    write_parquet(table, job.output["embeddings"])


@stage(
    makes="part.embeddings",
    inputs="clean model weights",
    settings=lambda at: {"part": list(map(int, at.wildcards["part"].split("-of-")))},
    code=family_code,
    is_bulky=True,
    mem_mb=6000,
    minutes=240,
    **HEAVY,
)
def embed_part(job: Job) -> None:
    """`embed_curves` for some of the shards, if `embedding_jobs` is above one."""
    embed_curves(job)


@stage(
    makes="classifier classifier_scores",
    inputs="clean model weights embeddings split",
    code=family_code,
    mem_mb=8000,
    minutes=60,
    **HEAVY,
)
def fit_classifier(job: Job) -> None:
    """The model's own classifier, on the labelled sources outside the test split."""
    model, clean = opened(job), Shards(job.input["clean"])
    machine = replace(job.machine, arrays=None)  # the simulated background is of no use to others
    head = own_classifier(model, job.table("embeddings"), job.table("split"), clean, machine)
    head.save(job.output["classifier"], model.checksum)
    if "classifier_scores" in job.output:
        write_csv(cross_validated_scores(head), job.output["classifier_scores"])
