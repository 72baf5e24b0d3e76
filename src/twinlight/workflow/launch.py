"""`twinlight run`: the workflow on a user's files, in a folder of their choice."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import yaml
lazy from snakemake import cli as snakemake_cli

from twinlight.core.errors import TwinlightError
from twinlight.core.parallel import usable_cores
from twinlight.core.project import PROJECT
from twinlight.core.run import RESERVED_NAMES, Run
from twinlight.core.settings import flattened, merged, read_settings
from twinlight.io.listing import list_files
from twinlight.models.families import OWN_DATA_RECIPE
from twinlight.models.location import BUNDLED, model_folder
from twinlight.workflow.config import load_config
from twinlight.workflow.forecast import forecast
from twinlight.workflow.graph import Graph
from twinlight.workflow.guard import hold
from twinlight.workflow.names import GROUPS, HELD, short_names
from twinlight.workflow.publish import PUBLISH, remember
from twinlight.workflow.record import DATASET_KEYS, Record
from twinlight.workflow.script import say_cause_last
lazy from twinlight.archives.fetching.run import survey_named

_PATH_KEYS = ("hierarchy", "cache_dir", "flares")  # the workflow runs in another folder
_ARCHIVES = ("ztf", "kepler")
_HERE = Run.in_folder("")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    words: Sequence[str]  # light curves, and then any targets
    out: Path
    labels: Path | None = None
    changes: Mapping[str, str] = field(default_factory=dict)  # as typed
    columns: Mapping[str, str] = field(default_factory=dict)
    config_files: Sequence[Path] = ()
    archive: str | None = None
    survey: str | None = None
    cores: int | None = None
    reset: bool = False
    dry_run: bool = False


def _absolute(path: str | Path) -> str:
    return str(Path(path).expanduser().resolve())


def _curves_and_targets(words: Sequence[str]) -> tuple[list[str], list[str]]:
    known = [*short_names(Graph(load_config()).place), *GROUPS, "kepler_labels"]
    curves, targets = [words[0]], []
    for word in words[1:]:
        name = word.removeprefix(f"{_HERE.work}/")
        if name in known or (name != word and not Path(word).exists()):
            targets.append(name if name in known else word)
            continue
        try:
            list_files(word)
        except TwinlightError:
            hint = "".join(f" Did you mean {own}?" for own in get_close_matches(name, known, 1))
            raise TwinlightError(
                f"{word} is neither light curves nor a target, such as table2.csv or all.{hint}"
            ) from None
        curves.append(word)
    return list(map(_absolute, curves)), targets


def _value(text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text


def _as_given(request: Request, curves: list[str]) -> Record:
    by_name = {key: _value(text) for key, text in request.changes.items()}
    by_name |= {"start": request.changes["start"]} if by_name.get("start") else {}  # a path is text
    by_name |= {f"columns.{role}": name for role, name in request.columns.items()}
    layers = [flattened(merged({}, own)) for own in (read_settings(request.config_files), by_name)]
    for layer in layers:
        layer |= {key: _absolute(str(layer[key])) for key in _PATH_KEYS if layer.get(key)}
        if (start := layer.get("start")) and model_folder(str(start)) not in BUNDLED.values():
            layer["start"] = _absolute(model_folder(str(start)))
    return Record(curves, _absolute(request.labels) if request.labels else None, *layers)


def _earlier(run: Run, reset: bool) -> Record:
    with suppress(*[TwinlightError] * reset):  # which is the way past a damaged record
        return Record.read(run.record) if run.record.exists() else Record()
    return Record()


def _dataset_name(curves: Path) -> str:
    stem = curves.parent.name if curves.stem == "curves" or "*" in curves.name else curves.stem
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_") or "curves"
    return f"{name}_file" if name in (*load_config().datasets, *RESERVED_NAMES) else name


def _config(record: Record, archive: str | None, survey: str | None) -> dict[str, Any]:
    changes = merged({}, record.settings)
    for path in filter(None, [record.labels, changes.get("hierarchy"), changes.get("flares")]):
        if not Path(path).is_file():
            raise TwinlightError(f"{path} is not a file. Check the path.")
    dataset: dict[str, Any] = {"curves": record.curves, "labels": record.labels}
    if len(record.curves) + bool(archive) + bool(survey) > 2 and (archive or survey):
        raise TwinlightError("Give one list of targets, with either --survey or --archive.")
    if survey:
        survey_named(survey)
        dataset["fetch"] = {"targets": dataset.pop("curves")[0], "survey": survey.casefold()}
    if archive:
        dataset[archive] = {"targets": dataset.pop("curves")[0]}
        dataset["defaults"] = {} if changes.get("start") else {"recipe": OWN_DATA_RECIPE}
    dataset = merged(dataset, {key: changes.pop(key) for key in DATASET_KEYS if key in changes})
    name = str(changes.pop("dataset", _dataset_name(Path(record.curves[0]))))
    config = {"dataset": name, "datasets": {name: dataset}, "pathvars": {"published": ""}}
    return merged(config, changes)


def _protect(run: Run, names: Sequence[str], record: Record) -> None:
    """Refuse a folder in which the run would replace an input, or a file that it did not write."""
    if str(run.published) in record.curves:
        raise TwinlightError(f"--out {run.published} is the folder of curves. Choose another.")
    if record.settings.get("start") == str(run.model):
        raise TwinlightError("The run would replace the model of --from. Choose another --out.")
    tops = sorted({Path(name).parts[0] for name in names})
    present = [path for path in (*(run.published / top for top in tops), run.work) if path.exists()]
    inputs = [
        own for place in filter(None, [*record.curves, record.labels]) for own in list_files(place)
    ]
    inside = [file for file in map(Path.resolve, inputs) if file.is_relative_to(run.published)]
    for path in present:
        if any(file.is_relative_to(path.resolve()) for file in inside):
            raise TwinlightError(f"The run would replace {path}, an input. Choose another --out.")
    if present and not run.record.exists():
        raise TwinlightError(
            f"The run would replace {present[0]}, which it did not write. Choose another --out."
        )


def _snakemake(request: Request, run: Run, config: dict[str, Any], targets: list[str]) -> int:
    """In this process, which holds the lock and whose death ends the jobs."""
    with NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as file:
        yaml.safe_dump(config, file)
        file.flush()
        words = ["--snakefile", PROJECT / "Snakefile", "--directory", run.published]
        words += ["--configfile", file.name, "--workflow-profile", PROJECT / "profiles/default"]
        words += ["--cores", str(request.cores or usable_cores())]
        words += ["--dry-run"] if request.dry_run else ["--quiet", "rules", "host"]
        try:
            snakemake_cli.main([*map(str, words), "--", *targets, PUBLISH])
        except SystemExit as stop:
            if isinstance(stop.code, str):
                raise TwinlightError(stop.code.removeprefix("Error: ")) from None
            return int(stop.code or 0)
    return 0


def launch(request: Request) -> int:
    """Returns the exit status. Nothing in the folder changes before the run has its lock."""
    run = Run.in_folder(request.out).absolute()
    curves, targets = _curves_and_targets(request.words)
    earlier, given = _earlier(run, request.reset), _as_given(request, curves)
    unused = [name for name in _ARCHIVES if name != request.archive]
    remembered = Record() if request.reset else earlier.without(unused)
    record = given.after(remembered, bool(request.config_files))
    config = _config(record, request.archive, request.survey)
    places = {"pathvars": {"published": str(run.published), "results": str(run.work)}}
    graph = Graph(load_config(changes=merged(config, places)))
    _protect(run, list(short_names(graph.place)), record)
    # A folder's models follow its settings, whichever target is asked for.
    targets = [*(targets or ["main"]), *[HELD] * (record.curves == earlier.curves)]
    paths = [
        own if own in GROUPS or own == "kepler_labels" else str(run.published / own)
        for own in targets
    ]
    for path in paths:
        if Path(path).is_relative_to(run.work) and not graph.maker(path):
            raise TwinlightError(f"No stage makes {path}. docs/targets.md lists the targets.")
    if not request.dry_run:
        if not run.record.exists():
            Record().write(run.record)  # which marks the folder as a run's
        hold(run.lock)
        record.write(run.next_record)
    if kept := {key: own for key, own in record.settings.items() if key not in given.settings}:
        listed = ", ".join(f"{key}={value}" for key, value in kept.items())
        log.info("Remembered from earlier runs: %s. --reset forgets them.", listed)
    if earlier.curves and (differences := list(record.differences(earlier))):
        log.info("Changed: %s.", "; ".join(differences))
    log.info("%s", forecast(graph, paths))
    if status := _snakemake(request, run, config, list(dict.fromkeys(targets))):
        say_cause_last(run)
    elif not request.dry_run:
        remember(run)
    return status
