"""Each class's colour and marker, the same on the app's map and in every figure."""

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
