"""The machine that a model is trained or run on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]


@dataclass(frozen=True)
class Machine:
    """Where work is done, and what it may keep. None of it changes a result beyond rounding."""

    threads: int | None = None
    device: Device = "auto"
    checkpoint: Path | None = None  # from which a killed training run goes on
    arrays: Path | None = None  # a folder for periods and periodograms that other jobs need too
    periodogram_gb: float = 0
