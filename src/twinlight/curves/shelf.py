"""Points that wait in a temporary file, so that a survey need not be held in memory."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile, gettempdir
from typing import IO

import numpy as np

from twinlight.core.errors import TwinlightError
from twinlight.curves.container import offsets_of


class Shelf:
    """Items of many rows each, numbered as they are added. Any thread may fetch them.

    The system keeps as much of the file in memory as it has room for. A memory map would do that
    too, but it would count as the job's own memory.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._row = file, np.dtype([])
        self.offsets = offsets_of([])

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def add(self, offsets: np.ndarray, *columns: np.ndarray) -> None:
        rows = np.rec.fromarrays(columns).view(np.ndarray)
        try:
            self._file.write(rows.data)
            self._file.flush()
        except OSError as error:
            raise TwinlightError(
                f"This keeps {rows.itemsize} bytes a point in {gettempdir()}: {error.strerror}."
                " Set TMPDIR to a folder with more room."
            ) from error
        self._row = rows.dtype
        self.offsets = np.append(self.offsets, self.offsets[-1] + offsets[1:])

    def take(self, items: Sequence[int] | np.ndarray) -> tuple[np.ndarray, ...]:
        """The offsets and columns of some items, as `add` takes them."""
        starts, size = self.offsets[items], self._row.itemsize
        offsets = offsets_of(self.offsets[np.add(items, 1)] - starts)
        content = np.empty(offsets[-1] * size, np.uint8)
        for start, part in zip(starts * size, np.split(content, offsets[1:-1] * size), strict=True):
            os.preadv(self._file.fileno(), [part.data], start)
        rows = content.view(self._row)
        return offsets, *(rows[name].copy() for name in self._row.names or ())

    def points(self, index: int | np.integer) -> tuple[np.ndarray, ...]:
        """The columns of one item."""
        return self.take([int(index)])[1:]


@contextmanager
def empty_shelf() -> Iterator[Shelf]:
    """Its file has no name, so not even a killed run leaves it behind."""
    with TemporaryFile() as file:
        yield Shelf(file)
