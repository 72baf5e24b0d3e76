"""`embed`, `similar`, `find`, `outliers`, `audit` and `suggest`."""

from typing import Any

import numpy as np
import pandas as pd

from twinlight.analysis.answers import answers
from twinlight.analysis.classifier import chances, fit_classifier
from twinlight.analysis.kin import likeness
from twinlight.analysis.lookalikes import Lookalikes
from twinlight.analysis.oddities import oddities
from twinlight.analysis.outliers import disagreements
from twinlight.analysis.vetting import most_instructive
from twinlight.api.source import Source
from twinlight.core.errors import TwinlightError
from twinlight.io.embeddings import BRIEF, vectors_of
from twinlight.io.formats import are_arrays
from twinlight.io.labels import labels_for, read_labels
from twinlight.io.rows import Columns


def beside_ids(table: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """What was found of some rows of an embedding table, between their ids and their periods."""
    own = table.loc[found.index]
    rest = [name for name in BRIEF if name in own and name not in found]
    joined = pd.concat([own[["source_id"]], found, own[rest]], axis=1).reset_index(drop=True)
    joined.attrs = table.attrs
    return joined


def embed(
    curves: Any,
    model: Any = None,
    *,
    band: str | None = None,
    columns: Columns = None,
    keep_flagged: bool = False,
    periods: Any = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Embed light curves a batch at a time, so that they need not fit in memory.

    Parameters
    ----------
    curves
        Anything that `read` takes or returns. Embeddings, or a run's folder, are taken as they are.
    model
        A folder or an `Encoder`. The default is a run's own, or else the bundled `kepler` for
        space photometry, or else `sky`.
    band
        The one band to use. By default all together, unless the model is of one band.
    columns, keep_flagged
        As for `read`.
    periods
        A file or table of `source_id` and `period` in days, which are used instead of a search.
    threads
        By default one for each core.

    Returns
    -------
    DataFrame
        As from `Encoder.embed`. `attrs["dropped"]` says why any source or file is missing.
    """
    return Source(curves, model, columns, keep_flagged).embeddings(band, threads, periods=periods)


def _examples(
    source: Source, known: Lookalikes, given: Any, options: dict[str, Any]
) -> pd.DataFrame:
    """The embeddings of some ids and new curves. The index is the row among the known, or -1."""
    items = (
        given
        if isinstance(given, list | tuple | pd.Series | pd.Index | set) and not are_arrays(given)
        else [given]
    )
    rows, new = [], []
    for item in items:
        if isinstance(item, str | int) and (
            str(item) in known.ids or not Source(str(item)).files()
        ):
            rows.append(known.row_of(str(item)))
        else:
            new.append(item)
    parts = [known.table.iloc[rows].set_axis(rows)]
    if new:
        source.check_model(known.table)
        table = Source(new, source.model, source.columns, source.keep_flagged).embeddings(**options)
        parts.append(table.set_axis([-1] * len(table)))
    return pd.concat([own for own in parts if len(own)] or parts)


def similar(
    curves: Any,
    to: Any,
    model: Any = None,
    count: int = 10,
    *,
    columns: Columns = None,
    **options: Any,
) -> pd.DataFrame:
    """Find the sources that are most like one.

    Parameters
    ----------
    curves, model, columns, **options
        As for `embed`.
    to
        The id of one of the curves, or new light curves; or a list of either.
    count
        How many neighbours to give for each.

    Returns
    -------
    DataFrame
        `query, rank, source_id, distance`.
    """
    source = Source(curves, model, columns, options.pop("keep_flagged", False))
    known = Lookalikes(source.embeddings(**options))
    queries = _examples(source, known, to, options)
    if queries.empty:
        raise TwinlightError("Name a source or a light curve to compare with.")
    own = queries.index.to_numpy()
    found = known.near(
        queries["source_id"], vectors_of(queries), count, own if own.max() >= 0 else None
    )
    found.attrs = known.table.attrs
    return found


def find(
    curves: Any,
    like: Any,
    unlike: Any = (),
    model: Any = None,
    count: int | None = None,
    *,
    columns: Columns = None,
    **options: Any,
) -> pd.DataFrame:
    """Learn what a few examples share, and rank the other sources by it.

    Parameters
    ----------
    curves, model, columns, **options
        As for `embed`.
    like, unlike
        Lists of ids among the curves, or of new light curves. About five examples do well.
    count
        Keep only this many.

    Returns
    -------
    DataFrame
        `source_id, score`, most alike first. The examples themselves are left out.
    """
    source = Source(curves, model, columns, options.pop("keep_flagged", False))
    options["measured"] = True
    known = Lookalikes(source.embeddings(**options))
    liked, unliked = (_examples(source, known, own, options) for own in (like, unlike))
    if liked.empty or (both := set(liked.index) & set(unliked.index) - {-1}):
        raise TwinlightError(
            f"{known.ids[both.pop()]} is both like and unlike."
            if len(liked)
            else "Name at least one example with --like."
        )
    rest = known.table[~np.isin(np.arange(len(known.table)), [*liked.index, *unliked.index])]
    if rest.empty:
        raise TwinlightError("Every source is an example, so there is none left to rank.")
    scores = pd.DataFrame({"score": likeness(rest, liked, unliked)}, rest.index)
    return beside_ids(
        known.table, scores.sort_values("score", ascending=False, kind="stable")[:count].round(4)
    )


def outliers(
    curves: Any,
    model: Any = None,
    count: int | None = None,
    *,
    within: str | None = None,
    labels: Any = None,
    columns: Columns = None,
    **options: Any,
) -> pd.DataFrame:
    """Rank sources by how odd they are, and say why.

    Parameters
    ----------
    curves, model, columns, **options
        As for `embed`.
    count
        Keep only this many.
    within
        A class, to rank only its members against each other; or `each`, for every class.
    labels
        A file or table of `source_id` and `class`, for `within`. By default the model's classes.

    Returns
    -------
    DataFrame
        `source_id, score, why`, oddest first. A typical source scores 1, and one that is constant
        or doubtful 0.
    """
    source = Source(curves, model, columns, options.pop("keep_flagged", False))
    if within and labels is None and "classifier" not in source.model.heads:
        raise TwinlightError("--within needs classes. Give --labels, or a model with a classifier.")
    table = source.embeddings(measured=True, **options)
    if not within:
        return beside_ids(table, oddities(table)[:count])
    if labels is None:
        source.check_model(table)
        classes = answers(source.model.heads["classifier"], table)["nearest_class"]
    else:
        classes = labels_for(table["source_id"], labels)["class"].set_axis(table.index)
    wanted = classes != "" if within == "each" else classes.str.casefold() == within.casefold()
    if not wanted.any():
        raise TwinlightError(
            f"No source is of class {within}. There are {', '.join(sorted(set(classes) - {''}))}."
        )
    found = oddities(table[wanted], classes[wanted])[:count]
    return beside_ids(table, found.assign(**{"class": classes}))


def audit(curves: Any, labels: Any, model: Any = None, **options: Any) -> pd.DataFrame:
    """List sources whose label most of their 15 nearest labelled neighbours do not share.

    Parameters
    ----------
    curves, model, **options
        As for `embed`.
    labels
        A file or table of `source_id` and `class`.

    Returns
    -------
    DataFrame
        `source_id, class, neighbours_class`, and the share of the vote for each, worst first.
    """
    read_labels(labels)  # before the long wait
    table = embed(curves, model, **options)
    classes = labels_for(table["source_id"], labels)["class"].to_numpy(object)
    return beside_ids(table, disagreements(vectors_of(table), classes))


def suggest(
    curves: Any, labels: Any = None, model: Any = None, count: int = 20, **options: Any
) -> pd.DataFrame:
    """List the unlabelled sources whose labels would teach a classifier most.

    Parameters
    ----------
    curves, model, **options
        As for `embed`.
    labels
        A file or table of `source_id` and `class`, such as the verdicts of `twinlight serve`.
        With fewer than two classes, the sources are only spread out.

    Returns
    -------
    DataFrame
        `source_id, rank`, the most instructive first.
    """
    if labels is not None:
        read_labels(labels)  # before the long wait
    table = embed(curves, model, **options)
    classes, vectors = labels_for(table["source_id"], labels)["class"], vectors_of(table)
    is_known, odds = (classes != "").to_numpy(), None
    if classes[is_known].nunique() > 1:
        head = fit_classifier(vectors[is_known], classes[is_known].to_numpy(object))
        odds = chances(head, vectors).to_numpy()
    rows = table.index[most_instructive(vectors, odds, is_known, count)]
    return beside_ids(table, pd.DataFrame({"rank": np.arange(len(rows)) + 1}, rows))
