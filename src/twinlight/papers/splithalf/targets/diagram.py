"""Figure 2: the architecture, with the numbers of the model that was built."""

from itertools import pairwise
from typing import Any

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import FancyBboxPatch

from twinlight.papers import target
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.splithalf.architecture import specification
lazy from twinlight.papers.style import GREY, WIDE_INCHES

_HALF_WIDTH, _HALF_HEIGHT = 0.215, 0.33
_BOX: Any = {"boxstyle": "round,pad=0,rounding_size=0.01", "mutation_aspect": 10, "ec": GREY}
Point = tuple[float, float]


def _arrow(axes: Axes, start: Point, end: Point, **style: Any) -> None:
    axes.annotate(
        "",
        end,
        start,
        arrowprops={"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0} | style,
    )


def _column(axes: Axes, x: float, top: float, steps: list[str], colour: str) -> None:
    for row, text in enumerate(steps):
        corner = x - _HALF_WIDTH, top + row - _HALF_HEIGHT
        axes.add_patch(FancyBboxPatch(corner, 2 * _HALF_WIDTH, 2 * _HALF_HEIGHT, fc=colour, **_BOX))
        axes.text(x, top + row, text, ha="center", va="center", fontsize=8)
    for upper, lower in pairwise(range(len(steps))):
        _arrow(axes, (x, top + upper + _HALF_HEIGHT), (x, top + lower - _HALF_HEIGHT))


def _curve_steps(part: dict[str, Any]) -> list[str]:
    return [
        "Each half's light curve\n(time, magnitude) for each point",
        f"{part['Fourier frequencies']} learned Fourier frequencies of time\n"
        f"+ Linear(1 to {part['model dimension']}) of magnitude",
        f"{part['layers']} pre-norm Transformer layers\n"
        f"{part['attention heads']} heads, feed-forward {part['feed-forward dimension']}",
        f"Attention pooling, 1 query\n{part['output dimension']} dimensions",
    ]


def _periodogram_steps(part: dict[str, Any]) -> list[str]:
    widths = [text.split(",")[0].split()[-1] for name, text in part.items() if "block" in name]
    return [
        f"Each half's GLS periodogram\n{part['input bins']} bins in log period",
        f"Stem convolution\n{part['stem']}",
        f"{len(widths)} residual blocks, {part['normalisation']}\nchannels {', '.join(widths)}",
        f"Maximum over bins\n{part['output dimension']} dimensions",
    ]


@target.figure(
    "figure2", "The architecture, with the built model's parameter counts.", needs="model"
)
def architecture_figure(inputs: Inputs) -> Figure:
    parts, figure = specification(inputs.paths["model"]), Figure((WIDE_INCHES, 5.4))
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(6.8, -0.8))
    axes.axis("off")
    branches = {
        "curve encoder": (0.25, _curve_steps, "#DCE9F7"),
        "periodogram encoder": (0.75, _periodogram_steps, "#FDE6D2"),
    }
    combined = inputs["model"]["settings"]["loss"]["applied_to"] == "combined"
    for name, (x, steps, colour) in branches.items():
        if name in parts:
            axes.text(
                x,
                -0.5,
                f"{name.capitalize()}: {parts[name]['parameters']:,} parameters",
                ha="center",
                weight="bold",
            )
            _column(axes, x, 0, steps(parts[name]), colour)
            side = 1 if x > 0.5 else -1
            _arrow(axes, (x, 3 + _HALF_HEIGHT), (0.5 + 0.1 * side, 4.3 - _HALF_HEIGHT))
            if combined:
                start, end = (x + 0.12 * side, 3 + _HALF_HEIGHT), (0.5 + _HALF_WIDTH * side, 6.3)
                _arrow(axes, start, end, linestyle="--", connectionstyle="angle,angleA=90,angleB=0")
    fusion = parts["fusion"]
    shared = [
        f"Concatenate and fuse: {fusion['parameters']:,} parameters\n{fusion['layers']}",
        f"Embedding of each half\n{fusion['embedding dimension']} dimensions",
        "VICReg between the halves\ninvariance, variance, covariance",
    ]
    _column(axes, 0.5, 4.3, shared, "#E3F1DD")
    return figure
