"""What the reader makes of some files, before anything is cleaned."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from twinlight.curves.container import DIFFERENCE_FLAG, Curves
from twinlight.io.formats import Readable
from twinlight.io.read import Reading
from twinlight.io.rows import Columns


def _epochs(curves: Curves) -> int:
    usable = np.isfinite(curves.value)
    curve = np.repeat(np.arange(len(curves)), curves.lengths)[usable]
    return int((~pd.DataFrame({"curve": curve, "time": curves.time[usable]}).duplicated()).sum())


def inspect(
    source: Readable, columns: Columns = None, *, keep_flagged: bool = False
) -> dict[str, Any]:
    """Count what `read` finds, and say what it assumed.

    Returns
    -------
    dict
        `files, sources, rows, usable_rows`, and the `epochs` among those, which counts a repeated
        time once; `median_value` of the usable rows, as stored; `kind`, and the number of
        `difference_sources`; `time_system`, `time_min` and `time_max`; the `columns` chosen, and
        what was `assumed`, with reasons; `rows_per_band`; the rows `dropped`, by reason; and the
        files or sources that were `unreadable`, with why.
    """
    reading = Reading(source, columns, keep_flagged)
    sources, differences, bands = set[str](), set[str](), Counter[str]()
    said: dict[str, dict[str, dict[str, None]]] = {"columns": {}, "assumed": {}, "form": {}}
    values, ends, epochs = [np.empty(0)], [], 0
    for rows, curves in reading.parts():
        sources.update(curves.source_id)
        differences.update(curves.source_id[curves.flags[curves.offsets[:-1]] >= DIFFERENCE_FLAG])
        codes, names = rows.band
        bands.update(
            dict(zip(names, np.bincount(codes, minlength=len(names)).tolist(), strict=True))
        )
        values.append(rows.stored[np.isfinite(rows.value)])
        if len(time := curves.time[np.isfinite(curves.value)]):
            ends += [float(time.min()), float(time.max())]
        epochs += _epochs(curves)
        form = {"kind": curves.kind, "system": curves.time_system}
        for group, own in zip(
            said.values(), (rows.plan.chosen, rows.plan.reasons, form), strict=True
        ):
            for topic, word in own.items():
                group.setdefault(topic, {})[word] = None
    stored = np.concatenate(values)
    listed = {
        group: {
            topic: (" | " if group == "assumed" else ", ").join(words)
            for topic, words in own.items()
        }
        for group, own in said.items()
    }
    return {
        "files": len(reading.tables),
        "sources": len(sources),
        "rows": bands.total() + reading.lost["damaged"],
        "usable_rows": len(stored),
        "epochs": epochs,
        "median_value": float(np.median(stored)) if len(stored) else None,
        "kind": listed["form"].get("kind"),
        "difference_sources": len(differences),
        "time_system": listed["form"].get("system"),
        "time_min": min(ends, default=None),
        "time_max": max(ends, default=None),
        "columns": listed["columns"],
        "assumed": listed["assumed"],
        "rows_per_band": dict(+bands),
        "dropped": dict(+reading.lost),
        "unreadable": reading.problems,
    }
