"""The files behind each table and figure of the split-half paper."""

from typing import Any, ClassVar

from twinlight.papers.splithalf.variants import ABLATIONS, MAIN, MODALITIES, PAPER
from twinlight.papers.target import SPLIT_HALF, Target, targets
from twinlight.workflow.place import Place
from twinlight.workflow.plans.base import Files, Plan, Unsupported

_SCORED = {"scoring", "scored_predictions", "rivals"}
_NEED_CLASSES = {"classes", "bands", "modalities", "sizes", "grids", "ablations"}


def reported_kepler(place: Place) -> list[Place]:
    """The Kepler sample whose results join this dataset's report and comparison, as a list."""
    sample = place.origin.kepler_sample
    return [place.at(dataset=sample)] if sample and place.config.with_falco else []


class SplitHalfPlan(Plan):
    """A need that is not named here is the work product of that name."""

    paper = SPLIT_HALF
    described: ClassVar = {
        **dict.fromkeys(("classes", "predictions"), "classes"),
        "bands": "classes, in 2 or 3 bands; a model for each",
        "modalities": "classes; 2 more models",
        "sizes": "classes; a model for each size",
        "grids": "classes; a model for each grid, timed, so use an idle machine",
        "ablations": "classes; 7 more models",
        "simbad": "SIMBAD types",
        "recovery": "reference periods",
        "yso": "a `yso_sample`; 1 more model",
    }

    def _variants(self, key: str, names: dict[Any, str], product: str = "cv.predictions") -> Files:
        """One file for each row of a table, under the key `<key>:<row>`."""
        return {
            f"{key}:{row}": self.place.path(product, variant=self.place.canonical(name))
            for row, name in names.items()
        }

    def band_embeddings(self) -> Files:
        facts, is_joint = self.place.facts(), self.place.settings.sees_every_band
        names = {
            band: MAIN if band == facts["band"] and not is_joint else f"band-{band}"
            for band in facts["compared_bands"]
        }
        return self._variants("bands", names, "embeddings")

    def _check_scoring(self) -> None:
        facts = self.place.facts("split_facts")
        if facts["classes"] < 2:
            raise Unsupported("it needs labels with at least two classes")
        if not facts["tested"]:
            raise Unsupported("it needs a test split, and so four or more labels in some class")

    def _check_offer(self, target: Target) -> None:
        if "predictions" in target.needs.split():
            self._check_scoring()

    def _files(self, need: str) -> Files:
        place, origin, sweeps = self.place, self.place.origin, self.place.settings.sweeps
        grids = {count: f"grid-{count}" for count in sorted(sweeps.frequencies)}
        if need in _SCORED:
            self._check_scoring()
        if need in _NEED_CLASSES and len(place.facts()["classes"]) < 2:
            raise Unsupported("it needs labels with at least two classes")
        match need:
            case "bands" if len(place.facts()["compared_bands"]) < 2:
                raise Unsupported("it needs labelled sources in more than one band")
            case "classes" | "scoring":
                return {}
            case "scored_predictions":
                return place.paths("predictions")
            case "labels":
                return {need: place.path("split")}
            case "available":
                return {need: place.path("download.plan")} if origin.archive else {}
            case "clean":
                return place.paths("clean", variant=PAPER)
            case "model":
                return place.paths("model weights", variant=place.canonical(PAPER))
            case "modalities":
                return self._variants(need, MODALITIES)
            case "sizes":
                return self._variants(need, {own: f"size-{own}" for own in sweeps.embedding_sizes})
            case "grids":
                return self._variants(need, grids)
            case "histories":
                return self._variants(need, grids, "history")
            case "ablations":
                return self._variants(need, {MAIN: PAPER} | {name: name for name in ABLATIONS})
            case "simbad":
                if origin.simbad and place.facts()["positions"]:
                    return place.paths("simbad")
                if place.facts()["simbad_types"]:
                    return {need: place.path("split")}
                raise Unsupported(
                    "it needs SIMBAD types: a label column simbad_type, or positions and the "
                    "setting simbad"
                )
            case "recovery" | "recovery_curves":
                sample = place.at(dataset=origin.period_sample or place.dataset)
                if not sample.facts()["periods"]:
                    raise Unsupported(
                        "it needs reference periods: a label column period, or a period_sample"
                    )
                return {need: sample.path("recovery" if need == "recovery" else "curves")}
            case "yso":
                if not origin.yso_sample:
                    raise Unsupported("it needs a yso_sample")
                return place.paths("map properties", dataset=origin.yso_sample)
        return place.paths(need)

    def source_of(self, name: str) -> str:
        origin, needs = self.place.origin, targets()[name].needs.split()
        samples = {"yso": origin.yso_sample, "recovery": origin.period_sample}
        return next((own for need in needs if (own := samples.get(need))), self.place.dataset)
