"""Vetting: queues, verdicts, a classifier that learns from them, and the catalogue that results."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from twinlight.analysis.answers import CONSTANT
from twinlight.analysis.classifier import UNKNOWN, fit_classifier
from twinlight.analysis.trust import cross_validated_scores
from twinlight.analysis.vetting import taught_classes, verdicts_for, with_verdicts
from twinlight.api.classifying import with_own_columns
from twinlight.api.explore.explorer import Explorer
from twinlight.api.explore.queues import Queue, rows_of
from twinlight.api.explore.star import Answer, records
from twinlight.api.outputs import write_result
from twinlight.core.errors import TwinlightError
from twinlight.core.parallel import usable_cores
from twinlight.io.labels import is_no_label
from twinlight.io.verdicts import ACCEPTED, RELABELLED, Record, Verdicts


@dataclass
class Bench:
    explorer: Explorer
    verdicts: Verdicts
    scores: list[Answer] | None = None  # of the refitted classifier, while it is in use

    def _said(self) -> pd.DataFrame:
        return verdicts_for(self.explorer.mapped.known["source_id"], self.verdicts.table())

    def _classes(self) -> list[str]:
        """Every class that the model, the labels or the verdicts have."""
        own = self.explorer.mapped
        heads = filter(None, (own.head, self.explorer.model.heads.get("classifier")))
        names = {name for head in heads for name in head.facts["classes"]} | {CONSTANT}
        names |= {*own.labels.unique(), *(row["class"] for row in self.verdicts.records().values())}
        return sorted(names - {""}, key=str.casefold)

    def listed(self) -> Answer:
        """Every verdict so far, the file that holds them, and any refitted classifier's scores."""
        return {
            "verdicts": list(self.verdicts.records().values()),
            "file": str(self.verdicts.path),
            "classes": self._classes(),
            "scores": self.scores,
        }

    def queue(self, queue: Queue, count: int | None = None) -> Answer:
        """The ids of a queue, in order, and its `total` length."""
        rows = rows_of(self.explorer.mapped, queue, self._said())
        ids = self.explorer.mapped.lookalikes.ids[rows[:count]].to_list()
        left_out = self.explorer.left_out(queue.text) if queue.kind == "search" else {}
        return {"ids": ids, "total": len(rows), "left_out": left_out}

    def _standing_class(self, row: int) -> str:
        """What there is to accept: the user's label, or else the classifier's answer."""
        own = self.explorer.mapped
        said = own.answers["class"].iloc[row] if own.head else UNKNOWN
        return str(own.labels.iloc[row] or ("" if said == UNKNOWN else said))

    def judge(self, source_id: str, fields: Record, seen: Record | None = None) -> Answer:
        """Save a source's verdict, class, corrected period or note. What is not given stays."""
        standing = self._standing_class(self.explorer.mapped.lookalikes.row_of(source_id))
        fields = dict(fields)
        if name := " ".join(fields.get("class", "").split()):
            if is_no_label(name):
                raise TwinlightError(f"{name[:40]} stands for no class. Reject the source instead.")
            spelt = {own.casefold(): own for own in self._classes()}
            fields["class"] = spelt.get(name.casefold(), name)
            fields.setdefault("verdict", ACCEPTED if fields["class"] == standing else RELABELLED)
        elif fields.get("verdict") == ACCEPTED:
            fields["class"] = standing
        return {"source_id": source_id, "verdict": self.verdicts.change(source_id, fields, seen)}

    def undo(self, source_id: str | None = None, time: str | None = None) -> Answer:
        """Take back the last change to the verdicts, or the last to one source."""
        return dict(zip(("source_id", "verdict"), self.verdicts.undo(source_id, time), strict=True))

    def refit(self, forget: bool = False) -> Answer:
        """Classify all sources from the labels and verdicts so far; with `forget`, as at first."""
        own, head = self.explorer.mapped, self.explorer.model.heads.get("classifier")
        if not forget:
            classes = taught_classes(own.labels, self._said())
            if classes[is_known := (classes != "").to_numpy()].nunique() < 2:
                raise TwinlightError("Refitting needs verdicts or labels of at least two classes.")
            known = own.lookalikes.vectors[is_known], classes[is_known].to_numpy(object)
            head = fit_classifier(*known, None, own.lookalikes.table[is_known], usable_cores())
        refitted = replace(own, head=head)
        refitted.sources  # noqa: B018 (worked out before any request sees it)
        self.explorer.catalogue = refitted
        self.scores = records(cross_validated_scores(head)) if head and not forget else None
        return {"scores": self.scores}

    def selection(self, source_ids: list[str]) -> pd.DataFrame:
        """As the map has them, with any verdicts."""
        sources, said = self.explorer.mapped.sources, self._said()
        if self.verdicts.records():
            vetted = said[["class", "period"]].add_prefix("vetted_")
            sources = sources.assign(verdict=said["verdict"], **vetted, note=said["note"])
        return sources[sources["source_id"].isin(source_ids)]

    def export(self, out: Path, source_ids: list[str] | None = None) -> Answer:
        """Write the catalogue with the verdicts applied, in the format of the file's suffix."""
        own = self.explorer.mapped
        table = with_verdicts(own.answers, self.verdicts.table())
        table["model"] += " refitted" * bool(self.scores)
        labels = own.known.filter(["class", "simbad_type"])
        table = with_own_columns(table, labels.join(own.own, rsuffix="_2"))
        if source_ids is not None:
            table = table.iloc[[own.lookalikes.row_of(name) for name in source_ids]]
        write_result(table, out)
        return {"file": str(out), "rows": len(table)}
