"""Pre-training from a job file: `torchrun -m twinlight.falco.launch JOB.json`."""

import logging
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from twinlight.errors import TwinlightError
from twinlight.falco.pretrain import pretrain
from twinlight.falco.settings import FalcoModelSettings
from twinlight.files import read_json, write_json
from twinlight.tables import write_csv
from twinlight.training import ranks


def run_job(job: dict[str, Any]) -> None:
    """`pretrain`'s arguments, with tables as paths, and the `folder` to save in."""
    with ranks.joined(job["device"]):
        model, history = pretrain(
            job["prepared"],
            pd.read_parquet(job["segments"]),
            pd.read_parquet(job["stars"]),
            FalcoModelSettings(**job["settings"]),
            *(job[name] for name in ("dataset", "checkpoints", "threads", "device")),
        )
        if ranks.is_first():
            model.save(job["folder"])
            write_csv(
                history.assign(dataset=job["dataset"]["name"]), Path(job["folder"], "history.csv")
            )


def torchrun(count: int) -> list[str]:
    """Python's arguments to start `count` ranks on this machine."""
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    return ["-m", "torch.distributed.run", f"--nproc-per-node={count}", *meeting]


def launch(job: dict[str, Any], count: int) -> None:
    """In this process, or in `count` ranks on this machine that share its threads."""
    if count == 1:
        return run_job(job)
    file = Path(job["checkpoints"], "job.json")
    write_json(job | {"threads": max(job["threads"] // count, 1)}, file)
    if subprocess.run([sys.executable, *torchrun(count), "-m", __name__, file]).returncode:
        raise TwinlightError(f"Pre-training in {count} ranks failed; their messages are above.")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    run_job(read_json(sys.argv[1]))
