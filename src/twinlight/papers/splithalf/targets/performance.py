"""Confusion matrices and training curves."""

lazy import numpy as np
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import MaxNLocator

from twinlight.papers import target
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.panels import draw_confusion
lazy from twinlight.papers.style import BLUE, GREY, ORANGE, WIDE_INCHES


@target.figure(
    "figure3",
    "LR confusion matrices on the test split, per cent of each true class.",
    needs="scoring predictions",
)
def confusion_figure(inputs: Inputs) -> Figure:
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


@target.figure("training_curves", "The loss and its terms, by epoch.", needs="history")
def training_figure(inputs: Inputs) -> Figure:
    history = inputs["history"]
    clock = history.columns[0]  # epoch or step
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
                    history[clock], history[f"{side}_{term}"], ".-", color=colour, label=label
                )
            best = history[clock][history["validation_loss"].idxmin()]
            axes.axvline(best, color=GREY, linestyle=":", label=f"{clock} kept")
            axes.set_ylim(bottom=0)
    if len(history):
        figure.legend(
            *panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3
        )
    for axes in panels[-1]:
        axes.set_xlabel(clock.capitalize())
    return figure
