"""`classify`, `similar`, `outliers` and `audit`. Each takes `embed`'s arguments too."""

import logging
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from twinlight.curves.formats import Source, describe
from twinlight.curves.labels import match_labels, read_labels
from twinlight.curves.listing import list_files
from twinlight.errors import TwinlightError
from twinlight.explore.classifier import fit_classifier, predict
from twinlight.explore.embeddings import embed, model_for, require_same_model
from twinlight.explore.head import SavedHead
from twinlight.explore.neighbours import Neighbours, among_a_sample, spread_sample
from twinlight.parallel import usable_cores
from twinlight.training.saved import vectors_of

MOST_COMPARED = 50_000  # past it neighbours come from a sample, so that time grows linearly
_OUTLIER_NEIGHBOURS, _AUDIT_NEIGHBOURS = 10, 15

log = logging.getLogger(__name__)


def _with(table: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """What was found of some rows of an embedding table, between their ids and their periods."""
    own = table.drop(columns="embedding").loc[found.index]
    rest = own.columns.difference(["source_id", *found.columns], sort=False)
    joined = pd.concat([own[["source_id"]], found, own[rest]], axis=1).reset_index(drop=True)
    joined.attrs = table.attrs
    return joined


def labels_of(table: pd.DataFrame, labels: Source) -> pd.DataFrame:
    """A row of labels for each embedded source; its class is '' if it has none."""
    ids = pd.Index(table["source_id"], name="source_id")
    return match_labels(read_labels(labels), ids, describe(labels))


def classify(
    curves: Source, model: Any = None, labels: Source = None, **options: Any
) -> pd.DataFrame:
    """Classify with the model's own classifier, or with one fitted to `labels` for some `curves`.

    Returns
    -------
    DataFrame
        `source_id, class, probability, nearest_class, novelty`. A source unlike the labelled
        ones has `novelty` above 1 and the class `unknown`.
        `probability` is that of `nearest_class`, given that the source is of a known class.
    """
    if labels is None:
        model = model_for(curves, model)
        if not (head := SavedHead.beside(model, "classifier")):
            raise TwinlightError(
                f"The model {model.folder or ''} has no classifier of its own. Give --labels for "
                "some of the sources, or use --model catalina."
            )
    else:
        read_labels(labels)  # before the long wait
    table = embed(curves, model, **options)
    vectors = vectors_of(table)
    if labels is not None:
        classes = labels_of(table, labels)["class"].to_numpy(object)
        head = fit_classifier(
            vectors[classes != ""],
            classes[classes != ""],
            amplitude=table[classes != ""].get("amplitude"),
            threads=options.get("threads") or usable_cores(),
        )
    assert head
    return _with(table, predict(head, vectors, table.get("amplitude")))


class Lookalikes:
    """An embedding table, ready to be searched many times."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self.vectors = table, vectors_of(table)
        self.ids, self.neighbours = pd.Index(table["source_id"]), Neighbours(self.vectors)
        self._shown = table.drop(columns="embedding")

    def row_of(self, source_id: str) -> int:
        if source_id not in self.ids:
            guesses = get_close_matches(source_id[:200], self.ids[:5000].to_list(), 3)
            hint = f" Did you mean {', '.join(guesses)}?" if guesses else ""
            why = self.table.attrs.get("dropped", {}).get(source_id)
            raise TwinlightError(
                f"{source_id} was left out: {why}."
                if why
                else f"No source is named {source_id}.{hint}"
            )
        return int(self.ids.get_indexer_for([source_id])[0])

    def near(
        self, names: Any, queries: np.ndarray, count: int, own: np.ndarray | None = None
    ) -> pd.DataFrame:
        rows, distances = self.neighbours.of(queries, count, own)
        found = self._shown.iloc[rows.ravel()].reset_index(drop=True)
        found.insert(0, "query", np.repeat(np.asarray(names, object), rows.shape[1]))
        found.insert(1, "rank", np.tile(np.arange(rows.shape[1]) + 1, len(rows)))
        found.insert(3, "distance", distances.ravel().round(4))
        return found

    def of_source(self, source_id: str, count: int) -> pd.DataFrame:
        own = np.array([self.row_of(source_id)])
        return self.near([source_id], self.vectors[own], count, own)


def similar(
    curves: Source, to: Source, model: Any = None, count: int = 10, **options: Any
) -> pd.DataFrame:
    """The `count` sources of `curves` nearest to `to`: one of their ids, or new light curves.

    Returns `query, rank, source_id, distance`.
    """
    table = embed(curves, model, **options)
    known = Lookalikes(table)
    if isinstance(to, str | int) and (str(to) in known.ids or not _names_files(str(to))):
        return known.of_source(str(to), count)
    model = model_for(curves, model)
    require_same_model(table, model, curves)
    queries = embed(to, model, **options)
    return known.near(queries["source_id"], vectors_of(queries), count)


def _names_files(text: str) -> bool:
    try:
        return bool(text and list_files(text))
    except TwinlightError, OSError:
        return False


def _compared(groups: np.ndarray) -> np.ndarray:
    if len(groups) < 3:
        raise TwinlightError(f"Comparing needs at least 3 sources, and there are {len(groups)}.")
    if len(groups) > MOST_COMPARED:
        log.info("Neighbours are sought among a sample of %d sources.", MOST_COMPARED)
    return spread_sample(groups, MOST_COMPARED)


def outlier_scores(vectors: np.ndarray) -> np.ndarray:
    """The mean distance to the ten nearest sources, over its median."""
    sample = _compared(np.zeros(len(vectors), int))
    count = min(_OUTLIER_NEIGHBOURS, len(vectors) // 3)
    distances = among_a_sample(vectors, sample, count)[1].mean(1)
    return np.asarray(distances / (np.median(distances) or 1.0))


def outliers(
    curves: Source, model: Any = None, count: int | None = None, **options: Any
) -> pd.DataFrame:
    """`source_id, score`, oddest first. A typical source scores 1."""
    table = embed(curves, model, **options)
    scores = pd.DataFrame({"score": outlier_scores(vectors_of(table)).round(3)})
    return _with(table, scores.sort_values("score", ascending=False, kind="stable")[:count])


def disagreements(table: pd.DataFrame, classes: np.ndarray) -> pd.DataFrame:
    """`audit` of an embedding table and each row's class."""
    labelled = np.flatnonzero(classes != "")
    names, true = np.unique(classes[labelled], return_inverse=True)
    sample = _compared(true)
    rows, _ = among_a_sample(vectors_of(table)[labelled], sample, _AUDIT_NEIGHBOURS)
    # Near neighbours and rare classes weigh more, or a small class would be outvoted at home.
    weights = np.bincount(true[sample])[true[rows]] ** -0.5 / np.arange(3, 3 + rows.shape[1])
    votes = np.zeros((len(true), len(names)))
    np.add.at(votes, (np.arange(len(true))[:, None], true[rows]), weights)
    votes /= votes.sum(1, keepdims=True)
    found = pd.DataFrame(
        {
            "class": names[true],
            "neighbours_class": names[votes.argmax(1)],
            "neighbours_share": votes.max(1).round(3),
            "own_share": votes[np.arange(len(true)), true].round(3),
        },
        labelled,
    )
    found = found[(found["neighbours_share"] > 0.5) & (found["own_share"] < 0.25)]
    return _with(
        table, found.sort_values(["own_share", "neighbours_share"], ascending=[True, False])
    )


def audit(curves: Source, labels: Source, model: Any = None, **options: Any) -> pd.DataFrame:
    """Sources whose label most of their 15 nearest labelled neighbours do not share (Sect. 5.1).

    Returns `source_id, class, neighbours_class`, and the share of the vote for each, worst first.
    """
    read_labels(labels)  # before the long wait
    table = embed(curves, model, **options)
    return disagreements(table, labels_of(table, labels)["class"].to_numpy(object))
