"""Threads. The work is in numba and torch, which both release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

lazy from joblib import cpu_count


def usable_cores() -> int:
    """Cores that this process may use, allowing for affinity and container quotas."""
    return int(cpu_count())


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> list[Result]:
    """`function` of each item, in order."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
