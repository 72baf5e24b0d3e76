"""What the Snakefile's rules ask of the graph.

Snakemake orders, schedules and runs the jobs. It takes a missing work product for a finished one if
what follows it is there, and sees neither contents nor library code, so the graph tells it which
outputs are out of date.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
from snakemake.exceptions import IncompleteCheckpointException
from snakemake.io import directory
from snakemake.logging import logger

from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json, replacing
from twinlight.core.parallel import usable_cores
from twinlight.core.project import PACKAGE, PROJECT
from twinlight.workflow.config import check_config
from twinlight.workflow.graph import Graph
from twinlight.workflow.guard import hold, stop_on_signals
from twinlight.workflow.names import GROUPS, short_names, wanted
from twinlight.workflow.publish import PUBLISH, Publication
from twinlight.workflow.script import FORCED, say_cause_last
from twinlight.workflow.stage import Stage, stages
from twinlight.workflow.stages.sky import editions
from twinlight.workflow.store import clear_leftovers

_MOST_THREADS = 16


@contextmanager
def _plainly() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except TwinlightError as error:
        sys.exit(f"Error: {error}")


class Bridge:
    def __init__(self, workflow: Any, checkpoints: Any, config: dict[str, Any]) -> None:
        self.workflow, self.checkpoints = workflow, checkpoints
        with _plainly():
            self.config = check_config(config)
        self.graph, self.run = Graph(self.config, self._facts), self.config.run
        self.library, self._has_started = str(PACKAGE.parent), False
        # `--cores 8` on a two-core machine means two. On a cluster the nodes' cores count.
        if workflow.is_main_process and workflow.nodes is None:
            workflow.register_resource("_cores", min(workflow._cores or 1, usable_cores()))
        # One download job at a time fills a service's connections, and fails soon with no network.
        workflow.register_resource("downloads", 1)

    def _facts(self, path: str) -> dict[str, Any]:
        step = self.graph.maker(path)
        assert step
        try:
            getattr(self.checkpoints, step.stage.name).get(**step.place.wildcards)
        except IncompleteCheckpointException:
            # For a job that joins mid-run, Snakemake overlooks what an earlier run has made.
            if not (self._has_started and Graph(self.config).is_current(path)):
                raise
        return dict(read_json(path))

    def environment(self) -> str:
        """envs/twinlight.yaml with the lock written in, since Snakemake reads a copy elsewhere."""
        file, deployment = PROJECT / "envs/twinlight.yaml", self.workflow.deployment_settings
        if not (deployment and deployment.deployment_method):
            return str(file)
        content, lock = yaml.safe_load(file.read_bytes()), file.with_name("requirements.lock")
        content["dependencies"][-1]["pip"] = re.findall(r"(?m)^[^#\s].*", lock.read_text())
        with replacing(whole := Path(".snakemake", file.name).absolute()) as temporary:
            temporary.write_text(yaml.dump(content))
        return str(whole)

    def inputs(self, stage: Stage) -> Callable[[Any], list[str]]:
        def of_job(wildcards: Any) -> list[str]:
            step = self.graph.step(stage.name, dict(wildcards.items()))
            with _plainly():
                step.settings  # noqa: B018 (an impossible variant stops the run before any job)
                if self.workflow.is_main_process and not step.is_done():
                    self.workflow.dag.forcefiles.update(step.outputs.values())
                return list(dict.fromkeys(step.inputs.values()))

        return of_job

    def outputs(self, stage: Stage) -> list[Any]:
        patterns = map(self.run.pattern, stage.makes.split())
        return [own if Path(own).suffix else directory(own) for own in patterns]

    def log(self, stage: Stage, kind: str = "logs") -> str:
        return self.run.log(
            stage.name, stage.makes.split()[0], list(self.graph.constraints(stage)), kind
        )

    def threads(self, stage: Stage) -> int:
        return min(self.workflow._cores or _MOST_THREADS, _MOST_THREADS) if stage.all_cores else 1

    def resources(self, stage: Stage) -> dict[str, int]:
        ranks = self.config.ranks if stage.in_ranks(self.graph.place) else 1
        asked = {
            "mem_mb": (stage.mem_mb or 0) * ranks,
            "runtime": stage.minutes,
            "gpu": ranks * (stage.gpu(self.graph.place) and self.config.device == "cuda"),
            "downloads": int(stage.downloads),
        }
        return {name: amount for name, amount in asked.items() if amount}

    def describe_rules(self) -> None:
        """What a rule that is made in a loop has no directive for."""
        for name, (summary, _) in GROUPS.items():
            self.workflow.get_rule(name).docstring = summary
        for name, stage in stages().items():
            (rule := self.workflow.get_rule(name)).docstring = stage.work.__doc__
            if stage.is_checkpoint:
                rule.is_checkpoint = True
                self.checkpoints.register(rule)

    def to_publish(self, _: Any) -> list[str]:
        """The work products behind every target of this run."""
        if not self.workflow.is_main_process:
            return []
        if Publication(Graph(self.config)).is_due:
            self.workflow.dag.forcefiles.add(str(self.run.manifest))
        paths, asked = [], self.workflow.dag_settings
        for part in wanted(self.graph, [*(sorted(asked.targets) or ["main"]), *asked.forcerun]):
            try:
                with _plainly():
                    paths += part()
            except IncompleteCheckpointException as waiting:
                paths.append(waiting.targetfile)
        return paths

    def short_names(self) -> str:
        return "|".join(map(re.escape, short_names(self.graph.place)))

    def publishing_log(self) -> str:
        return self.run.log(PUBLISH, "report", ["dataset"]).format(dataset=self.config.dataset)

    def label_tables(self) -> list[str]:
        names = self.config.archives.label_tables
        return [self.graph.place.path("label_table", name=name) for name in names]

    def bundled(self, name: str) -> list[str]:
        """The folder of a bundled model that is made again; then any by which to judge it."""
        if name == "kepler":
            return [self.graph.place.path("kepler.model")]
        return [self.graph.place.path("sky.model", edition=own) for own in editions(self.config)]

    def start(self) -> None:
        with _plainly():
            hold(self.run.absolute().lock)
        clear_leftovers(self.run)
        self._has_started = True
        stop_on_signals(has_remote_jobs=self.workflow.non_local_exec)
        own = self.workflow.dag_settings
        forced = (
            stages()
            if own.forceall
            else [*own.forcerun, *(own.targets if own.forcetargets else ())]
        )
        os.environ[FORCED] = json.dumps(list(forced))

    def succeed(self) -> None:
        where = self.run.absolute().published
        if (asked := set(self.workflow.dag_settings.targets)) and asked <= {"sky", "kepler"}:
            for name in sorted(asked):
                logger.info(f"Done. The model is in {Path(self.bundled(name)[0]).absolute()}.")
            return
        logger.info(f"Done. The results for {self.config.dataset} are in {where}.")
        if self.graph.place.origin.is_simulated:
            logger.info(
                "These data are SIMULATED, so no score is comparable with the paper's. For real "
                "ones:\n"
                "  snakemake --cores 8 results/table2.csv --configfile config/paper.yaml\n"
                "  twinlight run CURVES --labels LABELS --out DIR"
            )

    def fail(self) -> None:
        """A model that was finished is still published, if it displaces nothing."""
        say_cause_last(self.run.absolute())
        with suppress(OSError):
            if (publication := Publication(Graph(self.config))).only_adds_to_a_model:
                publication.carry_out()
