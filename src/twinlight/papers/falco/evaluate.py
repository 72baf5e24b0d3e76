"""The three tasks on FALCO's embeddings, on raw windows (Sect. 5.1) and on simple rivals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from twinlight.analysis.projection import project
from twinlight.core.errors import TwinlightError
from twinlight.curves.cache import Sharded, only_of
from twinlight.features.from_space import space_features
from twinlight.io.embeddings import vectors_of
from twinlight.models.falco.gravity import is_within, training_range
from twinlight.models.falco.windows import cut, window_starts
from twinlight.models.head import Head
from twinlight.papers.falco.downstream import (
    feasible_tasks,
    for_tasks,
    head_of,
    held_out,
    task_stars,
)
from twinlight.papers.falco.heads import Table6Head
from twinlight.papers.falco.settings import HeadSettings

_SPECTRUM_EDGES = np.geomspace(1 / 1000, 0.5, 49)  # cycles a cadence; the first is 20 days


def with_vectors(
    stars: pd.DataFrame, table: pd.DataFrame, amplitude: bool = False
) -> tuple[np.ndarray, pd.DataFrame]:
    """The rows of an embedding table that belong to `stars`; optionally with the log amplitude."""
    rows = stars.merge(table, on="source_id")
    extra = [rows["log_amplitude"].to_numpy(np.float32)] if amplitude else []
    return np.column_stack([vectors_of(rows), *extra]), rows.drop(columns="embedding")


def predict_tasks(
    embeddings: pd.DataFrame, stars: pd.DataFrame, settings: HeadSettings, threads: int
) -> pd.DataFrame:
    """Test predictions, as text, for class in both schemes and for log g."""
    parts = [
        Table6Head(head_of(task), "mlp", settings, threads)
        .test(*with_vectors(held_out(stars, task), embeddings, settings.amplitude))
        .pipe(_as_text, task=task)
        for task in feasible_tasks(stars)
        if task != "flare"
    ]
    return pd.concat(parts)


def _as_text(predictions: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """So that classes and numbers can share a table."""
    kept = predictions[["source_id", "true", "predicted"]]
    return kept.astype("str").assign(**columns)


def logg_catalogue(
    embeddings: pd.DataFrame, stars: pd.DataFrame, settings: HeadSettings, threads: int
) -> tuple[pd.DataFrame, Head]:
    """Log g of every star, and the head, which is the one that Table 9 scores."""
    if "logg" not in feasible_tasks(stars):
        raise TwinlightError("The log g catalogue needs about 25 or more stars with a label logg.")
    vectors, rows = with_vectors(stars.assign(true=stars["logg"]), embeddings, settings.amplitude)
    learn = rows["source_id"].isin(
        task_stars(stars, "logg").query("role == 'task_train'")["source_id"]
    )
    head = Table6Head("logg", "mlp", settings, threads)
    found = head.predict(vectors, rows, learn.to_numpy(), np.ones(len(rows), bool))
    found = found.assign(
        logg=found["predicted"].astype(float).round(3),
        reference_logg=found["true"],
        fitted_on=learn,
    )
    misses = (found["logg"] - found["reference_logg"])[~learn].dropna()
    saved = head.saved(error=float(np.sqrt((misses**2).mean())))
    saved.arrays.update(training_range(vectors[learn], rows["true"][learn].to_numpy(float)))
    found["extrapolated"] = ~is_within(saved, vectors, found["logg"].to_numpy())
    return found[["source_id", "logg", "reference_logg", "fitted_on", "extrapolated"]], saved


def raw_windows(
    prepared: Sharded, stars: pd.DataFrame, window: int, only_first: bool = False
) -> pd.DataFrame:
    """The windows that the model embeds, as an embedding table with several rows a star."""
    parts = []
    for curves in only_of(prepared, stars["source_id"]):
        starts, curve = window_starts(curves, window)
        owners = pd.Series(curves.source_id[curve], dtype="str")
        chosen = ~(owners.duplicated().to_numpy() & only_first)
        windows = cut(curves.value, starts[chosen], window)
        parts.append(pd.DataFrame({"source_id": owners[chosen], "embedding": list(windows)}))
    return pd.concat(parts)


def power_spectrum(flux: np.ndarray) -> np.ndarray:
    """The log of the mean and of the peak power in each of 48 logarithmic frequency bins."""
    size = max(8192, 2 * len(flux))  # padded, so that every bin holds a frequency
    power = np.abs(np.fft.rfft((flux - flux.mean()) * np.hanning(len(flux)), size)) ** 2 / len(flux)
    edges = np.rint(_SPECTRUM_EDGES * size).astype(int)
    means = np.add.reduceat(power[: edges[-1]], edges[:-1]) / np.diff(edges)
    return np.log10(
        np.concatenate([means, np.maximum.reduceat(power[: edges[-1]], edges[:-1])]) + 1e-12
    )


def described(
    prepared: Sharded, stars: pd.DataFrame, describe: Callable[[np.ndarray], np.ndarray]
) -> pd.DataFrame:
    """What `describe` makes of each star's flux, averaged over its quarters, as embeddings."""
    ids, spectra = [], []
    for curves in only_of(prepared, stars["source_id"]):
        ids += list(curves.source_id)
        spectra += [describe(curves.points(index)[1]) for index in range(len(curves))]
    means = pd.DataFrame(spectra, dtype=np.float32).groupby(np.array(ids)).mean()
    return pd.DataFrame({"source_id": means.index, "embedding": list(means.to_numpy())})


def predict_rivals(
    embeddings: pd.DataFrame,
    prepared: Sharded,
    stars: pd.DataFrame,
    window: int,
    settings: HeadSettings,
    threads: int,
) -> pd.DataFrame:
    """Test predictions of each representation and method, for class and log g.

    For class it adds cross-validated predictions of every held-out star, with the first penalty,
    since on a small set the test stars alone say little.
    """
    unseen = for_tasks(stars)
    raw, spectra = (
        raw_windows(prepared, unseen, window),
        described(prepared, unseen, power_spectrum),
    )
    rivals = [
        ("embedding", embeddings, False, ["mlp"]),
        ("embedding + amplitude", embeddings, True, ["mlp"]),
        ("raw windows", raw, False, ["mlp", "forest", "boosting", "pca"]),
        ("power spectrum", spectra, False, ["mlp", "forest"]),
        ("power spectrum + amplitude", spectra, True, ["mlp", "forest"]),
        ("hand-made features", described(prepared, unseen, space_features), True, ["forest"]),
    ]
    parts = []
    for task in sorted({"class", "logg"} & set(feasible_tasks(stars))):
        for name, table, amplitude, methods in rivals:
            sources = with_vectors(held_out(stars, task), table, amplitude)
            for method in methods:
                head, named = (
                    Table6Head(task, method, settings, threads),
                    {"task": task, "representation": name, "method": method},
                )
                parts.append(_as_text(head.test(*sources), scheme="test", **named))
                if task == "class":
                    parts.append(
                        _as_text(
                            head.cross_validate(*sources, settings.penalties[0]),
                            scheme="cv",
                            **named,
                        )
                    )
    return pd.concat(parts)


def star_maps(
    embeddings: pd.DataFrame, prepared: Sharded, stars: pd.DataFrame, window: int, **umap: Any
) -> pd.DataFrame:
    """UMAPs of raw windows and of embeddings, for class and for log g."""
    raw, maps = raw_windows(prepared, embeddings, window, only_first=True), []
    for task in sorted({"class", "logg"} & set(feasible_tasks(stars))):
        own = held_out(stars, task)[["source_id", "class", "logg"]]
        for name, table in (("raw windows", raw), ("embeddings", embeddings)):
            placed = project(own.merge(table), **umap).merge(own)
            maps.append(placed.assign(task=task, representation=name))
    return pd.concat(maps)
