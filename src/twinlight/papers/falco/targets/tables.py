"""The tables of the FALCO paper."""

lazy import numpy as np
lazy import pandas as pd

from twinlight.papers import target
lazy from twinlight.analysis.scores import Estimate, bootstrap, wilson
lazy from twinlight.models.falco.network import count_parameters
lazy from twinlight.models.falco.settings import SHAPES, GptSettings
lazy from twinlight.papers.cells import Cells
lazy from twinlight.papers.falco.downstream import held_out, task_stars
lazy from twinlight.papers.falco.scores import (
    class_scores,
    flare_classes,
    logg_scores,
    of_task,
)
lazy from twinlight.papers.inputs import Inputs

_METRICS = ("precision", "recall", "f1")


def _three(found: dict[str, Estimate], row: str) -> dict[str, Estimate]:
    return {metric: found[f"{row} {metric}"] for metric in _METRICS}


def _drawn(count: int, among: int) -> Estimate:
    """How many of a class a random split put among the test stars."""
    _, low, high = wilson(count, among)
    return Estimate(count, low * among, high * among)


def _headline(predictions: pd.DataFrame) -> dict[str, Estimate]:
    """The main scores of whichever of class and log g there are."""
    found = {}
    if len(classes := of_task(predictions, "class")):
        scores = class_scores(classes)
        found = {"accuracy": scores["accuracy"], **_three(scores, "macro avg")}
    if len(logg := of_task(predictions, "logg")):
        found |= {name: score for name, score in logg_scores(logg).items() if name != "mse"}
    return found


@target.table(
    "table1", "Labelled stars, and those held out of pre-training for each task.", needs="stars"
)
def table1(inputs: Inputs) -> Cells:
    cells, stars = Cells("dataset_type"), inputs["stars"]
    for task, name in (("class", "variability"), ("logg", "log g"), ("flare", "flares")):
        cells.add(
            name, {"total": len(task_stars(stars, task)), "for_tasks": len(held_out(stars, task))}
        )
    for role in ("pretrain", "validation"):
        cells.add(role, {"total": int((stars["role"] == role).sum())})
    return cells


@target.table("table2", "Stars in each variability class.", needs="stars class")
def table2(inputs: Inputs) -> Cells:
    cells, classes = Cells("class", decimals=2), task_stars(inputs["stars"], "class")["true"]
    for name, count in classes.value_counts().sort_index().items():
        cells.add(name, {"number": count, "proportion": 100 * count / len(classes)})
    cells.add("total", {"number": len(classes), "proportion": 100.0})
    return cells


@target.table("table3", "Windows with and without a flare.", needs="flare_counts")
def table3(inputs: Inputs) -> Cells:
    cells, counts = Cells("class", decimals=2), pd.DataFrame(inputs["flare_counts"])
    for name in ("no flare", "flare"):
        train, test = map(int, counts.loc[name, ["task_train", "task_test"]])
        cells.add(
            name,
            {
                "train": train,
                "test": test,
                "percentage": 100 * (train + test) / counts.to_numpy().sum(),
            },
        )
    return cells


@target.table("table5", "The model sizes, with parameters counted from the network.")
def table5(inputs: Inputs) -> Cells:
    cells = Cells("size", decimals=3)
    for size, shape in SHAPES.items():
        cells.add(
            size,
            {
                "million_parameters": count_parameters(GptSettings(size=size)) / 1e6,
                **shape._asdict(),
            },
        )
    return cells


@target.table(
    "table7", "Classification accuracy on the test stars, by model size.", needs="class sizes"
)
def table7(inputs: Inputs) -> Cells:
    cells = Cells("size", decimals=3)
    for size, predictions in inputs.each("sizes").items():
        cells.add(size, {"accuracy": class_scores(of_task(predictions, "class"))["accuracy"]})
    return cells


@target.table(
    "table8", "Classification of the test stars, class by class.", needs="class predictions"
)
def table8(inputs: Inputs) -> Cells:
    cells, rows = Cells("class", decimals=2), of_task(inputs["predictions"], "class")
    found = class_scores(rows)
    for name, count in rows["true"].value_counts().sort_index().items():
        cells.add(name, {**_three(found, name), "support": _drawn(count, len(rows))})
    cells.add("accuracy", {"f1": found["accuracy"], "support": len(rows)})
    for average in ("macro avg", "weighted avg"):
        cells.add(average, {**_three(found, average), "support": len(rows)})
    return cells


@target.table("table9", "Log g of the test stars (dex), by model size.", needs="logg sizes")
def table9(inputs: Inputs) -> Cells:
    cells = Cells("size", decimals=4)
    for size, predictions in inputs.each("sizes").items():
        cells.add(size, logg_scores(of_task(predictions, "logg")))
    return cells


@target.table(
    "table10",
    "Flare identification on the test stars' windows.",
    needs="flare_predictions",
    settings="falco.flare_threshold",
)
def table10(inputs: Inputs) -> Cells:
    cells, threshold = Cells("condition", decimals=2), inputs.settings["falco.flare_threshold"]
    for name, rows in inputs["flare_predictions"].groupby("representation"):
        found = class_scores(flare_classes(rows, threshold))
        for label in ("no flare", "flare"):
            cells.add(f"{name}, {label}", {**_three(found, label), "threshold": threshold})
    return cells


@target.table(
    "table11", "Table 6's MLPs on raw windows and on embeddings.", needs="any_task rivals"
)
def table11(inputs: Inputs) -> Cells:
    cells, rivals = (
        Cells("condition", decimals=4),
        inputs["rivals"].query("scheme == 'test' and method == 'mlp'"),
    )
    for name in ("raw windows", "embedding"):
        cells.add(name, _headline(rivals[rivals["representation"] == name]))
    return cells


@target.table(
    "table12", "Hours for one pass over the training windows, on this machine.", needs="histories"
)
def table12(inputs: Inputs) -> Cells:
    cells = Cells("size", decimals=4)
    for size, history in inputs.each("histories").items():
        steps = history["step"].diff().fillna(history["step"])
        steps_per_pass = history["steps_per_pass"].max()
        cells.add(
            size,
            {
                "hours_per_pass": float(
                    (history["seconds"] / steps).median() * steps_per_pass / 3600
                )
            },
        )
    return cells


@target.table(
    "baselines",
    "Each representation and method on the test stars. cv_accuracy is from five folds over all "
    "held-out stars.",
    needs="any_task rivals",
)
def baselines(inputs: Inputs) -> Cells:
    cells = Cells("representation_and_method", decimals=3)
    for (name, method), rows in inputs["rivals"].groupby(["representation", "method"], sort=False):
        cells.add(f"{name}, {method}", _headline(rows[rows["scheme"] == "test"]))
        if len(folded := rows[rows["scheme"] == "cv"]):
            cells.add(
                f"{name}, {method}",
                {"cv_accuracy": class_scores(folded)["accuracy"], "cv_stars": len(folded)},
            )
    return cells


@target.table(
    "next_value",
    "Mean Huber loss of the next value on held-out stars, over measured cadences that follow a "
    "measured one.",
    needs="next_value",
)
def next_value(inputs: Inputs) -> Cells:
    cells, stars = Cells("forecast", decimals=4), inputs["next_value"]
    forecasts = list(stars.columns.drop(["source_id", "cadences"]))

    def measure(totals: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: totals[..., column] / totals[..., -1] for column, name in enumerate(forecasts)
        }

    for name, loss in bootstrap(stars[[*forecasts, "cadences"]], measure).items():
        cells.add(
            name,
            {"huber_loss": loss, "median_star": float((stars[name] / stars["cadences"]).median())},
        )
        beaten = None if name == "model" else int((stars["model"] < stars[name]).sum())
        cells.add(name, {"stars_where_model_is_better": beaten, "stars": len(stars)})
    return cells


@target.table(
    "patches",
    "Point-wise tokens against patches: accuracy, and time to embed a star.",
    needs="any_task patches",
)
def patches(inputs: Inputs) -> Cells:
    cells = Cells("patch", decimals=3)
    for patch, predictions in inputs.each("patches").items():
        cells.add(
            patch,
            {**_headline(predictions), "ms_per_star": 1000 * predictions.attrs["seconds_per_star"]},
        )
    return cells
