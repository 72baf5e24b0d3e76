"""Short names for contents, so that whatever has changed finds no stale state."""

import hashlib
import time
from collections.abc import Buffer, Mapping
from contextlib import suppress
from pathlib import Path

from twinlight.core.files import replacing

_SETTLED_SECONDS = 2  # some file systems keep dates no more finely


def digest(*parts: str | Buffer) -> str:
    """Of some texts and contiguous arrays."""
    sha = hashlib.sha256()
    for part in parts:
        sha.update(
            hashlib.sha256(
                part.encode(errors="replace") if isinstance(part, str) else part
            ).digest()
        )
    return sha.hexdigest()[:16]


def _of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class FileDigests:
    """Digests of files' contents. Notes in `folder`, if it exists, save reading a file twice."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._known = folder, dict[str, str]()

    def of_product(self, path: Path) -> str:
        """A file or folder that the workflow wrote, wherever it has been linked since."""
        files = {own.name: own for own in path.glob("[!.]*")} if path.is_dir() else {"": path}
        states = {name: own.stat() for name, own in files.items()}
        stamps = sorted((name, s.st_ino, s.st_size, s.st_mtime_ns) for name, s in states.items())
        return self._of(files, digest(repr(stamps)))

    def of_inputs(self, files: Mapping[str, Path]) -> str:
        """A user's files, by the names that matter.

        An edit can keep a file's size and date, but not the time at which its status changed.
        """
        states = {name: own.stat() for name, own in files.items()}
        stamps = [(n, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in states.items()]
        is_fresh = any(time.time() - s.st_ctime < _SETTLED_SECONDS for s in states.values())
        return self._of(files, "" if is_fresh else digest(repr(stamps)))

    def _of(self, files: Mapping[str, Path], stamp: str) -> str:
        if stamp in self._known:
            return self._known[stamp]
        note = self.folder / stamp
        if not (found := note.read_text() if note.is_file() else ""):
            found = digest(*(f"{name} {_of_file(files[name])}" for name in sorted(files)))
            if stamp and self.folder.is_dir():
                with suppress(OSError), replacing(note) as temporary:  # it only saves time
                    temporary.write_text(found)
        if stamp:
            self._known[stamp] = found
        return found
