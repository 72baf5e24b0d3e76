"""What the rows themselves say of a column that might split one light curve into several."""

from typing import NamedTuple

import numpy as np
import pandas as pd

ONE_STAR_DEG = 2 / 3600
_MOST_ROWS, _MOST_TESTED, _FEWEST_IN_A_GROUP = 100_000, 8, 5
_SIGNIFICANT = 4.5
_MAD_TO_SIGMA = 1.4826


class Points(NamedTuple):
    curve: np.ndarray  # numbers each row's source and band, as far as they are known
    time: np.ndarray
    level: np.ndarray  # magnitudes; NaN where there is no detection
    place: np.ndarray | None  # (rows, 2): ra and dec


class Split(NamedTuple):
    """How the groups within curves compare."""

    groups: float  # in a curve, on average
    overlap: bool  # in time
    in_blocks: bool  # each group's rows are together in the file
    simultaneous: bool
    balance: float  # the share of rows outside their curve's largest group
    offset: float  # in magnitudes; zero unless it is significant
    scatter: float  # within a group
    moved: bool  # on the sky


def separation(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Degrees between nearby positions, (..., 2)."""
    east = ((one[..., 0] - other[..., 0] + 180) % 360 - 180) * np.cos(np.radians(one[..., 1]))
    return np.asarray(np.hypot(east, one[..., 1] - other[..., 1]))


def _medians(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each row, that of its group."""
    return np.asarray(pd.DataFrame(values).groupby(group).transform("median")).reshape(values.shape)


def _some_rows(label: np.ndarray, points: Points) -> np.ndarray:
    rows = np.flatnonzero(np.isfinite(points.level) & np.isfinite(points.time))
    for code, fewest in ((points.curve, 1), (label, 2)):
        if len(rows) > _MOST_ROWS:  # whole curves and groups, so that none looks smaller than it is
            counts = np.bincount(code[rows])
            used = np.flatnonzero(counts)
            kept = max(np.searchsorted(np.cumsum(counts[used]), _MOST_ROWS), fewest)
            rows = rows[code[rows] <= used[:kept][-1]]
    return rows


def _offset_between_neighbours(label: np.ndarray, step: np.ndarray, switch: np.ndarray) -> float:
    """From changes between successive points, which a slow variable's own do not fool."""
    before, after, step, largest = label[:-1][switch], label[1:][switch], step[switch], 0.0
    for own in np.argsort(-np.bincount(after))[:_MOST_TESTED]:
        changes = np.concatenate([step[after == own], -step[before == own]])
        if len(changes) >= _FEWEST_IN_A_GROUP:
            changes = changes.clip(*np.quantile(changes, [0.05, 0.95]))
            # Steps into a group and out of it share their points, and are not independent.
            if abs(changes.mean()) > _SIGNIFICANT * changes.std(ddof=1) / np.sqrt(
                len(changes) / 1.5
            ):
                largest = max(largest, abs(changes.mean()))
    return largest


def weigh(label: np.ndarray, points: Points) -> Split | None:
    """`label` numbers the column's values. None if it leaves the curves whole, or shatters them."""
    rows = _some_rows(label, points)
    group, _ = pd.factorize(
        points.curve[rows].astype(np.int64) * (label.max(initial=0) + 1) + label[rows]
    )
    is_real = np.bincount(group)[group] >= _FEWEST_IN_A_GROUP
    if is_real.sum() <= len(rows) / 2:
        return None
    rows, group = rows[is_real], group[is_real]
    curve = points.curve[rows]
    is_split = np.bincount(curve[np.unique(group, return_index=True)[1]])[curve] > 1
    if not is_split.any():
        return None
    rows, group, curve = rows[is_split], group[is_split], curve[is_split]
    curves, groups = len(np.unique(curve)), len(np.unique(group))
    as_saved = np.argsort(curve, kind="stable")
    in_blocks = np.count_nonzero(np.diff(group[as_saved])) < groups
    order = np.lexsort((points.time[rows], curve))
    rows, group, curve = rows[order], group[order], curve[order]
    level, step = points.level[rows].astype(np.float64), np.diff(points.level[rows])
    switch = (np.diff(group) != 0) & (np.diff(curve) == 0)
    overlap = switch.sum() > 2 * (groups - curves) + 1
    middles, sizes = _medians(level, group), np.bincount(group)[group]
    scatter = _MAD_TO_SIGMA * float(np.median(np.abs(level - middles)))
    largest = pd.Series(sizes).groupby(curve).transform("idxmax").to_numpy()
    others = group != group[largest]
    apart = np.abs(middles - middles[largest])[others]
    if overlap:
        offset = _offset_between_neighbours(label[rows], step, switch)
    else:
        noise = 1.25 * scatter * np.sqrt(1 / sizes + 1 / sizes[largest])[others]
        offset = float(np.max(apart * (apart > _SIGNIFICANT * noise)))
    moved = False
    if points.place is not None and np.isfinite(place := points.place[rows]).all(1).mean() > 0.5:
        centres = _medians(place, group)
        blur = np.nanmedian(separation(place, centres))
        moved = bool((separation(centres, centres[largest]) > max(ONE_STAR_DEG, 6 * blur)).any())
    same_time = np.diff(points.time[rows])[switch] == 0
    return Split(
        groups / curves,
        bool(overlap),
        bool(in_blocks),
        bool(same_time.mean() > 0.3),
        float(others.mean()),
        offset,
        scatter,
        moved,
    )


def stars_by_place(place: np.ndarray, time: np.ndarray) -> np.ndarray | None:
    """Numbers the rows' stars, if their positions fall into clumps that were seen together."""
    known = np.isfinite(place).all(1)
    if not known.any() or np.ptp(place[known], axis=0).max() < ONE_STAR_DEG:
        return None
    centres: list[np.ndarray] = []
    left = place[known][:: known.sum() // 500 + 1]
    while len(left) and len(centres) < 50:
        apart = separation(left[:, None], left)
        near = apart < ONE_STAR_DEG / 2
        best = near.sum(1).argmax()
        # A clump is dense within and has little about it, unlike plain poor astrometry.
        if near[best].sum() < max(10, 0.7 * (apart[best] < 1.5 * ONE_STAR_DEG).sum()):
            break
        centres.append(np.median(left[near[best]], axis=0))
        left = left[apart[best] > 1.5 * ONE_STAR_DEG]
    if len(centres) < 2:
        return None
    label = np.nan_to_num(separation(place[:, None], np.array(centres))).argmin(1)
    switches = np.count_nonzero(np.diff(label[np.argsort(time, kind="stable")]))
    return label if switches > 2 * len(centres) else None
