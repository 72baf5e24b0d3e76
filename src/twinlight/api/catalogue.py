"""The sources on the map: their embeddings, positions, properties and raw curves."""

import logging
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twinlight.analysis.answers import answers
from twinlight.analysis.lookalikes import Lookalikes
from twinlight.analysis.oddities import oddities
from twinlight.analysis.projection import project
from twinlight.analysis.settings import UmapSettings
from twinlight.api.source import Source
from twinlight.core.run import Run
from twinlight.curves.cache import read_shard
from twinlight.curves.container import Curves
from twinlight.curves.lookup import shard_of_sources
from twinlight.io.embeddings import BRIEF
from twinlight.io.labels import labels_for

_MOST_FITTED = 20_000  # so that the page is up within a minute or two
_PROPERTIES = ("amplitude", "periodicity_q", "asymmetry_m", "skewness", "median_mag")
_shard = lru_cache(2)(read_shard)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Catalogue:
    sources: pd.DataFrame  # source_id, x, y, and what is known of each
    lookalikes: Lookalikes
    shard_of: dict[str, Path]

    def curves(self, source_id: str) -> Curves | None:
        """A source's raw curves, if they are at hand."""
        if source_id not in self.shard_of:
            return None
        shard = _shard(self.shard_of[source_id])
        return shard.select(shard.source_id == source_id)


def _known_to_run(run: Run, dataset: str, ids: pd.Series) -> dict[str, Any]:
    wanted = {
        "labels": ("class", "simbad_type"),
        "falco.stars": ("class",),
        "simbad": ("simbad_type",),
        "properties": _PROPERTIES,
    }
    found: dict[str, Any] = {}
    for product, columns in wanted.items():
        if path := run.shown(product, dataset):
            table = pd.read_parquet(path).set_index("source_id").reindex(ids)
            found |= {column: table[column].to_numpy() for column in columns if column in table}
    return found


def _positions(table: pd.DataFrame) -> pd.DataFrame:
    if len(table) < 5:
        return pd.DataFrame({"x": np.arange(len(table), dtype=float), "y": 0.0})
    log.info("Laying out %d sources.", len(table))
    return project(table, **UmapSettings().model_dump(), most_fitted=_MOST_FITTED)[["x", "y"]]


def open_catalogue(
    source: Source,
    scratch: Path,
    labels: Any = None,
    band: str | None = None,
    threads: int | None = None,
) -> Catalogue:
    """From a run's folder, an embedding file, or light curves, which are cached in `scratch`."""
    cache = None if source.is_embedded else source.cached(scratch)
    table = source.embeddings(band, threads, cache, measured=True)
    source.check_model(table)
    lookalikes, known, raw = Lookalikes(table), {}, scratch if cache else None
    if source.run and source.file == source.run.embeddings:
        dataset = str(table.attrs.get("trained_on", {}).get("name"))
        known = _known_to_run(source.run, dataset, table["source_id"])
        raw = source.run.shown("curves", dataset)
    if labels is not None:
        known |= dict(labels_for(table["source_id"], labels)[["class", "simbad_type"]])
    own = table.filter(["source_id", *BRIEF, "ra", "dec"]).reset_index(drop=True)
    if head := source.model.heads.get("classifier"):
        predicted = answers(head, table).reset_index(drop=True)
        known |= {"predicted_class": predicted["class"]} | dict(
            predicted[["probability", "novelty"]]
        )
        own["flags"] = predicted["flags"]
    if len(table) >= 3:
        known["outlier_score"] = oddities(table)["score"].reindex(table.index).to_numpy()
    known = {name: column for name, column in known.items() if name not in own}
    sources = pd.concat(
        [own[["source_id"]], _positions(table), pd.DataFrame(known), own.iloc[:, 1:]], axis=1
    )
    sources.attrs = {}
    text = sources.select_dtypes(exclude="number").columns
    sources[text] = sources[text].fillna("").astype("str")
    sources = sources.drop(columns=[name for name in text if (sources[name] == "").all()])
    return Catalogue(sources, lookalikes, shard_of_sources(raw) if raw else {})
