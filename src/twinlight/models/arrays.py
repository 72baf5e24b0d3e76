"""Arrays on disk, for jobs that would otherwise work out the same ones."""

import shutil
from pathlib import Path

import numpy as np

from twinlight.core.files import AnyPath, replacing


class ArrayStore:
    """Arrays by key, for one `subject` at a time. When it is full, the rest are not stored."""

    def __init__(self, folder: AnyPath, subject: str, cap_gb: float = np.inf) -> None:
        self.folder = Path(folder, subject)
        for stale in set(Path(folder).glob("*")) - {self.folder}:
            shutil.rmtree(stale, ignore_errors=True)
        held = sum(file.stat().st_size for file in self.folder.glob("[!.]*"))
        self.free_bytes = cap_gb * 1e9 - held

    def get(self, key: str) -> np.ndarray | None:
        path = self.folder / f"{key}.npy"
        return np.load(path) if path.exists() else None

    def put(self, key: str, array: np.ndarray) -> None:
        self.free_bytes -= array.nbytes
        if self.free_bytes >= 0:
            with replacing(self.folder / f"{key}.npy") as temporary:
                np.save(temporary, array)
