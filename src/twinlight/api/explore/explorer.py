"""Looking: the map, its sources, its lists, and new light curves beside them."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

import pandas as pd

from twinlight.analysis.colours import map_styles
from twinlight.analysis.projection import place
from twinlight.api.classifying import catalogue_rows
from twinlight.api.embedding import Embedding
from twinlight.api.explore import queues
from twinlight.api.explore.catalogue import Catalogue
from twinlight.api.explore.plots import plot_data, small_plot
from twinlight.api.explore.star import Answer, classification, records, space_answer
from twinlight.api.explore.uploads import Upload, columns_of, read_upload
from twinlight.api.fetching import fetch_star
from twinlight.api.queries import beside_ids
from twinlight.archives.connect import Archives
from twinlight.archives.watch import Watch
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.curves.bands import mission
from twinlight.curves.container import Curves
from twinlight.curves.space import from_space, names_a_mission
from twinlight.io.embeddings import BRIEF, vectors_of
from twinlight.io.meanings import meanings_of
from twinlight.io.rows import Columns
from twinlight.models.encoder import Encoder

_NEIGHBOURS, _MOST_NAMES, _MOST_LEFT_OUT = 10, 160, 1000
_CLASS_COLUMNS = ("class", "predicted_class")


@dataclass
class Explorer:
    model: Encoder
    catalogue: Catalogue | None
    space_model: Encoder
    archives: Archives
    band: str | None = None
    flare_threshold: float | None = None
    _busy: Lock = field(default_factory=Lock)  # torch's thread count belongs to the process

    @property
    def mapped(self) -> Catalogue:
        if not self.catalogue:
            raise TwinlightError("There is no map. Start twinlight serve with some light curves.")
        return self.catalogue

    def _listed(self, key: str, table: pd.DataFrame, **more: object) -> Answer:
        return {key: records(table), "simulated": bool(self.model.dataset.get("simulated"))} | more

    def summary(self) -> Answer:
        """The number of sources, what is known of them, and what the models were trained on."""
        own = self.catalogue
        return {
            "sources": len(own.known) if own else 0,
            "left_out": len(own.lookalikes.left_out) if own else 0,
            "columns": list(own.sources) if own else [],
            "own_columns": list(own.own_names.values()) if own else [],
            "model": self.model.dataset,
            "falco": self.space_model.dataset,
        }

    def map(self) -> Answer:
        """Every source's id and position, and each column to colour by."""
        sources, colours = self.mapped.sources, dict[str, Answer]()
        classes = {
            name for _, own in sources.filter(_CLASS_COLUMNS).items() for name in own.unique()
        }
        for name, column in sources.iloc[:, 3:].items():
            if pd.api.types.is_numeric_dtype(column):
                values = json.loads(column.to_json(orient="values", double_precision=6))
                plain = name.removeprefix("catalog_")
                colours[name] = {"values": values, "unit": meanings_of([plain])[plain].unit}
            elif len(names := set(column.unique())) <= _MOST_NAMES or name in _CLASS_COLUMNS:
                styles = map_styles(classes if name in _CLASS_COLUMNS else names)
                shown = {own: style for own, style in styles.items() if own in names}
                colours[name] = {
                    "codes": pd.Index(list(shown)).get_indexer(column).tolist(),
                    "names": list(shown),
                    "palette": [colour for colour, _ in shown.values()],
                    "shapes": [shape for _, shape in shown.values()],
                }
        x, y = sources[["x", "y"]].to_numpy(float).round(3).T.tolist()
        return {"ids": sources["source_id"].to_list(), "x": x, "y": y, "colours": colours}

    def left_out(self, text: str = "") -> dict[str, str]:
        """Why each source is not on the map, of the first thousand whose id contains `text`."""
        wanted, reasons = text.strip().lower(), self.mapped.lookalikes.left_out
        found = [name for name in reasons if wanted in name.lower()]
        return {name: reasons[name] for name in found[:_MOST_LEFT_OUT]}

    def search(self, text: str, count: int = 20) -> Answer:
        """Sources whose id, or any of the user's columns, contains `text` in any letter case."""
        rows = queues.matching(self.mapped, text)
        found = self.mapped.sources.iloc[rows[:count]]
        return self._listed("sources", found, total=len(rows), left_out=self.left_out(text))

    def _neighbours(self, near: pd.DataFrame) -> Answer:
        rows = self.mapped.lookalikes.ids.get_indexer_for(near["source_id"])
        facts = self.mapped.sources.iloc[rows].assign(distance=near["distance"].to_numpy())
        return self._listed("neighbours", facts)

    def similar(self, source_id: str, count: int = _NEIGHBOURS) -> Answer:
        """The sources nearest to one on the map, by distance between embeddings."""
        return self._neighbours(self.mapped.lookalikes.of_source(source_id, count))

    def outliers(self, count: int = 20) -> Answer:
        """The sources furthest from all others. A typical one has an `outlier_score` of 1."""
        rows = queues.oddest(self.mapped)
        return self._listed("sources", self.mapped.sources.iloc[rows[:count]], total=len(rows))

    def audit(self, count: int = 20) -> Answer:
        """Labelled sources whose neighbours mostly have another label, worst first."""
        found = queues.doubted(self.mapped)
        listed = beside_ids(self.mapped.lookalikes.table, found[:count])
        return self._listed("sources", listed, total=len(found))

    def rows(self, source_ids: list[str], folds: bool = False) -> Answer:
        """Some sources as a list shows them; with `folds`, each with some of its points."""
        own = self.mapped
        numbers = [own.lookalikes.row_of(name) for name in source_ids]
        answer = self._listed("sources", own.sources.iloc[numbers])
        for row in answer["sources"] if folds else ():
            raw = own.curves.get(row["source_id"])
            row["bands"] = small_plot(raw) if raw else []
        return answer

    def _space_answer(self, raw: Curves | None) -> Answer:
        if not (raw and (any(map(names_a_mission, raw.bands)) or from_space(raw).any())):
            return {}
        with self._busy:
            return {"falco": space_answer(self.space_model, raw, self.flare_threshold)}

    def source(self, source_id: str, plots: bool = True) -> Answer:
        """All that is known of one source on the map: class probabilities, period, neighbours."""
        own = self.mapped
        row, raw = [own.lookalikes.row_of(source_id)], own.curves.get(source_id)
        (facts,), (said,) = records(own.sources.iloc[row]), records(own.answers.iloc[row])
        return {
            "source": facts,
            "model": classification(self.model, own.head, said),
            "plots": plot_data(raw, facts.get("period")) if raw and plots else None,
            **self.similar(source_id),
            **self._space_answer(raw),
        }

    def _placed(self, table: pd.DataFrame) -> dict[str, Answer]:
        """For each row of new embeddings, as `source` gives it but for the plots."""
        known, vectors, sources = self.catalogue, vectors_of(table), {}
        head = known.head if known else self.model.heads.get("classifier")
        brief = (said := catalogue_rows(head, table)).filter(["source_id", *BRIEF])
        if known:
            spots = known.known[["x", "y"]].to_numpy()
            brief[["x", "y"]] = place(known.lookalikes.neighbours, spots, vectors)
        for facts, row, vector in zip(records(brief), records(said), vectors, strict=True):
            own = {"source": facts, "model": classification(self.model, head, row)}
            if known:
                own |= self._neighbours(known.lookalikes.near([""], vector[None], _NEIGHBOURS))
            sources[facts["source_id"]] = own
        return sources

    def _answers(self, upload: Upload, problems: dict[str, str]) -> Answer:
        made = Embedding(self.model, self.band, None, True)
        with self._busy:
            for raw in upload.curves:
                made.add(raw)
        sources = self._placed(made.table()) if made.count else {}
        placed, left_out = [own["source"] for own in sources.values()], made.dropped | problems
        for name, reason in left_out.items():
            sources.setdefault(name, {"source": {"source_id": name}, "reason": reason})
        for name, own in sources.items():
            own |= self._space_answer(upload.curves_of(name))
        if not placed and all("reason" in own.get("falco", own) for own in sources.values()):
            listed = "; ".join(f"{name}: {why}" for name, why in list(left_out.items())[:20])
            raise TwinlightError(f"No source can be embedded. {listed}.")
        return {"sources": list(sources.values()), "placed": placed, "left_out": left_out}

    def uploaded(self, upload: Upload, source_id: str | None = None, plots: bool = True) -> Answer:
        """The answer for one of an upload's sources, or its first, beside those for all."""
        if "error" in upload.answer:
            raise TwinlightError(upload.answer["error"])
        sources = upload.answer["sources"]
        chosen = [own for own in sources if source_id in (None, own["source"]["source_id"])]
        if not chosen:
            raise TwinlightError(f"{upload.name} has no source {source_id}.")
        facts = chosen[0]["source"]
        raw = upload.curves_of(facts["source_id"]) if plots else None
        drawn = plot_data(raw, facts.get("period")) if raw else None
        return upload.answer | chosen[0] | {"plots": drawn}

    def read(self, upload: Upload, columns: Columns = None, keep_flagged: bool = False) -> None:
        """Give an upload the answer for its file, or the error."""
        assert upload.file
        answer: Answer = {"found": columns_of(upload.file), "chosen": dict(columns or {})}
        answer["keep_flagged"] = keep_flagged
        try:
            upload.curves, answer["read"] = read_upload(upload.file, columns, keep_flagged)
            answer |= self._answers(upload, answer["read"]["unreadable"])
        except TwinlightError as error:
            answer["error"] = str(error).replace(str(upload.file), upload.name)
        upload.answer = answer

    def analyse(self, file: AnyPath, plots: bool = True, columns: Columns = None) -> Answer:
        """Place a file's sources on the map, and give each one's class and neighbours."""
        self.read(upload := Upload(str(file), Path(file)), columns)
        return self.uploaded(upload, None, plots)

    def fetched(self, number: str, watch: Watch) -> Upload:
        """Class, log g and flares of a Kepler star, from the cache or else downloaded from MAST."""
        if not (match := re.fullmatch(r"(?i)\s*(?:kic|kplr)?\s*0*([1-9][0-9]{0,8})\s*", number)):
            raise TwinlightError(f"{number[:40]!r} is not a KIC number, such as 757076.")
        raw = self.catalogue.curves.get(match[1]) if self.catalogue else None
        if not (raw and "Kepler" in map(mission, raw.bands)):
            raw = watch.wait_for(lambda: fetch_star(match[1], "kepler", self.archives.under(watch)))
        upload = Upload(f"KIC {match[1]}", curves=[raw])
        upload.answer = self._answers(upload, {})
        return upload
