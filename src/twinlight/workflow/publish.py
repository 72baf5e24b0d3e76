"""Copying work products to their short names, all at once and only from one config.

Whatever is up to date is published, and whatever is not is withdrawn. The store still has it.
"""

import logging
import shutil
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from twinlight.core.errors import TwinlightError
from twinlight.core.files import replacing, write_json
from twinlight.core.model_files import DESCRIPTION
from twinlight.core.run import MODEL, SHOWN, Run
from twinlight.workflow.graph import Graph
from twinlight.workflow.names import short_names

PUBLISH = "publish_results"  # the rule

log = logging.getLogger(__name__)


class Publication:
    """How the short names differ from what they should be."""

    def __init__(self, graph: Graph) -> None:
        self.run, config, names = graph.run, graph.config, short_names(graph.place)
        self.sources = {name: path for name, path in names.items() if graph.is_current(path)}
        wanted = {name: self.run.receipt(path)["digest"] for name, path in self.sources.items()}
        shown = {
            f"{dataset} {product}": graph.place.path(product, dataset=dataset)
            for dataset in (config.dataset, config.kepler_dataset)
            for product in SHOWN
        }
        self.manifest: dict[str, Any] = {
            "format_version": 1,
            "files": wanted,
            "shown": {
                key: self.run.receipt(at) for key, at in shown.items() if graph.is_current(at)
            },
        }
        self.earlier = self.run.last_published()
        ours = self.earlier.get("files", {})
        found = {
            name: graph.digests.of_inputs({"": self.run.published / name})
            for name in names
            # With no manifest the files are release 0.1.0's. With one, others are the user's own.
            if (self.run.published / name).is_file()
            and (not self.earlier or name in {*ours, *wanted})
        }
        self.to_copy = [name for name in wanted if found.get(name) != wanted[name]]
        self.to_remove = [name for name in found if found[name] != wanted.get(name)]
        self.unstored = [name for name in self.to_remove if found[name] != ours.get(name)]

    @property
    def is_due(self) -> bool:
        return bool(self.to_copy or self.to_remove or self.manifest != self.earlier)

    @property
    def only_adds_to_a_model(self) -> bool:
        has_model = any(name.endswith(f"{MODEL}/{DESCRIPTION}") for name in self.sources)
        return has_model and not self.to_remove

    def carry_out(self) -> None:
        """Everything is copied before anything is renamed, so that a full disk changes nothing."""
        folder, aside = self.run.published, self.run.replaced / time.strftime("%Y-%m-%d-%H%M%S")
        with ExitStack() as renames:
            write_json(self.manifest, renames.enter_context(replacing(self.run.manifest)))
            for name in reversed(self.to_copy):  # the model's files are renamed first
                shutil.copyfile(self.sources[name], renames.enter_context(replacing(folder / name)))
            for name in self.unstored:
                (aside / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(folder / name, aside / name)
            for name in self.to_remove:
                if not (name in self.to_copy and Path(name).parent.name == MODEL):
                    (folder / name).unlink()
        remember(self.run)
        for name in self.to_remove:
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # unless it is empty
                    (folder / parent).rmdir()
        if withdrawn := [name for name in self.to_remove if name not in self.to_copy]:
            log.warning(
                "Withdrawn, as they came from other inputs or settings: %s. Ask for any again.",
                ", ".join(withdrawn),
            )
        if self.unstored:
            log.warning("%s keeps the earlier %s.", aside, ", ".join(self.unstored))


def remember(run: Run) -> None:
    """The settings of the run under way become the folder's."""
    if run.next_record.exists():
        run.next_record.replace(run.record)


def publish(graph: Graph, asked_for: Iterable[str]) -> None:
    if stale := [path for path in asked_for if not graph.is_current(path)]:
        raise TwinlightError(
            f"An input or the code changed during the run, so {stale[0]} is out of date and "
            "nothing was published. Run the same command again."
        )
    Publication(graph).carry_out()
