"""What the reader makes of some files, before anything is cleaned."""

from collections import Counter
from typing import Any

import numpy as np

from twinlight.curves.measurements import usable_magnitudes
from twinlight.io.formats import Readable
from twinlight.io.read import Reading
from twinlight.io.rows import Columns

_SHOWN_ROLES = (
    "source_id",
    "band",
    "time",
    "mag",
    "mag_err",
    "flux",
    "flux_err",
    "zero_point",
    "flags",
)


def inspect(source: Readable, columns: Columns = None) -> dict[str, Any]:
    """Count what `read` finds.

    Returns
    -------
    dict
        `files, sources, rows, usable_rows`; `median_value` of the usable rows, as stored; `kind`,
        `time_system`, `time_min` and `time_max`; the `columns` chosen; `rows_per_band`; the rows
        `dropped`, by reason; and the files or sources that were `unreadable`, with why.
    """
    reading = Reading(source, columns)
    sources: set[str] = set()
    dropped, bands = Counter[str](), Counter[str]()
    words: dict[str, dict[str, None]] = {}
    values, ends = [np.empty(0)], []
    for rows in reading.rows():
        usable = np.ones(len(rows.time), bool)
        for reason, lost in (
            ("upper limit", rows.is_limit),
            ("no time", ~np.isfinite(rows.time)),
            ("no value", ~np.isfinite(rows.value)),
            ("placeholder", rows.kind == "magnitude" and ~usable_magnitudes(rows.value)),
        ):
            dropped[reason] += int((usable & lost).sum())
            usable &= np.logical_not(lost)
        sources.update(rows.source[1] if len(usable) else ())
        codes, names = rows.band
        bands.update(
            dict(zip(names, np.bincount(codes, minlength=len(names)).tolist(), strict=True))
        )
        values.append(rows.stored[usable])
        if usable.any():
            ends += [float(rows.time[usable].min()), float(rows.time[usable].max())]
        for key, word in (rows.chosen | {"kind": rows.kind, "system": rows.time_system}).items():
            words.setdefault(key, {})[str(word)] = None
    stored, listed = np.concatenate(values), {key: ", ".join(own) for key, own in words.items()}
    return {
        "files": len(reading.tables),
        "sources": len(sources),
        "rows": bands.total(),
        "usable_rows": len(stored),
        "median_value": float(np.median(stored)) if len(stored) else None,
        "kind": listed.get("kind"),
        "time_system": listed.get("system"),
        "time_min": min(ends, default=None),
        "time_max": max(ends, default=None),
        "columns": {role: listed[role] for role in _SHOWN_ROLES if role in listed},
        "rows_per_band": dict(+bands),
        "dropped": dict(+dropped),
        "unreadable": reading.problems,
    }
