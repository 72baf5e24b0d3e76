"""Every answer that an archive has given, kept outside `results/` and keyed by what was asked.

Each query (service, release, radius and so on) has a folder: `query.json` says what it was, when
it ran and how it went, and `replies.sqlite` holds one Arrow table for each item asked about. Items
are committed as they arrive, so a kill loses only the requests in flight.
"""

import hashlib
import json
import logging
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from twinlight.archives.service import GaveUp, Refused, Service
from twinlight.core.files import read_json, require_format, write_json

FORMAT_VERSION = 1
NO_DATA = pa.table({})
_FAILURES_IN_A_ROW = 12  # more than halving one bad batch causes, so the service must be down
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)

Fetch = Callable[[Sequence[str]], Mapping[str, pa.Table]]
log = logging.getLogger(__name__)


def _packed(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_COMPRESSED) as stream:
        stream.write_table(table.combine_chunks())
    return bytes(sink.getvalue())


class Ledger:
    """Items are `ok`, `no data` (asked, and there is none) or `failed` (to be asked again)."""

    def __init__(self, service: Service, subject: str, **query: Any) -> None:
        self.service, self.subject = service, subject
        self.query = {"url": service.settings.url, **query}
        digest = hashlib.sha256(json.dumps(self.query, sort_keys=True).encode()).hexdigest()
        self.folder = service.cache_dir / f"{service.key}-{subject.replace(' ', '-')}-{digest[:12]}"
        self.folder.mkdir(parents=True, exist_ok=True)
        if (record := self.folder / "query.json").exists():
            require_format(read_json(record)["format_version"], FORMAT_VERSION, record)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(
            self.folder / "replies.sqlite", timeout=600, check_same_thread=False
        )
        with self._transaction() as db:
            db.execute(
                "CREATE TABLE IF NOT EXISTS items "
                "(key TEXT PRIMARY KEY, status TEXT, date TEXT, reason TEXT, reply BLOB)"
            )
            db.execute("CREATE INDEX IF NOT EXISTS summary ON items (status, date)")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._db:
            yield self._db

    def _column(self, column: str, key: str) -> Any:
        with self._transaction() as db:
            row = db.execute(f"SELECT {column} FROM items WHERE key = ?", [key]).fetchone()
        return row and row[0]

    def status(self, key: str) -> str | None:
        status: str | None = self._column("status", key)
        return status

    def failure(self, keys: Iterable[str]) -> str:
        """Why the first of some items that is missing is so; '' if none is."""
        missing = self.missing(keys)
        return str(self._column("reason", missing[0]) or "it was not asked for") if missing else ""

    def missing(self, keys: Iterable[str]) -> list[str]:
        return [key for key in dict.fromkeys(keys) if self.status(key) in (None, "failed")]

    def __getitem__(self, key: str) -> pa.Table:
        return pa.ipc.open_stream(self._column("reply", key)).read_all()

    def _write(self, rows: Iterable[tuple[str, str, str, bytes | None]]) -> None:
        today = datetime.now(UTC).date().isoformat()
        rows = list(rows)
        with self._transaction() as db:
            db.executemany(
                "INSERT INTO items (key, status, reason, reply, date) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (key) DO UPDATE SET status = excluded.status, "
                "reason = excluded.reason, reply = excluded.reply, date = excluded.date "
                "WHERE status = 'failed'",
                [(*row, today) for row in rows],
            )

    def put(self, replies: Mapping[str, pa.Table]) -> None:
        self._write(
            (key, "ok" if len(table) else "no data", "", _packed(table))
            for key, table in replies.items()
        )

    def record(self) -> dict[str, Any]:
        """Write and return the query, its dates and its counts."""
        with self._transaction() as db:
            counts = dict(db.execute("SELECT status, count(*) FROM items GROUP BY status"))
            dates = db.execute("SELECT min(date), max(date) FROM items").fetchone()
        record = {"format_version": FORMAT_VERSION, "service": self.service.name}
        record |= {"query": self.query, "dates": list(dates), "counts": counts}
        write_json(record, self.folder / "query.json")
        return record

    def one(self, key: str, fetch: Callable[[], pa.Table]) -> pa.Table:
        """A single item, fetched only if it is missing."""
        self.download([key], lambda _: {key: fetch()})
        return self[key]

    def attempt(self, keys: Iterable[str], fetch: Fetch, batch_size: int = 1) -> None:
        """`download`, for a caller that looks at each item's `failure` itself."""
        with suppress(GaveUp):
            self.download(keys, fetch, batch_size)

    def download(self, keys: Iterable[str], fetch: Fetch, batch_size: int = 1) -> None:
        """Fetch the missing items in batches, halving one that fails to find the item at fault.

        Raises `GaveUp` if any item failed, after trying all the others.
        """
        todo = self.missing(keys)
        if not todo:
            return
        self.service.watch.total += len(todo)
        failed: dict[str, str] = {}
        in_a_row, stopping = 0, threading.Event()

        def settle(batch: Sequence[str]) -> None:
            nonlocal in_a_row
            if stopping.is_set():
                return
            try:
                self.put(fetch(batch))
                in_a_row = 0
            except GaveUp as error:
                self._write((key, "failed", str(error), None) for key in batch)
                in_a_row += 1
                if in_a_row >= _FAILURES_IN_A_ROW:
                    stopping.set()
                    raise Refused(f"{error}. Run the same command again later.") from error
                if len(batch) > 1:
                    settle(batch[: len(batch) // 2])
                    settle(batch[len(batch) // 2 :])
                    return
                failed[batch[0]] = str(error)
            except BaseException:
                stopping.set()
                raise
            bar.update(len(batch))
            self.service.watch.advance(len(batch))

        label = f"{self.service.name} {self.subject}"
        batches = [todo[start : start + batch_size] for start in range(0, len(todo), batch_size)]
        with (
            tqdm(total=len(todo), desc=label, leave=False, disable=None, delay=2) as bar,
            ThreadPoolExecutor(self.service.settings.connections) as pool,
        ):
            try:
                list(pool.map(settle, batches))
            finally:
                stopping.set()
                pool.shutdown()
                self.record()
        if failed:
            raise GaveUp(
                f"{next(iter(failed.values()))} for {len(failed)} of {len(todo)} {self.subject}: "
                f"{', '.join(list(failed)[:10])}. Run the same command again to retry only those"
            )
