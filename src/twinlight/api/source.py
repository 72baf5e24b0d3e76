"""`Source`: whatever a user points at, resolved once into light curves or embeddings."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from twinlight.api.loading import DEFAULT_MODEL, load
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath, require_format
from twinlight.core.run import Run
from twinlight.curves.cache import Shards, write_cache
from twinlight.curves.container import Curves
from twinlight.io.embeddings import FORMAT_VERSION, holds_embeddings, read_embeddings
from twinlight.io.formats import describe, is_path
from twinlight.io.listing import list_files
from twinlight.io.read import Reading
from twinlight.io.rows import Columns
from twinlight.models.encoder import Encoder

log = logging.getLogger(__name__)


class Source:
    """Files, a table, arrays, `Curves`, embeddings or a run's folder; and the model to use.

    That is the one named, or else the run's own, or else the bundled one.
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
        return load(self._named or (self.run.model if self.run else DEFAULT_MODEL))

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
        reading = Reading(self.given, self.columns, self.keep_flagged)
        self.problems = reading.problems
        return reading.batches()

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

    def _stored(self) -> pd.DataFrame:
        table = read_embeddings(self.file) if self.file else self.given.reset_index(drop=True)
        require_format(table.attrs.get("format_version", 1), FORMAT_VERSION, self.name)
        if "source_id" not in table or table.empty:
            raise TwinlightError(f"{self.name} has no rows, or no column source_id.")
        if self._named is not None:
            self.check_model(table)
        return table.astype({"source_id": "str"})

    def embeddings(
        self, band: str | None = None, threads: int | None = None, cache: Shards | None = None
    ) -> pd.DataFrame:
        """As they were given, or made now; from the `cache`, if the curves are in one."""
        if self.is_embedded:
            return self._stored()
        model, tables, dropped = self.model, [], dict[str, str]()
        with tqdm(desc="Embedding", unit=" sources", leave=False, disable=None, delay=1) as bar:
            for batch in cache or self.batches():
                tables.append(model.embed(batch, band, threads))
                dropped |= tables[-1].attrs.pop("dropped")
                bar.update(len(set(batch.source_id)))
        table = pd.concat(tables, ignore_index=True)
        table.attrs["dropped"] = dropped = dropped | self.problems
        reasons = "; ".join(f"{n:,}: {why}" for why, n in Counter(dropped.values()).most_common(3))
        if table.empty:
            raise TwinlightError(f"{self.name} has no source that can be embedded. {reasons}")
        if dropped:
            log.warning("Left out %d of %d. %s", len(dropped), len(dropped) + len(table), reasons)
        return table
