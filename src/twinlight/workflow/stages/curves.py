"""From a simulator or the user's files to clean curves and their split."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

lazy import pandas as pd

from twinlight.core.files import write_json
from twinlight.workflow.job import Job
from twinlight.workflow.stage import datasets_with, stage
lazy from twinlight.analysis.settings import SplitSettings
lazy from twinlight.analysis.split import assign_split, split_facts, training_sources
lazy from twinlight.curves.cache import read_source_ids, write_cache
lazy from twinlight.curves.container import Curves
lazy from twinlight.io.labels import complete, labels_for
lazy from twinlight.io.read import Reading
lazy from twinlight.io.writing import write_csv, write_parquet
lazy from twinlight.simulate import kepler, survey
lazy from twinlight.simulate.kepler_settings import SimulateKeplerSettings
lazy from twinlight.simulate.settings import SimulateSettings

log = logging.getLogger(__name__)


def _write_simulated(job: Job, shards: Iterable[tuple[Any, ...]], *tables: str) -> None:
    """Each shard comes with a part of each of the `tables`."""
    parts = []

    def curves() -> Iterator[Curves]:
        for shard, *own in shards:
            parts.append(own)
            yield shard

    write_cache(curves(), job.output["curves"], simulated=job.settings["simulate"])
    for name, table in zip(tables, zip(*parts, strict=True), strict=True):
        write_parquet(pd.concat(table), job.output[name])


@stage(
    makes="curves labels",
    settings=lambda at: {"simulate": at.origin.model_dump()["simulate"]},
    only=datasets_with("simulate"),
    is_bulky=True,
)
def simulate_curves(job: Job) -> None:
    """A ZTF-like survey of the paper's 14 classes."""
    _write_simulated(job, survey.simulate(SimulateSettings(**job.settings["simulate"])), "labels")


@stage(
    makes="curves labels flares",
    settings=lambda at: {"simulate": at.origin.model_dump()["simulate_kepler"]},
    only=datasets_with("simulate_kepler"),
    is_bulky=True,
)
def simulate_kepler(job: Job) -> None:
    """A small Kepler field, with classes, log g and flares."""
    shards = kepler.simulate_kepler(SimulateKeplerSettings(**job.settings["simulate"]))
    _write_simulated(job, shards, "labels", "flares")


@stage(
    makes="curves",
    files=lambda at: {"places": at.origin.places},
    settings=lambda at: at.values("columns keeps_flagged_rows"),
    only=datasets_with("curves"),
    is_bulky=True,
    mem_mb=8000,
    minutes=240,
)
def read_curves(job: Job) -> None:
    """The user's files into the sharded cache."""
    reading = Reading(
        job.input["places"], job.settings["columns"], job.settings["keeps_flagged_rows"]
    )
    write_cache(reading.batches(), job.output["curves"], problems=reading.problems)


@stage(
    makes="labels",
    inputs=lambda at: at.paths("curves download.targets" if at.origin.archive else "curves"),
    files=lambda at: {"table": at.origin.labels},
    only=datasets_with("curves", "ztf", "kepler"),
)
def read_labels(job: Job) -> None:
    """One row for every source in the cache, with its label if it has one."""
    source_ids = read_source_ids(job.input["curves"])
    if "targets" in job.input and "table" not in job.input:
        listed = job.table("targets").drop(columns="shard")
        labels = complete(source_ids.to_frame(index=False).merge(listed, "left"))
    else:
        labels = labels_for(source_ids, job.input.get("table"))
    write_parquet(labels, job.output["labels"])


@stage(
    makes="clean dropped",
    inputs="curves",
    settings=lambda at: {"cleaning": at.settings.of_cleaning().model_dump()},
    code=lambda at: at.settings.family,
    is_bulky=True,
    all_cores=True,
)
def preprocess_curves(job: Job) -> None:
    """Clean the curves as the model needs them (Sect. 2.2.2), and say what was dropped."""
    cleaning = job.code.cleaning_type(**job.settings["cleaning"])
    report = job.code.clean_survey(job.input["curves"], job.output["clean"], cleaning, job.threads)
    write_csv(report, job.output["dropped"])


@stage(
    makes="split split_facts sources sources_and_classes",
    inputs="clean labels",
    settings=lambda at: at.values("split") | {"by_class": at.settings.family.splits_by_class},
    is_checkpoint=True,
)
def split_sources(job: Job) -> None:
    """The split (Sect. 2.3), shared by every model of a dataset, and what training may see."""
    labels, settings = job.table("labels"), SplitSettings(**job.settings["split"])
    usable = labels["source_id"].isin(read_source_ids(job.input["clean"])).to_numpy()
    labels["split"] = assign_split(labels, usable, settings, job.settings["by_class"])
    write_parquet(labels, job.output["split"])
    write_json(facts := split_facts(labels, usable), job.output["split_facts"])
    write_parquet(training_sources(labels, False), job.output["sources"])
    write_parquet(training_sources(labels, True), job.output["sources_and_classes"])
    if facts["classes"] == 1:
        log.warning("The labels have one class, and a classifier or a score needs two.")
    elif facts["classes"] and not facts["tested"]:
        log.warning("No labelled source is held out for testing, so there will be no Table 2.")
