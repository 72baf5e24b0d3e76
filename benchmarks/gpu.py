"""All that needs a GPU, within eight minutes: python benchmarks/speed.py gpu

It checks each CUDA path against the CPU, then times and profiles each on simulated curves.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from timing import HEADING, in_turns, row
from torch.profiler import profile

from twinlight.core.parallel import usable_cores
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.falco.network import FalcoNetwork
from twinlight.models.falco.settings import SHAPES, FalcoSettings
from twinlight.models.falco.task import NextValueTask
from twinlight.models.machine import Machine
from twinlight.models.splithalf.encoder import SplitHalfEncoder
from twinlight.models.splithalf.settings import SplitHalfSettings
from twinlight.models.training.sample import Sample
from twinlight.models.workers import workers
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

CORES, PAPER_SOURCES = usable_cores(), 37_006


def profiled(work: Callable[[], object], steps: int) -> None:
    """What each of the `steps` in some work asks of the device, and where its time goes."""
    with profile() as record:
        work()
    events = record.key_averages()
    launches, waits = (
        sum(own.count for own in events if word in own.key) / steps
        for word in ("Launch", "Synchronize")
    )
    kernels = [own for own in events if own.device_type.name == "CUDA"]
    busy = sum(own.self_device_time_total for own in kernels) / steps / 1000
    print(f"  A step: {launches:.0f} launches, {waits:.0f} waits, {busy:.1f} ms on the device")
    for own in sorted(kernels, key=lambda own: -own.self_device_time_total)[:6]:
        print(f"    {own.self_device_time_total / steps / 1000:6.2f} ms  {own.key[:110]}")


def split_half(device: str, sources: int = PAPER_SOURCES // 4, points: int = 696) -> float:
    """The minutes that the paper's 20 epochs would take, from the second of two."""
    made = simulate(SimulateSettings(sources=sources, median_points=points, bands=("r",)))
    shards = [preprocess(raw, "r", PreprocessSettings())[0] for raw, _ in made]
    ids = np.concatenate([own.source_id for own in shards])
    split = np.resize(["train"] * 14 + ["validation", "test"] * 3, len(ids))
    table = pd.DataFrame({"source_id": ids, "split": split})

    def trained(epochs: int, rows: pd.DataFrame, on: str) -> SplitHalfEncoder:
        settings = SplitHalfSettings(train={"epochs": epochs})
        return SplitHalfEncoder.train(Sample(shards, rows), settings, Machine(CORES, on))

    model, few = trained(2, table, device), table[:1460]
    seconds = model.history["seconds"].iloc[-1] * PAPER_SOURCES / sources
    on_cpu = trained(2, few, "cpu").history["seconds"].iloc[-1] * PAPER_SOURCES / len(few)
    row("An epoch of `recipe: paper`, scaled to its sample", seconds, 0, f"{CORES} cores", on_cpu)
    profiled(lambda: trained(1, few, device), 4)
    ours, theirs = in_turns(
        [lambda on=on: model.embed_clean(shards[0], Machine(CORES, on)) for on in (device, "cpu")],
        1,
    )
    row(f"Embedding {len(shards[0]):,} curves", ours, 0, f"{CORES} cores", theirs)
    return seconds * 20 / 60


def falco(device: str, size: str, batch: int, steps: int = 20) -> float:
    """The TFLOP/s of training, beside that of the same step with nothing compiled or replayed."""
    settings = FalcoSettings(network={"size": size}, train={"batch_size": batch})
    windows = np.random.default_rng(0).normal(size=(batch, 201)).astype(np.float32)
    with workers(Machine(CORES, device), False) as pool:
        with pool.device:
            networks = [FalcoNetwork(settings.network) for _ in range(2)]
        ours, plain = (
            NextValueTask(own, settings, range(10**8), windows, pool) for own in networks
        )
        flux = torch.from_numpy(windows).to(pool.device)

        def run(task: NextValueTask, backward: Callable[[], object]) -> Callable[[], None]:
            optimiser = torch.optim.AdamW(task.network.parameters(), 2e-5, fused=True)

            def some_steps() -> None:
                for _ in range(steps):
                    optimiser.zero_grad()
                    backward()
                    torch.nn.utils.clip_grad_norm_(task.network.parameters(), 1.0, foreach=True)
                    optimiser.step()
                float(task.network.position.detach()[0, 0])  # waits for the device

            return some_steps

        sides = [
            run(ours, lambda: ours.learn(windows)),
            run(plain, lambda: plain.loss(flux).backward()),
        ]
        seconds = in_turns(sides, 3) / steps
        depth, _, width = SHAPES[size]
        rate = batch * 200 * depth * (72 * width**2 + 12 * 200 * width) / seconds[0] / 1e12
        work = f"A step of FALCO's `{size}`, {batch} windows, at {rate:.0f} TFLOP/s"
        row(work, seconds[0], 0, "Plain torch", seconds[1])
        profiled(sides[0], steps)
    return float(rate)


def main() -> None:
    started, tests = time.monotonic(), Path(__file__).parents[1] / "tests/test_gpu.py"
    print(torch.cuda.get_device_name(), torch.__version__)
    subprocess.run([sys.executable, "-m", "pytest", "-q", "--noconftest", tests], check=True)
    print(HEADING)
    print(f"  20 epochs: {split_half('cuda'):.1f} minutes")
    for batch in (32, 256):
        falco("cuda", "default", batch)
    print(f"All took {time.monotonic() - started:.0f} s.")
