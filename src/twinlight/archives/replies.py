"""Checks on the kinds of body that several services send. A status of 200 proves nothing."""

import io
import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from pyarrow import csv
lazy from astropy.io.votable import parse

from twinlight.archives.service import BadReply, excerpt


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError as error:
        raise BadReply(f"the reply is not JSON: {excerpt(body)}") from error


def parse_csv(body: bytes, columns: Mapping[str, pa.DataType]) -> pa.Table:
    """The named columns of a whole CSV reply; a header alone gives no rows."""
    if not body.endswith(b"\n"):
        raise BadReply(f"the reply is cut off, or is not CSV: {excerpt(body)}")
    wanted = csv.ConvertOptions(column_types=columns, include_columns=list(columns))
    try:
        return csv.read_csv(pa.BufferReader(body), csv.ReadOptions(use_threads=False), None, wanted)
    except pa.ArrowException as error:
        raise BadReply(f"{str(error)[:120]}; the reply begins: {excerpt(body)}") from error


def parse_votables(body: bytes, may_be_cut: bool = False) -> dict[str, Any]:
    """The astropy tables of a VOTable that reports no error, by name.

    A reply that was cut at a row limit ends in OVERFLOW, to which some mirrors add an error.
    """
    try:
        document = parse(io.BytesIO(body), verify="ignore")
    except (ValueError, SyntaxError) as error:
        raise BadReply(f"the reply is not a whole VOTable: {excerpt(body)}") from error
    statuses = [info for info in document.iter_info() if info.name == "QUERY_STATUS"]
    if not (may_be_cut and any(info.value == "OVERFLOW" for info in statuses)):
        for info in statuses:
            if info.value != "OK":
                raise BadReply(f"{info.value}: {excerpt((info.content or '').encode())}")
    return {
        table.name or f"table {number}": table.to_table(use_names_over_ids=True)
        for number, table in enumerate(document.iter_tables(), 1)
    }
