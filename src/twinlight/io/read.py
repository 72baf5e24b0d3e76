"""The one gate through which users' light curves come: any tables into `Curves`."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from tqdm import tqdm

from twinlight.core.errors import TwinlightError
from twinlight.curves.cache import SHARD_POINTS, shard_masks
from twinlight.curves.container import POINT_COLUMNS, Curves, concatenated, offsets_of
from twinlight.io.formats import Readable, are_arrays, describe, is_path, stem
from twinlight.io.joining import Joining
from twinlight.io.listing import list_files
from twinlight.io.photometry import as_flux
from twinlight.io.rows import Columns, Rows, overrides_of, read_rows

_WORTH_A_LINE = 0.03  # of the rows

log = logging.getLogger(__name__)


class Reading:
    """One pass over some tables. `problems` gains each file or source that cannot be read.

    A lone table that cannot be read is an error instead.
    """

    def __init__(
        self,
        source: Readable,
        columns: Columns = None,
        keep_flagged: bool = False,
        most_rows: float = np.inf,
    ) -> None:
        is_several = isinstance(source, list | tuple) or type(source).__name__.endswith(
            "Collection"
        )
        given = list(source) if is_several and not are_arrays(source) else [source]
        tables = [own for part in given for own in (list_files(part) if is_path(part) else [part])]
        self.tables = list({str(t) if is_path(t) else id(t): t for t in tables}.values())
        self.name = describe(given[0]) if len(given) == 1 else f"The {len(given)} inputs"
        self.overrides, self.keep_flagged = overrides_of(columns), keep_flagged
        self.most_rows = most_rows
        self.problems: dict[str, str] = {}
        self.lost = Counter[str]()  # rows, by reason
        self._joining = Joining()
        self.positions = self._joining.positions

    def _names(self) -> list[str]:
        """Ids for tables that give none. I/star.dat and V/star.dat must not become one curve."""
        stems = Counter(map(stem, self.tables))
        return [
            stem(table)
            if stems[stem(table)] == 1
            else str(table)
            if is_path(table)
            else f"curve{n}"
            for n, table in enumerate(self.tables)
        ]

    def parts(self) -> Iterator[tuple[Rows, Curves]]:
        """Each chunk of each table, and its curves."""
        named = list(zip(self.tables, self._names(), strict=True))
        for table, name in tqdm(
            named, "Reading", unit=" files", leave=False, disable=None, delay=1
        ):
            file = describe(table) if is_path(table) or len(named) == 1 else f"Table {name}"
            try:
                chunks = read_rows(table, self.overrides, self.keep_flagged, name)
                # Among several, a table counts whole or not at all.
                for some in ([own] for own in chunks) if len(named) == 1 else [list(chunks)]:
                    if len(named) > 1 and not any(len(own.time) or own.problems for own in some):
                        raise TwinlightError(f"{file} has a header but no rows.")
                    joined = self._joining.add(some, file, len(named) > 1)
                    for rows, curves in zip(some, joined, strict=True):
                        self.problems.update(rows.problems)
                        self.lost.update(rows.lost)
                        yield rows, curves
            except TwinlightError as error:
                if len(named) == 1:
                    raise
                self.problems[name] = str(error)

    def batches(self, points: int = SHARD_POINTS) -> Iterator[Curves]:
        """About `points` rows at a time, each source whole. Beyond that they wait on disk.

        A batch has one kind of value and one time system.
        """
        with ExitStack() as stack:
            spools: dict[tuple[str, str], _Spool] = {}
            total = 0
            for rows, curves in self.parts():
                if (total := total + len(rows.time)) > self.most_rows:
                    raise TwinlightError(
                        f"{self.name} has more than the limit of {self.most_rows:,} rows."
                    )
                if curves:
                    form = curves.kind, curves.time_system
                    spools.setdefault(form, _Spool(stack, points)).add(curves)
            if not spools:
                example = next(iter(self.problems.values()), "")
                raise TwinlightError(
                    f"{self.name} gave no light curve. {example}"
                    if example
                    else f"{self.name} has a header but no rows."
                )
            self._say_lost(total + self.lost["damaged"])
            for spool in spools.values():
                for batch in spool.batches():
                    own = self.positions.keys() & set(batch.source_id)
                    yield replace(batch, positions={name: self.positions[name] for name in own})

    def _say_lost(self, total: int) -> None:
        if (lost := +self.lost).total() > _WORTH_A_LINE * total:
            log.warning(
                "Dropped %s of %s rows (%s).%s",
                f"{lost.total():,}",
                f"{total:,}",
                "; ".join(f"{count:,}: {why}" for why, count in lost.most_common()),
                " --keep-flagged keeps those that the survey flagged." * ("flagged" in lost),
            )


class _Spool:
    """Curves of one kind end to end, in temporary files once they outgrow memory."""

    def __init__(self, stack: ExitStack, points: int) -> None:
        self.stack, self.points, self.room = stack, points, 4 * points
        self.held: list[Curves] = []
        self.written: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.files: dict[str, Any] = {}

    def add(self, curves: Curves) -> None:
        self.held.append(curves)
        self.room -= len(curves.time)
        if self.room >= 0:
            return
        if not self.files:
            for name in POINT_COLUMNS:
                self.files[name] = self.stack.enter_context(TemporaryFile())  # noqa: SIM115
        for part in self.held:
            for name, file in self.files.items():
                file.write(np.ascontiguousarray(getattr(part, name)).data)
            self.written.append((part.source_id, part.band, part.lengths))
        self.held, self.last = [], curves

    def batches(self) -> Iterator[Curves]:
        curves = self._written() if self.files else concatenated(self.held)
        for mask in shard_masks(curves, self.points):
            # Mapped anew for each, since every page that is read stays in memory with its map.
            yield replace(curves, **self._mapped()).select(mask).merged()

    def _mapped(self) -> dict[str, Any]:
        return {
            name: np.asarray(np.memmap(file, POINT_COLUMNS[name], "r"))
            for name, file in self.files.items()
        }

    def _written(self) -> Curves:
        ids, bands, lengths = zip(*self.written, strict=True)
        for file in self.files.values():
            file.flush()
        return replace(
            self.last,
            source_id=np.concatenate(ids),
            band=np.concatenate(bands),
            offsets=offsets_of(np.concatenate(lengths)),
            **self._mapped(),
        )


def read(source: Readable, columns: Columns = None, *, keep_flagged: bool = False) -> Curves:
    """Read light curves.

    Parameters
    ----------
    source
        A file, folder or pattern; a pandas, Arrow or astropy table; a lightkurve object; the
        arrays `(time, mag, mag_err)`, or a dict of arrays; or a list of any of these.
    columns
        Names for columns that are not recognised, such as `{"time": "when"}`.
    keep_flagged
        Keep the rows that a survey's own quality cut rejects.

    Returns
    -------
    Curves
        Every row, grouped by source and band and not yet cleaned; a row that is no detection has
        the value NaN. `problems` says why any file or source is missing.
        If some files hold fluxes, the others' magnitudes become fluxes too.
    """
    reading = Reading(source, columns, keep_flagged)
    parts = list(reading.batches(points=2**60))
    if len({part.kind for part in parts}) > 1:
        for number, part in enumerate(parts):
            if part.kind == "magnitude":
                flux, error = (own.astype(np.float32) for own in as_flux(part.value, part.error))
                parts[number] = replace(part, value=flux, error=error, kind="flux")
    return replace(concatenated(parts), problems=reading.problems, positions=reading.positions)


def as_curves(source: Readable) -> Curves:
    return source if isinstance(source, Curves) else read(source)
