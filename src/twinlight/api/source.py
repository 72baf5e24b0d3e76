"""`Source`: whatever a user points at, resolved once into light curves or embeddings."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from twinlight.api.loading import load
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath, require_format
from twinlight.core.parallel import usable_cores
from twinlight.core.run import Run
from twinlight.curves.cache import Shards, write_cache
from twinlight.curves.container import Curves
from twinlight.features.variability.measure import measured_table
from twinlight.io.catalog import read_periods
from twinlight.io.embeddings import FORMAT_VERSION, holds_embeddings, read_embeddings
from twinlight.io.formats import describe, is_path
from twinlight.io.labels import as_spelt_in
from twinlight.io.listing import list_files
from twinlight.io.read import Reading
from twinlight.io.rows import Columns
from twinlight.models.encoder import Encoder
from twinlight.models.location import DEFAULT_MODEL, FIRST_MODEL

log = logging.getLogger(__name__)


class Source:
    """Files, a table, arrays, `Curves`, embeddings or a run's folder; and the model to use.

    That is the one named, or else the run's own, or else the bundled one that made the
    embeddings, or else the default.
    """

    def __init__(
        self, given: Any, model: Any = None, columns: Columns = None, keep_flagged: bool = False
    ) -> None:
        self.keep_flagged = keep_flagged
        if isinstance(given, list) and len(given) == 1:
            (given,) = given
        self.given, self.name, self.columns, self._named = given, describe(given), columns, model
        self.file: Path | None = None  # of embeddings
        self.run: Run | None = None
        self._held: list[Curves] = []
        self.problems: dict[str, str] = {}  # what could not be read, once the curves have been
        if is_path(given):
            run = Run.find(given)
            file = run.embeddings if run and Path(given).is_dir() else Path(given)
            if holds_embeddings(file):
                self.file, self.run = file, run

    @property
    def is_embedded(self) -> bool:
        return bool(self.file) or (
            isinstance(self.given, pd.DataFrame) and "embedding" in self.given
        )

    @cached_property
    def model(self) -> Encoder:
        if isinstance(self._named, Encoder):
            return self._named
        if named := self._named or (self.run and self.run.model):
            return load(named)
        model = load(DEFAULT_MODEL)
        if not self.is_embedded or self._table.attrs.get("model_sha256") == model.checksum:
            return model
        first, made_by = load(FIRST_MODEL), self._table.attrs.get("model_sha256")
        is_its_size = len(self._table["embedding"][0]) == first.settings.network.embedding_size
        return first if made_by == first.checksum or (is_its_size and not made_by) else model

    def files(self) -> list[Path]:
        """Those that are read. There are none for an id, or a mistake that reading reports."""
        if self.file:
            return [self.file, *(self.run.model.iterdir() if self.run else ())]
        found = []
        for place in filter(is_path, self.given if isinstance(self.given, list) else [self.given]):
            with suppress(TwinlightError, OSError):
                found += list_files(place) if place else []
        return found

    def batches(self) -> Iterable[Curves]:
        """The raw curves, a few million rows at a time."""
        if self.is_embedded:
            raise TwinlightError(f"{self.name} holds embeddings. Give the light curves.")
        if isinstance(self.given, Curves):
            self.problems = dict(self.given.problems)
            return [self.given]
        return self._held or self._read()

    def _read(self) -> Iterator[Curves]:
        """An input of one batch is kept, since some commands go through it twice."""
        reading = Reading(self.given, self.columns, self.keep_flagged)
        self.problems, batches = reading.problems, reading.batches()
        first = list(islice(batches, 2))
        self._held = first if len(first) == 1 else []
        while first and not self._held:
            yield first.pop(0)
        yield from chain(self._held, batches)

    def cached(self, folder: AnyPath) -> Shards:
        """The raw curves, written into a new cache."""
        write_cache(self.batches(), folder, problems=self.problems)
        return Shards(folder)

    def check_model(self, embeddings: pd.DataFrame) -> None:
        if embeddings.attrs.get("model_sha256", self.model.checksum) != self.model.checksum:
            raise TwinlightError(
                f"{self.name} holds the embeddings of another model than "
                f"{self.model.folder or 'the one given'}. Name the model that made them with "
                "--model."
            )

    @cached_property
    def _table(self) -> pd.DataFrame:
        table = read_embeddings(self.file) if self.file else self.given.reset_index(drop=True)
        require_format(table.attrs.get("format_version", 1), FORMAT_VERSION, self.name)
        if "source_id" not in table or table.empty:
            raise TwinlightError(f"{self.name} has no rows, or no column source_id.")
        return table.astype({"source_id": "str"})

    def _stored(self) -> pd.DataFrame:
        if self._named is not None:
            self.check_model(self._table)
        return self._table.copy()

    def curves_of(self, source_ids: Collection[str] | None = None) -> Iterator[Curves]:
        """The raw curves of some sources, or of all; none for embeddings that have no run."""
        batches: Iterable[Curves] = ()
        if not self.is_embedded:
            batches = self.batches()
        elif self.run and self.file == self.run.embeddings:
            folder = self.run.shown("curves", str(self.model.dataset.get("name")))
            batches = Shards(folder) if folder else ()
        for batch in batches:
            if len(own := batch if source_ids is None else batch.of_sources(source_ids)):
                yield own

    def embeddings(
        self,
        band: str | None = None,
        threads: int | None = None,
        cache: Iterable[Curves] | None = None,
        measured: bool = False,
        periods: Any = None,
    ) -> pd.DataFrame:
        """As they were given, or made now; from the `cache`, if the curves are in one.

        `measured` asks for periods and the like, whatever the model. `periods` are the user's.
        """
        given = None if periods is None else read_periods(periods)
        if self.is_embedded and cache is None:
            table = self._stored()
            if given is None:
                return self._measure_stored(table, band, threads) if measured else table
            if not (first := next(cache := self.curves_of(), None)):
                raise TwinlightError(
                    f"{self.name} holds embeddings. Periods need the light curves."
                )
            cache = chain([first], cache)
        model, tables, dropped, used = self.model, [], dict[str, str](), 0
        with tqdm(desc="Embedding", unit=" sources", leave=False, disable=None, delay=1) as bar:
            for batch in cache or self.batches():
                own = batch if given is None else _with_periods(batch, given)
                table, used = model.embed(own, band, threads), used + len(own.periods)
                dropped |= table.attrs.pop("dropped")
                tables.append(with_measures(table, own, band, threads) if measured else table)
                bar.update(len(set(batch.source_id)))
        table = pd.concat(
            [own for own in tables if len(own)] or tables[:1] or [pd.DataFrame()], ignore_index=True
        )
        table.attrs["dropped"] = dropped = dropped | self.problems
        reasons = "; ".join(f"{n:,}: {why}" for why, n in Counter(dropped.values()).most_common(3))
        if table.empty:
            raise TwinlightError(f"{self.name} has no source that can be embedded. {reasons}")
        if dropped:
            log.warning("Left out %d of %d. %s", len(dropped), len(dropped) + len(table), reasons)
        if given is not None and used < len(given):
            log.warning("%d of the periods given match no light curve.", len(given) - used)
        return table

    def _measure_stored(
        self, table: pd.DataFrame, band: str | None, threads: int | None
    ) -> pd.DataFrame:
        if "variability" in table:
            return table
        parts = [measured_table(own, band, threads or usable_cores()) for own in self.curves_of()]
        if parts:
            return _joined(table, pd.concat(parts))
        log.warning(
            "%s does not say which sources vary, and any period in it may be half the true one. "
            "Give the light curves instead.",
            self.name,
        )
        return table


def with_measures(
    table: pd.DataFrame, raw: Curves, band: str | None, threads: int | None
) -> pd.DataFrame:
    """Embeddings with periods and the like, if their model has not given those itself."""
    if "variability" in table or table.empty:
        return table
    return _joined(table, measured_table(raw, band, threads or usable_cores()))


def _with_periods(curves: Curves, given: pd.DataFrame) -> Curves:
    known = pd.Index(pd.unique(curves.source_id))
    ids = as_spelt_in(given["source_id"], known)
    return replace(
        curves,
        periods=dict(zip(ids[ids.isin(known)], given["period"][ids.isin(known)], strict=True)),
    )


def _joined(table: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    older = table.columns.intersection(measured.columns).drop("source_id")
    joined = table.drop(columns=older).merge(measured, "left", on="source_id")
    joined.attrs = table.attrs
    return joined
