"""Raw curves to the clean magnitudes that the model takes (Sect. 2.2.2)."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from twinlight.curves.bands import ALL_BANDS, choose_band, stitched
from twinlight.curves.cache import read_manifest, read_shard, shard_paths, write_cache
from twinlight.curves.cleaning import ROW_REASONS, clean_curve
from twinlight.curves.container import Curves, from_points
from twinlight.curves.settings import PreprocessSettings
from twinlight.errors import TwinlightError
from twinlight.files import AnyPath
from twinlight.parallel import thread_map
from twinlight.tables import write_csv

MOST_POINTS = 2_000_000
_FEWEST_IN_A_BAND = 10
_MAX_NEGATIVE_FLUX_FRACTION = 0.02

log = logging.getLogger(__name__)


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
        "magnitude_grid": (settings.grid_width_mag, "keep"),
        "magnitude_grid_mean": (settings.grid_width_mag, "mean"),
        "mean": (np.inf, "mean"),
        "median": (np.inf, "median"),
    }[settings.aggregation]
    clipping = settings.global_clip_sigma or 0.0, settings.local_clip_sigma or 0.0
    steps = (*clipping, settings.local_clip_neighbours, width, combine, settings.night_gap_days)

    source, source_ids = pd.factorize(curves.source_id)
    remaining = np.zeros((len(source_ids), 1 + len(ROW_REASONS)), np.int64)
    if isinstance(band, str):
        reasons = np.full(len(source_ids), f"no rows in band {band}", object)
        band = (curves.band == band) | (band == ALL_BANDS)
    else:
        reasons = np.full(len(source_ids), "", object)
    cleaned: dict[int, list[tuple[int, tuple[np.ndarray, ...]]]] = {}
    references: dict[int, float] = {}
    counts = np.zeros(1 + len(ROW_REASONS), np.int64)
    for index in np.flatnonzero(band).tolist():
        row = source[index]
        time, mag, error = (column.astype(np.float64) for column in curves.points(index))
        flags = curves.flags[curves.rows(index)]
        reasons[row], counts[:] = "", len(time)
        if not source_ids[row]:
            reasons[row] = "rows with no source id"
        elif len(time) > MOST_POINTS:
            reasons[row] = f"more than {MOST_POINTS:,} points in one band; bin or divide the curve"
        elif curves.kind == "flux" and (mag < 0).mean() > _MAX_NEGATIVE_FLUX_FRACTION:
            reasons[row] = "difference flux, which has no magnitude; add the reference flux"
        else:
            if curves.kind == "flux":
                mag, error, references[row] = _magnitudes(mag, error, references.get(row))
            flagged = flags & settings.drop_flags != 0
            rows = clean_curve(time, mag, error, flagged, *steps, counts[1:])
            reasons[row] = f"fewer than {settings.min_points} points"
            if len(rows) >= _FEWEST_IN_A_BAND:
                points = time[rows], mag[rows], error[rows], flags[rows]
                cleaned.setdefault(row, []).append((index, points))
        remaining[row] += counts

    kept = []
    for row, own in cleaned.items():
        if sum(len(points[0]) for _, points in own) >= settings.min_points:
            reasons[row] = ""
            kept += own
    report = pd.DataFrame(
        {"source_id": source_ids, "rows_read": remaining[:, 0]}
        | dict(zip(ROW_REASONS, -np.diff(remaining).T, strict=True))
        | {"rows_kept": remaining[:, -1], "reason": reasons}
    )
    indices, columns = [index for index, _ in kept], [points for _, points in kept]
    names = curves.source_id[indices], curves.band[indices]
    return from_points(*names, columns, "magnitude", curves.time_system), report


def _magnitudes(
    flux: np.ndarray, flux_err: np.ndarray, reference: float | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Magnitudes about the median flux, so that no unit of flux looks like a placeholder.

    A source's later bands are given the `reference` of its first, to keep their colours.
    """
    usable = np.isfinite(flux) & (flux > 0)
    flux = np.where(usable, flux, np.nan)
    reference = reference or (float(np.median(flux[usable])) if usable.any() else 0.0)
    return -2.5 * np.log10(flux / (reference or 1)), 2.5 / np.log(10) * flux_err / flux, reference


def summarise(report: pd.DataFrame) -> str:
    """One sentence on what `preprocess` kept and dropped."""
    reasons = report["reason"][report["reason"] != ""].value_counts()
    rows = report[list(ROW_REASONS)].sum()
    parts = [f"Kept {len(report) - reasons.sum():,} of {len(report):,} sources"]
    parts += [f"{count:,} dropped: {reason}" for reason, count in reasons.items()]
    parts += [f"{count:,} rows {step.replace('_', ' ')}" for step, count in rows.items() if count]
    return "; ".join(parts) + "."


def preprocess_cache(
    raw: AnyPath, clean: AnyPath, report_file: AnyPath, settings: PreprocessSettings, threads: int
) -> None:
    """`preprocess` from one cache to another, holding a shard per thread."""
    band = choose_band(read_manifest(raw)["curves_by_band"], settings.band)
    paths, reports = shard_paths(raw), []

    def shards() -> Iterator[Curves]:
        for start in range(0, len(paths), threads):
            for curves, report in thread_map(
                lambda path: preprocess(stitched(read_shard(path), band), band, settings),
                paths[start : start + threads],
                threads,
            ):
                reports.append(report)
                yield curves

    write_cache(shards(), clean, preprocess=settings.model_dump())
    report = pd.concat(reports)
    unread = read_manifest(raw).get("problems", {})
    unread = pd.DataFrame(unread.items(), columns=["source_id", "reason"])
    report = pd.concat([report, unread.reindex(columns=report.columns, fill_value=0)])
    write_csv(report, report_file)
    if (report["reason"] != "").all():
        raise TwinlightError(f"No source is usable. {summarise(report)}")
    used = ", ".join(read_manifest(clean)["curves_by_band"])
    log.info("%s%s", f"Band {used}: " if used else "", summarise(report))
