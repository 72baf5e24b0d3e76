"""Confusion matrices and training curves."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from twinlight.evaluation.scores import confusion
from twinlight.figures.style import BLUE, GREY, ORANGE, WIDE_INCHES, class_order
from twinlight.paper.inputs import Inputs
from twinlight.paper.settings import FigureSettings


def draw_confusion(
    axes: Axes, true: pd.Series, predicted: pd.Series, with_counts: bool = False
) -> None:
    """Per cent of each true class; optionally with the count below."""
    counts = confusion(true, predicted)
    counts = counts.loc[class_order(counts.index), class_order(counts.columns)]
    shares = 100 * counts.to_numpy() / counts.to_numpy().sum(1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    for row, column in np.argwhere(shares > 0 if with_counts else shares >= 0.5):
        share = shares[row, column]
        text = f"{share:.0f}%\n{counts.iloc[row, column]:,}" if with_counts else f"{share:.0f}"
        colour = "white" if share > 55 else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=7.5, color=colour)
    axes.set_xticks(
        range(counts.shape[1]), counts.columns, rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(
        range(len(counts)), [f"{name} ({size:,})" for name, size in counts.sum(axis=1).items()]
    )
    axes.set(xlabel="Predicted", ylabel="True (number tested)")
    axes.spines[:].set_visible(True)


def confusion_figure(inputs: Inputs, settings: FigureSettings) -> Figure:
    """The finest level, beside the next one that differs from it."""
    scored = inputs["predictions"].query("lr != ''")
    classes = scored.groupby("level", sort=False)["true"].nunique().drop_duplicates()[:2]
    sizes = (classes + 2).tolist()
    side = float(np.clip(0.34 * sizes[0], 3.6, 20))
    figure = Figure((side * sum(sizes) / sizes[0] + 1.8, side + 0.4))
    panels = figure.subplots(1, len(sizes), squeeze=False, width_ratios=sizes)[0]
    for axes, level in zip(panels, classes.index, strict=True):
        rows = scored[scored["level"] == level]
        draw_confusion(axes, rows["true"], rows["lr"])
        axes.set_title(f"{level} (%)")
    return figure


def training_figure(inputs: Inputs, settings: FigureSettings) -> Figure:
    history = inputs["history"]
    terms = [name.removeprefix("train_") for name in history if name.startswith("train_")]
    shape = (2, 2) if len(terms) == 4 else (1, len(terms) or 1)
    figure = Figure((WIDE_INCHES, 2.3 * shape[0]))
    panels = figure.subplots(*shape, sharex=True, squeeze=False)
    for axes, term in zip(panels.flat, terms or ["loss"], strict=True):
        axes.set_ylabel("Weighted loss" if term == "loss" else f"{term.capitalize()} term")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if len(history):
            for side, colour, label in (
                ("train", BLUE, "train"),
                ("validation", ORANGE, "validation"),
            ):
                axes.plot(
                    history["epoch"], history[f"{side}_{term}"], ".-", color=colour, label=label
                )
            best = history["epoch"][history["validation_loss"].idxmin()]
            axes.axvline(best, color=GREY, linestyle=":", label="epoch kept")
            axes.set_ylim(bottom=0)
    if len(history):
        figure.legend(
            *panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3
        )
    for axes in panels[-1]:
        axes.set_xlabel("Epoch")
    return figure
