"""The FALCO paper's own split, and its downstream tasks. Its models are made like any other."""

from pathlib import Path
from typing import Any

from twinlight.core.files import write_json
from twinlight.core.settings import merged
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.stage import stage
from twinlight.workflow.stages import downloads, model
lazy from twinlight.analysis.split import training_sources
lazy from twinlight.curves.cache import Shards
lazy from twinlight.io.writing import write_csv, write_parquet
lazy from twinlight.models.falco.encoder import FalcoEncoder
lazy from twinlight.models.falco.settings import PrepareSettings
lazy from twinlight.models.head import Head
lazy from twinlight.models.saved import checksum_of
lazy from twinlight.papers.falco import downstream, evaluate
lazy from twinlight.papers.falco.flares import predict_flares
lazy from twinlight.papers.falco.next_value import next_value_losses
lazy from twinlight.papers.falco.settings import HeadSettings
lazy from twinlight.papers.falco.stars import assign_roles, labels_and_flares

_HEADS = "falco.heads.penalties falco.heads.folds falco.heads.max_iterations"
_FITTING: dict[str, Any] = {"all_cores": True, "mem_mb": 16000, "minutes": 240}
_RUNNING: dict[str, Any] = {"code": lambda _: FalcoEncoder, **model.HEAVY}
_SAVED = "falco.clean falco.model falco.weights"


def _heads(job: Job) -> HeadSettings:
    return HeadSettings(**merged({}, job.settings)["falco"]["heads"])


@stage(
    makes="falco.clean falco.segments falco.dropped",
    inputs="curves",
    settings=lambda at: {
        **at.values("falco.prepare"),
        "quarters": at.origin.kepler and len(set(at.origin.kepler.quarters)),
    },
    is_bulky=True,
    mem_mb=8000,
    minutes=720,
)
def prepare_quarters(job: Job) -> None:
    """MAD scaling, the length cut and interpolation (FALCO, Sect. 2.4)."""
    settings, quarters = PrepareSettings(**job.settings["falco.prepare"]), job.settings["quarters"]
    report = FalcoEncoder.clean_survey(
        job.input["curves"], job.output["clean"], settings, 1, quarters
    )
    write_parquet(report, job.output["segments"])
    write_csv(report, job.output["dropped"])


def _label_files(at: Place) -> dict[str, str]:
    """The dataset's own labels and flares; for MAST's stars, the papers' catalogues otherwise."""
    own = at.paths("labels flares" if at.origin.simulate_kepler else "labels")
    return downloads.papers_label_tables(at) or own


@stage(
    makes="falco.facts falco.stars falco.flares "
    "falco.sources falco.split falco.classes falco.held_out",
    inputs=lambda at: _label_files(at) | at.paths("falco.segments"),
    files=lambda at: {"flares": at.origin.flares},
    settings="split.seed",
    is_checkpoint=True,
)
def split_stars(job: Job) -> None:
    """Each star's labels and role, and the tasks that they support (Sects. 2.2, 2.3)."""
    labels, flares = labels_and_flares({k: own for k, own in job.input.items() if k != "segments"})
    stars = assign_roles(job.table("segments"), labels, flares, job.settings["split.seed"])
    split = downstream.pretraining_split(stars)
    tables = {
        "stars": stars,
        "flares": flares,
        "sources": training_sources(split, with_classes=False),
        "split": split[split["split"] != "test"],
        "classes": downstream.classifier_split(stars),
        "held_out": downstream.for_tasks(stars)[["source_id"]],
    }
    for name, table in tables.items():
        write_parquet(table, job.output[name])
    write_json({"tasks": downstream.feasible_tasks(stars)}, job.output["facts"])


# The paper's models differ from a dataset's main one only in their split and their place.
@stage(
    makes="falco.trained",
    inputs="falco.clean falco.sources",
    settings=model.training_settings,
    in_ranks=lambda _: True,
    mem_mb=64000,
    minutes=2880,
    **_RUNNING,
)
def pretrain_falco(job: Job) -> None:
    """Next-value pre-training (Sect. 3.2). A killed job goes on from its checkpoint."""
    model.train_model(job)


@stage(
    makes="falco.model falco.weights falco.history",
    inputs="falco.trained falco.clean falco.split",
    settings=model.finishing_settings,
    mem_mb=32000,
    minutes=240,
    **_RUNNING,
)
def finish_falco(job: Job) -> None:
    """The saved model, with the layer that it embeds with."""
    model.finish_model(job)


@stage(
    makes="falco.embeddings",
    inputs=lambda at: at.paths(_SAVED + " falco.held_out" * (at.wildcards["which"] == "tasks")),
    mem_mb=24000,
    minutes=1440,
    **_RUNNING,
)
def embed_stars(job: Job) -> None:
    """One embedding for each star held out for the tasks, or for all stars."""
    model.embed_curves(job)


@stage(
    makes="falco.classifier",
    inputs=lambda at: {
        **at.paths(f"{_SAVED} falco.embeddings", which="all"),
        "split": at.path("falco.classes"),
    },
    code=_RUNNING["code"],
    **_FITTING,
)
def fit_star_classifier(job: Job) -> None:
    """The model's own classifier, on the labelled stars outside the test split."""
    model.fit_classifier(job)


@stage(
    makes="falco.next_value", inputs=f"{_SAVED} falco.stars", mem_mb=32000, minutes=240, **_RUNNING
)
def score_next_value(job: Job) -> None:
    """The model's forecasts of held-out stars, beside two simple ones."""
    given = model.opened(job), Shards(job.input["clean"]), job.table("stars")
    write_parquet(next_value_losses(*given, job.machine), job.output["next_value"])


@stage(
    makes="falco.predictions",
    inputs=lambda at: at.paths("falco.embeddings falco.stars", which="tasks"),
    settings=f"{_HEADS} falco.heads.amplitude",
    **_FITTING,
)
def fit_heads(job: Job) -> None:
    """Table 6's MLPs for class, in both schemes, and for log g."""
    embeddings = job.table("embeddings")
    found = evaluate.predict_tasks(embeddings, job.table("stars"), _heads(job), job.threads)
    found.attrs = {"seconds_per_star": embeddings.attrs["seconds_per_star"]}
    write_parquet(found, job.output["predictions"])


@stage(
    makes="falco.flare_predictions falco.flare_counts falco.flare_head",
    inputs=f"{_SAVED} falco.stars falco.flares",
    settings="falco.heads",
    mem_mb=64000,
    minutes=720,
    **_RUNNING,
)
def find_flares(job: Job) -> None:
    """Table 6's flare MLP, on each window's embedding and on its raw values."""
    given = (
        (own := model.opened(job)),
        Shards(job.input["clean"]),
        job.table("stars"),
        job.table("flares"),
    )
    predictions, counts, head = predict_flares(*given, _heads(job), job.machine)
    write_parquet(predictions, job.output["flare_predictions"])
    write_json(counts, job.output["flare_counts"])
    head.save(job.output["flare_head"], own.checksum)


@stage(
    makes="falco.flare", inputs="falco.flare_head falco.weights", settings="falco.flare_threshold"
)
def set_flare_threshold(job: Job) -> None:
    """The flare head with its threshold, apart so that a change of that fits nothing again."""
    checksum = checksum_of(Path(job.input["weights"]).read_bytes())
    head = Head.open(Path(job.input["flare_head"]), checksum)
    assert head
    head.facts["threshold"] = job.settings["falco.flare_threshold"]
    head.save(job.output["flare"], checksum)


def _beside_raw(at: Place) -> dict[str, str]:
    return at.paths("falco.embeddings falco.clean falco.stars", which="tasks")


def _with_raw(job: Job) -> tuple[Any, Any, Any, int]:
    window = job.settings["falco.network.window"]
    return job.table("embeddings"), Shards(job.input["clean"]), job.table("stars"), window


@stage(
    makes="falco.rivals",
    inputs=_beside_raw,
    settings=f"{_HEADS} falco.network.window",
    **_FITTING | {"mem_mb": 48000, "minutes": 1440},
)
def fit_rivals(job: Job) -> None:
    """The same tasks on raw windows (Sect. 5.1) on power spectra and on hand-made features."""
    found = evaluate.predict_rivals(*_with_raw(job), _heads(job), job.threads)
    write_parquet(found, job.output["rivals"])


@stage(makes="falco.maps", inputs=_beside_raw, settings="umap falco.network.window")
def project_stars(job: Job) -> None:
    """UMAPs of raw windows and of embeddings, for class and for log g."""
    write_parquet(evaluate.star_maps(*_with_raw(job), **job.settings["umap"]), job.output["maps"])


@stage(
    makes="falco.catalogue falco.logg",
    inputs=lambda at: at.paths("falco.embeddings falco.stars", which="all"),
    settings=lambda at: {
        **at.values(f"{_HEADS} falco.heads.amplitude"),
        "label": at.config.label(at.dataset),
    },
    **_FITTING,
)
def list_logg(job: Job) -> None:
    """The log g catalogue: an estimate for every star."""
    embeddings = job.table("embeddings")
    table, head = evaluate.logg_catalogue(embeddings, job.table("stars"), _heads(job), job.threads)
    head.save(job.output["logg"], embeddings.attrs["model_sha256"])
    write_csv(table.assign(dataset=job.settings["label"]), job.output["catalogue"])
