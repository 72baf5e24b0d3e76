"""Where and how torch runs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

lazy import numpy as np
lazy import torch

from twinlight.core.errors import TwinlightError
from twinlight.core.parallel import usable_cores
from twinlight.models.machine import Machine


@dataclass(frozen=True)
class Workers:
    """A device, and ordered maps for CPU work and for work on that device."""

    device: Any  # torch's
    on_cpu: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
    machine: Machine = field(default_factory=Machine)

    def on_device(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return self.on_cpu(function, items) if self.device.type == "cpu" else map(function, items)


def moved(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """A copy from pinned memory does not wait for what a GPU still has to do."""
    tensor = torch.from_numpy(array)
    return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)


@contextmanager
def workers(machine: Machine, in_pieces: bool = True) -> Iterator[Workers]:
    """Threads that each run single-threaded torch on a piece of the batch.

    On small tensors that scales better than torch's own threads, and since the pieces do not
    depend on the number of threads, neither does the result. For large tensors, `in_pieces=False`
    maps one item at a time and gives torch the threads.
    """
    device = machine.device
    if device == "cuda" and not torch.cuda.is_available():
        raise TwinlightError("device is cuda, but torch finds no GPU. Set device to auto or cpu.")
    chosen = torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")
    before, threads = torch.get_num_threads(), machine.threads or usable_cores()
    torch.set_num_threads(1 if in_pieces else threads)
    pool = ThreadPoolExecutor(threads, "torch", torch.set_num_threads, (1,))
    try:
        # TF32 convolutions would make an embedding depend on its batch mates.
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            yield Workers(chosen, pool.map if in_pieces else map, machine)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
