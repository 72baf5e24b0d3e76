"""A person's verdicts on sources, in a CSV file that `--labels` and `--periods` read too."""

import csv
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from filelock import FileLock

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath, replacing
from twinlight.io.values import plain_text
from twinlight.io.writing import as_text

VERDICTS = ACCEPTED, RELABELLED, REJECTED = "accepted", "relabelled", "rejected"
COLUMNS = ("source_id", "class", "verdict", "period", "note", "time")
_LONGEST = {"class": 100, "note": 2000}

type Record = dict[str, str]


class Conflict(TwinlightError):
    """Someone else has changed what was to be changed."""


class Change(NamedTuple):
    before: Record | None
    after: Record


def _records(path: Path) -> dict[str, Record]:
    """By id. A spreadsheet may have saved the file since."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            separator = max(",;\t", key=file.readline().count)
            file.seek(0)
            rows = csv.DictReader(file, restval="", delimiter=separator)
            rows.fieldnames = [name.strip().casefold() for name in rows.fieldnames or ()]
            if set(COLUMNS) - set(rows.fieldnames):
                raise TwinlightError(
                    f"{path} is not a file of verdicts, whose columns are {', '.join(COLUMNS)}. "
                    "Name a new file with --verdicts."
                )
            records = [{name: plain_text(row[name]) for name in rows.fieldnames} for row in rows]
    except (UnicodeDecodeError, csv.Error) as error:
        raise TwinlightError(f"{path} cannot be read ({error}). Save it as CSV UTF-8.") from error
    try:
        return {own["source_id"]: _checked(own) for own in records if own["source_id"]}
    except TwinlightError as error:
        raise TwinlightError(f"{path} has a bad row. {error}") from error


def _checked(record: Record) -> Record:
    """A rejected source has no class, so that it is no label."""
    text = {name: " ".join(record[name].split()) for name in _LONGEST}
    verdict, period = record["verdict"].casefold(), record["period"].replace(",", ".")
    if verdict not in (*VERDICTS, ""):
        raise TwinlightError(f"A verdict is one of {', '.join(VERDICTS)}, and not {verdict[:40]}.")
    if verdict in (ACCEPTED, RELABELLED) and not text["class"]:
        raise TwinlightError(f"{record['source_id']} needs a class to be {verdict}.")
    if period and not 0 < pd.to_numeric(period, errors="coerce") < np.inf:
        raise TwinlightError(f"A period is a number of days above zero, and not {period[:40]}.")
    for name, most in _LONGEST.items():
        if len(text[name]) > most:
            raise TwinlightError(f"A {name} may have at most {most:,} characters.")
    has_class = verdict in (ACCEPTED, RELABELLED)
    return (
        record | text | {"verdict": verdict, "period": period, "class": text["class"] * has_class}
    )


def _as_table(records: dict[str, Record]) -> pd.DataFrame:
    table = pd.DataFrame(list(records.values()), columns=list(COLUMNS), dtype="str")
    return table.assign(period=table["period"].replace("", "nan").astype(float))


def read_verdicts(path: AnyPath) -> pd.DataFrame:
    if not Path(path).is_file():
        raise TwinlightError(f"{path} is not a file. Give the verdicts of twinlight serve.")
    return _as_table(_records(Path(path)))


class Verdicts:
    """The file is made by the first verdict. Several processes may share it."""

    def __init__(self, path: AnyPath) -> None:
        self.path = Path(path)
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
        self._held: tuple[object, dict[str, Record]] = None, {}
        self._history: list[Change] = []
        self.records()

    def _stamp(self) -> object:
        own = self.path.stat() if self.path.exists() else None
        return own and (own.st_ino, own.st_mtime_ns, own.st_size)

    def records(self) -> dict[str, Record]:
        if (stamp := self._stamp()) != self._held[0]:
            self._held = stamp, _records(self.path) if stamp else {}
        return self._held[1]

    def table(self) -> pd.DataFrame:
        return _as_table(self.records())

    def _put(self, source_id: str, record: Record | None) -> None:
        records = {k: own for k, own in (self.records() | {source_id: record}).items() if own}
        names = list(dict.fromkeys([*COLUMNS, *next(iter(records.values()), ())]))
        with replacing(self.path) as new, new.open("w", encoding="utf-8", newline="") as file:
            rows = ([as_text(own.get(name, "")) for name in names] for own in records.values())
            csv.writer(file, lineterminator="\n").writerows([names, *rows])
            file.flush()
            os.fsync(file.fileno())
        self._held = self._stamp(), records

    def change(self, source_id: str, fields: Record, seen: Record | None = None) -> Record | None:
        """Set some fields, and keep the others. It is on disk when this returns.

        `seen` is the record as the caller knew it. What has changed since is not overwritten.
        """
        with self._lock:
            before = self.records().get(source_id)
            now = before or dict.fromkeys(COLUMNS, "") | {"source_id": source_id}
            time = datetime.now(UTC).isoformat(timespec="microseconds")
            after = _checked(now | fields | {"time": time})
            for name in ("class", "verdict", "period", "note") if seen is not None else ():
                if now[name] not in ("", after[name], (seen or {}).get(name)):
                    raise Conflict(
                        f"The {name} of {source_id} was set to {now[name]} elsewhere, so yours is "
                        "not saved. Give it again to replace that."
                    )
            kept = after if after["verdict"] or after["period"] or after["note"] else None
            self._put(source_id, kept)
            self._history.append(Change(before, after))
        return kept

    def undo(
        self, source_id: str | None = None, time: str | None = None
    ) -> tuple[str, Record | None]:
        """Take back the last change, or one source's. `time` is of the record that it made."""
        with self._lock:
            own = [c for c in self._history if source_id in (None, c.after["source_id"])]
            if not own:
                raise TwinlightError("There is nothing to undo since the server started.")
            after = own[-1].after
            now = self.records().get(source_id := after["source_id"])
            if now and (now != after or time not in (None, now["time"])):
                raise Conflict(f"{source_id} has been changed elsewhere since, so it is left so.")
            self._put(source_id, own[-1].before)
            self._history.remove(own[-1])
        return source_id, own[-1].before
