"""ALeRCE's classifications, which are the paper's labels (Sect. 2.1)."""

import logging
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from twinlight.archives.ledger import Ledger
from twinlight.archives.replies import parse_json
from twinlight.archives.service import BadReply, GaveUp, Refused, Service
from twinlight.archives.settings import CatalogueSettings
from twinlight.core.errors import TwinlightError

PAPER_NAMES = {"RRLab": "RRab", "RRLc": "RRc", "RSCVn": "RS CVn", "SNIa": "SN Ia"}
_OBJECT = pa.schema(
    dict.fromkeys(("oid", "class", "classifier"), pa.string())
    | dict.fromkeys(("probability", "meanra", "meandec"), pa.float64())
)
_COUNT_ATTEMPTS = 2  # each may take a minute to time out

log = logging.getLogger(__name__)


class _NoRows(Exception):
    """Which may mean a wrong name or a passing fault, and so is never cached."""


def parse_objects(body: bytes) -> pa.Table:
    try:
        return pa.Table.from_pylist(parse_json(body)["items"], _OBJECT)
    except (LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        raise BadReply(f"the reply is not a page of objects ({error!r})") from error


def parse_classifiers(body: bytes) -> pa.Table:
    try:
        table = pa.Table.from_pylist(parse_json(body))
        return table.select(["classifier_name", "classifier_version", "classes"])
    except (LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        raise BadReply(f"the reply is not a list of classifiers ({error!r})") from error


class Alerce:
    def __init__(self, service: Service, settings: CatalogueSettings, page_size: int) -> None:
        self.service, self.settings, self.page_size = service, settings, page_size
        self.filters: dict[str, Any] = {
            "classifier": settings.classifier,
            "classifier_version": settings.version,
            "probability": settings.min_probability,
            "ranking": 1,
        }
        self.ledger = Ledger(service, "pages", **self.filters)

    def _offered(self) -> dict[str, list[str]]:
        """The classes of each listed version. One with rows may be missing, and the reverse."""
        listed = self.service.ask(parse_classifiers, f"{self.service.settings.url}/classifiers/")
        return {
            row["classifier_version"]: row["classes"]
            for row in listed.to_pylist()
            if row["classifier_name"] == self.settings.classifier
        }

    def check_empty(self, empty: list[str]) -> None:
        """A wrong classifier, version or class gives no error, but looks like an empty sky."""
        if not empty:
            return
        settings, offered = self.settings, self._offered()
        known = dict.fromkeys(name for classes in offered.values() for name in classes)
        if unknown := [name for name in empty if known and name not in known]:
            raise self.service.refused(f"has no class {unknown[0]} (it has: {', '.join(known)})")
        if set(empty) >= set(settings.classes):
            raise TwinlightError(
                f"ALeRCE has no source of any class in version {settings.version} of the "
                f"classifier {settings.classifier} (it lists: {', '.join(offered) or 'none'}). "
                "Set ztf.catalogue.version; /objects/<oid>/probabilities shows those with rows."
            )

    def _ask(self, service: Service, parse: Any, name: str, **paging: Any) -> Any:
        query = self.filters | {"class": name, "order_by": "probability", "order_mode": "DESC"}
        return service.ask(parse, f"{service.settings.url}/objects/", params=query | paging)

    def class_size(self, name: str) -> int | None:
        """Sources above the probability cut, up to 50,001; or None, since counting may time out."""

        def parse(body: bytes) -> pa.Table:
            reply = parse_json(body)
            if not (isinstance(reply, dict) and isinstance(reply.get("total"), int)):
                raise BadReply("the reply to count=true has no total")
            if not reply["total"]:
                raise _NoRows
            return pa.table({"total": [reply["total"]]})

        service = self.service.trying(_COUNT_ATTEMPTS)
        try:
            total = self.ledger.one(
                f"{name} total", lambda: self._ask(service, parse, name, page_size=1, count="true")
            )
        except _NoRows:
            return 0
        except GaveUp, Refused:
            log.warning("ALeRCE could not count its %s. Only that number will be missing.", name)
            return None
        return int(total["total"][0].as_py()) or None  # release 0.1.0 kept a wrong version's 0

    def page(self, name: str, size: int, number: int) -> pd.DataFrame:
        def fetch() -> pa.Table:
            paging = {"page": number, "page_size": size, "count": "false"}
            table = self._ask(self.service, parse_objects, name, **paging)
            if number == 1 and not len(table):
                raise _NoRows
            rows = table.to_pandas()
            # It ignores a parameter that it does not know.
            as_asked = (rows["class"] == name) & (rows["classifier"] == self.settings.classifier)
            as_asked &= rows["probability"] >= self.settings.min_probability - 1e-6
            if not (as_asked.all() and rows["probability"].is_monotonic_decreasing):
                raise self.service.refused(f"ignored the filters or the order asked for {name}")
            return table

        try:
            return self.ledger.one(f"{name} page {number} of size {size}", fetch).to_pandas()
        except _NoRows:
            return _OBJECT.empty_table().to_pandas()

    def most_probable(self, name: str, wanted: int) -> pd.DataFrame:
        """The `wanted` likeliest members of a class, ties going by oid."""
        pages = []
        for number in count(1):  # `has_next` is false even when there is more
            pages.append(self.page(name, self.page_size, number))
            rows = pd.concat(pages, ignore_index=True)
            best = rows.drop_duplicates("oid")["probability"].to_numpy()
            if len(pages[-1]) < self.page_size or (
                len(best) > wanted and best[-1] < best[wanted - 1]
            ):
                break
            if len(pages) > 1 and pages[-1].equals(pages[-2]):
                raise self.service.refused("ignored the page number")

        # Ties have no set order, so one that straddles a page's edge can repeat some rows and lose
        # others. Ask for each such tie again, with a page size that holds it whole.
        for tied in rows["probability"][rows.duplicated(["oid", "probability"])].unique():
            first, last = np.flatnonzero(rows["probability"] == tied)[[0, -1]].tolist()
            size = next(size for size in count(last - first + 1) if first // size == last // size)
            pages.append(self.page(name, size, first // size + 1))
        rows = pd.concat(pages).sort_values(["probability", "oid"], ascending=[False, True])
        rows = rows.drop_duplicates("oid").head(wanted)
        rows = rows.rename(columns={"oid": "source_id", "meanra": "ra", "meandec": "dec"})
        return rows.drop(columns="classifier").assign(**{"class": PAPER_NAMES.get(name, name)})
