"""The archives. What one has sent is kept in cache_dir, and never asked for again."""

from itertools import batched
from pathlib import Path
from typing import Any

from twinlight.archives.settings import KeplerSettings, LabelTable, ZtfSettings
from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json, write_json
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.stage import datasets_with, stage
lazy from twinlight.archives.connect import archives_of
lazy from twinlight.archives.dataset import download, log_time_left, outcomes, plan
lazy from twinlight.archives.fetching.run import (
    REPORT,
    curves_of,
    identify,
    survey_named,
    targets_for,
)
lazy from twinlight.archives.label_tables import label_table
lazy from twinlight.archives.simbad import Simbad
lazy from twinlight.curves.cache import read_shard, read_source_ids, write_cache, write_shard
lazy from twinlight.io.labels import has_classes, labels_for
lazy from twinlight.io.read import read
lazy from twinlight.io.writing import write_csv, write_parquet

_EVERY_STAR = "mathur2017"  # which lists them
_FETCHED_FROM = "irsa", "mast", "portal", "names", "vizier"
_CATALOGUES = "audenaert2021", "paunzen2024", "yu2018", "yu2020", _EVERY_STAR, "yang2019"


def _described(at: Place, *left_out: str) -> dict[str, Any]:
    """The dataset's `ztf` or `kepler`, under that key."""
    key = "ztf" if at.origin.ztf else "kepler"
    return {key: getattr(at.origin, key).model_dump(exclude=set(left_out))}


def _origin(job: Job) -> ZtfSettings | KeplerSettings:
    own = job.settings
    return ZtfSettings(**own["ztf"]) if "ztf" in own else KeplerSettings(**own["kepler"])


@stage(
    makes="label_table",
    files=lambda at: {"file": at.config.archives.label_tables[at.wildcards["name"]].file},
    settings=lambda at: {
        "name": at.wildcards["name"],
        "table": at.config.archives.label_tables[at.wildcards["name"]].model_dump(),
        "url": at.config.archives.vizier.url,
    },
    only={"name": lambda config: config.archives.label_tables},
    downloads=True,
)
def fetch_label_table(job: Job) -> None:
    """A catalogue of Kepler stars, from VizieR, a URL or a local file."""
    table = LabelTable(**job.settings["table"])
    rows = label_table(job.settings["name"], table, archives_of(job.site).host_of(table))
    write_parquet(rows, job.output["label_table"])


def papers_label_tables(at: Place) -> dict[str, str]:
    """The catalogues that label MAST's stars, unless the dataset has labels of its own."""
    origin, kepler = at.origin, at.origin.kepler
    if not kepler or origin.labels or (kepler.targets and has_classes(kepler.targets)):
        return {}
    return {name: at.path("label_table", name=name) for name in _CATALOGUES}


def _tables_first(at: Place) -> dict[str, str]:
    """A wrong guess about a table should show in minutes, and not after days of light curves."""
    if not at.origin.kepler or at.origin.kepler.targets:
        return {}  # a user's own list may be only for embedding, which needs no labels
    return papers_label_tables(at) | {_EVERY_STAR: at.path("label_table", name=_EVERY_STAR)}


@stage(
    makes="download.plan download.targets",
    inputs=_tables_first,
    files=lambda at: {"list": at.origin.archive and at.origin.archive.targets},
    settings=lambda at: {
        **_described(at),
        "limit": at.config.limit,
        "sources_per_job": at.config.archives.sources_per_job,
        "urls": [at.config.archives.alerce.url, at.config.archives.supernovae.url],
    },
    only=datasets_with("ztf", "kepler"),
    is_checkpoint=True,
    downloads=True,
)
def plan_downloads(job: Job) -> None:
    """The sources to download, without duplicates, dealt into shards."""
    archives, every_star = archives_of(job.site), job.input.get(_EVERY_STAR)
    listed, facts = plan(_origin(job), archives, job.settings["limit"], every_star)
    write_parquet(listed, job.output["targets"])
    write_json(facts, job.output["plan"])


@stage(
    makes="download.curves download.facts",
    inputs="download.targets",
    settings=lambda at: {
        **_described(at, "targets", "skip", "catalogue"),
        "shard": int(at.wildcards["shard"]),
        "urls": [at.config.archives.irsa.url, at.config.archives.mast.url],
        "kepler_release": at.config.archives.mast.data_release,
    },
    only=datasets_with("ztf", "kepler"),
    is_bulky=True,
    downloads=True,
)
def download_curves(job: Job) -> None:
    """One shard of light curves."""
    listed = job.table("targets")
    curves, facts = download(listed, job.settings["shard"], _origin(job), archives_of(job.site))
    write_shard(curves, job.output["curves"])
    write_json(facts, job.output["facts"])
    folder, count = Path(job.destination["facts"]).parent, listed["shard"].max() + 1
    log_time_left(folder, Path(job.input["targets"]), count, facts["seconds"])


def _shards(at: Place) -> dict[str, str]:
    return at.paths("download.targets") | {
        f"{name}:{number}": at.path(f"download.{name}", shard=str(number))
        for number in range(at.facts("download.plan")["shards"])
        for name in ("curves", "facts")
    }


@stage(
    makes="curves downloads",
    inputs=_shards,
    only=datasets_with("ztf", "kepler"),
    is_bulky=True,
    mem_mb=6000,
    minutes=240,
)
def gather_curves(job: Job) -> None:
    """The shards as one cache, and what became of each target."""
    facts = list(map(read_json, job.each("facts").values()))
    queries = max(facts, key=lambda own: own["finished"])["queries"]
    write_cache(map(read_shard, job.each("curves").values()), job.output["curves"], queries=queries)
    oids = {source_id: own for shard in facts for source_id, own in shard["oids"].items()}
    table = outcomes(job.table("targets"), read_source_ids(job.output["curves"]), oids)
    write_csv(table, job.output["downloads"])


@stage(
    makes="curves labels downloads",
    files=lambda at: {
        "list": at.origin.fetch and at.origin.fetch.targets,
        "table": at.origin.labels,
    },
    settings=lambda at: {
        "survey": at.origin.fetch and at.origin.fetch.survey,
        "urls": [getattr(at.config.archives, key).url for key in _FETCHED_FROM],
        **at.values("keeps_flagged_rows"),
    },
    only=datasets_with("fetch"),
    is_bulky=True,
    downloads=True,
)
def fetch_curves(job: Job) -> None:
    """The light curves of a list of targets, as `twinlight fetch` gets them, and their labels."""
    kind, archives = survey_named(job.settings["survey"]), archives_of(job.site)
    table = targets_for(Path(job.input["list"]), kind)
    identify(table, survey := kind(archives, job.settings["keeps_flagged_rows"]))
    batches = batched(curves_of(table, survey), kind.at_once, strict=False)
    write_cache((read(list(own)) for own in batches), job.output["curves"])
    if len(failed := table[table["status"] == "failed"]) or not table["points"].any():
        first = (failed if len(failed) else table).iloc[0]
        raise TwinlightError(
            f"{len(failed) or len(table)} targets were not fetched, such as {first['source_id']}: "
            f"{first['reason']}. Run the same command again to ask for any that failed."
        )
    write_csv(table[REPORT], job.output["downloads"])
    ids = read_source_ids(job.output["curves"])
    listed = table[["source_id", "class", "ra", "dec"]][table["source_id"].isin(ids)]
    write_parquet(labels_for(ids, job.input.get("table") or listed), job.output["labels"])


@stage(
    makes="simbad",
    inputs="labels",
    settings=lambda at: {
        "simbad": at.config.archives.simbad.model_dump(exclude={"connections", "vsx_catalogue"})
    },
    only=datasets_with("simbad"),
    downloads=True,
)
def match_simbad(job: Job) -> None:
    """SIMBAD's type for every source, by one cross-match."""
    simbad = Simbad(archives_of(job.site).service("simbad"))
    write_parquet(simbad.types(job.table("labels")), job.output["simbad"])
