"""Does a window hold a flare? (Sects. 2.2.3 and 4.3)"""

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.curves.cache import Sharded, only_of
from twinlight.curves.container import Curves
from twinlight.models.falco.encoder import FalcoEncoder
from twinlight.models.falco.settings import SHAPES
from twinlight.models.falco.windows import cut, window_starts
from twinlight.models.head import Head
from twinlight.models.machine import Machine
from twinlight.papers.falco.downstream import for_tasks
from twinlight.papers.falco.heads import Table6Head
from twinlight.papers.falco.settings import HeadSettings

FLARE_SHARE = 0.0284  # Table 3
_EMBEDDED_AT_ONCE = 4000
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
    for star, own in rows[rows["source_id"].isin(listed)].groupby("source_id"):
        begin, end = spans[listed[star]].T
        overlap = (begin - _SLACK_DAYS <= own[["end"]].to_numpy()) & (
            end + _SLACK_DAYS >= own[["begin"]].to_numpy()
        )
        rows.loc[own.index, "true"] = overlap.any(axis=1)
    return cut(curves.value, starts, window), rows


def chosen_windows(
    prepared: Sharded, stars: pd.DataFrame, flares: pd.DataFrame, window: int
) -> pd.DataFrame:
    """The held-out windows with a flare, and a draw from those of stars that never flare.

    Each keeps its number among all the held-out stars' windows as its index.
    """
    parts = [flare_windows(own, flares, window)[1] for own in only_of(prepared, stars["source_id"])]
    rows = pd.concat(parts, ignore_index=True).join(
        stars.set_index("source_id")[["role", "has_flares", "log_amplitude"]], on="source_id"
    )
    chosen = []
    for _, own in rows.groupby("role"):
        flaring, quiet = own[own["true"]], own[~own["has_flares"]]
        wanted = round(len(flaring) * (1 - FLARE_SHARE) / FLARE_SHARE)
        chosen += [flaring, quiet.sample(min(wanted, len(quiet)), random_state=0)]
    return pd.concat(chosen).sort_index()


def _values(prepared: Sharded, stars: pd.DataFrame, numbers: pd.Index, window: int) -> np.ndarray:
    parts, first = [], 0
    for curves in only_of(prepared, stars["source_id"]):
        starts, _ = window_starts(curves, window)
        chosen = pd.RangeIndex(first, first := first + len(starts)).isin(numbers)
        parts.append(cut(curves.value, starts[chosen], window))
    return np.concatenate(parts)


def _embedded(
    model: FalcoEncoder,
    windows: np.ndarray,
    rows: pd.DataFrame,
    settings: HeadSettings,
    machine: Machine,
) -> np.ndarray:
    """Written once into one array, which at the paper's size is 28 GB."""
    width = SHAPES[model.settings.network.size].width * (1 + (settings.flare_pooling == "mean_max"))
    vectors, done = np.empty((len(rows), width + settings.amplitude), np.float32), 0
    vectors[:, width:] = rows[["log_amplitude"]]
    with model.running(machine) as pool:
        for part in np.split(windows, range(_EMBEDDED_AT_ONCE, len(rows), _EMBEDDED_AT_ONCE)):
            for piece in model.window_vectors(part, [model.layer], pool, settings.flare_pooling):
                vectors[done : (done := done + len(piece)), :width] = piece[:, 0]
    return vectors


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
    stars, window = for_tasks(stars), model.settings.network.window
    rows = chosen_windows(prepared, stars, flares, window)
    counts = pd.crosstab(rows["true"].map({False: "no flare", True: "flare"}), rows["role"])
    if counts.shape != (2, 2) or counts["task_train"].min() < 2:
        raise TwinlightError(
            "Too few windows hold a listed flare, or no star is free of them. Check that the flare "
            "table's times are in the same system as the light curves', and add stars that never "
            "flare."
        )
    raw, rows = _values(prepared, stars, rows.index, window), rows.reset_index(drop=True)
    head = Table6Head("flare", "mlp", settings, machine.threads or 1)
    of_raw = head.test(raw, rows).assign(representation="raw windows")
    embedded = head.test(_embedded(model, raw, rows, settings, machine), rows)
    predictions = pd.concat([embedded.assign(representation="embedding"), of_raw])
    return predictions, counts.to_dict(), head.saved(pooling=settings.flare_pooling)
