"""The files that a path, a folder or a pattern stands for."""

import glob
import os
import re
from pathlib import Path

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.core.run import Run

SIMULATED = "# SIMULATED by twinlight example\n"
_NEVER_CURVES = re.compile(
    r"\.(md|rst|ya?ml|toml|png|jpe?g|pdf|svg|html|py|ipynb|sh|log|verdicts\.csv)$"
)
_TIME_KEY = re.compile(rb'(?i)(jd|mjdtai|"time)"\s*:\s*[\[{\d]')


def _could_be_curves(file: Path) -> bool:
    if file.suffix.lower() == ".json":  # which is as often a folder's description
        with file.open("rb") as opened:
            return bool(_TIME_KEY.search(opened.read(65_536)))
    return not _NEVER_CURVES.search(file.name.lower())


def _within(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__"))
            and not Run.in_folder(Path(parent, name)).record.exists()
        ]
        found += [
            Path(parent, name)
            for name in names
            if not name.startswith((".", "_")) and _could_be_curves(Path(parent, name))
        ]
    return found


def is_example(place: AnyPath) -> bool:
    """Whether it is a folder that `twinlight example` wrote."""
    if not (first := next(Path(place).expanduser().glob("sim0*.csv"), None)):
        return False
    with first.open(errors="replace") as file:
        return file.read(len(SIMULATED)) == SIMULATED


def list_files(place: AnyPath) -> list[Path]:
    """In order of name. A folder includes its subfolders, but not hidden files or documents."""
    path = Path(place).expanduser()
    if path.is_file():
        return [path]
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = {file for match in matches for file in (_within(match) if match.is_dir() else [match])}
    if not files:
        why = "holds no tables" if path.is_dir() else "is not a file or a folder, and matches none"
        raise TwinlightError(f"{place} {why}. Check the path.")
    return sorted(files)
