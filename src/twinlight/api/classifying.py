"""`classify`: a catalogue with one row a source."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from twinlight.analysis.answers import answers
from twinlight.analysis.classifier import own_classifier
from twinlight.analysis.novelty import background_size
from twinlight.analysis.trust import cross_validated_scores
from twinlight.analysis.vetting import with_verdicts
from twinlight.api.embedding import with_estimates
from twinlight.api.source import Source
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.io.catalog import read_catalog, rows_for
from twinlight.io.embeddings import model_name
from twinlight.io.formats import describe
from twinlight.io.labels import labels_for, read_labels
from twinlight.io.meanings import MEANINGS
from twinlight.io.rows import Columns
from twinlight.io.verdicts import read_verdicts
from twinlight.models.encoder import Encoder
from twinlight.models.head import Head
from twinlight.models.machine import Machine
lazy from twinlight.archives.connect import load_archives
lazy from twinlight.archives.simbad import known_at

log = logging.getLogger(__name__)


def _fitted(source: Source, table: pd.DataFrame, labels: Any, options: dict[str, Any]) -> Head:
    """As `twinlight run` fits one, but to every label."""
    known = labels_for(table["source_id"], labels).assign(split="")
    ids, clean = known["source_id"][known["class"] != ""], []
    if count := background_size(len(ids)):
        for raw in source.curves_of(ids.sample(count, random_state=0)):
            source.check_model(table)
            clean.append(source.model.clean(raw, options.get("band"))[0])
        if not clean:
            log.info("Without the light curves, `unknown` goes by distance and amplitude alone.")
    return own_classifier(source.model, table, known, clean, Machine(options.get("threads")))


def with_own_columns(table: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """A catalogue with the user's columns for the same rows."""
    own = own.copy()
    if {"ra", "dec"} <= set(own):
        has_place = own[["ra", "dec"]].notna().all(axis=1)
        table = table.assign(
            **{name: own.pop(name).where(has_place, table[name]) for name in ("ra", "dec")}
        )
    ours = {name.casefold() for name in table}
    return table.join(own.rename(columns=lambda n: f"catalog_{n}" if n.casefold() in ours else n))


def _embedded(
    source: Source,
    each_its_own: bool,
    flare_threshold: float | None,
    band: str | None = None,
    threads: int | None = None,
    periods: Any = None,
) -> tuple[list[tuple[Encoder, pd.DataFrame]], pd.DataFrame | None, dict[str, str]]:
    """Each model with its table, the flares if they were looked for, and what was left out."""
    has_curves = not source.is_embedded or periods is not None
    if has_curves or ("flare" in source.model.heads and next(source.curves_of(), None)):
        options = band, threads, True, flare_threshold
        made, dropped = source.embedded(None, periods, each_its_own, *options)
        flares = next((found for own in made if (found := own.flares()) is not None), None)
        return [(own.model, own.table()) for own in made], flares, dropped
    table = source.embeddings(band, threads, measured=True)
    if source.is_of_model(table):
        table = with_estimates(table, source.model, None)
    return [(source.model, table)], None, table.attrs.get("dropped", {})


def catalogue_rows(head: Head | None, table: pd.DataFrame) -> pd.DataFrame:
    """Of a table of embeddings."""
    found = answers(head, table) if head else pd.DataFrame(index=table.index)
    rest = table.drop(columns=["embedding", *found], errors="ignore")
    return found.join(rest).assign(model=model_name(table), twinlight_version=version("twinlight"))


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(**{name: float("nan") for name in ("ra", "dec") if name not in table})
    first = [name for name in MEANINGS if name in table]
    ranges, chances = (table.filter(regex=own).columns for own in ("^mag_m", "^p_"))
    return table[list(dict.fromkeys([*first[:-2], *ranges, *chances, *table]))]


def classify(
    curves: Any,
    model: Any = None,
    labels: Any = None,
    *,
    catalog: Any = None,
    verdicts: AnyPath | None = None,
    crossmatch: bool = False,
    config_files: Sequence[AnyPath] = (),
    save: AnyPath | None = None,
    flare_threshold: float | None = None,
    columns: Columns = None,
    **options: Any,
) -> pd.DataFrame:
    """Say whether each source varies, and give its class, its period and their flags.

    Parameters
    ----------
    curves, model, columns, **options
        As for `embed`. With no `model` and no `labels`, each source goes to the bundled model
        that suits it.
    labels
        A file or table of `source_id` and `class`, for some of the curves. A classifier is then
        fitted to them, and used instead of the model's own.
    catalog
        A file or table with `source_id`. Its positions and other columns are joined.
    verdicts
        The file of `twinlight serve`. Its classes and periods replace the model's.
    crossmatch
        Ask SIMBAD and VSX, online, what is known at each position. `config_files` may hold
        `archives` and `cache_dir` for that.
    save
        A new folder, in which to keep the model with the classifier fitted to `labels`.
    flare_threshold
        As `threshold` for `flares`.

    Returns
    -------
    DataFrame
        The columns of docs/catalogue.md. With `labels`, `attrs["scores"]` has the classifier's
        cross-validated scores by class. With a model that looks for them, `attrs["flares"]` has
        the columns of `flares`.
    """
    source = Source(curves, model, columns, options.pop("keep_flagged", False))
    listed = None if catalog is None else read_catalog(catalog)  # before the long wait
    said = None if verdicts is None else read_verdicts(verdicts)
    archives = load_archives(config_files) if crossmatch else None
    if labels is not None:
        read_labels(labels)
    elif not source.chooses_model and "classifier" not in source.model.heads:
        raise TwinlightError(
            f"The model {source.model.folder or 'given'} has no classifier of its own. Give "
            "--labels for some of the sources, or use --model sky."
        )
    if save and (labels is None or Path(save).is_file() or any(Path(save).glob("*"))):
        raise TwinlightError(f"--save {save} needs --labels, and a folder that is new or empty.")
    parts, flares, dropped = _embedded(source, labels is None, flare_threshold, **options)
    table, scores = parts[0][1], None
    if source.is_embedded and (labels is None or save):
        source.check_model(table)
    if labels is None:
        heads = [model.heads["classifier"] for model, _ in parts]
    else:
        heads = [head := _fitted(source, table, labels, options)]
        scores = cross_validated_scores(head).to_dict("records")
        if save:
            replace(source.model, heads={**source.model.heads, "classifier": head}).save(save)
    whole = in_order(
        pd.concat(
            [catalogue_rows(head, own) for head, (_, own) in zip(heads, parts, strict=True)],
            ignore_index=True,
        )
    )
    if said is not None:
        whole = with_verdicts(whole, said)
    if listed is not None:
        whole = with_own_columns(whole, rows_for(whole["source_id"], listed, describe(catalog)))
    if archives:
        whole = whole.assign(**known_at(whole, archives.service("simbad")))
    whole.attrs = (dict(table.attrs) if len(parts) == 1 else {}) | {"dropped": dropped}
    if scores:
        whole.attrs["scores"] = scores
    if flares is not None:
        whole.attrs["flares"] = flares.to_dict("list")
    return whole
