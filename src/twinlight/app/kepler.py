"""FALCO's application (its Sect. 6): class, log g and flares of one star."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from twinlight.curves.container import Curves
from twinlight.explore.classifier import chances, predict
from twinlight.explore.head import SavedHead
from twinlight.falco.model import FalcoModel
from twinlight.falco.prepare import prepare
from twinlight.falco.windows import cut, window_starts
from twinlight.training.hardware import workers
from twinlight.training.saved import vectors_of

_FLARE_THRESHOLD = 0.5


def classification(model: Any, row: pd.DataFrame) -> dict[str, Any]:
    """What a model of either family makes of a row of embeddings, and what it was trained on."""
    answer = {
        "trained_on": model.dataset.get("name"),
        "simulated": bool(model.dataset.get("simulated")),
    }
    if head := SavedHead.beside(model, "classifier"):
        vectors = vectors_of(row)
        ranked = chances(head, vectors).iloc[0].sort_values(ascending=False).round(4)
        answer |= predict(head, vectors, row.get("amplitude")).to_dict("records")[0] | {
            "probabilities": ranked.to_dict()
        }
    return answer


def _outputs(head: SavedHead, vectors: np.ndarray, log_amplitude: float) -> np.ndarray:
    extra = np.full((len(vectors), int(head.facts["amplitude"])), log_amplitude)
    return np.asarray(head.outputs(np.hstack([vectors, extra]))[:, 0])


def analyse_star(model: FalcoModel, raw: Curves) -> dict[str, Any]:
    """`classification`, with `logg` and `flares` if the model has those heads; or a `reason`."""
    prepared, report = prepare(raw, model.preparing)
    table = model.embed_prepared(prepared)
    if table.empty:
        return {"reason": report["reason"].max() or "no whole window"}
    vectors, window = vectors_of(table), model.settings.network.window
    answer = classification(model, table)
    log_amplitude = float(np.log10(report["amplitude"][report["reason"] == ""].median()))
    if head := SavedHead.beside(model, "logg"):
        answer["logg"] = round(float(_outputs(head, vectors, log_amplitude)[0]), 2)
    if head := SavedHead.beside(model, "flare"):
        starts, _ = window_starts(prepared, window)
        flux, time = cut(prepared.value, starts, window), cut(prepared.time, starts, window)
        with workers() as pool:
            pieces = list(model.window_vectors(flux, [model.layer], pool, head.facts["pooling"]))
        chance = expit(_outputs(head, np.concatenate(pieces)[:, 0], log_amplitude))
        answer["flares"] = [
            {
                "begin": time[row, 0],
                "end": time[row, -1],
                "steepest_rise": time[row, np.diff(flux[row]).argmax() + 1],
                "probability": round(float(chance[row]), 3),
            }
            for row in np.flatnonzero(chance >= _FLARE_THRESHOLD)
        ]
    return answer
