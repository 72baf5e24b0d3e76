"""Compiling with numba, into a cache that notices edits to whatever a kernel calls."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from twinlight.core.files import replacing
lazy from twinlight.core.code import code_digest


@cache
def _all_source(package: str) -> str:
    files = sorted(Path(sys.modules[package].__path__[0]).rglob("*.py"))
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, files))).hexdigest()


class _Cache(FunctionCache):
    """numba's own goes by the date of the kernel's file alone, though it compiles callees in."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._own_stamp = self._cache_file._source_stamp

    def _reached(self) -> str:
        """`code_digest`, which is slow, and so is kept until any source of the package changes."""
        note = Path(self._cache_path, f"{self._impl.filename_base}.digest")
        source = _all_source(self._py_func.__module__.partition(".")[0])
        if note.exists() and (known := note.read_text()).startswith(source):
            return known.removeprefix(source)
        with replacing(note) as temporary:
            temporary.write_text(source + code_digest(self._py_func))
        return code_digest(self._py_func)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not at import, since a process calls few of its kernels.
        self._cache_file._source_stamp = self._own_stamp, self._reached()
        # numba would first import all that it needs to compile, which takes half a second.
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached and without the GIL."""

    def compile_(function: Callable[..., Any]) -> Any:
        kernel = njit(nogil=True, **options)(function)
        kernel._cache = _Cache(function)
        return kernel

    return compile_
