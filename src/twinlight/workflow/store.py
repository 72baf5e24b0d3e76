"""Running a step, or taking its result from the store if it has run with the same key before.

The store's files are never changed once written, and the work products are hard links to them. So
neither Snakemake, which deletes a job's outputs before it starts, nor a failure loses a result.
"""

import logging
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json, replacing, write_json
from twinlight.core.run import Run
from twinlight.models.machine import Machine
from twinlight.papers.splithalf.variants import shares_periodograms
from twinlight.workflow.graph import Step
from twinlight.workflow.job import Job
from twinlight.workflow.place import role

_CONTENTS, _PARTIAL = "digests.json", ".partial"

log = logging.getLogger(__name__)


def _entry(step: Step, key: str) -> Path:
    return step.place.config.run.store / step.stage.name / key


def _within(step: Step, folder: Path) -> dict[str, Path]:
    """Named without the wildcards, so that any dataset or variant can take them."""
    patterns = {role(own): step.place.config.run.pattern(own) for own in step.stage.makes.split()}
    return {
        name: folder / re.sub(r"\{\w+\}", name, Path(own).name) for name, own in patterns.items()
    }


def _digests(step: Step, folder: Path) -> dict[str, str]:
    return {name: step.digests.of_product(path) for name, path in _within(step, folder).items()}


def stored(step: Step, key: str) -> dict[str, str] | None:
    """Each output's digest, if the store holds them all undamaged."""
    with suppress(FileNotFoundError, ValueError):
        if read_json(_entry(step, key) / _CONTENTS) == (found := _digests(step, _entry(step, key))):
            return found
    return None


def clear_leftovers(run: Run) -> None:
    """What killed jobs were writing. Only for the holder of the folder's lock."""
    shutil.rmtree(run.store / _PARTIAL, ignore_errors=True)


@contextmanager
def _scratch(run: Run) -> Iterator[Path]:
    (folder := run.store / _PARTIAL / uuid.uuid4().hex).mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _link(source: Path | str, target: Path | str) -> None:
    try:
        Path(target).hardlink_to(source)
    except OSError:  # some file systems have no links
        shutil.copy2(source, target)


def _make(step: Step, key: str, threads: int) -> None:
    config, place, entry = step.place.config, step.place, _entry(step, key)
    machine = Machine(
        threads,
        config.device,
        checkpoint=config.run.store / "checkpoints" / f"{key}.safetensors",
        arrays=Path(place.path("arrays")) if "dataset" in place.wildcards else None,
        periodogram_gb=config.periodogram_cache_gb * shares_periodograms(place.variant),
    )
    site = config.model_dump(include={"archives", "cache_dir", "ranks"})
    with _scratch(config.run) as folder:
        given, outputs = step.inputs | step.files, _within(step, folder)
        step.stage.work(Job(given, step.settings, step.code, outputs, step.outputs, machine, site))
        if step.key() != key:
            raise TwinlightError(
                f"An input of {step.stage.name} changed while it was being read. Run again."
            )
        write_json(_digests(step, folder), folder / _CONTENTS)
        shutil.rmtree(entry, ignore_errors=True)
        entry.parent.mkdir(exist_ok=True)
        folder.rename(entry)
    assert machine.checkpoint
    machine.checkpoint.unlink(missing_ok=True)


def perform(step: Step, threads: int, is_forced: bool = False) -> None:
    """Leave a step's outputs, each with its receipt."""
    run = step.place.config.run
    step.digests.folder.mkdir(parents=True, exist_ok=True)
    key, earlier = step.key(), run.receipt(next(iter(step.outputs.values()))).get("key")
    # Twin variants have one key. The second waits, and then finds the result.
    with FileLock(run.store / _PARTIAL / f"{key}.lock"):
        if is_forced or not (digests := stored(step, key)):
            _make(step, key, threads)
            digests = read_json(_entry(step, key) / _CONTENTS)
        else:
            log.info("%s: the result for these inputs and settings is kept.", step.stage.name)
        for name, source in _within(step, _entry(step, key)).items():
            if source.is_dir():
                shutil.rmtree(step.outputs[name], ignore_errors=True)
                shutil.copytree(source, step.outputs[name], copy_function=_link)
            else:
                with replacing(step.outputs[name]) as temporary:
                    _link(source, temporary)
            write_json({"key": key, "digest": digests[name]}, run.receipt_file(step.outputs[name]))
    if step.stage.is_bulky and earlier and earlier != key:
        shutil.rmtree(_entry(step, earlier), ignore_errors=True)
