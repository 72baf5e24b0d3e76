"""Each class's colour and marker, in every figure and on the app's map."""

from collections.abc import Iterable, Mapping

from twinlight.io.columns import plain

# Paul Tol's 14-colour scheme, which holds up under colour blindness. Classes that lie together on
# the map are far apart in it, and the marker gives the broad class.
_CLASSES = {
    "RRab": ("#DC050C", "o"),
    "RRc": ("#F6C141", "o"),
    "CEP": ("#882E72", "o"),
    "DSCT": ("#4EB265", "o"),
    "LPV": ("#F1932D", "o"),
    "RS CVn": ("#7BAFDE", "o"),
    "EA": ("#1965B0", "s"),
    "EB/EW": ("#AE76A3", "s"),
    "QSO": ("#5289C7", "^"),
    "AGN": ("#D1BBD7", "^"),
    "Blazar": ("#F7F056", "^"),
    "YSO": ("#90C987", "^"),
    "CV/Nova": ("#E8601C", "^"),
    "SN Ia": ("#CAE0AB", "D"),
}
# Tol's muted scheme, for any other classes.
OTHERS = (
    "#332288",
    "#CC6677",
    "#44AA99",
    "#DDCC77",
    "#882255",
    "#88CCEE",
    "#999933",
    "#AA4499",
    "#117733",
)
_OTHER_MARKERS = "vPX<>*"
# After the first six, each is the furthest in CIELAB from all before it, under whichever of normal
# vision and the three dichromacies brings it nearest.
_APART = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9", "#882255", "#9600FF", "#870000"),
    *("#3C1EA5", "#9678FF", "#5A0069", "#D2B469", "#E1004B", "#967896", "#A5E1A5", "#4B693C"),
    *("#4BF04B", "#D200B4", "#B41E00", "#5A4BD2", "#96E1FF", "#783C87", "#F07887", "#87A5C3"),
    *("#4B2D1E", "#C3963C", "#695A78", "#690F5A", "#964BFF", "#5A0F87", "#690FD2", "#7896F0"),
)
_SHAPES, _GREYS = 5, {"unknown": "#222222", "": "#C8C8C8"}


def class_order(names: Iterable[str]) -> list[str]:
    """The paper's classes, kin together, and then any others."""
    rank = {plain(name): place for place, name in enumerate(_CLASSES)}
    return sorted(set(names), key=lambda name: (rank.get(plain(name), len(rank)), name))


def class_styles(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """A colour and marker for each of a dataset's classes. `chosen` colours win."""
    known, styles, others = {plain(name): look for name, look in _CLASSES.items()}, {}, 0
    for name in class_order(set(names) - {""}):
        lap, place = divmod(others, len(OTHERS))
        colour, marker = known.get(
            plain(name), (OTHERS[place], _OTHER_MARKERS[lap % len(_OTHER_MARKERS)])
        )
        others += plain(name) not in known
        styles[name] = {"color": chosen.get(name, colour), "marker": marker}
    return styles


def map_styles(names: Iterable[str]) -> dict[str, tuple[str, int]]:
    """A colour and the number of a shape for each name. No two of the first 160 have both alike."""
    order = class_order(set(names) - set(_GREYS))
    styles = {name: (_APART[n % len(_APART)], n % _SHAPES) for n, name in enumerate(order)}
    return styles | {name: (grey, 0) for name, grey in _GREYS.items()}
