"""Does a window hold a flare? (Sects. 2.2.3 and 4.3)"""

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.curves.cache import Sharded, only_of
from twinlight.curves.container import Curves
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.windows import cut, window_starts
from twinlight.models.head import Head
from twinlight.models.machine import Machine
from twinlight.papers.falco.downstream import held_out
from twinlight.papers.falco.evaluate import with_vectors
from twinlight.papers.falco.heads import Table6Head
from twinlight.papers.falco.settings import HeadSettings

_SLACK_DAYS = 0.005  # catalogues round their times


def flare_windows(
    curves: Curves, flares: pd.DataFrame, window: int
) -> tuple[np.ndarray, pd.DataFrame]:
    """Every window, and its `source_id, begin, end` and whether it overlaps a flare (`true`)."""
    starts, curve = window_starts(curves, window)
    rows = pd.DataFrame(
        {
            "source_id": curves.source_id[curve],
            "begin": curves.time[starts],
            "end": curves.time[starts + window - 1],
        }
    )
    rows = rows.astype({"source_id": "str"}).assign(true=False)
    listed, spans = flares.groupby("source_id").indices, flares[["begin", "end"]].to_numpy()
    for star, own in rows.groupby("source_id"):
        begin, end = spans[listed.get(star, [])].T
        overlap = (begin - _SLACK_DAYS <= own[["end"]].to_numpy()) & (
            end + _SLACK_DAYS >= own[["begin"]].to_numpy()
        )
        rows.loc[own.index, "true"] = overlap.any(axis=1)
    return cut(curves.value, starts, window), rows


def predict_flares(
    model: FalcoEncoder,
    prepared: Sharded,
    stars: pd.DataFrame,
    flares: pd.DataFrame,
    settings: HeadSettings,
    machine: Machine,
) -> tuple[pd.DataFrame, dict[str, dict[str, int]], Head]:
    """Each test window's flare probability, from its embedding and from its raw values; the
    number of windows by role and label; and the head for embeddings."""
    stars = held_out(stars, "flare")[["source_id", "role", "log_amplitude"]]
    raw, embedded = [], []
    with model.running(machine) as pool:
        for curves in only_of(prepared, stars["source_id"]):
            windows, rows = flare_windows(curves, flares, model.settings.network.window)
            vectors = [
                vector[0]
                for piece in model.window_vectors(
                    windows, [model.layer], pool, settings.flare_pooling
                )
                for vector in piece
            ]
            if vectors:
                raw.append(rows.assign(embedding=list(windows)))
                embedded.append(rows.assign(embedding=vectors))
    head, parts, heads = Table6Head("flare", "mlp", settings, machine.threads or 1), [], []
    for name, tables in (("embedding", embedded), ("raw windows", raw)):
        vectors_, rows = with_vectors(
            stars, pd.concat(tables), settings.amplitude and name == "embedding"
        )
        counts = pd.crosstab(rows["true"].map({False: "no flare", True: "flare"}), rows["role"])
        if counts.shape != (2, 2) or counts["task_train"].min() < 2:
            raise TwinlightError(
                "Too few windows hold a listed flare. Check that the flare table's times are in "
                "the same system as the light curves'."
            )
        parts.append(head.test(vectors_, rows).assign(representation=name))
        heads.append(head.saved(pooling=settings.flare_pooling))
    return pd.concat(parts), counts.to_dict(), heads[0]
