"""The files behind each table and figure of the split-half paper."""

from typing import Any

from twinlight.paper.items import ITEMS
from twinlight.pipeline.plan import Files, Plan, Unsupported
from twinlight.pipeline.variants import (
    ABLATIONS,
    JOINT,
    MAIN,
    MODALITIES,
    PAPER,
    canonical,
    cleaning,
)

_SIMPLE = {
    "facts": "facts.json",
    "labels": "split.parquet",
    "curves": "clean/main/curves",
    "history": "models/main/history.csv",
    "embeddings": "embeddings/main.parquet",
    "properties": "properties.parquet",
    "map": "map.parquet",
    "predictions": "predictions.parquet",
    "rivals": "rival_predictions.parquet",
    "bands": "band_predictions.parquet",
}
_NEED_CLASSES = {
    "classes",
    "predictions",
    "rivals",
    "bands",
    "modalities",
    "sizes",
    "grids",
    "ablations",
}


class SplitHalfPlan(Plan):
    """For the items of Madarász et al."""

    items = ITEMS

    def _variants(self, key: str, names: dict[Any, str], pattern: str = "cv/{}.parquet") -> Files:
        """One file for each row of a table, under the key `<key>:<row>`."""
        return {
            f"{key}:{row}": self._path(pattern.format(canonical(self.config, self.dataset, name)))
            for row, name in names.items()
        }

    def band_embeddings(self) -> Files:
        facts = self.facts_of(self.dataset)
        is_joint = cleaning(self.config, self.dataset, MAIN) == JOINT
        names = {
            band: MAIN if band == facts["band"] and not is_joint else f"band-{band}"
            for band in facts["compared_bands"]
        }
        return self._variants("bands", names, "embeddings/{}.parquet")

    def _files(self, need: str) -> Files:
        dataset, facts = self.config.datasets[self.dataset], self.facts_of(self.dataset)
        sweeps = self.config.stages(self.dataset).sweeps
        grids = {count: f"grid-{count}" for count in sorted(sweeps.frequencies)}
        if need in _NEED_CLASSES and len(facts["classes"]) < 2:
            raise Unsupported("it needs labels with at least two classes")
        match need:
            case "bands" if len(facts["compared_bands"]) < 2:
                raise Unsupported("it needs labelled sources in more than one band")
            case "predictions" | "rivals" if not facts["splits"].get("test"):
                raise Unsupported("it needs a test split")
            case "classes":
                return {}
            case "available":
                return {need: self._path("download/plan.json")} if dataset.archive else {}
            case "model":
                name = canonical(self.config, self.dataset, PAPER)
                return {need: self._path(f"models/{name}/model.json")}
            case "modalities":
                return self._variants(need, MODALITIES)
            case "sizes":
                return self._variants(
                    need, {size: f"size-{size}" for size in sweeps.embedding_sizes}
                )
            case "grids":
                return self._variants(need, grids)
            case "histories":
                return self._variants(need, grids, "models/{}/history.csv")
            case "ablations":
                return self._variants(need, {MAIN: PAPER} | {name: name for name in ABLATIONS})
            case "simbad":
                if dataset.simbad and facts["positions"]:
                    return {need: self._path("simbad.parquet")}
                if facts["simbad_types"]:
                    return {need: self._path("split.parquet")}
                raise Unsupported(
                    "it needs SIMBAD types: a label column simbad_type, or positions and the "
                    "setting simbad"
                )
            case "recovery" | "recovery_curves":
                sample = dataset.period_sample or self.dataset
                if not self.facts_of(sample)["periods"]:
                    raise Unsupported(
                        "it needs reference periods: a label column period, or a period_sample"
                    )
                return {
                    need: self._path("periods.parquet" if need == "recovery" else "curves", sample)
                }
            case "yso":
                if not dataset.yso_sample:
                    raise Unsupported("it needs a yso_sample")
                return {
                    name: self._path(_SIMPLE[name], dataset.yso_sample)
                    for name in ("map", "properties")
                }
        return {need: self._path(_SIMPLE[need])}

    def source_of(self, name: str) -> str:
        """The dataset that an item describes, which may be one of the samples."""
        dataset, needs = self.config.datasets[self.dataset], ITEMS[name].inputs.split()
        sample = (
            dataset.yso_sample
            if "yso" in needs
            else dataset.period_sample
            if "recovery" in needs
            else None
        )
        return sample or self.dataset
