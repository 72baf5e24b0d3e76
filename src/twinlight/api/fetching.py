"""`fetch`: light curves by name, number or position."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from twinlight.archives.connect import Archives, load_archives
from twinlight.archives.fetching.run import REPORT, curves_of, identify, survey_named, targets_for
from twinlight.archives.fetching.survey import AMBIGUOUS, FAILED, NOT_FOUND, Survey
from twinlight.core.digests import digest
from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath
from twinlight.curves.container import Curves
from twinlight.io.read import read
from twinlight.io.values import plain_text
from twinlight.io.writing import write_csv, write_parquet

REPORT_FILE = "_report.csv"  # the reader passes over such a name

log = logging.getLogger(__name__)


def _file_name(source_id: str, survey: str) -> str:
    """The digest parts ids that differ only in what a file's name cannot hold."""
    plain = re.sub(r"[^A-Za-z0-9+-]+", "_", source_id).strip("_+-")[:60] or "target"
    return f"{plain}-{survey}-{digest(source_id)[:8]}.parquet"


def _forecast(table: pd.DataFrame, survey: type[Survey]) -> dict[str, Any]:
    count = table["source_id"][table["status"] == ""].nunique()
    requests, megabytes, seconds = (count * own for own in survey.cost)
    log.info(
        "Understood %d of %d targets. Less what is cached, that is about %d requests, %.0f MB on "
        "disk and %.0f minutes.",
        *((table["status"] == "").sum(), len(table), requests + 8, megabytes + 1, seconds / 60 + 1),
    )
    return {"requests": round(requests) + 8, "megabytes": megabytes, "seconds": seconds}


def _write_report(report: pd.DataFrame, file: Path) -> None:
    """With what earlier lists and other surveys left in the folder."""
    if file.exists():
        older = pd.read_csv(file, dtype="str", keep_default_na=False).map(plain_text)
        if list(older) == list(report):
            is_renewed = older["source_id"].isin(report["source_id"])
            is_renewed &= older["survey"].isin(report["survey"])
            numbers = dict.fromkeys(report.select_dtypes("number"), pd.to_numeric)
            older = older[~is_renewed].assign(
                **{k: f(older[k][~is_renewed]) for k, f in numbers.items()}
            )
            report = pd.concat([older, report]) if len(older) else report
    write_csv(report, file)


def fetch(
    targets: Any,
    survey: str,
    out: AnyPath | None = None,
    *,
    dry_run: bool = False,
    keep_flagged: bool = False,
    config_files: Sequence[AnyPath] = (),
    settings: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Download light curves into a folder that every other function reads.

    Parameters
    ----------
    targets
        A name, a KIC, EPIC or TIC number, a position as text, a `SkyCoord`, a file or a table of
        any of those; or a list of them.
    survey
        `ztf`, `kepler` (with K2) or `tess`.
    out
        The folder. It gets one Parquet file a target, and `_report.csv`.
    dry_run
        Make no connection and write nothing. `attrs["forecast"]` then has the likely cost.
    keep_flagged
        Keep the rows that the survey's own quality cut rejects.
    config_files, settings
        YAML files, and then single values, for `archives` and `cache_dir`.

    Returns
    -------
    DataFrame
        The report, with a row for every target. Its `status` is `found`, `not found`, `ambiguous`
        or `failed`. Calling again asks only for what failed or is missing.
    """
    kind, archives = survey_named(survey), load_archives(config_files, settings)
    table = targets_for(targets, kind)
    forecast, survey = _forecast(table, kind), survey.casefold()
    if dry_run:
        table = table[REPORT].replace({"status": {"": "understood"}})
        table.attrs["forecast"] = forecast
        return table
    if out is None or (folder := Path(out).expanduser()).is_file():
        raise TwinlightError("Name a folder for the light curves with --out.")
    files = pd.Series([_file_name(own, survey) for own in table["source_id"]])
    identify(table, source := kind(archives, keep_flagged))
    try:
        for rows in curves_of(table, source):
            write_parquet(rows, folder / _file_name(rows["source_id"].iloc[0], survey))
    finally:
        table.loc[table["status"] == "", ["status", "reason"]] = FAILED, "the run stopped before it"
        report = table[REPORT].assign(survey=survey, file=files.where(table["points"] > 0, ""))
        _write_report(report, folder / REPORT_FILE)
    for name in files[table["status"].isin([NOT_FOUND, AMBIGUOUS])]:
        (folder / name).unlink(missing_ok=True)  # of an earlier position under the same id
    return report


def fetch_star(target: str, survey: str, archives: Archives) -> Curves:
    """One target's curves, with no file written."""
    kind = survey_named(survey)
    identify(table := targets_for(target, kind), source := kind(archives, False))
    if not (found := list(curves_of(table, source))):
        (row,) = table.to_dict("records")
        raise TwinlightError(f"{row['survey_id'] or target} was not fetched: {row['reason']}.")
    return read(found)
