"""The GPU's rows of docs/speed.md, on simulated curves: python benchmarks/gpu.py"""

import time

import numpy as np
import pandas as pd
import torch
from timing import HEADING, in_turns, row

from twinlight.core.parallel import usable_cores
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.falco.network import FalcoNetwork
from twinlight.models.falco.settings import FalcoSettings
from twinlight.models.falco.task import NextValueTask
from twinlight.models.machine import Machine
from twinlight.models.splithalf.encoder import SplitHalfEncoder
from twinlight.models.splithalf.settings import SplitHalfSettings
from twinlight.models.training.sample import Sample
from twinlight.models.workers import workers
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

SOURCES, CORES = 3700, usable_cores()  # a tenth of the paper's sample


def split_half() -> None:
    made = simulate(SimulateSettings(sources=SOURCES, median_points=696, bands=("r",)))
    shards = [preprocess(raw, "r", PreprocessSettings())[0] for raw, _ in made]
    ids = np.concatenate([own.source_id for own in shards])
    split = np.resize(["train"] * 14 + ["validation", "test"] * 3, len(ids))
    sample = Sample(shards, pd.DataFrame({"source_id": ids, "split": split}))
    settings, epochs, embeddings = SplitHalfSettings(train={"epochs": 2}), [], []
    for device in ("cuda", "cpu"):
        model = SplitHalfEncoder.train(sample, settings, Machine(CORES, device))
        epochs.append(model.history["seconds"].iloc[-1])
        started = time.perf_counter()
        for shard in shards:
            model.embed_clean(shard, Machine(CORES, device))
        embeddings.append(time.perf_counter() - started)
    row(
        f"An epoch of `recipe: paper`, {SOURCES} sources", epochs[0], 0, f"{CORES} cores", epochs[1]
    )
    row("Embedding them", embeddings[0], 0, f"{CORES} cores", embeddings[1])


def falco(size: str, precision: str) -> tuple[float, float]:
    """The seconds and the GPU's gigabytes of a step of 32 windows."""
    settings = FalcoSettings(network={"size": size}, train={"precision": precision})
    windows = np.random.default_rng(0).normal(size=(32, 201)).astype(np.float32)
    torch.cuda.reset_peak_memory_stats()
    with workers(Machine(CORES, "cuda"), False) as pool:
        with pool.device:
            network = FalcoNetwork(settings.network)
        task = NextValueTask(network, settings, [None], windows, pool)
        optimiser = torch.optim.AdamW(network.parameters(), 2e-5, fused=True)

        def step() -> None:
            optimiser.zero_grad()
            task.loss(windows).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            torch.cuda.synchronize()

        return in_turns([step], 5, warm=2)[0], torch.cuda.max_memory_allocated() / 1e9


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), torch.__version__, HEADING, sep="\n")
    split_half()
    for size in ("default", "medium", "large", "xlarge"):
        ours, plain = falco(size, "auto"), falco(size, "float32")
        row(f"A step of FALCO's size `{size}`", *ours, "In float32", plain[0])
