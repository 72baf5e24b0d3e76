"""What the models say of one star."""

import json
from typing import Any

import pandas as pd

from twinlight.analysis.answers import CONSTANT, probability_column
from twinlight.api.classifying import catalogue_rows
from twinlight.api.embedding import Embedding
from twinlight.api.loading import load
from twinlight.core.errors import TwinlightError
from twinlight.core.run import Run
from twinlight.curves.container import Curves
from twinlight.models.encoder import Encoder
from twinlight.models.head import Head
from twinlight.models.location import SPACE_MODEL

Answer = dict[str, Any]  # not by `type`, or MCP would wrap each answer in another

_SAID = (
    *("class", "probability", "nearest_class", "novelty", "vsx_type"),
    *("family", "family_probability", "flags", "logg", "logg_error"),
)


def records(table: pd.DataFrame) -> list[Answer]:
    """With null for NaN."""
    return list(json.loads(table.to_json(orient="records")))


def classification(model: Encoder, head: Head | None, row: Answer) -> Answer:
    """From a row of the catalogue, with what the model was trained on."""
    facts = model.dataset
    answer = {"trained_on": facts.get("name"), "simulated": bool(facts.get("simulated"))}
    answer |= {name: row[name] for name in _SAID if name in row}
    if head:
        names = (*head.facts["classes"], CONSTANT)
        odds = {name: row[key] for name in names if (key := probability_column(name)) in row}
        answer["probabilities"] = dict(sorted(odds.items(), key=lambda own: (-own[1], own[0])))
    return answer


def space_answer(model: Encoder, raw: Curves, flare_threshold: float | None) -> Answer:
    """`classification` with any `flares` that were looked for; or the `reason` for no answer."""
    (made := Embedding(model, None, None, True, flare_threshold)).add(raw)
    if not made.count:
        return {"reason": made.dropped[raw.source_id[0]]}
    head, flares = model.heads.get("classifier"), made.flares()
    answer = classification(model, head, records(catalogue_rows(head, made.table()))[0])
    return answer if flares is None else answer | {"flares": records(flares)}


def space_model(named: str | None, model: Encoder) -> Encoder:
    """The one named, or one that the same run trained, or `model` if it suits, or `kepler`."""
    run = Run.find(model.folder.parent) if model.folder else None
    beside = run.falco_model if run and run.falco_model.is_dir() else None
    found = load(folder) if (folder := named or beside) else model
    if named and "Kepler" not in found.missions:
        raise TwinlightError(f"--falco {named} is not a FALCO model. Give results/falco/model.")
    return found if "Kepler" in found.missions else load(SPACE_MODEL)
