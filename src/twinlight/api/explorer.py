"""The operations that the page, the JSON API and the MCP tools share. Each returns plain data."""

import json
import re
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

import pandas as pd

from twinlight.analysis.answers import CONSTANT, answers, probability_column
from twinlight.analysis.colours import class_styles
from twinlight.analysis.outliers import disagreements
from twinlight.analysis.projection import place
from twinlight.api.catalogue import Catalogue
from twinlight.api.embedding import Embedding
from twinlight.api.loading import load
from twinlight.api.plots import plot_data
from twinlight.api.queries import beside_ids
from twinlight.archives.connect import Archives
from twinlight.archives.mast import STAMPS, Mast
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.core.run import Run
from twinlight.curves.bands import mission
from twinlight.curves.container import Curves
from twinlight.io.embeddings import BRIEF, vectors_of
from twinlight.io.read import Reading
from twinlight.models.encoder import Encoder

MOST_SOURCES, MOST_ROWS = 200, 5_000_000  # in one file to analyse
_NEIGHBOURS = 10

Answer = dict[str, Any]


def _records(table: pd.DataFrame) -> list[Answer]:
    """With null for NaN."""
    return list(json.loads(table.to_json(orient="records")))


def classification(model: Encoder, row: pd.DataFrame) -> Answer:
    """What a model makes of a row of embeddings, and what it was trained on."""
    answer = {
        "trained_on": model.dataset.get("name"),
        "simulated": bool(model.dataset.get("simulated")),
    }
    if head := model.heads.get("classifier"):
        (found,) = _records(answers(head, row))
        names = {probability_column(name): name for name in (*head.facts["classes"], CONSTANT)}
        odds = {names[key]: found.pop(key) for key in names.keys() & found.keys()}
        answer |= found | {
            "probabilities": dict(sorted(odds.items(), key=lambda own: (-own[1], own[0])))
        }
    return answer


def analyse_star(model: Encoder, raw: Curves) -> Answer:
    """`classification`, and whatever else the model measures; or the `reason` that it cannot."""
    table = model.embed(raw)
    if table.empty:
        return {"reason": table.attrs["dropped"][raw.source_id[0]]}
    answer = (
        classification(model, table)
        | _records(model.estimates(table, raw).filter(["logg"]).assign(_=0))[0]
    )
    flares = model.flares(raw)
    return answer if flares is None else answer | {"flares": _records(flares)}


def kepler_model(named: str | None, model: Encoder) -> Encoder | None:
    """The model for Kepler's stars: the one named, or one that the same run trained, or `model`."""
    run = Run.find(model.folder.parent) if model.folder else None
    beside = run.falco_model if run and run.falco_model.is_dir() else None
    found = load(folder) if (folder := named or beside) else model
    if named and "Kepler" not in found.missions:
        raise TwinlightError(f"--falco {named} is not a FALCO model. Give results/falco/model.")
    return found if "Kepler" in found.missions else None


@dataclass
class Explorer:
    model: Encoder
    catalogue: Catalogue | None
    kepler_model: Encoder | None
    archives: Archives
    band: str | None = None
    _busy: Lock = field(default_factory=Lock)  # torch's thread count belongs to the process

    @property
    def _mapped(self) -> Catalogue:
        if not self.catalogue:
            raise TwinlightError("There is no map. Start twinlight serve with some light curves.")
        return self.catalogue

    def _listed(self, key: str, table: pd.DataFrame) -> Answer:
        return {key: _records(table), "simulated": bool(self.model.dataset.get("simulated"))}

    def summary(self) -> Answer:
        """The number of sources, what is known of them, and what the models were trained on."""
        sources = self.catalogue.sources if self.catalogue else pd.DataFrame()
        left_out = (
            self.catalogue.lookalikes.table.attrs.get("dropped", {}) if self.catalogue else {}
        )
        return {
            "sources": len(sources),
            "left_out": len(left_out),
            "columns": list(sources.columns),
            "model": self.model.dataset,
            "falco": self.kepler_model and self.kepler_model.dataset,
        }

    def map(self) -> Answer:
        """Every source's id and position, and each column to colour by."""
        sources, colours = self._mapped.sources, {}
        for name, column in sources.iloc[:, 3:].items():
            if pd.api.types.is_numeric_dtype(column):
                colours[name] = {
                    "values": json.loads(column.to_json(orient="values", double_precision=5))
                }
            else:
                styles = class_styles(set(column) - {"unknown"}, {})
                palette = {own: style["color"] for own, style in styles.items()}
                palette |= {
                    own: grey
                    for own, grey in (("unknown", "#222222"), ("", "#C8C8C8"))
                    if (column == own).any()
                }
                codes = pd.Index(list(palette)).get_indexer(column).tolist()
                colours[name] = {
                    "codes": codes,
                    "names": list(palette),
                    "palette": list(palette.values()),
                }
        x, y = sources[["x", "y"]].to_numpy(float).round(3).T.tolist()
        return {"ids": sources["source_id"].to_list(), "x": x, "y": y, "colours": colours}

    def search(self, text: str, count: int = 20) -> Answer:
        """Sources whose id contains `text`, in any letter case; the shortest ids first."""
        sources = self._mapped.sources
        found = sources[sources["source_id"].str.contains(text.strip(), case=False, regex=False)]
        return self._listed(
            "sources", found.loc[found["source_id"].str.len().nsmallest(count).index]
        )

    def _with_facts(self, near: pd.DataFrame) -> pd.DataFrame:
        facts = self._mapped.sources.iloc[
            self._mapped.lookalikes.ids.get_indexer_for(near["source_id"])
        ]
        return facts.assign(distance=near["distance"].to_numpy())

    def similar(self, source_id: str, count: int = _NEIGHBOURS) -> Answer:
        """The sources nearest to one on the map, by distance between embeddings."""
        return self._listed(
            "neighbours", self._with_facts(self._mapped.lookalikes.of_source(source_id, count))
        )

    def outliers(self, count: int = 20) -> Answer:
        """The sources furthest from all others. A typical one has an `outlier_score` of 1."""
        if "outlier_score" not in self._mapped.sources:
            raise TwinlightError("Outliers need at least 3 sources.")
        return self._listed("sources", self._mapped.sources.nlargest(count, "outlier_score"))

    def audit(self, count: int = 20) -> Answer:
        """Labelled sources whose neighbours mostly have another label, worst first."""
        if "class" not in self._mapped.sources:
            raise TwinlightError("An audit needs labels. Start twinlight serve with --labels.")
        classes = self._mapped.sources["class"].to_numpy(object)
        known = self._mapped.lookalikes
        doubted = disagreements(known.vectors, classes)[:count]
        return self._listed("sources", beside_ids(known.table, doubted))

    def export(self, source_ids: list[str]) -> pd.DataFrame:
        sources = self._mapped.sources
        return sources[sources["source_id"].isin(source_ids)]

    def _curve_answer(self, raw: Curves | None, period: float | None, plots: bool) -> Answer:
        answer: Answer = {"plots": plot_data(raw, period) if raw and plots else None}
        model = self.kepler_model
        if raw and model and {*map(mission, raw.bands)} & {*model.missions, ""}:
            with self._busy:
                found = analyse_star(model, raw)
            if raw.bands != [""] or "reason" not in found:
                answer["falco"] = found
        return answer

    def source(self, source_id: str, plots: bool = True) -> Answer:
        """All that is known of one source on the map: class probabilities, period, neighbours."""
        row = self._mapped.lookalikes.row_of(source_id)
        (facts,) = _records(self._mapped.sources.iloc[[row]])
        return (
            {
                "source": facts,
                "model": classification(self.model, self._mapped.lookalikes.table.iloc[[row]]),
            }
            | self.similar(source_id)
            | self._curve_answer(self._mapped.curves(source_id), facts.get("period"), plots)
        )

    def _new(self, raw: Curves, plots: bool) -> Answer:
        with self._busy:
            (made := Embedding(self.model, self.band, None, True)).add(raw)
        table = made.table()
        dropped, placed = made.dropped, table.filter(["source_id", *BRIEF])
        first = table["source_id"].iloc[0] if len(table) else raw.source_id[0]
        answer: Answer = {"left_out": dropped, "source": {"source_id": first}}
        if len(table):
            vectors = vectors_of(table)
            if self.catalogue:
                known, spots = (
                    self.catalogue.lookalikes,
                    self.catalogue.sources[["x", "y"]].to_numpy(),
                )
                placed[["x", "y"]] = place(known.neighbours, spots, vectors)
                answer |= self._listed(
                    "neighbours", self._with_facts(known.near([first], vectors[:1], _NEIGHBOURS))
                )
            records = _records(placed)
            answer |= {
                "placed": records,
                "source": records[0],
                "model": classification(self.model, table[:1]),
            }
        answer |= self._curve_answer(
            raw.select(raw.source_id == first), answer["source"].get("period"), plots
        )
        if table.empty and "reason" in answer.get("falco", {"reason": ""}):
            raise TwinlightError(
                f"{first} cannot be embedded: {dropped.get(first, 'no usable rows')}."
            )
        return answer

    def analyse(self, file: AnyPath, plots: bool = True) -> Answer:
        """Place a file's sources on the map, and give the first one's class and neighbours."""
        raw, *others = Reading(file, most_rows=MOST_ROWS).batches(MOST_ROWS + 1)
        if others:
            raise TwinlightError(f"{file} holds several kinds of value or of time. Give one file.")
        if (count := len(set(raw.source_id))) > MOST_SOURCES:
            raise TwinlightError(
                f"The file has {count:,} sources, and this takes {MOST_SOURCES}. Use twinlight "
                "classify, or give the file to twinlight serve."
            )
        return self._new(raw, plots)

    def kic(self, number: str, plots: bool = True) -> Answer:
        """Class, log g and flares of a Kepler star, from the cache or else downloaded from MAST."""
        if not (match := re.fullmatch(r"(?i)\s*(?:kic|kplr)?\s*0*([1-9][0-9]{0,8})\s*", number)):
            raise TwinlightError(f"{number[:40]!r} is not a KIC number, such as 757076.")
        raw = self.catalogue and self.catalogue.curves(match[1])
        if raw and "Kepler" in map(mission, raw.bands):
            return self._new(raw, plots)
        raw = Mast(self.archives.service("mast")).download([match[1]], range(len(STAMPS)))
        if not len(raw):
            raise TwinlightError(f"MAST has no long-cadence light curve of KIC {match[1]}.")
        return self._new(raw, plots)
