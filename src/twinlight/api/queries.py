"""`embed`, `classify`, `similar`, `outliers` and `audit`."""

from typing import Any

import pandas as pd

from twinlight.analysis.classifier import fit_classifier, predict
from twinlight.analysis.lookalikes import Lookalikes
from twinlight.analysis.outliers import disagreements, outlier_scores
from twinlight.api.source import Source
from twinlight.core.errors import TwinlightError
from twinlight.core.parallel import usable_cores
from twinlight.io.embeddings import vectors_of
from twinlight.io.labels import labels_for, read_labels
from twinlight.io.rows import Columns


def beside_ids(table: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """What was found of some rows of an embedding table, between their ids and their periods."""
    own = table.drop(columns="embedding").loc[found.index]
    rest = own.columns.difference(["source_id", *found.columns], sort=False)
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
    threads: int | None = None,
) -> pd.DataFrame:
    """Embed light curves a batch at a time, so that they need not fit in memory.

    Parameters
    ----------
    curves
        Anything that `read` takes or returns. Embeddings, or a run's folder, are taken as they are.
    model
        A folder or an `Encoder`. The default is a run's own, or else the bundled `catalina`.
    band
        The one band to use. By default the model's, or else each source's longest.
    columns, keep_flagged
        As for `read`.
    threads
        By default one for each core.

    Returns
    -------
    DataFrame
        As from `Encoder.embed`. `attrs["dropped"]` says why any source or file is missing.
    """
    return Source(curves, model, columns, keep_flagged).embeddings(band, threads)


def classify(
    curves: Any, model: Any = None, labels: Any = None, *, columns: Columns = None, **options: Any
) -> pd.DataFrame:
    """Classify with the model's own classifier, or with one fitted to a few labels.

    Parameters
    ----------
    curves, model, columns, **options
        As for `embed`.
    labels
        A file or table of `source_id` and `class`, for some of the curves.

    Returns
    -------
    DataFrame
        `source_id, class, probability, nearest_class, novelty`. A source unlike the labelled
        ones has `novelty` above 1 and the class `unknown`.
        `probability` is that of `nearest_class`, given that the source is of a known class.
    """
    source = Source(curves, model, columns, options.pop("keep_flagged", False))
    if labels is not None:
        read_labels(labels)  # before the long wait
    elif "classifier" not in source.model.heads:
        raise TwinlightError(
            f"The model {source.model.folder or 'given'} has no classifier of its own. Give "
            "--labels for some of the sources, or use --model catalina."
        )
    table = source.embeddings(**options)
    vectors = vectors_of(table)
    if labels is None:
        source.check_model(table)
        head = source.model.heads["classifier"]
    else:
        classes = labels_for(table["source_id"], labels)["class"].to_numpy(object)
        head = fit_classifier(
            vectors[classes != ""],
            classes[classes != ""],
            amplitude=table[classes != ""].get("amplitude"),
            threads=options.get("threads") or usable_cores(),
        )
    return beside_ids(table, predict(head, vectors, table.get("amplitude")))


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
        The id of one of the curves, or new light curves.
    count
        How many neighbours to give for each.

    Returns
    -------
    DataFrame
        `query, rank, source_id, distance`.
    """
    source = Source(curves, model, columns, options.pop("keep_flagged", False))
    known = Lookalikes(source.embeddings(**options))
    if isinstance(to, str | int) and (str(to) in known.ids or not Source(str(to)).files()):
        return known.of_source(str(to), count)
    source.check_model(known.table)
    queries = embed(to, source.model, columns=columns, keep_flagged=source.keep_flagged, **options)
    return known.near(queries["source_id"], vectors_of(queries), count)


def outliers(
    curves: Any, model: Any = None, count: int | None = None, **options: Any
) -> pd.DataFrame:
    """Rank sources by their distance from all others.

    Parameters
    ----------
    curves, model, **options
        As for `embed`.
    count
        Keep only this many.

    Returns
    -------
    DataFrame
        `source_id, score`, oddest first. A typical source scores 1.
    """
    table = embed(curves, model, **options)
    scores = pd.DataFrame({"score": outlier_scores(vectors_of(table)).round(3)})
    return beside_ids(table, scores.sort_values("score", ascending=False, kind="stable")[:count])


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
