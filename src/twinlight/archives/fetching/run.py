"""Each target's star, and then its light curve."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from twinlight.archives.fetching.lists import AMBIGUOUS_ID, NUMBERS, PLACE, read_targets
from twinlight.archives.fetching.space import Kepler, Tess
from twinlight.archives.fetching.survey import AMBIGUOUS, FAILED, FOUND, NOT_FOUND, Survey
from twinlight.archives.fetching.ztf import Ztf
from twinlight.archives.ledger import Fetch, Ledger
from twinlight.archives.sky import ARCSEC, moved_by, unit_vectors
from twinlight.core.errors import TwinlightError
lazy from twinlight.archives.names import resolve_names
lazy from twinlight.archives.vizier import places_of_numbers

SURVEYS: dict[str, type[Survey]] = {"ztf": Ztf, "kepler": Kepler, "tess": Tess}
REPORT = ["source_id", "status", "points", "separation_arcsec", "survey_id", "ra", "dec", "reason"]
_AT_ONCE, _SAME_ARCSEC = 200, 0.5


def survey_named(name: str) -> type[Survey]:
    if name.casefold() not in SURVEYS:
        raise TwinlightError(f"There is no survey {name}. There are {', '.join(SURVEYS)}.")
    return SURVEYS[name.casefold()]


def targets_for(given: Any, survey: type[Survey]) -> pd.DataFrame:
    """With no connection made. A `status` marks those that cannot be asked for."""
    bare = next(iter(survey.numbers), "")
    table = read_targets(given, bare, survey.most_targets, survey.bulk_route)
    status = table["reason"].map({"": "", AMBIGUOUS_ID: AMBIGUOUS}).fillna(NOT_FOUND)
    return table.assign(status=status, survey_id="", separation_arcsec=np.nan, points=0)


def _own_numbers(table: pd.DataFrame, survey: Survey) -> None:
    for kind in reversed(survey.numbers):
        table.loc[table[kind] != "", "survey_id"] = f"{kind} " + table[kind]


def _look_up(table: pd.DataFrame, column: str, ledger: Ledger, fetch: Fetch) -> None:
    """Positions for the targets that have neither one nor the survey's own number."""
    lacking = (table["status"] == "") & (table["survey_id"] == "") & table["ra"].isna()
    keys = table[column][lacking & (table[column] != "")]
    ledger.attempt(keys, fetch, _AT_ONCE)
    for row, key in keys.items():
        if failure := ledger.failure([key]):
            table.loc[row, ["status", "reason"]] = FAILED, failure
        elif not (found := ledger[key].to_pylist()):
            kind = "name" if column == "name" else f"{column} number"
            reason = f"{ledger.service.name} does not know this {kind}"
            table.loc[row, ["status", "reason"]] = NOT_FOUND, reason
        else:
            table.loc[row, PLACE] = [found[0].get(own, 2000.0) for own in PLACE]
            for kind, number in re.findall(r"(\w+) +(\d+)", found[0].get("numbers", ""))[::-1]:
                table.loc[row, kind] = number


def _part_rivals(table: pd.DataFrame, places: pd.DataFrame) -> None:
    """Of two targets that lie apart and claim one star, the further is not given its curve."""
    claims = table.loc[places.index].query("survey_id != ''").sort_values("separation_arcsec")
    first = claims.index.to_series().groupby(claims["survey_id"]).transform("first")
    ours, theirs = (unit_vectors(*places.loc[own].to_numpy().T) for own in (first.index, first))
    for row in first.index[np.linalg.norm(ours - theirs, axis=1) > _SAME_ARCSEC * ARCSEC]:
        reason = f"the nearest star is nearer still to {table['source_id'][first[row]]}"
        table.loc[row, ["status", "survey_id", "reason"]] = AMBIGUOUS, "", reason


def identify(table: pd.DataFrame, survey: Survey) -> None:
    """Give each target a `survey_id`, or a `status` that says why it has none."""
    archives = survey.archives
    _own_numbers(table, survey)
    if (table["name"] != "").any():
        names = archives.service("names")
        _look_up(table, "name", Ledger(names, "names"), partial(resolve_names, names))
        _own_numbers(table, survey)
    for kind in (own for own in NUMBERS if own not in survey.numbers and (table[own] != "").any()):
        ledger = Ledger(vizier := archives.service("vizier"), f"{kind} numbers")
        _look_up(table, kind, ledger, partial(places_of_numbers, vizier, kind))
    own = table[(table["status"] == "") & (table["survey_id"] == "")]
    years = survey.epoch - own["epoch"].where(own["epoch"].between(1900, 2100), 2000)
    ra, dec = moved_by(
        own["ra"], own["dec"], *(own[k].fillna(0) * years for k in ("pmra", "pmdec"))
    )
    if len(own):
        matches = pd.DataFrame(survey.locate(list(zip(ra, dec, strict=True))), own.index)
        matches["status"] = matches["status"].replace(FOUND, "")
        columns = ["status", "survey_id", "separation_arcsec", "reason"]
        table.loc[own.index, columns] = matches.set_axis(columns, axis=1)
        _part_rivals(table, pd.DataFrame({"ra": ra, "dec": dec}, own.index))


def curves_of(table: pd.DataFrame, survey: Survey) -> Iterator[pd.DataFrame]:
    """Each identified target's rows, under its own id and position. Its `status` is then set."""
    wanted = table[table["status"] == ""]
    stars = wanted.groupby("survey_id", sort=False).groups
    with tqdm(total=len(stars), desc="Fetching", unit=" stars", disable=None, delay=2) as bar:
        for some in batched(stars, survey.at_once, strict=False):
            for star, rows in zip(some, survey.download(some), strict=True):
                own = stars[star]
                if isinstance(rows, str) or rows.empty:
                    failed = (FAILED, rows) if isinstance(rows, str) else None
                    table.loc[own, ["status", "reason"]] = failed or (
                        NOT_FOUND,
                        "it has no light curve",
                    )
                    continue
                for target in wanted.loc[own].drop_duplicates("source_id").itertuples():
                    place = {"ra": target.ra, "dec": target.dec} if target.ra >= 0 else {}
                    yield rows.assign(source_id=target.source_id, **place)
                table.loc[own, ["status", "points"]] = FOUND, len(rows)
                if len(own) > 1:
                    table.loc[own[1:], "reason"] = f"the same star as {table['source_id'][own[0]]}"
            bar.update(len(some))
