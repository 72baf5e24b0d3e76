"""What every Snakemake job does around its work, and how its failure reaches the last line."""

import atexit
import gc
import json
import logging
import os
import shutil
import sys
import time
from functools import cache
from typing import Any

from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json
from twinlight.core.run import Run
from twinlight.workflow.config import check_config
from twinlight.workflow.graph import Graph
from twinlight.workflow.guard import die_with_the_run
from twinlight.workflow.publish import PUBLISH, publish
from twinlight.workflow.store import perform

FORCED = "TWINLIGHT_FORCED"  # the rules and files of --forcerun, which must not use the store
_ERROR = "Error: "
_COLLECT_AFTER = 100_000  # new objects
_FULL_BYTES = 1_000_000
_STARTED = time.time()


def _work(snakemake: Any) -> None:
    config = check_config(snakemake.config)
    if snakemake.rule == PUBLISH:
        return publish(Graph(config), list(snakemake.input))
    step = Graph(config, read_json).step(snakemake.rule, dict(snakemake.wildcards.items()))
    forced = set(json.loads(os.environ.get(FORCED, "[]")))
    perform(step, snakemake.threads, bool(forced & {snakemake.rule, *step.outputs.values()}))


def run_job(snakemake: Any) -> None:
    """Given a script's `snakemake` object. The library logs to the rule's log."""
    die_with_the_run()
    # Collecting cycles while torch is imported, and taking it apart at exit, cost a second a job.
    gc.set_threshold(_COLLECT_AFTER)
    log = logging.getLogger("twinlight")
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(logging.StreamHandler())
    try:
        log.addHandler(logging.FileHandler(snakemake.log[0], "w", encoding="utf-8"))
        _work(snakemake)
        atexit._run_exitfuncs()  # which close the logs, and free semaphores and temporary files
        sys.stdout.flush()
        os._exit(0)
    except TwinlightError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{snakemake.rule} failed: {error}."
    except Exception as error:
        log.exception("%s failed.", snakemake.rule)
        cause = f"{snakemake.rule} failed with {error!r:.300}; see {snakemake.log[0]}."
    log.error("%s%s", _ERROR, " ".join(cause.split()))
    sys.exit(1)


def _causes(run: Run) -> list[str]:
    logs = [path for path in run.logs() if path.stat().st_mtime >= _STARTED]
    lines = [line for path in logs for line in path.read_text("utf-8", "replace").splitlines()]
    causes = list(dict.fromkeys(line for line in lines if line.startswith(_ERROR)))
    if run.work.exists() and shutil.disk_usage(run.work).free < _FULL_BYTES:  # so are the logs
        causes.append(f"{_ERROR}No space left on the disk of {run.work}. Free some, and run again.")
    return causes


@cache
def say_cause_last(run: Run) -> None:
    """Repeat the failed jobs' messages below all of Snakemake's output. `run` is absolute."""
    silent = (
        f"{_ERROR}The run stopped with no message from a job. Snakemake's is above; a job that "
        "was killed has often run out of memory."
    )
    atexit.register(lambda: print(*_causes(run) or [silent], sep="\n", file=sys.stderr))
