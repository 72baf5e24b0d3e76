"""`Run`: the one place that knows the layout of a results folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from twinlight.core.files import AnyPath, read_json
from twinlight.core.model_files import DESCRIPTION, WEIGHTS

MODEL, EMBEDDINGS, FALCO = "model", "embeddings.parquet", "falco"  # among the short names
_RECORD, _WORK = "twinlight-config.json", "results"
RESERVED_NAMES = (FALCO, MODEL, "kepler_labels", "store", "replaced")  # so no dataset's


def _model(folder: str, prefix: str = "") -> dict[str, str]:
    """A model as training leaves it, and once it is finished."""
    return {
        f"{prefix}trained": folder.format("trained"),
        f"{prefix}weights": f"{folder.format('models')}/{WEIGHTS}",
        f"{prefix}model": f"{folder.format('models')}/{DESCRIPTION}",
        f"{prefix}history": f"{folder.format('models')}/history.csv",
    }


# Each work product's place in its dataset's folder. A stage knows one by the name after the dot.
_PRODUCTS = {
    "download.targets": "download/targets.parquet",
    "download.plan": "download/plan.json",
    "download.curves": "download/shards/{shard}.parquet",
    "download.facts": "download/shards/{shard}.json",
    "downloads": "downloads.csv",
    "curves": "curves",
    "labels": "labels.parquet",
    "flares": "flares.parquet",
    "simbad": "simbad.parquet",
    "clean": "clean/{variant}/curves",
    "dropped": "clean/{variant}/dropped.csv",
    "split": "split.parquet",
    "split_facts": "split.json",
    "sources": "training/sources.parquet",
    "sources_and_classes": "training/sources_and_classes.parquet",
    "facts": "facts.json",
    **_model("{}/{{variant}}"),
    "embeddings": "embeddings/{variant}.parquet",
    "part.embeddings": "embeddings/{variant}/{part}.parquet",
    "arrays": "periodograms",
    "classifier": "heads/classifier.safetensors",
    "classifier_scores": "heads/classifier.csv",
    "predictions": "predictions.parquet",
    "cv.predictions": "cv/{variant}.parquet",
    "bands": "band_predictions.parquet",
    "rivals": "rival_predictions.parquet",
    "properties": "properties.parquet",
    "recovery": "periods.parquet",
    "map": "map.parquet",
    "falco.clean": "falco/prepared",
    "falco.segments": "falco/segments.parquet",
    "falco.dropped": "falco/dropped.csv",
    "falco.stars": "falco/stars.parquet",
    "falco.flares": "falco/flares.parquet",
    "falco.facts": "falco/facts.json",
    "falco.sources": "falco/training/sources.parquet",
    "falco.split": "falco/training/split.parquet",
    "falco.classes": "falco/training/classes.parquet",
    "falco.held_out": "falco/training/held_out.parquet",
    **_model("falco/{}/{{gpt}}", "falco."),
    "falco.embeddings": "falco/embeddings/{which}/{gpt}.parquet",
    "falco.predictions": "falco/predictions/{gpt}.parquet",
    "falco.next_value": "falco/next_value.parquet",
    "falco.flare_predictions": "falco/flare_predictions.parquet",
    "falco.flare_counts": "falco/flare_counts.json",
    "falco.rivals": "falco/rival_predictions.parquet",
    "falco.maps": "falco/maps.parquet",
    "falco.catalogue": "falco/logg.csv",
    "falco.classifier": "falco/heads/classifier.safetensors",
    "falco.logg": "falco/heads/logg.safetensors",
    "falco.flare_head": "falco/heads/flare_fitted.safetensors",
    "falco.flare": "falco/heads/flare.safetensors",
    "table": "{item}.csv",
    "cells": "cells/{item}.parquet",
    "details": "details/{item}.csv",
    "band_properties": "band_properties.parquet",
    "png": "{item}.png",
    "pdf": "{item}.pdf",
    "report": "report.html",
}
PRODUCTS = {name: f"{{dataset}}/{place}" for name, place in _PRODUCTS.items()} | {
    "label_table": "kepler_labels/{name}.parquet",
    # No dataset's name has a dot.
    "sky.views": "bundled.sky/views",
    "sky.trained": "bundled.sky/trained/{edition}.safetensors",
    "sky.model": "bundled.sky/{edition}",
    "kepler.clean": "bundled.kepler/prepared",
    "kepler.stars": "bundled.kepler/stars.parquet",
    "kepler.trained": "bundled.kepler/trained",
    "kepler.flare": "bundled.kepler/flare.safetensors",
    "kepler.model": "bundled.kepler/model",
}
# What the app shows beside a run's embeddings, where the run has made it.
SHOWN = ("curves", "labels", "falco.stars", "simbad", "properties")


@dataclass(frozen=True)
class Run:
    """A folder of results. `published` has the short names, which are copied from `work`."""

    published: Path
    work: Path

    @classmethod
    def in_folder(cls, folder: AnyPath) -> Self:
        """As `twinlight run --out` lays it out."""
        return cls(Path(folder), Path(folder, _WORK))

    @classmethod
    def find(cls, place: AnyPath) -> Self | None:
        """The results that hold this folder or embedding file, if a model is among them."""
        folder = Path(place).parent if Path(place).is_file() else Path(place)
        if not (folder / MODEL).is_dir():
            return None
        top = folder.absolute().parent if folder.absolute().name == FALCO else folder
        return cls(folder, top / _WORK if (top / _WORK).is_dir() else top)

    def absolute(self) -> Self:
        return type(self)(self.published.resolve(), self.work.resolve())

    @property
    def model(self) -> Path:
        return self.published / MODEL

    @property
    def falco_model(self) -> Path:
        return self.published / FALCO / MODEL

    @property
    def embeddings(self) -> Path:
        return self.published / EMBEDDINGS

    @property
    def dropped(self) -> Path:
        return self.published / "dropped.csv"

    @property
    def record(self) -> Path:
        """The settings behind the short names. It marks a folder that `twinlight run` wrote."""
        return self.published / _RECORD

    @property
    def next_record(self) -> Path:
        """The settings of the run under way, until it publishes."""
        return self.work / f".next-{_RECORD}"

    @property
    def manifest(self) -> Path:
        """What was last published, and from which work products."""
        return self.work / ".published.json"

    @property
    def lock(self) -> Path:
        return self.work / ".lock"

    @property
    def store(self) -> Path:
        """Every stage's results by key, those of earlier settings too."""
        return self.work / "store"

    @property
    def replaced(self) -> Path:
        """Files that had to make way, and that the store has no copy of."""
        return self.work / "replaced"

    def pattern(self, product: str) -> str:
        return f"{self.work}/{PRODUCTS[product]}"

    def log(self, stage: str, product: str, wildcards: list[str], kind: str = "logs") -> str:
        """The pattern of the log of a job that makes `product`, or of its file of `benchmarks`."""
        top = PRODUCTS[product].partition("/")[0]
        name = "/".join([stage, *(f"{{{own}}}" for own in wildcards if own != "dataset")])
        return f"{self.work}/{top}/{kind}/{name}.{'log' if kind == 'logs' else 'tsv'}"

    def logs(self) -> list[Path]:
        return list(self.work.glob("*/logs/**/*.log"))

    def receipt_file(self, product: AnyPath) -> Path:
        return self.work / ".receipts" / f"{Path(product).relative_to(self.work)}.json"

    def receipt(self, product: AnyPath) -> dict[str, str]:
        """The `key` of the job that left a work product, and the product's `digest`."""
        return _read_if_there(self.receipt_file(product))

    def last_published(self) -> dict[str, Any]:
        return _read_if_there(self.manifest)

    def shown(self, product: str, dataset: str) -> Path | None:
        """One of `SHOWN`, unless other inputs or settings made it than made the short names."""
        path = Path(self.pattern(product).format(dataset=dataset))
        listed = self.last_published().get("shown", {}).get(f"{dataset} {product}", {})
        # Release 0.1.0 wrote neither, and so they agree.
        return path if path.exists() and listed == self.receipt(path) else None


def _read_if_there(path: Path) -> dict[str, Any]:
    try:
        return dict(read_json(path))
    except FileNotFoundError, NotADirectoryError, ValueError:  # a power cut can leave it empty
        return {}
