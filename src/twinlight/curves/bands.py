"""Which of a source's curves a model is given."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.curves.container import Curves

ALL_BANDS = "all"
_PAPER_BAND = "r"
_MISSIONS = {"Q": "Kepler", "C": "K2", "S": "TESS"}
_NANOMETRES = {
    **{"u": 355, "g": 475, "r": 620, "i": 770, "z": 900, "y": 1000, "c": 530, "o": 680},
    **{"U": 365, "B": 440, "V": 550, "R": 650, "I": 800, "J": 1230, "H": 1660, "K": 2160},
    **{"Ks": 2160, "Rc": 650, "Ic": 800, "G": 620, "BP": 510, "RP": 780, "W1": 3400, "W2": 4600},
    **{"zg": 475, "zr": 620, "zi": 770, "B_EROS": 570, "R_EROS": 760, "TESS": 790},
}


@cache
def wavelength_nm(band: str) -> float:
    """Roughly; NaN for a name that is not known. It may be part of a name, as in `ztf_g`."""
    words = band, *re.split(r"[^A-Za-z0-9]+|(?i:ztf|sdss|lsst|ps1)", band)
    known = (_NANOMETRES.get(own) or _NANOMETRES.get(own.upper()) for own in words)
    return float(next(filter(None, known), np.nan))


def mission(band: str) -> str:
    """The one band to which a quarter, campaign or sector belongs; any other band is itself."""
    return _MISSIONS[band[0]] if re.fullmatch(r"[QCS]\d+", band) else band


def stitched(curves: Curves, asked: str | None = None) -> Curves:
    """Quarters, campaigns and sectors joined at one median flux, unless one is `asked` for."""
    missions = np.array([mission(band) for band in curves.band], object)
    if (missions == curves.band).all() or (asked and mission(asked.upper()) != asked.upper()):
        return curves
    value, error = curves.value.copy(), curves.error.copy()
    for index in np.flatnonzero(missions != curves.band) if curves.kind == "flux" else ():
        rows = curves.rows(index)
        if len(measured := value[rows][np.isfinite(value[rows])]) and np.median(measured) > 0:
            value[rows] /= np.median(measured)
            error[rows] /= np.median(measured)
    return replace(curves, band=missions, value=value, error=error).merged()


def bands_to_embed(curves: Curves, trained_on: Collection[str]) -> np.ndarray:
    """A mask: each source's curves in the model's bands or, if it has none, its longest curve."""
    table = pd.DataFrame({"known": pd.Index(curves.band).isin(trained_on), "size": curves.lengths})
    sources = table.groupby(curves.source_id, sort=False)
    longest = sources["size"].rank(method="first", ascending=False) == 1
    return np.asarray(table["known"] | (longest & ~sources["known"].transform("any")))


def choose_band(available: Collection[str], asked: str | None) -> str:
    """The band asked for; failing that the only one, or r. A mixture only if it is asked for."""
    if asked == ALL_BANDS:
        return asked
    available = {*map(mission, available), *([] if asked is None else available)}
    if asked is None and len(available) == 1:
        return next(iter(available))
    wanted = _PAPER_BAND if asked is None else asked
    if wanted in available:
        return wanted
    for band in available:
        if band.casefold() == wanted.casefold():
            return band
    raise TwinlightError(
        f"The curves have no band {wanted!r}; they have {', '.join(map(repr, sorted(available)))}. "
        "Choose one with the setting preprocess.band."
    )


def bands_used(curves: Curves) -> Any:
    """Such as `g+r`, for each source."""
    used: dict[str, list[str]] = {}
    for source_id, band in zip(curves.source_id, curves.band, strict=True):
        used.setdefault(source_id, []).append(band)
    return pd.array(list(map("+".join, used.values())), "str")
