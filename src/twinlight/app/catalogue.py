"""The sources on the map: their embeddings, positions, properties and raw curves."""

import logging
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twinlight.curves.cache import Shards, read_shard, write_cache
from twinlight.curves.container import Curves
from twinlight.curves.formats import Source
from twinlight.curves.lookup import shard_of_sources
from twinlight.curves.read import Reading
from twinlight.curves.rows import Columns
from twinlight.evaluation.projection import project
from twinlight.explore.classifier import predict
from twinlight.explore.embeddings import embed, embed_batches, embedding_file
from twinlight.explore.head import SavedHead
from twinlight.explore.tasks import Lookalikes, labels_of, outlier_scores
from twinlight.models import Model
from twinlight.paper.settings import UmapSettings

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


def _work_folder(embeddings: Path, table: pd.DataFrame) -> Path | None:
    """Where the workflow that published these embeddings keeps its curves and labels."""
    name, folder = str(table.attrs.get("trained_on", {}).get("name")), embeddings.absolute().parent
    if embeddings.name != "embeddings.parquet":
        return None
    roots = [folder.parent] if folder.name == "falco" else [folder]
    places = [place / name for root in roots for place in (root / "results", root)]
    return next((place for place in places if (place / "curves/manifest.json").exists()), None)


def _known_to_run(work: Path, ids: pd.Series) -> dict[str, Any]:
    wanted = {
        "labels": ("class", "simbad_type"),
        "falco/stars": ("class",),
        "simbad": ("simbad_type",),
        "properties": _PROPERTIES,
    }
    found: dict[str, Any] = {}
    for name, columns in wanted.items():
        if (path := work / f"{name}.parquet").exists():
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
    model: Model,
    scratch: Path,
    labels: Source = None,
    band: str | None = None,
    columns: Columns = None,
    threads: int | None = None,
) -> Catalogue:
    """From a run's folder, an embedding file, or light curves, which are cached in `scratch`."""
    if file := embedding_file(source):
        table = embed(source, model)
        work = _work_folder(file, table)
    else:
        reading, work = Reading(source, columns), scratch
        write_cache(reading.batches(), scratch / "curves")
        shards = Shards(scratch / "curves")
        table = embed_batches(shards, reading.problems, source, model, band, threads)
    lookalikes = Lookalikes(table)
    known = _known_to_run(work, table["source_id"]) if work else {}
    if labels is not None:
        known |= dict(labels_of(table, labels)[["class", "simbad_type"]])
    if head := SavedHead.beside(model, "classifier"):
        predicted = predict(head, lookalikes.vectors, table.get("amplitude"))
        known |= {"predicted_class": predicted["class"]} | dict(
            predicted[["probability", "novelty"]]
        )
    if len(table) >= 3:
        known["outlier_score"] = outlier_scores(lookalikes.vectors).round(3)
    own = table.drop(columns="embedding").reset_index(drop=True)
    known = {name: column for name, column in known.items() if name not in own}
    sources = pd.concat(
        [own[["source_id"]], _positions(table), pd.DataFrame(known), own.iloc[:, 1:]], axis=1
    )
    sources.attrs = {}
    text = sources.select_dtypes(exclude="number").columns
    sources[text] = sources[text].fillna("").astype("str")
    sources = sources.drop(columns=[name for name in text if (sources[name] == "").all()])
    return Catalogue(sources, lookalikes, shard_of_sources(work / "curves") if work else {})
