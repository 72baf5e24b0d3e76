"""Cleaning a whole survey, from one cache into another."""

import logging
from collections.abc import Callable, Iterator
from itertools import batched
from typing import Any

import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.core.parallel import thread_map
from twinlight.curves.cache import read_manifest, read_shard, shard_paths, write_cache
from twinlight.curves.cleaning import ROW_REASONS
from twinlight.curves.container import Curves

_MOST_REASONS = 5

log = logging.getLogger(__name__)


def summarise(report: pd.DataFrame) -> str:
    """One sentence on what was kept and dropped."""
    reasons = report["reason"][report["reason"] != ""].value_counts()
    rows = report.filter(ROW_REASONS).sum()
    unit = "quarters" if "quarter" in report else "sources"
    parts = [f"Kept {len(report) - reasons.sum():,} of {len(report):,} {unit}"]
    parts += [f"{count:,} dropped: {why}" for why, count in reasons[:_MOST_REASONS].items()]
    parts += [f"{count:,} rows {step.replace('_', ' ')}" for step, count in rows.items() if count]
    return "; ".join(parts) + "."


def clean_cache(
    raw: AnyPath,
    out: AnyPath,
    clean: Callable[[Curves], tuple[Curves, pd.DataFrame]],
    threads: int = 1,
    **facts: Any,
) -> pd.DataFrame:
    """`clean` each shard, holding one a thread. The report gains whatever could not be read."""
    reports = []

    def shards() -> Iterator[Curves]:
        for paths in batched(shard_paths(raw), threads, strict=False):
            for curves, report in thread_map(lambda path: clean(read_shard(path)), paths, threads):
                reports.append(report)
                yield curves

    write_cache(shards(), out, **facts)
    report = pd.concat(reports, ignore_index=True)
    if problems := read_manifest(raw).get("problems"):
        unread = pd.DataFrame(problems.items(), columns=["source_id", "reason"])
        blanks = dict.fromkeys(report.select_dtypes("number"), 0)
        report = pd.concat([report, unread.assign(**blanks)], ignore_index=True)
    if (report["reason"] != "").all():
        raise TwinlightError(f"No source is usable. {summarise(report)}")
    used = ", ".join(read_manifest(out)["curves_by_band"])
    log.info("%s%s", f"Band {used}: " if used else "", summarise(report))
    return report
