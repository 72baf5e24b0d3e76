"""Light curves that are not of the catalogue: uploaded files, and stars that were fetched."""

import shutil
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from twinlight.api.explore.star import Answer
from twinlight.core.errors import TwinlightError
from twinlight.curves.container import Curves
from twinlight.io.catalog import column_names
from twinlight.io.inspection import inspect
from twinlight.io.read import Reading
from twinlight.io.rows import Columns

MOST_SOURCES, MOST_ROWS = 200, 5_000_000  # in one file
_MOST_KEPT, _MOST_ROWS_KEPT = 500, 20_000_000


@dataclass
class Upload:
    """`answer` has all but the plots; or an `error`."""

    name: str
    file: Path | None = None
    key: str = field(default_factory=lambda: uuid.uuid4().hex[:10])
    curves: list[Curves] = field(default_factory=list)
    answer: Answer = field(default_factory=dict)

    def curves_of(self, source_id: str) -> Curves | None:
        found = (own.select(own.source_id == source_id) for own in self.curves)
        return next(filter(len, found), None)


def read_upload(file: Path, columns: Columns, keep_flagged: bool) -> tuple[list[Curves], Answer]:
    """Its curves, and how they were read."""
    batches = list(Reading(file, columns, keep_flagged, MOST_ROWS).batches(MOST_ROWS + 1))
    if (count := sum(len(set(own.source_id)) for own in batches)) > MOST_SOURCES:
        raise TwinlightError(
            f"The file has {count:,} sources, and this takes {MOST_SOURCES}. Use twinlight "
            "classify, or give the file to twinlight serve."
        )
    return batches, inspect(file, columns, keep_flagged=keep_flagged)


def columns_of(file: Path) -> list[str]:
    """For the user to choose among; none if the file is no table."""
    try:
        return column_names(file)
    except TwinlightError:
        return []


class Uploads:
    """Those that are kept until they are removed, each with its file in a folder of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.kept = folder, dict[str, Upload]()

    def __getitem__(self, key: str) -> Upload:
        if key not in self.kept:
            raise TwinlightError("That upload was removed, or the server has been started again.")
        return self.kept[key]

    def new(self, name: str) -> Upload:
        """With a place for its file."""
        safe = "".join(filter(str.isprintable, Path(name).name))[-60:].lstrip(".") or "upload"
        upload = Upload(safe)
        (folder := self.folder / upload.key).mkdir()
        upload.file = folder / safe
        return upload

    def keep(self, upload: Upload) -> None:
        rows = sum(len(own.time) for each in list(self.kept.values()) for own in each.curves)
        if len(self.kept) >= _MOST_KEPT or rows > _MOST_ROWS_KEPT:
            raise TwinlightError("There is no room for another upload. Remove some first.")
        self.kept[upload.key] = upload

    def remove(self, upload: Upload) -> None:
        self.kept.pop(upload.key, None)
        shutil.rmtree(self.folder / upload.key, ignore_errors=True)
