"""Colours, dots and type, shared by every figure."""

from typing import Any

RC: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a user's class may hold a dollar sign
}
WIDE_INCHES = 7.2  # two columns of a journal
BLUE, ORANGE, GREY, PALE = "#1965B0", "#E8601C", "#666666", "#DDDDDD"
REST: dict[str, Any] = {"color": PALE, "marker": "o"}  # for sources in no group


def dots(count: int) -> dict[str, Any]:
    """Scatter options that suit this many points."""
    return {"s": min(max(14_000 / max(count, 1), 1.2), 16), "linewidths": 0, "rasterized": True}
