"""SIMBAD's object types, by one bulk cross-match at CDS."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from twinlight.archives.ledger import NO_DATA, Ledger
from twinlight.archives.replies import parse_csv
from twinlight.archives.service import Service
from twinlight.archives.settings import SimbadService
from twinlight.archives.sky import position_key

_POSITIONS_PER_REQUEST = 500_000  # CDS takes 100 MB and returns 2 million rows


def parse_matches(body: bytes, id_column: str, type_column: str) -> dict[int, pa.Table]:
    """The nearest match of each uploaded row. Unmatched rows are absent."""
    columns = {"angDist": pa.float64(), id_column: pa.int64(), type_column: pa.string()}
    farthest_first = parse_csv(body, columns).sort_by([("angDist", "descending")]).to_pylist()
    return {
        row[id_column]: pa.table({"type": [row[type_column]], "arcsec": [row["angDist"]]})
        for row in farthest_first
    }


class Simbad:
    def __init__(self, service: Service) -> None:
        assert isinstance(service.settings, SimbadService)
        self.service, self.settings = service, service.settings
        query = self.settings.model_dump(exclude={"url", "connections"})
        self.matches = Ledger(service, "positions", **query)

    def cross_match(self, keys: Sequence[str]) -> dict[str, pa.Table]:
        settings = self.settings
        rows = "".join(f"{row},{key.replace(' ', ',')}\n" for row, key in enumerate(keys))
        form = {"request": "xmatch", "cat2": settings.catalogue, "RESPONSEFORMAT": "csv"}
        form |= {"colRA1": "in_ra", "colDec1": "in_dec", "selection": "best"}
        found = self.service.ask(
            lambda body: parse_matches(body, "in_row", settings.type_column),
            settings.url,
            "POST",
            data=form | {"distMaxArcsec": settings.radius_arcsec},
            files={"cat1": ("positions.csv", f"in_row,in_ra,in_dec\n{rows}")},
        )
        return {key: found.get(row, NO_DATA) for row, key in enumerate(keys)}

    def types(self, sources: pd.DataFrame) -> pd.DataFrame:
        """`source_id` and `simbad_type` of every source; '' if unmatched or with no position."""
        placed = sources.dropna(subset=["ra", "dec"])
        keys = list(map(position_key, placed["ra"], placed["dec"], strict=True))
        self.matches.download(keys, self.cross_match, _POSITIONS_PER_REQUEST)
        tables = map(self.matches.__getitem__, keys)
        found = [table["type"][0].as_py() if len(table) else "" for table in tables]
        types = pd.Series(found, placed.index, "str").reindex(sources.index, fill_value="")
        return sources[["source_id"]].assign(simbad_type=types)
