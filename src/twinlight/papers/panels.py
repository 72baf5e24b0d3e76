"""Panels that both papers' figures use, and saving a figure."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from twinlight.analysis.colours import class_order
from twinlight.analysis.scores import confusion
from twinlight.core.files import AnyPath, replacing
from twinlight.papers.inputs import Inputs
from twinlight.papers.style import GREY, RC, REST, dots

# A property's label, and whether its scale is logarithmic, linear, runs from 0 to 1, or is signed.
_SCALES = {
    "amplitude": ("Peak-to-peak amplitude (mag)", "log"),
    "periodicity_q": ("Periodicity index Q (0 is periodic)", "unit"),
    "asymmetry_m": ("Asymmetry index M (positive is dipping)", "signed"),
    "skewness": ("Skewness of the magnitudes", "signed"),
    "logg": ("Reference log g (dex)", "linear"),
    "orbital_period": ("Twice the GLS period (d)", "log"),
}


def map_axes(axes: Axes) -> Axes:
    axes.set(xlabel="UMAP 1", ylabel="UMAP 2", xticks=[], yticks=[])
    return axes


def by_group(
    axes: Axes,
    sources: pd.DataFrame,
    groups: Any,
    styles: Mapping[str, Mapping[str, Any]],
    **legend: Any,
) -> None:
    """Pale groups first, then from the largest to the smallest, so that none is buried."""
    members = {name: sources[np.asarray(groups) == name] for name in styles}
    members = {name: rows for name, rows in members.items() if len(rows)}
    for name in sorted(members, key=lambda name: (styles[name] != REST, -len(members[name]))):
        axes.scatter(members[name]["x"], members[name]["y"], **styles[name], **dots(len(sources)))
    axes.legend(
        [Line2D([], [], linestyle="", markersize=6, **styles[name]) for name in members],
        [f"{name} ({len(rows):,})" for name, rows in members.items()],
        handletextpad=0.2,
        **(
            legend
            or {"loc": "center left", "bbox_to_anchor": (1, 0.5), "ncols": 1 + len(members) // 30}
        ),
    )


def by_property(axes: Axes, sources: pd.DataFrame, name: str, **colour_bar: Any) -> None:
    label, scale = _SCALES[name]
    known = np.isfinite(sources[name]) & ((sources[name] > 0) | (scale != "log"))
    axes.scatter(sources["x"][~known], sources["y"][~known], **REST, **dots(len(sources)))
    rows = sources[known].sample(frac=1, random_state=0)
    low, high = rows[name].quantile([0.02, 0.98]) if len(rows) else (1, 2)
    reach = max(-low, high)
    norm = {
        "log": LogNorm(low, high),
        "linear": Normalize(low, high),
        "unit": Normalize(0, 1),
        "signed": Normalize(-reach, reach),
    }[scale]
    colours = "managua_r" if scale == "signed" else "viridis"
    points = axes.scatter(
        rows["x"], rows["y"], c=rows[name], norm=norm, cmap=colours, **dots(len(sources))
    )
    bar = axes.figure.colorbar(
        points, ax=axes, label=label, extend="both", shrink=0.85, aspect=28, **colour_bar
    )
    if scale == "log":
        ruler = bar.long_axis
        ruler.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 8 * low else range(1, 10)))
        ruler.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ruler.set_minor_formatter(NullFormatter())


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


def draw(make: Callable[[Inputs], Figure], inputs: Inputs, paths: Iterable[AnyPath]) -> None:
    """Save a figure, marked with its dataset, in the format that each path's suffix names."""
    with rc_context(RC):
        figure = make(inputs)
        figure.supxlabel(f"Dataset: {inputs.dataset}", x=0.995, ha="right", fontsize=7, color=GREY)
        for path in paths:
            with replacing(path) as temporary:
                figure.savefig(temporary)
