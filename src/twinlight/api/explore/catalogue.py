"""The sources on the map: their embeddings, positions, answers, raw curves and user's columns."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from twinlight.analysis.lookalikes import Lookalikes
from twinlight.analysis.oddities import oddities
from twinlight.analysis.projection import project
from twinlight.analysis.settings import UmapSettings
from twinlight.api.classifying import catalogue_rows, in_order
from twinlight.api.embedding import with_estimates
from twinlight.api.source import Source
from twinlight.core.run import Run
from twinlight.curves.lookup import AtHand
from twinlight.curves.shelf import empty_shelf
from twinlight.io.catalog import read_catalog, rows_for
from twinlight.io.embeddings import BRIEF
from twinlight.io.formats import describe
from twinlight.io.labels import labels_for
from twinlight.models.head import Head

_MOST_FITTED = 20_000  # so that the page is up within a minute or two
_PROPERTIES = ("amplitude", "periodicity_q", "asymmetry_m", "skewness", "median_mag")
_MEASURED, _LABELS = (*BRIEF, "logg", "flares", "ra", "dec"), ["class", "simbad_type"]

log = logging.getLogger(__name__)


def _tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers or text, with '' for none, and no column that is blank throughout."""
    text = table.select_dtypes(exclude="number").columns
    table = table.assign(
        **{own: table[own].astype("string").fillna("").astype("str") for own in text}
    )
    table.attrs = {}
    return table.loc[:, (table.notna() & (table != "")).any().astype(bool)]


@dataclass(frozen=True)
class Catalogue:
    """All its tables have the same rows."""

    lookalikes: Lookalikes
    known: pd.DataFrame  # source_id, x, y, and any labels and properties
    own: pd.DataFrame  # the user's other columns
    curves: AtHand
    head: Head | None

    @cached_property
    def answers(self) -> pd.DataFrame:
        """As `classify` gives them."""
        table = in_order(catalogue_rows(self.head, self.lookalikes.table))
        table.attrs = {}
        return table

    @cached_property
    def _ours(self) -> pd.DataFrame:
        said = self.answers.filter(["class", "probability", "novelty"])
        measured = _tidy(self.answers.filter(_MEASURED))
        known = self.known.drop(columns=measured.columns, errors="ignore")
        parts = [known, said.rename(columns={"class": "predicted_class"}), measured]
        return pd.concat(parts, axis=1)

    @cached_property
    def own_names(self) -> dict[str, str]:
        """The user's columns as `sources` has them."""
        ours = {*self._ours, "class", "period", "verdict", "note", "distance", "bands"}
        return {name: f"catalog_{name}" if name in ours else name for name in self.own}

    @cached_property
    def sources(self) -> pd.DataFrame:
        """What can be coloured by, filtered on and listed."""
        return self._ours.join(self.own.rename(columns=self.own_names))

    @cached_property
    def searched(self) -> pd.Series:
        """Each source's id and the user's columns, as one line of small letters."""
        columns = [own.astype("str").fillna("") for _, own in self.own.items()]
        ids = self.known["source_id"]
        return (ids.str.cat(columns, "\n") if columns else ids).str.lower()

    @property
    def labels(self) -> pd.Series:
        return self.known.get("class", pd.Series("", self.known.index))


def _known_to_run(run: Run, dataset: str, ids: pd.Series) -> tuple[dict[str, Any], pd.DataFrame]:
    """Labels and properties; and the other columns of the user's labels."""
    wanted = {
        "labels": _LABELS,
        "falco.stars": ("class",),
        "simbad": ("simbad_type",),
        "properties": _PROPERTIES,
    }
    found, own = dict[str, Any](), pd.DataFrame(index=ids.index)
    for product, columns in wanted.items():
        if path := run.shown(product, dataset):
            table = pd.read_parquet(path).set_index("source_id").reindex(ids).set_axis(ids.index)
            found |= {column: table[column] for column in columns if column in table}
            own = table.filter(["ra", "dec", "period", "logg"]) if product == "labels" else own
    return found, own


def _left_out_by_run(run: Run, ids: pd.Series) -> dict[str, str]:
    if not run.dropped.exists():
        return {}
    table = read_catalog(run.dropped).dropna(subset="reason")
    return dict(table[~table["source_id"].isin(ids)][["source_id", "reason"]].to_numpy())


def _positions(table: pd.DataFrame) -> pd.DataFrame:
    if len(table) < 5:
        return pd.DataFrame({"x": np.arange(len(table), dtype=float), "y": 0.0})
    log.info("Laying out %d sources.", len(table))
    return project(table, **UmapSettings().model_dump(), most_fitted=_MOST_FITTED)[["x", "y"]]


def open_catalogue(
    source: Source,
    stack: ExitStack,
    labels: Any = None,
    catalog: Any = None,
    band: str | None = None,
    threads: int | None = None,
) -> Catalogue:
    """From a run's folder, an embedding file or light curves. Its files last as long as `stack`."""
    tables = {} if catalog is None else {describe(catalog): read_catalog(catalog)}
    if labels is not None:
        others = read_catalog(labels).drop(columns=_LABELS, errors="ignore")
        tables = {describe(labels): others.drop_duplicates("source_id")} | tables
    with TemporaryDirectory(prefix="twinlight-") as scratch:
        cache = None if source.is_embedded else source.cached(scratch)
        table = source.embeddings(band, threads, cache, measured=True).reset_index(drop=True)
        curves = AtHand(cache or source.curves_of(), stack.enter_context(empty_shelf()))
    source.check_model(table)
    left_out = table.attrs.pop("dropped", {})  # or pandas would copy them at every step
    table = with_estimates(table, source.model, None) if source.is_embedded else table
    ids, known, own = table["source_id"], dict[str, Any](), pd.DataFrame(index=table.index)
    if source.run and source.file == source.run.embeddings:
        dataset = str(table.attrs.get("trained_on", {}).get("name"))
        known, own = _known_to_run(source.run, dataset, ids)
        left_out = _left_out_by_run(source.run, ids)
    if labels is not None:
        known |= dict(labels_for(ids, labels)[_LABELS])
    for file, listed in tables.items():
        own = own.assign(**rows_for(ids, listed, file))
    if len(table) >= 3:
        known["outlier_score"] = oddities(table)["score"]
    placed = pd.concat([ids, _positions(table), pd.DataFrame(known, ids.index)], axis=1)
    head = source.model.heads.get("classifier")
    return Catalogue(Lookalikes(table, left_out), _tidy(placed), _tidy(own), curves, head)
