"""The target `sky`, which makes the bundled model again."""

from pathlib import Path
from typing import Any

lazy from safetensors.numpy import load_file

from twinlight.bundle.surveys import SAME_SOURCES, SURVEYS
from twinlight.core.errors import TwinlightError
from twinlight.core.run import MODEL
from twinlight.models.sky.settings import BundleSettings
from twinlight.workflow.config import Config
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.stage import stage
lazy from twinlight.bundle.calibration import calibrated, fit_temperature
lazy from twinlight.bundle.sample import training_views, without
lazy from twinlight.models.encoder import packed
lazy from twinlight.models.sky.task import train_network
lazy from twinlight.models.sky.views import Views
lazy from twinlight.models.workers import workers

_WITHOUT = "without-"
_FILES = "curves.parquet", "labels.csv"


def _folders(config: Config) -> dict[str, Path]:
    names = [*SURVEYS, SAME_SOURCES] if config.surveys else []
    found = {name: Path(str(config.surveys), name).expanduser() for name in names}
    return {name: own for name, own in found.items() if all((own / at).is_file() for at in _FILES)}


def editions(config: Config) -> list[str]:
    """The model, and one without each survey by which to judge it."""
    surveys = {SURVEYS[name] for name in _folders(config) if name in SURVEYS}
    return [MODEL, *(_WITHOUT + own for own in sorted(surveys))]


def _views_settings(at: Place) -> dict[str, Any]:
    if len(editions(at.config)) < 3:
        raise TwinlightError(
            "The target sky needs --config surveys=FOLDER, with two or more labelled surveys. Each "
            f"is a folder with {' and '.join(_FILES)}, and one of the names {', '.join(SURVEYS)}."
        )
    return at.config.bundle.model_dump(exclude={"epochs"})


@stage(
    makes="sky.views",
    files=lambda at: {
        f"{file}:{name}": str(own / file)
        for name, own in _folders(at.config).items()
        for file in _FILES
    },
    settings=_views_settings,
    is_bulky=True,
    all_cores=True,
    mem_mb=6000,
    minutes=120,
)
def observe_surveys(job: Job) -> None:
    """Each labelled source as it was observed, and as other surveys might have observed it."""
    folders = [Path(own).parent for name, own in job.each(_FILES[1]).items() if name in SURVEYS]
    training_views(folders, BundleSettings(**job.settings), job.threads).write(job.output["views"])


@stage(
    makes="sky.trained",
    inputs="sky.views",
    settings=lambda at: at.config.bundle.model_dump(include={"epochs", "seed"}) | {**at.wildcards},
    only={"edition": editions},
    gpu=lambda _: True,
    mem_mb=4000,
    minutes=60,
)
def train_sky(job: Job) -> None:
    """The network's weights, from all the surveys or all but one."""
    changes = dict(job.settings)
    views = without(
        Views.read(Path(job.input["views"])), changes.pop("edition").removeprefix(_WITHOUT)
    )
    with workers(job.machine) as pool:
        network = train_network(views, BundleSettings(**changes).of_training(), pool)
    job.output["trained"].write_bytes(packed(network))


@stage(
    makes="sky.model",
    inputs=lambda at: (
        at.paths("sky.views")
        | {f"trained:{own}": at.path("sky.trained", edition=own) for own in editions(at.config)}
    ),
    settings=lambda at: at.wildcards,
    only={"edition": editions},
    mem_mb=4000,
    minutes=30,
)
def calibrate_sky(job: Job) -> None:
    """The saved model, with probabilities that are calibrated on the other surveys left out."""
    views, survey = (
        Views.read(Path(job.input["views"])),
        job.settings["edition"].removeprefix(_WITHOUT),
    )
    trained = {
        key.removeprefix(_WITHOUT): load_file(own) for key, own in job.each("trained").items()
    }
    others = {name: own for name, own in trained.items() if name not in (survey, MODEL)}
    factor = fit_temperature(views, others)
    calibrated(trained[survey], without(views, survey), factor, others).save(job.output["model"])
