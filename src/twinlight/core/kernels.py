"""Compiling with numba, into a cache that notices edits to whatever a kernel calls."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

from twinlight.core.code import code_digest


class _Cache(FunctionCache):
    """numba's own goes by the date of the kernel's file alone, though it compiles callees in."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._own_stamp = self._cache_file._source_stamp

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not at import, since a process calls few of its kernels.
        self._cache_file._source_stamp = self._own_stamp, code_digest(self._py_func)
        return super().load_overload(signature, context)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached and without the GIL."""

    def compile_(function: Callable[..., Any]) -> Any:
        kernel = njit(nogil=True, **options)(function)
        kernel._cache = _Cache(function)
        return kernel

    return compile_
