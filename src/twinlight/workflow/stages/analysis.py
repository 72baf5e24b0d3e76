"""Scores and measurements for the split-half paper."""

from typing import Any

lazy import pandas as pd

from twinlight.core.files import read_json, write_json
from twinlight.core.project import RESOURCES
from twinlight.core.settings import merged
from twinlight.papers.splithalf.variants import PAPER
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.plans.splithalf import SplitHalfPlan
from twinlight.workflow.stage import stage
lazy from twinlight.analysis import probes
lazy from twinlight.analysis.hierarchy import read_hierarchy, with_levels
lazy from twinlight.analysis.projection import project
lazy from twinlight.analysis.rivals import with_other_bands
lazy from twinlight.analysis.settings import ProbeSettings
lazy from twinlight.curves.bands import choose_band, stitched
lazy from twinlight.curves.cache import Shards, read_manifest
lazy from twinlight.curves.preprocess import preprocess
lazy from twinlight.curves.settings import PreprocessSettings
lazy from twinlight.features import recovery
lazy from twinlight.features.handmade import features
lazy from twinlight.features.measure import measure
lazy from twinlight.io.writing import write_parquet
lazy from twinlight.papers.splithalf.facts import describe
lazy from twinlight.papers.splithalf.probing import predict_by_bands, predict_by_rivals
lazy from twinlight.periodogram.settings import PeriodogramSettings


def _probing(folds: bool) -> dict[str, Any]:
    """What the probes' stages declare alike."""
    keys = "probe.c probe.standardise probe.max_sources" + " probe.folds" * folds
    return {
        "files": lambda at: {
            "hierarchy": at.settings.hierarchy or str(RESOURCES / "hierarchy.csv")
        },
        "settings": keys,
        "all_cores": True,
        "mem_mb": 8000,
        "minutes": 480,
    }


def _labels(job: Job) -> pd.DataFrame:
    return with_levels(job.table("split"), read_hierarchy(job.input["hierarchy"]))


def _probe(job: Job) -> ProbeSettings:
    return ProbeSettings(**merged({}, job.settings)["probe"])


@stage(makes="predictions", inputs="embeddings split", **_probing(folds=False))
def probe_embeddings(job: Job) -> None:
    """Both probes at each class level, fitted on train plus validation and scored on test."""
    sources = probes.labelled(job.table("embeddings"), _labels(job))
    found = probes.predict_test_split(*sources, _probe(job), job.threads)
    write_parquet(found, job.output["predictions"])


@stage(makes="cv.predictions", inputs="embeddings split", **_probing(folds=True))
def cross_validate(job: Job) -> None:
    """Both probes on one variant, by five-fold cross-validation on train and validation."""
    sources = probes.labelled(job.table("embeddings"), _labels(job).query("split != 'test'"))
    trials = ("lr", "class"), ("svm", "class"), ("lr", "class_mid")
    found = probes.cross_validate(*sources, _probe(job), job.threads, trials)
    write_parquet(found, job.output["predictions"])


@stage(
    makes="bands",
    inputs=lambda at: SplitHalfPlan(at).band_embeddings() | at.paths("split"),
    **_probing(folds=True),
)
def probe_bands(job: Job) -> None:
    """LR on each band's embeddings and on their concatenations (Sect. 4.4)."""
    by_band = {band: pd.read_parquet(path) for band, path in job.each("bands").items()}
    found = predict_by_bands(by_band, _labels(job), _probe(job), job.threads)
    write_parquet(found, job.output["bands"])


@stage(
    makes="rivals",
    inputs=lambda at: at.paths(
        "embeddings properties split" + " band_properties" * at.settings.sees_every_band,
        variant="untrained",
    ),
    **_probing(folds=False),
)
def probe_rivals(job: Job) -> None:
    """The same split and probes on the untrained network and on hand-crafted features."""
    properties = job.table("properties")
    if "band_properties" in job.input:
        properties = with_other_bands(properties, job.table("band_properties"))
    tables = job.table("embeddings"), properties, _labels(job)
    write_parquet(predict_by_rivals(*tables, _probe(job), job.threads), job.output["rivals"])


@stage(makes="facts", inputs="curves split", settings="preprocess", is_checkpoint=True)
def describe_dataset(job: Job) -> None:
    """Counts by band and class, which decide the targets that the dataset supports."""
    settings = PreprocessSettings(**job.settings["preprocess"])
    write_json(describe(job.input["curves"], job.table("split"), settings), job.output["facts"])


def _peak_settings(at: Place) -> dict[str, Any]:
    """Peaks are found on the grid, before it is put into bins."""
    return {"periodogram": at.settings.periodogram.model_dump(exclude={"bins", "empty_bins"})}


@stage(
    makes="properties",
    inputs=lambda at: at.paths("clean", variant=PAPER),
    settings=_peak_settings,
    all_cores=True,
    mem_mb=6000,
    minutes=240,
)
def measure_properties(job: Job) -> None:
    """Each source's light-curve properties (Sect. 3.4.3) and hand-crafted features."""
    settings = PeriodogramSettings(**job.settings["periodogram"])
    parts = [measure(own, features, settings, job.threads) for own in Shards(job.input["clean"])]
    write_parquet(pd.concat(parts), job.output["properties"])


@stage(
    makes="band_properties",
    inputs="curves facts",
    settings=lambda at: at.values("preprocess") | _peak_settings(at),
    all_cores=True,
    mem_mb=6000,
    minutes=240,
)
def measure_other_bands(job: Job) -> None:
    """The same features in the other bands, to rival a model that sees them all."""
    facts, cleaning = (
        read_json(job.input["facts"]),
        PreprocessSettings(**job.settings["preprocess"]),
    )
    settings = PeriodogramSettings(**job.settings["periodogram"])
    parts = [
        measure(
            preprocess(stitched(own, band), band, cleaning)[0], features, settings, job.threads
        ).assign(band=band)
        for own in Shards(job.input["curves"])
        for band in sorted(set(facts["bands"]) - {facts["band"]})
    ]
    none = pd.DataFrame({"source_id": [], "band": []}, dtype="str")
    write_parquet(pd.concat(parts or [none]), job.output["band_properties"])


@stage(
    makes="recovery",
    inputs="curves labels",
    settings=lambda at: at.values("preprocess sweeps.grid_widths_mag") | _peak_settings(at),
    all_cores=True,
    mem_mb=6000,
    minutes=240,
)
def recover_periods(job: Job) -> None:
    """GLS periods against reference periods, raw and at each grid width (Appendix C)."""
    preprocessing = PreprocessSettings(**job.settings["preprocess"])
    periods = recovery.recover_periods(
        Shards(job.input["curves"]),
        choose_band(read_manifest(job.input["curves"])["curves_by_band"], preprocessing.band),
        job.table("labels").set_index("source_id")["period"],
        job.settings["sweeps.grid_widths_mag"],
        preprocessing,
        PeriodogramSettings(**job.settings["periodogram"]),
        job.threads,
    )
    write_parquet(periods, job.output["recovery"])


@stage(makes="map", inputs="embeddings", settings="umap")
def project_embeddings(job: Job) -> None:
    """The UMAP that every map is drawn on."""
    write_parquet(project(job.table("embeddings"), **job.settings["umap"]), job.output["map"])
