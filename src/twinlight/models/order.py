"""Training from files to a folder, in one process or in several under `torchrun`."""

import logging
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json, write_json
from twinlight.curves.cache import Shards
from twinlight.io.writing import write_parquet
from twinlight.models.encoder import Encoder
from twinlight.models.machine import Machine
from twinlight.models.saved import HISTORY, read_model
from twinlight.models.training import ranks
from twinlight.models.training.sample import Sample


def run_order(family: type[Encoder], order: dict[str, Any]) -> None:
    """Train on the files `clean` and `sources`, and save it in `folder`.

    An order is JSON. It also holds the `settings`, the `machine` and any weights to `start` from.
    """
    own = order["machine"]
    machine = Machine(
        **own | {key: Path(own[key]) for key in ("checkpoint", "arrays") if key in own}
    )
    start = Path(order["start"]).parent if "start" in order else None
    with ranks.joined(machine.device):
        model = family.train(
            Sample(Shards(order["clean"]), pd.read_parquet(order["sources"])),
            family.settings_type(**order["settings"]),
            machine,
            family.restore(*read_model(start), start) if start else None,
        )
        if ranks.is_first():
            model.save(order["folder"])
            write_parquet(model.history, Path(order["folder"], HISTORY))


def torchrun(count: int) -> list[str]:
    """Python's arguments to start `count` ranks on this machine."""
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    return ["-m", "torch.distributed.run", f"--nproc-per-node={count}", *meeting]


def launch(family: type[Encoder], order: dict[str, Any], count: int) -> None:
    """In this process, or in `count` ranks on this machine that share its threads."""
    if count == 1 or not family.trains_in_ranks:
        return run_order(family, order)
    machine = order["machine"] | {"threads": max(order["machine"]["threads"] // count, 1)}
    write_json(order | {"machine": machine}, file := Path(order["folder"]).with_suffix(".order"))
    program = ["-m", __name__, f"{family.__module__}:{family.__name__}", str(file)]
    if subprocess.run([sys.executable, *torchrun(count), *program]).returncode:
        raise TwinlightError(f"Training in {count} ranks failed; their messages are above.")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    run_order(resolve_name(sys.argv[1]), read_json(sys.argv[2]))
