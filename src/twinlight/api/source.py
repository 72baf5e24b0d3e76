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

import numpy as np
import pandas as pd
from tqdm import tqdm

from twinlight.api.embedding import Embedding, joined
from twinlight.api.loading import load
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath, require_format
from twinlight.core.parallel import usable_cores
from twinlight.core.run import Run
from twinlight.curves.cache import Shards, write_cache
from twinlight.curves.container import Curves
from twinlight.curves.space import from_space
from twinlight.features.variability.measure import measured_table
from twinlight.io.catalog import read_periods
from twinlight.io.embeddings import FORMAT_VERSION, holds_embeddings, read_embeddings
from twinlight.io.formats import describe, is_path
from twinlight.io.labels import as_spelt_in
from twinlight.io.listing import list_files
from twinlight.io.read import Reading
from twinlight.io.rows import Columns
from twinlight.models.encoder import Encoder
from twinlight.models.location import BUNDLED, DEFAULT_MODEL, FIRST_MODEL, SPACE_MODEL
from twinlight.models.saved import read_description

_BATCHES_HELD, _NEARLY_ALL = 2, 0.9

log = logging.getLogger(__name__)


class Source:
    """Files, a table, arrays, `Curves`, embeddings or a run's folder; and the model to use.

    That is the one named, or else the run's own, or else the bundled one that made the
    embeddings, or else the bundled one that suits nearly all of the curves.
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
        self._rest: Iterator[Curves] | None = None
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

    @property
    def chooses_model(self) -> bool:
        """Whether it is left to the curves."""
        is_given = self.given is not None and not (isinstance(self.given, list) and not self.given)
        return self._named is None and is_given and not self.is_embedded

    @cached_property
    def model(self) -> Encoder:
        if isinstance(self._named, Encoder):
            return self._named
        if named := self._named or (self.run and self.run.model):
            return load(named)
        if self.chooses_model:
            is_from_space = np.concatenate([[], *map(from_space, self._first_batches())])
            suits = is_from_space.sum() > _NEARLY_ALL * len(is_from_space)
            return load(SPACE_MODEL if suits else DEFAULT_MODEL)
        if not self.is_embedded:
            return load(DEFAULT_MODEL)
        if not (made_by := self._table.attrs.get("model_sha256")):
            size = len(self._table["embedding"][0])
            first = load(FIRST_MODEL)
            return first if size == first.settings.network.embedding_size else load(DEFAULT_MODEL)
        own = (at for at in BUNDLED.values() if read_description(at)["weights_sha256"] == made_by)
        return load(next(own, DEFAULT_MODEL))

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
        first = self._first_batches()
        return first if self._rest is None else self._go_on()

    def _first_batches(self) -> list[Curves]:
        """Read once, both to choose a model and to use. If they are all, they are kept."""
        if isinstance(self.given, Curves):
            return [self.given]
        if not self._held:
            reading = Reading(self.given, self.columns, self.keep_flagged)
            self.problems, rest = reading.problems, reading.batches()
            self._held = list(islice(rest, _BATCHES_HELD + 1))
            self._rest = rest if len(self._held) > _BATCHES_HELD else None
        return self._held

    def _go_on(self) -> Iterator[Curves]:
        held, rest, self._held = self._held, self._rest or iter(()), []
        while held:
            yield held.pop(0)
        yield from rest

    def cached(self, folder: AnyPath) -> Shards:
        """The raw curves, written into a new cache."""
        write_cache(self.batches(), folder, problems=self.problems)
        return Shards(folder)

    def is_of_model(self, embeddings: pd.DataFrame) -> bool:
        return bool(
            embeddings.attrs.get("model_sha256", self.model.checksum) == self.model.checksum
        )

    def check_model(self, embeddings: pd.DataFrame) -> None:
        if not self.is_of_model(embeddings):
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
        if self.is_embedded and cache is None and periods is None:
            table = self._stored()
            return self._measure_stored(table, band, threads) if measured else table
        (made,), dropped = self.embedded(cache, periods, False, band, threads, measured)
        (table := made.table()).attrs["dropped"] = dropped
        return table

    def embedded(
        self, cache: Iterable[Curves] | None, periods: Any, each_its_own: bool, *options: Any
    ) -> tuple[list[Embedding], dict[str, str]]:
        """One `Embedding` with these `options` for each model used, and what was left out.

        `each_its_own` gives each source the bundled model that suits it, if none was named.
        """
        given, used = None if periods is None else read_periods(periods), 0
        if self.is_embedded and cache is None:
            if not (first := next(cache := self.curves_of(), None)):
                raise TwinlightError(f"{self.name} holds embeddings. This needs the light curves.")
            cache = chain([first], cache)
        routes = each_its_own and self.chooses_model
        made = {} if routes else {False: Embedding(self.model, *options)}
        with tqdm(desc="Embedding", unit=" sources", leave=False, disable=None, delay=1) as bar:
            for batch in cache or self.batches():
                batch = batch if given is None else _with_periods(batch, given)
                kinds = from_space(batch) if routes else np.zeros(len(batch), bool)
                for kind in np.unique(kinds):
                    if kind not in made:
                        made[kind] = Embedding(
                            load((DEFAULT_MODEL, SPACE_MODEL)[int(kind)]), *options
                        )
                    made[kind].add(batch.select(kinds == kind))
                used += len(batch.periods)
                bar.update(len(set(batch.source_id)))
        dropped = {
            k: why for own in made.values() for k, why in own.dropped.items()
        } | self.problems
        reasons = "; ".join(f"{n:,}: {why}" for why, n in Counter(dropped.values()).most_common(3))
        if not (count := sum(own.count for own in made.values())):
            raise TwinlightError(f"{self.name} has no source that can be embedded. {reasons}")
        if dropped:
            log.warning("Left out %d of %d. %s", len(dropped), len(dropped) + count, reasons)
        if given is not None and used < len(given):
            log.warning("%d of the periods given match no light curve.", len(given) - used)
        return [own for own in made.values() if own.count], dropped

    def _measure_stored(
        self, table: pd.DataFrame, band: str | None, threads: int | None
    ) -> pd.DataFrame:
        if "variability" in table:
            return table
        parts = [measured_table(own, band, threads or usable_cores()) for own in self.curves_of()]
        if parts:
            return joined(table, pd.concat(parts))
        log.warning(
            "%s does not say which sources vary, and any period in it may be half the true one. "
            "Give the light curves instead.",
            self.name,
        )
        return table


def _with_periods(curves: Curves, given: pd.DataFrame) -> Curves:
    known = pd.Index(pd.unique(curves.source_id))
    ids = as_spelt_in(given["source_id"], known)
    return replace(
        curves,
        periods=dict(zip(ids[ids.isin(known)], given["period"][ids.isin(known)], strict=True)),
    )
