"""What SIMBAD and VSX know of some positions, by a bulk cross-match at CDS."""

import logging
from collections.abc import Sequence
from functools import partial

import pandas as pd
import pyarrow as pa

from twinlight.archives.ledger import NO_DATA, Ledger
from twinlight.archives.replies import parse_csv
from twinlight.archives.service import Service
from twinlight.archives.settings import SimbadService
from twinlight.archives.sky import position_key
from twinlight.core.errors import TwinlightError

_POSITIONS_PER_REQUEST = 500_000  # CDS takes 100 MB and returns 2 million rows
_VSX = {"vsx_name": "Name", "vsx_listed_type": "Type", "vsx_period": "Period"}

log = logging.getLogger(__name__)


def parse_matches(body: bytes, id_column: str, **columns: str) -> dict[int, pa.Table]:
    """Some columns of each uploaded row's nearest match, as text. Unmatched rows are absent."""
    kinds = {"angDist": pa.float64(), id_column: pa.int64()}
    kinds |= dict.fromkeys(columns.values(), pa.string())
    farthest_first = parse_csv(body, kinds).sort_by([("angDist", "descending")]).to_pylist()
    wanted = columns | {"arcsec": "angDist"}
    return {
        row[id_column]: pa.table({name: [row[own]] for name, own in wanted.items()})
        for row in farthest_first
    }


def _cross_match(
    service: Service, catalogue: str, columns: dict[str, str], keys: Sequence[str]
) -> dict[str, pa.Table]:
    """Not by astroquery, which first downloads the list of every catalogue."""
    settings = service.settings
    assert isinstance(settings, SimbadService)
    rows = "".join(f"{row},{key.replace(' ', ',')}\n" for row, key in enumerate(keys))
    form = {"request": "xmatch", "cat2": catalogue, "RESPONSEFORMAT": "csv"}
    form |= {"colRA1": "in_ra", "colDec1": "in_dec", "selection": "best"}
    found = service.ask(
        lambda body: parse_matches(body, "in_row", **columns),
        settings.url,
        "POST",
        data=form | {"distMaxArcsec": settings.radius_arcsec},
        files={"cat1": ("positions.csv", f"in_row,in_ra,in_dec\n{rows}")},
    )
    return {key: found.get(row, NO_DATA) for row, key in enumerate(keys)}


def known_at(sources: pd.DataFrame, service: Service) -> pd.DataFrame:
    """What SIMBAD and VSX list at each source's position. A failure loses no other column."""
    settings = service.settings
    assert isinstance(settings, SimbadService)
    placed = sources[["ra", "dec"]].dropna()
    keys = list(map(position_key, placed["ra"], placed["dec"], strict=True))
    table, state = pd.DataFrame(index=placed.index), "new"
    for catalogue, columns in (
        (settings.catalogue, {"simbad_name": "main_id", "simbad_type": settings.type_column}),
        (settings.vsx_catalogue, _VSX),
    ):
        query = {"catalogue": catalogue, "columns": columns, "radius": settings.radius_arcsec}
        ledger, fetch = Ledger(service, "positions", **query), partial(_cross_match, service)
        try:
            ledger.download(keys, partial(fetch, catalogue, columns), _POSITIONS_PER_REQUEST)
            rows = [(ledger[key].to_pylist() or [{}])[0] for key in keys]
        except TwinlightError as error:
            log.warning("The cross-match with %s failed. %s", catalogue, error)
            rows, state = [{}] * len(keys), "failed"
        table = table.join(pd.DataFrame(rows, placed.index, list(columns), "str"))
    if len(placed) < len(sources):
        log.warning(
            "%d sources have no position; --catalog gives some.", len(sources) - len(placed)
        )
    states = pd.Series(state, placed.index).mask(
        table.notna().any(axis=1) & (state == "new"), "known"
    )
    table = table.reindex(sources.index).fillna("")
    table["vsx_period"] = pd.to_numeric(table["vsx_period"], errors="coerce")
    return table.assign(crossmatch=states.reindex(sources.index, fill_value="no position"))


class Simbad:
    def __init__(self, service: Service) -> None:
        assert isinstance(service.settings, SimbadService)
        self.service, self.settings = service, service.settings
        query = self.settings.model_dump(include={"catalogue", "type_column", "radius_arcsec"})
        self.matches = Ledger(service, "positions", **query)

    def cross_match(self, keys: Sequence[str]) -> dict[str, pa.Table]:
        columns = {"type": self.settings.type_column}
        return _cross_match(self.service, self.settings.catalogue, columns, keys)

    def types(self, sources: pd.DataFrame) -> pd.DataFrame:
        """`source_id` and `simbad_type` of every source; '' if unmatched or with no position."""
        placed = sources.dropna(subset=["ra", "dec"])
        keys = list(map(position_key, placed["ra"], placed["dec"], strict=True))
        self.matches.download(keys, self.cross_match, _POSITIONS_PER_REQUEST)
        tables = map(self.matches.__getitem__, keys)
        found = [table["type"][0].as_py() if len(table) else "" for table in tables]
        types = pd.Series(found, placed.index, "str").reindex(sources.index, fill_value="")
        return sources[["source_id"]].assign(simbad_type=types)
