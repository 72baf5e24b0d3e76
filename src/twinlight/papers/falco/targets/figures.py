"""The figures of the FALCO paper."""

from math import ceil

lazy import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from sklearn.metrics import precision_recall_curve

from twinlight.papers import target
lazy from twinlight.analysis.colours import OTHERS, class_styles
lazy from twinlight.curves.lookup import read_source
lazy from twinlight.papers.falco.downstream import task_stars
lazy from twinlight.papers.falco.scores import class_scores, flare_classes, logg_scores, of_task
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.panels import by_group, by_property, draw_confusion, map_axes
lazy from twinlight.papers.style import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    WIDE_INCHES,
    dots,
)

_EXAMPLE_DAYS = 27
_LOGG_NAMES = {
    "r2": "R\N{SUPERSCRIPT TWO}",
    "mse": "MSE (dex\N{SUPERSCRIPT TWO})",
    "mae": "MAE (dex)",
    "rmse": "RMSE (dex)",
}


def _curve_panels(count: int) -> tuple[Figure, list[Axes]]:
    rows = max(ceil(count / 2), 1)
    figure = Figure((WIDE_INCHES, 1.55 * rows + 0.3))
    panels = [figure.add_subplot(rows, 2, place + 1) for place in range(count)]
    for axes in panels[::2]:
        axes.set_ylabel("Flux (MADs)")
    for axes in panels[-2:]:
        axes.set_xlabel("Time (d)")
    return figure, panels


@target.figure(
    "figure2",
    "27 days of a star of each class.",
    needs="class stars clean",
    settings="figures.colours",
)
def class_examples(inputs: Inputs) -> Figure:
    stars = task_stars(inputs["stars"], "class").sort_values("log_amplitude")
    styles = class_styles(stars["true"], inputs.settings["figures.colours"])
    figure, panels = _curve_panels(len(styles))
    for axes, (name, style) in zip(panels, styles.items(), strict=True):
        members = stars["source_id"][stars["true"] == name]
        star = members.iloc[len(members) // 2]
        time, flux, _ = read_source(inputs.paths["clean"], star).points(0)
        shown = time < time[0] + _EXAMPLE_DAYS
        axes.plot(time[shown], flux[shown], color=style["color"], linewidth=0.5)
        axes.set_title(f"{name}: {star}")
    return figure


@target.figure("figure3", "The distribution of reference log g.", needs="logg stars")
def logg_histogram(inputs: Inputs) -> Figure:
    figure = Figure((WIDE_INCHES * 0.7, 3.2))
    axes = figure.subplots()
    axes.hist(inputs["stars"]["logg"].dropna(), 40, color=BLUE)
    axes.set(xlabel="Reference log g (dex)", ylabel="Stars")
    return figure


@target.figure(
    "figure4", "Windows that hold a flare, which is shaded.", needs="flare stars clean flares model"
)
def flare_examples(inputs: Inputs) -> Figure:
    window, flares, examples = (
        inputs["model"]["settings"]["network"]["window"],
        inputs["flares"],
        [],
    )
    for star, own in flares[flares["source_id"].isin(inputs["stars"]["source_id"])].groupby(
        "source_id"
    ):
        curves = read_source(inputs.paths["clean"], star)
        for time, flux, _ in map(curves.points, range(len(curves))):
            if len(inside := own[own["begin"].between(time[0], time[-1])]):
                start = max(np.searchsorted(time, inside["begin"].iloc[0]) - window // 2, 0)
                examples.append(
                    (star, inside, time[start : start + window], flux[start : start + window])
                )
                break
        if len(examples) == 6:
            break
    figure, panels = _curve_panels(len(examples))
    for axes, (star, own, time, flux) in zip(panels, examples, strict=True):
        for begin, end in own[["begin", "end"]].to_numpy():
            axes.axvspan(begin, end, color=ORANGE, alpha=0.3, linewidth=0)
        axes.plot(time, flux, color=BLUE, linewidth=0.7)
        axes.set(title=star, xlim=(time[0], time[-1]))
        axes.locator_params("x", nbins=5)
    return figure


@target.figure("figure6", "Training and validation loss, by model size.", needs="histories")
def loss_curves(inputs: Inputs) -> Figure:
    figure = Figure((WIDE_INCHES, 3.2))
    for axes, side in zip(figure.subplots(1, 2), ("train", "validation"), strict=True):
        for (size, history), colour in zip(inputs.each("histories").items(), OTHERS, strict=False):
            axes.plot(
                history["step"],
                history.get(f"{side}_loss", []),
                ".-",
                color=colour,
                label=size,
                markersize=3,
            )
        axes.set(xlabel="Step", ylabel=f"Huber loss, {side}")
    axes.legend(title="Size")
    return figure


def _class_confusion(task: str, inputs: Inputs) -> Figure:
    rows, figure = of_task(inputs["predictions"], task), Figure((6.4, 5.6))
    draw_confusion(axes := figure.subplots(), rows["true"], rows["predicted"], with_counts=True)
    axes.set_title(f"Accuracy {(rows['true'] == rows['predicted']).mean():.3f}")
    return figure


@target.figure(
    "figure8", "Confusion matrix, with the non-variable class.", needs="class predictions"
)
def confusion_of_classes(inputs: Inputs) -> Figure:
    return _class_confusion("class", inputs)


@target.figure(
    "figure9",
    "Confusion matrix, with Audenaert et al.'s INSTRUMENT class instead.",
    needs="audenaert large",
)
def confusion_of_audenaerts_classes(inputs: Inputs) -> Figure:
    return _class_confusion("audenaert", inputs)


@target.figure(
    "figure10",
    "Predicted against reference log g, with RMSE and offset in bins.",
    needs="logg predictions",
)
def logg_residuals(inputs: Inputs) -> Figure:
    rows, figure = of_task(inputs["predictions"], "logg"), Figure((5, 5.8))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2.6, 1))
    top.axline((rows["true"].mean(),) * 2, slope=1, color=GREY, linestyle="--", linewidth=0.8)
    top.scatter(rows["true"], rows["predicted"], color=BLUE, **dots(len(rows)))
    top.set(
        ylabel="Predicted log g (dex)",
        title=f"RMSE {logg_scores(rows)['rmse'].value:.3f} dex on {len(rows):,} test stars",
    )
    error, centres = rows["predicted"] - rows["true"], rows["true"] // 0.5 * 0.5 + 0.25
    bottom.axhline(0, color=PALE)
    bottom.plot((error**2).groupby(centres).mean() ** 0.5, "o-", color=OTHERS[0], label="RMSE")
    bottom.plot(error.groupby(centres).mean(), "s--", color=OTHERS[2], label="offset")
    bottom.set(xlabel="Reference log g (dex)", ylabel="In bins (dex)")
    bottom.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 0.95))
    return figure


@target.figure(
    "figure11",
    "Flare confusion matrix, and precision against recall as the threshold moves.",
    needs="flare_predictions",
    settings="falco.flare_threshold",
)
def flare_scores(inputs: Inputs) -> Figure:
    predictions, threshold = inputs["flare_predictions"], inputs.settings["falco.flare_threshold"]
    figure = Figure((WIDE_INCHES, 3.3))
    matrix, curve = figure.subplots(1, 2, width_ratios=(1, 1.3))
    for (name, rows), colour in zip(
        predictions.groupby("representation"), (BLUE, ORANGE), strict=True
    ):
        classes = flare_classes(rows, threshold)
        if name == "embedding":
            draw_confusion(matrix, classes["true"], classes["predicted"], with_counts=True)
        precision, recall, _ = precision_recall_curve(rows["true"], rows["predicted"])
        curve.step(recall, precision, where="post", color=colour, label=name)
        found = class_scores(classes)
        curve.plot(
            found["flare recall"].value,
            found["flare precision"].value,
            "o",
            color=colour,
            clip_on=False,
        )
    matrix.set_title("From embeddings")
    curve.set(
        xlabel="Recall",
        ylabel="Precision",
        xlim=(0, 1.02),
        ylim=(0, 1.02),
        title=f"Dots: threshold {threshold:g}",
    )
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _two_maps(task: str, inputs: Inputs) -> Figure:
    figure, maps = Figure((WIDE_INCHES + 1, 3.8)), inputs["maps"].query("task == @task")
    panels = figure.subplots(1, 2)
    for axes, (name, rows) in zip(panels, maps.groupby("representation", sort=False), strict=True):
        map_axes(axes).set_title(name.capitalize())
        if task == "logg":
            by_property(axes, rows, "logg")
        else:
            by_group(
                axes,
                rows,
                rows["class"],
                class_styles(rows["class"], inputs.settings["figures.colours"]),
            )
    if legend := panels[0].get_legend():
        legend.remove()
    return figure


@target.figure(
    "figure12",
    "UMAP of raw windows and of embeddings, by class.",
    needs="class maps",
    settings="figures.colours",
)
def maps_by_class(inputs: Inputs) -> Figure:
    return _two_maps("class", inputs)


@target.figure("figure13", "UMAP of raw windows and of embeddings, by log g.", needs="logg maps")
def maps_by_logg(inputs: Inputs) -> Figure:
    return _two_maps("logg", inputs)


def _length_sweep(task: str, inputs: Inputs) -> Figure:
    score, names = (
        (logg_scores, _LOGG_NAMES) if task == "logg" else (class_scores, {"accuracy": "Accuracy"})
    )
    rows = []
    for key, predictions in inputs.each("windows").items():
        (size, window), found = key.split(), score(of_task(predictions, task))
        rows += [(size, int(window), metric, *found[metric]) for metric in names]
    table = pd.DataFrame(rows, columns=["size", "window", "metric", "value", "low", "high"])
    side = 2 if task == "logg" else 1
    figure = Figure((WIDE_INCHES if side == 2 else 5, 1.6 * side + 1.8))
    panels = figure.subplots(side, side, squeeze=False).ravel()
    for axes, (metric, label) in zip(panels, names.items(), strict=True):
        by_size = table[table["metric"] == metric].groupby("size", sort=False)
        for (size, own), colour in zip(by_size, OTHERS, strict=False):
            axes.fill_between(
                own["window"], own["low"], own["high"], color=colour, alpha=0.12, linewidth=0
            )
            axes.plot(own["window"], own["value"], "o-", color=colour, label=size)
        axes.set(xlabel="Input length (cadences)", ylabel=label, xticks=table["window"].unique())
    panels[0].legend(title="Size, with 95% interval")
    return figure


@target.figure("figure14", "Log g scores against input length.", needs="logg windows")
def logg_by_length(inputs: Inputs) -> Figure:
    return _length_sweep("logg", inputs)


@target.figure("figure15", "Classification accuracy against input length.", needs="class windows")
def accuracy_by_length(inputs: Inputs) -> Figure:
    return _length_sweep("class", inputs)
