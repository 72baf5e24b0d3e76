"""Clocks and table rows for the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

HEADING = "| Work | twinlight | Peak memory | Alternative | Ratio |\n|---|---|---|---|---|"
BIN = Path(sys.executable).parent


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.1f} s"


def row(work: str, ours: float, gigabytes: float = 0, rival: str = "", theirs: float = 0) -> None:
    memory = f"{gigabytes:.1f} GB" if gigabytes else ""
    other = f"{rival}, {_duration(theirs)} | {theirs / ours:.1f}" if rival else " | "
    print(f"| {work} | {_duration(ours)} | {memory} | {other} |", flush=True)


def in_turns(functions: list[Callable[[], object]], runs: int, warm: int = 1) -> np.ndarray:
    """Median seconds, taken in turns after a warm-up, so that drift in the machine hits all."""
    seconds = np.empty((warm + runs, len(functions)))
    for run, side in np.ndindex(seconds.shape):
        started = time.perf_counter()
        functions[side]()
        seconds[run, side] = time.perf_counter() - started
    return np.median(seconds[warm:], axis=0)


def process(program: str, *words: object, cwd: Path | None = None) -> tuple[float, float]:
    """Seconds and the largest process's gigabytes, for a program of this environment."""
    # Linux would count this process's own memory in a child's peak, so a small one stands between.
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=2); "
    peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    command, started = (
        [sys.executable, "-c", peak, BIN / program, *map(str, words)],
        time.perf_counter(),
    )
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=os.environ)
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return time.perf_counter() - started, int(done.stdout) * 1024 / 1e9
