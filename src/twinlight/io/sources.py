"""Each row's source and band, as (a code for each row, the distinct names)."""

import numpy as np
import pandas as pd

from twinlight.io.columns import plain
from twinlight.io.evidence import ONE_STAR_DEG, separation
from twinlight.io.names import key

type Coded = tuple[np.ndarray, np.ndarray]

_ZTF_BANDS = {prefix + band: band for band in "gri" for prefix in ("z", "ztf", "p48")}
_NUMBERED_BANDS = {"1": "g", "2": "r", "3": "i", "4": "z", "5": "y"}  # ZTF's and Pan-STARRS's
SEGMENTS = {"quarter": "Q", "campaign": "C", "sector": "S"}  # each has its own flux level
_NAMESAKES_MAG = 3.0  # u Her is not U Her


def one_name(name: str, rows: int) -> Coded:
    return np.zeros(rows, np.int32), np.array([name], object)


def renamed(codes: np.ndarray, names: list[str] | np.ndarray) -> Coded:
    """With the codes of equal names made equal."""
    merged, distinct = pd.factorize(np.array(names, object), sort=True)
    is_same = (merged == np.arange(len(merged))).all()
    return codes if is_same else merged.astype(np.int32)[codes], np.asarray(distinct, object)


def combined(first: Coded, second: Coded) -> Coded:
    """The second's names where they are enough to tell the groups apart; else both."""
    codes, pairs = pd.factorize(first[0].astype(np.int64) * len(second[1]) + second[0])
    both = first[1][pairs // len(second[1])], second[1][pairs % len(second[1])]
    return renamed(codes, ["/".join(filter(None, own)) for own in zip(*both, strict=True)])


def usual_bands(bands: Coded, column: str) -> Coded:
    known = _ZTF_BANDS | (_NUMBERED_BANDS if key(column) in ("fid", "filterid") else {})
    mark = SEGMENTS.get(key(column), "")
    names = [known.get(plain(band), mark * band.isdecimal() + band) for band in bands[1]]
    return renamed(bands[0], names)


def centres(source: Coded, place: np.ndarray) -> np.ndarray:
    """(sources, 2): each one's median position."""
    if len(source[1]) == 1 and np.isfinite(place).all():
        return np.asarray(np.quantile(place, 0.5, axis=0, method="lower")[None])
    medians = pd.DataFrame(place).groupby(source[0]).quantile(0.5, interpolation="lower")
    return np.asarray(medians.reindex(range(len(source[1]))))


def are_one_star(source: Coded, place: np.ndarray) -> bool:
    own = centres(source, place)
    return bool(separation(own, own[0]).max() < ONE_STAR_DEG)


def spelling(name: str) -> str:
    return name.casefold().replace(" ", "")


def one_spelling(source: Coded, level: np.ndarray, place: np.ndarray | None) -> Coded:
    """Names that differ only in letter case or spaces become the commonest, if the rows agree."""
    codes, names = source
    spelt = pd.Index(list(map(spelling, names)))
    if spelt.is_unique:
        return source
    sizes = pd.Series(np.bincount(codes, minlength=len(names)))
    usual = sizes.groupby(spelt).transform("idxmax").to_numpy()
    if place is not None and np.isfinite(own := centres(source, place)).all():
        is_other = separation(own, own[usual]) > ONE_STAR_DEG
    else:
        ends = pd.Series(level).groupby(codes).quantile([0.05, 0.95]).unstack()
        low, high = ends.reindex(range(len(names))).to_numpy().T
        is_other = np.maximum(low - high[usual], low[usual] - high) > _NAMESAKES_MAG
    return renamed(codes, np.where(is_other, names, names[usual]))
