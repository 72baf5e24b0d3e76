"""The tables of classification scores."""

import logging

lazy import pandas as pd

from twinlight.papers import target
lazy from twinlight.analysis.scores import Estimate, gain, recalls, scores
lazy from twinlight.io.labels import LEVELS
lazy from twinlight.papers.cells import Cells
lazy from twinlight.papers.inputs import Inputs

_CV = "from five-fold cross-validation on train and validation"

log = logging.getLogger(__name__)


def at_level(predictions: pd.DataFrame, level: str = "class") -> pd.DataFrame:
    return predictions[predictions["level"] == level]


def _accuracy(predictions: pd.DataFrame, probe: str = "lr", level: str = "class") -> Estimate:
    rows = at_level(predictions, level)
    return scores(rows["true"], rows[probe])["bacc"]


def lr_recalls(predictions: pd.DataFrame, level: str = "class") -> dict[str, Estimate]:
    rows = at_level(predictions, level)
    return recalls(rows["true"], rows["lr"])


def _both_probes(heading: str, sweep: dict[str, pd.DataFrame]) -> Cells:
    cells = Cells(heading)
    for row, predictions in sweep.items():
        lr, svm = _accuracy(predictions), _accuracy(predictions, "svm")
        rows = at_level(predictions)
        cells.add(row, {"lr": lr, "svm": svm})
        cells.add(row, {"svm_minus_lr": gain(rows["true"], rows["svm"], rows["lr"])})
    return cells


@target.table(
    "table2",
    "Balanced accuracy and macro F1 (per cent) of both probes on the test split.",
    needs="predictions",
)
def table2(inputs: Inputs) -> Cells:
    cells = Cells("level")
    for level, rows in inputs["predictions"].groupby("level", sort=False):
        cells.add(level, {"n_classes": rows["true"].nunique()})
        for probe in ("lr", "svm"):
            found = scores(rows["true"], rows[probe])
            cells.add(level, {f"{probe}_{name}": score for name, score in found.items()})
        cells.add(level, {"dataset": inputs.dataset, "n_test": len(rows)})
    log.info("Table 2:\n%s", cells.wide(inputs.dataset).to_string(index=False))
    return cells


@target.table(
    "table3",
    f"Balanced accuracy (per cent) of each modality trained alone, {_CV}.",
    needs="modalities",
)
def table3(inputs: Inputs) -> Cells:
    return _both_probes("input", inputs.each("modalities"))


@target.table("tableB1", f"Balanced accuracy (per cent) by embedding size, {_CV}.", needs="sizes")
def table_b1(inputs: Inputs) -> Cells:
    return _both_probes("embedding_size", inputs.each("sizes"))


@target.table(
    "ablation",
    f"Balanced accuracy (per cent) of Appendix A's alternatives, {_CV}.",
    needs="ablations",
    in_all=False,
)
def ablation(inputs: Inputs) -> Cells:
    return _both_probes("variant", inputs.each("ablations"))


@target.table(
    "tableD1",
    f"LR balanced accuracy (per cent) by grid size, {_CV}, and the time of an epoch relative to "
    "the coarsest grid's.",
    needs="grids histories",
)
def table_d1(inputs: Inputs) -> Cells:
    cells = Cells("frequencies", decimals=2)
    # The median epoch, since runs may stop early and the first epoch may include compiling.
    seconds = {
        row: history["seconds"].median() for row, history in inputs.each("histories").items()
    }
    for row, predictions in inputs.each("grids").items():
        cells.add(row, {f"lr_{level}": _accuracy(predictions, "lr", level) for level in LEVELS[:2]})
        cells.add(row, {"relative_time": seconds[row] / next(iter(seconds.values()))})
    return cells


@target.table(
    "tableE1", f"LR recall (per cent) of each class by modality, {_CV}.", needs="modalities"
)
def table_e1(inputs: Inputs) -> Cells:
    modalities = inputs.each("modalities").values()
    curve, periodogram, both = map(lr_recalls, modalities)
    each = [at_level(own).set_index("source_id") for own in modalities]
    paired = pd.concat([own["lr"] for own in each], axis=1, ignore_index=True, join="inner")
    gains = {
        name: gain([name] * len(rows), rows[2], rows[0], rows[1])
        for name, rows in paired.groupby(each[-1]["true"])
    }
    cells = Cells("class")
    for name in sorted(gains, key=lambda name: -gains[name].value):
        cells.add(name, {"curve_only": curve[name], "periodogram_only": periodogram[name]})
        cells.add(name, {"combined": both[name], "gain": gains[name]})
    return cells


@target.table(
    "table5",
    "LR balanced accuracy (per cent) of single-band embeddings and their concatenations, from "
    "five-fold cross-validation on the sources common to all bands.",
    needs="bands",
)
def table5(inputs: Inputs) -> Cells:
    cells = Cells("embedding")
    for bands, predictions in inputs["bands"].groupby("bands", sort=False):
        cells.add(bands, {"dimensions": int(predictions["dimensions"].iloc[0])})
        cells.add(bands, {level: _accuracy(predictions, "lr", level) for level in LEVELS})
    return cells


@target.table(
    "tableH1", "LR recall (per cent) of each class for the embeddings of Table 5.", needs="bands"
)
def table_h1(inputs: Inputs) -> Cells:
    cells = Cells("class")
    for bands, predictions in inputs["bands"].groupby("bands", sort=False):
        sizes = at_level(predictions)["true"].value_counts()
        for name, recall in lr_recalls(predictions).items():
            cells.add(name, {"n": int(sizes[name]), bands: recall})
        cells.add("balanced accuracy", {bands: _accuracy(predictions)})
    return cells


@target.table(
    "baselines",
    "The model beside its untrained self and hand-crafted features: the same split and probes, "
    "scored on the test split (per cent).",
    needs="scoring predictions rivals",
)
def baselines(inputs: Inputs) -> Cells:
    cells = Cells("representation")
    everything = pd.concat([inputs["predictions"].assign(representation="model"), inputs["rivals"]])
    for (name, level), rows in everything.groupby(["representation", "level"], sort=False):
        row = f"{name}, {level}"
        cells.add(row, {"representation": name, "level": level})
        for probe in ("lr", "svm", "forest"):
            if rows[probe].notna().all():
                found = scores(rows["true"], rows[probe])
                cells.add(row, {f"{probe}_{metric}": score for metric, score in found.items()})
    return cells
