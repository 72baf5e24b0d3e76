"""Raw curves to the clean magnitudes that the model takes (Sect. 2.2.2)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from twinlight.curves.bands import ALL_BANDS
from twinlight.curves.cleaning import COMBINE, ROW_REASONS, as_magnitudes, clean_curves
from twinlight.curves.container import DIFFERENCE_FLAG, Curves, offsets_of
from twinlight.curves.settings import PreprocessSettings

MOST_POINTS = 2_000_000
_FEWEST_IN_A_BAND = 10
_DIFFERENCE = "difference flux, which is not total light; add the reference flux"


def preprocess(
    curves: Curves, band: str | np.ndarray, settings: PreprocessSettings
) -> tuple[Curves, pd.DataFrame]:
    """Filter, clip, aggregate and cut the curves of one band, of `all`, or of a mask.

    Returns
    -------
    Curves
        The sources kept: magnitudes, sorted by time, with positive errors.
    DataFrame
        One row for every source: `rows_read`, the rows lost to each step, `rows_kept`, and the
        `reason` that the source was dropped ('' if it was kept).
    """
    width, combine = {
        "none": (0.0, "keep"),
        "simultaneous": (np.inf, "mean"),
        "magnitude_grid": (settings.grid_width_mag, "keep"),
        "magnitude_grid_mean": (settings.grid_width_mag, "mean"),
        "mean": (np.inf, "mean"),
        "median": (np.inf, "median"),
    }[settings.aggregation]
    clipping = settings.global_clip_sigma or 0.0, settings.local_clip_sigma or 0.0
    steps = (
        *clipping,
        settings.local_clip_neighbours,
        width,
        COMBINE.index(combine),
        0.0 if settings.aggregation == "simultaneous" else settings.night_gap_days,
    )

    source, source_ids = pd.factorize(curves.source_id)
    reasons = np.full(
        len(source_ids), f"no rows in band {band}" if isinstance(band, str) else "", object
    )
    chosen = np.flatnonzero(
        (curves.band == band) | (band == ALL_BANDS) if isinstance(band, str) else band
    )
    chosen = chosen[np.argsort(source[chosen], kind="stable")]  # a source's bands together
    owner, lengths = source[chosen], curves.lengths[chosen]
    refusals = np.full(len(chosen), "", object)
    refusals[lengths > MOST_POINTS] = (
        f"more than {MOST_POINTS:,} points in one band; bin or divide the curve"
    )
    refusals[curves.source_id[chosen] == ""] = "rows with no source id"
    mag, mag_err = curves.value, curves.error
    if curves.kind == "flux":
        mag, mag_err, is_difference = as_magnitudes(
            curves.offsets, chosen, owner, _read_only(mag), _read_only(mag_err)
        )
        refusals[is_difference] = _DIFFERENCE
    if curves.flags.max(initial=0) >= DIFFERENCE_FLAG:
        marked = np.searchsorted(
            curves.offsets, np.flatnonzero(curves.flags >= DIFFERENCE_FLAG), "right"
        )
        refusals[np.isin(chosen, marked - 1)] = _DIFFERENCE

    counts, cleaned = np.repeat(lengths[:, None], 1 + len(ROW_REASONS), axis=1), refusals == ""
    # Arrow's arrays are read-only and ours are not, and numba would compile for each mixture.
    columns = [_read_only(own) for own in (curves.time, mag, mag_err, curves.flags)]
    counts[cleaned, 1:], *points = clean_curves(
        curves.offsets, chosen[cleaned], *columns, settings.drop_flags, steps
    )
    sizes = counts[cleaned, -1]
    clean = Curves(
        curves.source_id[chosen[cleaned]], curves.band[chosen[cleaned]], offsets_of(sizes), *points
    )
    usable = sizes >= min(_FEWEST_IN_A_BAND, max(settings.min_points // 3, 3))
    enough = np.bincount(owner[cleaned], sizes * usable, len(source_ids)) >= settings.min_points
    reasons[owner] = f"fewer than {settings.min_points} points"
    if settings.aggregation == "simultaneous":
        at_once = (sizes == 1) & (counts[cleaned, -2] >= settings.min_points)
        reasons[owner[cleaned][at_once]] = "all its points have the same time"
    reasons[owner[~cleaned]] = refusals[~cleaned]
    reasons[enough] = ""
    remaining = np.zeros((len(source_ids), counts.shape[1]), np.int64)
    np.add.at(remaining, owner, counts)
    report = pd.DataFrame(
        {"source_id": source_ids, "rows_read": remaining[:, 0]}
        | dict(zip(ROW_REASONS, -np.diff(remaining).T, strict=True))
        | {"rows_kept": remaining[:, -1], "reason": reasons}
    )
    return replace(
        clean.select(usable & enough[owner[cleaned]]),
        time_system=curves.time_system,
        positions=curves.positions,
        periods=curves.periods,
        is_relative=curves.kind == "flux",
    ), report


def _read_only(array: np.ndarray) -> np.ndarray:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
