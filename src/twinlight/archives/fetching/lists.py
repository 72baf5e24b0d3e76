"""A list of targets, however it was given, as one table."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.io.columns import ID_NAMES, Layout
from twinlight.io.formats import describe, is_path, read_table
from twinlight.io.labels import LABEL_NAMES
from twinlight.io.values import plain_text

AMBIGUOUS_ID = "the list gives this id to two different targets"
NUMBERS = ("KIC", "EPIC", "TIC")
PLACE = ["ra", "dec", "pmra", "pmdec", "epoch"]
COLUMNS = ["source_id", "name", *NUMBERS, *PLACE, "class", "reason"]
_LAYOUT = Layout(
    {
        "source_id": " ".join(own for own in ID_NAMES.split() if "name" not in own),
        "name": "name target_name object_name star_name main_id designation identifier",
        **{"KIC": "kic kepid kepler_id kic_id", "EPIC": "epic epic_id", "TIC": "tic tic_id"},
        **{role: LABEL_NAMES[role] for role in ("ra", "dec", "class")},
        "position": "position coordinates coords coord radec",
        **{"pmra": "pmra pm_ra pm_ra_cosdec", "pmdec": "pmdec pmde", "epoch": "ref_epoch epoch"},
    },
    (("name", "source_id", "ra", "position", *NUMBERS),),
    "A list of targets needs ra and dec, or kic, epic or tic, or a column named {}.",
)
_NUMBER = re.compile(r"(?i)(KIC|kplr|EPIC|ktwo|TIC)[ _-]*0*([1-9]\d{0,10})")
_SAME = {"KPLR": "KIC", "KTWO": "EPIC"}
_REAL = r"(\d+(?:\.\d*)?|\.\d+)"
_DECIMAL = re.compile(
    rf"\+?{_REAL} ?(?:d|deg|°)?[ ,;]*(?:([-+]) ?|(?<=[ ,;])){_REAL} ?(?:d|deg|°)?"
)
_PARTS = r"(\d{1,2})[%s: ] ?(\d{1,2})[m'\u2032: ] ?(\d{1,2}(?:\.\d*)?)[s\"\u2033]?"
_SEXAGESIMAL = re.compile(rf"{_PARTS % 'h'}[ ,;]*(?:([-+]) ?|(?<=[ ,;])){_PARTS % 'd°'}")
_FILE_NAME = re.compile(r"(?i).*(/.*|\.(csv|tsv|txt|dat|lst|list|ecsv|fits?|vot|xml|parquet|gz))")
_FIRST_EPIC, _MOST_BYTES = 200_000_000, 200_000_000


def position(text: str) -> tuple[float, float] | None:
    """Degrees, from degrees or from hours and degrees. NaN if it is no place on the sky."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if found := _SEXAGESIMAL.fullmatch(text):
        parts = np.array([found.group(1, 2, 3), found.group(5, 6, 7)], float)
        ra, dec = np.where(parts[:, 1:].max() <= 60, parts @ [1, 1 / 60, 1 / 3600], np.nan) * [
            15,
            1,
        ]
        sign = found[4]
    elif found := _DECIMAL.fullmatch(text):
        ra, sign, dec = float(found[1]), found[2], float(found[3])
    else:
        return None
    return (ra, -dec if sign == "-" else dec) if ra <= 360 and dec <= 90 else (np.nan, np.nan)


def _number(text: str) -> float:
    return float(pd.to_numeric(text.replace(",", "."), errors="coerce")) if text else np.nan


def _target(row: dict[str, str], bare: str) -> dict[str, Any]:
    """`bare` is the kind of number that is meant where none is said."""
    name = row.get("name", own_id := row.get("source_id", ""))
    name = name or own_id * bool(_NUMBER.fullmatch(own_id))
    target: dict[str, Any] = {"class": row.get("class", ""), "name": "", "reason": ""}
    for kind in NUMBERS:
        target[kind] = (
            re.sub(r"^\D*0*", "", own) if re.fullmatch(r"\D*\d+", own := row.get(kind, "")) else ""
        )
    given = f"{row.get('ra', '')} {row.get('dec', '')}".replace(",", ".").strip()
    given = given or row.get("position", "")
    place = position(given or name)
    if (
        place is None
        and not np.isnan(both := [_number(row.get(k, "")) for k in ("ra", "dec")]).any()
    ):
        place = position("{:.9f} {:.9f}".format(*both))  # such as 1e-05
    if found := _NUMBER.fullmatch(name):
        target[_SAME.get(found[1].upper(), found[1].upper())] = found[2]
    elif place is None and not any(target[kind] for kind in NUMBERS):
        if bare and name.isdecimal():
            target["EPIC" if bare == "KIC" and int(name) > _FIRST_EPIC else bare] = str(int(name))
        else:
            target["name"] = name
    numbered = next((f"{kind} {target[kind]}" for kind in NUMBERS if target[kind]), "")
    if not numbered and (np.isnan(place[0]) if place else given or not name):
        target["name"] = ""
        target["reason"] = (
            f"{given or name} is no position" if given or name else "the row is empty"
        )
    target["ra"], target["dec"] = place or (np.nan, np.nan)
    target |= {role: _number(row.get(role, "")) for role in ("pmra", "pmdec", "epoch")}
    return target | {"source_id": row.get("source_id") or name or numbered or given}


def _lines(path: Path) -> list[dict[str, str]] | None:
    """A text file with one target a line, under any one heading. None if it is a table."""
    try:
        lines = [own.strip() for own in path.read_text("utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        return None
    kept = [own for own in lines if own and not own.startswith("#")]
    if not kept or "\0" in kept[0] or kept[0].startswith(("<", "[", "{", "\\", "|", "SIMPLE")):
        return None
    if roles := _LAYOUT.choose(kept[:1]):
        return [dict.fromkeys(roles, ",".join(own)) for own in csv.reader(kept[1:])]
    headings = (
        _LAYOUT.choose(re.findall(r"\w+", own)) for own in lines[:50] if not _NUMBER.fullmatch(own)
    )
    if any(len(own) > 1 for own in headings) or (
        re.search(r"[,;\t]", kept[0]) and not position(plain_text(kept[0]))
    ):
        return None
    return [{"name": own} for own in kept]


def _of_coordinates(coordinates: Any) -> list[dict[str, Any]]:
    icrs = coordinates.icrs.reshape(-1)
    table = pd.DataFrame({"ra": icrs.ra.deg.round(8), "dec": icrs.dec.deg.round(8)})
    if "s" in icrs.data.differentials:
        table["pmra"], table["pmdec"] = (
            own.to_value("mas/yr") for own in (icrs.pm_ra_cosdec, icrs.pm_dec)
        )
        table["epoch"] = 2000 if icrs.obstime is None else icrs.obstime.jyear
    return list(table.to_dict("records"))


def _rows(given: Any) -> Iterable[dict[str, Any]]:
    if hasattr(given, "icrs"):
        return _of_coordinates(given)
    if isinstance(given, list | tuple | pd.Series | np.ndarray):
        return (row for own in given for row in _rows(own))
    if isinstance(given, int | np.integer):
        return [{"name": given}]
    if is_path(given):
        if not (len(str(given)) < 250 and (path := Path(given).expanduser()).is_file()):
            if isinstance(given, Path) or (_FILE_NAME.fullmatch(given) and " " not in given):
                raise TwinlightError(f"{given} is not a file. Check the path.")
            return [{"name": given}]
        if path.stat().st_size > _MOST_BYTES:
            raise TwinlightError(f"{given} is over {_MOST_BYTES // 10**6} MB. Give fewer targets.")
        if (lines := _lines(given := path)) is not None:
            return lines
    return list(read_table(given, _LAYOUT)[0].to_dict("records"))


def read_targets(given: Any, bare: str, most: int, advice: str) -> pd.DataFrame:
    """The `COLUMNS`, with a row for each one given. `reason` says why any cannot be asked for."""
    if len(rows := list(_rows(given))) > most:
        raise TwinlightError(f"That is {len(rows):,} targets, and the limit is {most:,}. {advice}")
    if not rows:
        raise TwinlightError(f"{describe(given)} lists no target.")
    cells = ({role: plain_text(own) for role, own in row.items()} for row in rows)
    table = pd.DataFrame([_target(own, bare) for own in cells], columns=COLUMNS)
    table["source_id"] = table["source_id"].mask(
        table["source_id"] == "", "row " + (table.index + 1).astype(str)
    )
    asked = table[["source_id", "name", *NUMBERS, "ra", "dec"]]
    is_torn = table["source_id"].isin(
        table["source_id"][~asked.duplicated() & asked["source_id"].duplicated()]
    )
    table.loc[is_torn, "reason"] = AMBIGUOUS_ID
    return table
