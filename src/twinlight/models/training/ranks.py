"""Several processes that train one model, as `torchrun` starts them. Alone, this does nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor

from twinlight.models.machine import Device


@contextmanager
def joined(device: Device) -> Iterator[None]:
    """Meet the other ranks, if `torchrun` started this process, and take this one's GPU."""
    if "WORLD_SIZE" not in os.environ or "LOCAL_RANK" not in os.environ:
        yield
        return
    if on_gpu := device != "cpu" and torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def is_first() -> bool:
    """Whether this is the rank that writes."""
    return not distributed.is_initialized() or distributed.get_rank() == 0


def own_share(items: np.ndarray) -> np.ndarray:
    if not distributed.is_initialized():
        return items
    return items[distributed.get_rank() :: distributed.get_world_size()]


def add_across(tensors: Iterable[Tensor]) -> None:
    """Replace each tensor with its sum over the ranks."""
    if distributed.is_initialized():
        for pending in [distributed.all_reduce(tensor, async_op=True) for tensor in tensors]:
            pending.wait()
