"""`plot`: sheets of light curves with their folds, classes and flags."""

import logging
from collections.abc import Iterator
from itertools import batched, chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from twinlight.analysis.answers import answers
from twinlight.api.source import Source
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath, replacing
from twinlight.curves.bands import ALL_BANDS, stitched
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import GentleSettings
from twinlight.io.catalog import read_catalog
from twinlight.io.labels import as_spelt_in
from twinlight.io.rows import Columns

MOST_SOURCES, _ON_A_SHEET, _IN_A_FIGURE = 1000, 7, 50
_MOST_DRAWN = 5000  # in a band
_COLOURS = {"u": "#882E72", "g": "#4EB265", "r": "#DC050C", "i": "#F1932D", "z": "#72190E"}
_COLOURS |= {"B": "#1965B0", "V": "#4EB265", "R": "#DC050C", "I": "#72190E", "o": "#F1932D"}
_OTHER_COLOURS = ("#1965B0", "#E8601C", "#882E72", "#7BAFDE", "#777777")
_STYLE: Any = {"font.size": 7.5, "text.parse_math": False, "pdf.fonttype": 42}
_WIDTH_INCHES, _ROW_INCHES = 8.3, 1.62

log = logging.getLogger(__name__)


def _title(row: dict[str, Any]) -> str:
    parts = [row["source_id"], row.get("class")]
    if row.get("probability", np.nan) >= 0 and row.get("class") != "unknown":
        parts[-1] = f"{row['class']} ({row['probability']:.0%})"
    parts.append(f"P = {row['period']:.7g} d" if row["period"] > 0 else row.get("variability"))
    parts += [row.get("flags"), row.get("why")]
    return "    ".join(own for own in parts if isinstance(own, str) and own)[:150]


def _draw(axes: Any, curves: Curves, row: dict[str, Any]) -> None:
    period, start = row["period"], np.floor(curves.time.min())
    epoch = row["epoch"] if np.isfinite(row.get("epoch", np.nan)) else start
    others, ends = iter(_OTHER_COLOURS * len(curves)), []
    for index, band in enumerate(curves.band):
        time, mag, error = (own[:: len(own) // _MOST_DRAWN + 1] for own in curves.points(index))
        colour, size = _COLOURS.get(band) or next(others), np.clip(45 / np.sqrt(len(time)), 1, 3.5)
        dots = {"color": colour, "marker": "o", "ms": size, "mew": 0, "ls": "", "rasterized": True}
        if len(time) < 500 and np.median(error) < 1:
            bars = np.column_stack([mag - error, mag + error, mag * np.nan]).ravel()
            axes[0].plot(
                np.repeat(time - start, 3), bars, color=colour, lw=0.4, alpha=0.4, rasterized=True
            )
        axes[0].plot(time - start, mag, label=band, **dots)
        ends += [*np.sort(mag)[[len(mag) // 200, -1 - len(mag) // 400]]]
        for cycles in (1, 2) if period > 0 else ():
            phase = ((time - epoch) / period / cycles + 0.25) % 1 - 0.25
            again = phase < 0.25
            axes[cycles].plot(
                np.append(phase, phase[again] + 1), np.append(mag, mag[again]), **dots
            )
    margin = 0.15 * np.ptp(ends) + 1e-4
    axes[0].set(
        ylim=(max(ends) + margin, min(ends) - margin),
        ylabel="Relative mag" if curves.is_relative else "Magnitude",
    )
    axes[0].set_xlabel(
        f"{curves.time_system.replace('unknown', 'Time')} - {start:.0f} (d)", labelpad=1, loc="left"
    )
    axes[0].text(0, 1.05, _title(row), transform=axes[0].transAxes, size=8.5)
    if any(curves.band):
        axes[0].legend(
            ncols=6,
            loc="upper right",
            bbox_to_anchor=(1, -0.17),
            frameon=False,
            fontsize=6,
            markerscale=1.5,
            borderpad=0.2,
            handletextpad=0,
            columnspacing=0.3,
        )
    for own, label in zip(axes[1:], ("Phase at P", "Phase at 2P"), strict=True):
        own.set(
            xlim=(-0.25, 1.25),
            xticks=(0, 0.5, 1),
            visible=period > 0,
            ylim=axes[0].get_ylim(),
            yticks=[],
        )
        own.set_xlabel(label, labelpad=1)


def _sheet(sources: tuple[tuple[Curves, dict[str, Any]], ...]) -> Figure:
    height = _ROW_INCHES * len(sources) + 0.1
    figure = Figure((_WIDTH_INCHES, height), dpi=130)
    margins = {"left": 0.08, "right": 0.99, "top": 1 - 0.27 / height, "bottom": 0.38 / height}
    grid = figure.subplots(
        len(sources),
        3,
        squeeze=False,
        width_ratios=(1.5, 1, 1),
        gridspec_kw=margins | {"hspace": 0.6, "wspace": 0.04},
    )
    for axes, (curves, row) in zip(grid, sources, strict=True):
        _draw(axes, curves, row)
    return figure


def _wanted(ids: Any, table: Any) -> pd.DataFrame | None:
    listed = None if table is None else read_catalog(table)
    if ids is None:
        return listed
    named = pd.DataFrame({"source_id": pd.array(np.atleast_1d(ids).astype(str), "str")})
    return named if listed is None else named.merge(listed, "left", on="source_id")


def _rows(
    source: Source,
    wanted: pd.DataFrame | None,
    of_class: str | None,
    count: int | None,
    options: dict[str, Any],
) -> pd.DataFrame:
    """What is to be drawn, in order: the table's own columns, and the model's where it has none."""
    if wanted is not None and of_class and "class" in wanted:
        wanted, of_class = _of_class(wanted, of_class), None
    if wanted is not None and not of_class:
        wanted = wanted[:count]
        _check_count(len(wanted), MOST_SOURCES)

    def some() -> Iterator[Curves]:
        for batch in source.curves_of():
            known = pd.Index(pd.unique(batch.source_id))
            ids = (
                known[: None if of_class else count]
                if wanted is None
                else as_spelt_in(wanted["source_id"], known)
            )
            if len(own := batch.of_sources(ids)):
                yield own

    if wanted is not None and "period" in wanted and options.get("periods") is None:
        options["periods"] = wanted.loc[
            wanted["period"] > 0, ["source_id", "period"]
        ].drop_duplicates("source_id")
    if not (first := next(curves := some(), None)):
        raise TwinlightError(f"{source.name} has no light curve of the sources asked for.")
    table = source.embeddings(cache=chain([first], curves), measured=True, **options)
    if head := source.model.heads.get("classifier"):
        table = table.assign(**answers(head, table)[["class", "probability", "flags"]])
    table["flags"] = table["flags"].str.replace("period_given", "")
    if wanted is not None:
        ids = as_spelt_in(wanted["source_id"], pd.Index(table["source_id"]))
        if len(missing := ids[~ids.isin(table["source_id"])]):
            log.warning(
                "%d sources have no usable light curve, such as %s.", len(missing), missing.iloc[0]
            )
        theirs = [*wanted.columns.drop("source_id"), *["probability"] * ("class" in wanted)]
        table = wanted.assign(source_id=ids).merge(
            table.drop(columns=theirs, errors="ignore"), on="source_id"
        )
    return (_of_class(table, of_class) if of_class else table)[:count]


def _of_class(table: pd.DataFrame, name: str) -> pd.DataFrame:
    classes = table.get("class", pd.Series("", table.index)).astype("str").fillna("")
    if not (is_member := classes.str.casefold() == name.casefold()).any():
        raise TwinlightError(
            f"No source is of class {name}. There are: {', '.join(sorted(set(classes)))}."
        )
    return table[is_member]


def _check_count(count: int, most: int) -> None:
    if count > most:
        raise TwinlightError(f"That is {count:,} sources, and the limit is {most:,}. Give --count.")


def plot(
    curves: Any,
    ids: Any = None,
    *,
    table: Any = None,
    of_class: str | None = None,
    count: int | None = None,
    out: AnyPath | None = None,
    model: Any = None,
    columns: Columns = None,
    **options: Any,
) -> Figure:
    """Draw each source's light curve, and its folds at the period and at twice that.

    Parameters
    ----------
    curves, model, columns, **options
        As for `embed`; or a run's folder.
    ids, of_class
        The sources to draw, or their class. By default all.
    table
        Any result, or your own table with `source_id`. Its order, periods and classes are used.
    count
        Draw only this many.
    out
        A `.pdf` with seven sources a page, or a `.png`. Further sheets are `<out>-2.png` and so on.

    Returns
    -------
    Figure
        Of all the sources, up to 50; or with `out`, the first sheet.
    """
    path = None if out is None else Path(out)
    if path and path.suffix.lower() not in (".pdf", ".png"):
        raise TwinlightError(
            f"--out {out} does not say which format to write. End its name with .pdf or .png."
        )
    source = Source(curves, model, columns, options.pop("keep_flagged", False))
    rows = _rows(source, _wanted(ids, table), of_class, count, options)
    _check_count(len(rows), MOST_SOURCES if out else _IN_A_FIGURE)
    clean, band = dict[str, Curves](), options.get("band")
    for raw in source.curves_of(set(rows["source_id"])):
        own = preprocess(stitched(raw, band), band or ALL_BANDS, GentleSettings())[0]
        clean |= {name: own.select(own.source_id == name) for name in set(own.source_id)}
    sources = [
        (clean[row["source_id"]], row)
        for row in rows.to_dict("records")
        if row["source_id"] in clean
    ]
    with rc_context(_STYLE):
        if path is None:
            return _sheet(tuple(sources))
        sheets = map(_sheet, batched(sources, _ON_A_SHEET, strict=False))
        first = next(sheets)
        if path.suffix.lower() == ".pdf":
            with replacing(path) as temporary, PdfPages(temporary) as pages:
                for sheet in chain([first], sheets):
                    pages.savefig(sheet, dpi=200)
        else:
            for number, sheet in enumerate(chain([first], sheets), 1):
                with replacing(
                    path.with_stem(f"{path.stem}-{number}") if number > 1 else path
                ) as temporary:
                    sheet.savefig(temporary)
    return first
