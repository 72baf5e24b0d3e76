"""VizieR, by astroquery."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from astroquery.vizier import VizierClass

from twinlight.archives.ledger import NO_DATA
from twinlight.archives.replies import parse_votables
from twinlight.archives.service import Service
from twinlight.archives.settings import VizierService

_PLACE = {"ra": "RAJ2000", "dec": "DEJ2000", "pmra": "pmRA", "pmdec": "pmDE"}


class Vizier(VizierClass):
    """Its replies are parsed by us, as astroquery takes a table that was cut short for whole."""

    def __init__(self, service: Service, columns: Sequence[str], rows: int | None = None) -> None:
        super().__init__(columns=list(columns), row_limit=rows or -1)
        self.service, self._session = service, service.session

    def _server_to_url(self, return_type: str = "votable") -> str:
        return self.service.settings.url

    def _request(self, *arguments: Any, **options: Any) -> Any:
        return super()._request(*arguments, **options | {"cache": False})  # the ledger is ours

    def tables(self, catalogue: str, **constraints: str) -> dict[str, Any]:
        def ask() -> dict[str, Any]:
            reply = self.query_constraints_async(catalog=catalogue, **constraints)
            if reply.status_code == 404:
                raise self.service.refused(f"has nothing at {reply.url}")
            return parse_votables(reply.content, may_be_cut=self.ROW_LIMIT > 0)

        return self.service.through(ask)


def places_of_numbers(service: Service, kind: str, numbers: Sequence[str]) -> dict[str, pa.Table]:
    """The J2000 position and the proper motion of each of some KIC, EPIC or TIC numbers."""
    assert isinstance(service.settings, VizierService)
    catalogue, column = {str(k): own for k, own in service.settings.numbers.items()}[kind]
    vizier, found = Vizier(service, [column, *_PLACE.values()]), dict.fromkeys(numbers, NO_DATA)
    for table in vizier.tables(catalogue, **{column: ",".join(numbers)}).values():
        if lacking := {column, *_PLACE.values()} - set(table.colnames):
            raise service.refused(f"sent {catalogue} without the column {lacking.pop()}")
        for row in table.to_pandas().to_dict("records"):
            found[str(row[column])] = pa.table({k: [float(row[own])] for k, own in _PLACE.items()})
    return found
