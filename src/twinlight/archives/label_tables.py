"""The catalogues that label Kepler stars: from VizieR, from a URL, or from a local file."""

import io
import logging
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import pyarrow as pa
lazy from astropy.table import Table

from twinlight.archives.ledger import Ledger
from twinlight.archives.service import BadReply, Service, excerpt
from twinlight.archives.settings import SEISMIC, LabelTable
from twinlight.core.errors import TwinlightError
from twinlight.io.columns import Layout
from twinlight.io.formats import read_table
from twinlight.io.values import coded_text, numbers
lazy from twinlight.archives.vizier import Vizier

_TEXT_COLUMNS = ("kic", "class", "provenance")

log = logging.getLogger(__name__)


def _has_columns(names: Any, table: LabelTable) -> bool:
    return all(set(aliases) & set(names) for aliases in table.columns.values())


def ask_vizier(
    service: Service, name: str, table: LabelTable, rows: int | None = None
) -> pd.DataFrame:
    """All the rows, or only the first. A catalogue's name brings every one of its tables."""
    sent = Vizier(service, ["**"], rows).tables(str(table.vizier))
    if not sent:
        raise service.refused(
            f"has no table {table.vizier}; correct it, or give a local file, in "
            "archives.label_tables"
        )
    fitting = [own for own in sent.values() if len(sent) == 1 or _has_columns(own.colnames, table)]
    if len(fitting) != 1:
        listed = "; ".join(f"{key} ({', '.join(own.colnames)})" for key, own in sent.items())
        raise TwinlightError(
            f"{len(fitting)} of the tables of {table.vizier} have the columns of {name}. They are: "
            f"{listed}. Name one in archives.label_tables.{name}.vizier, or correct its columns."
        )
    return fitting[0].to_pandas()


def parse_ecsv(body: bytes) -> pd.DataFrame:
    return Table.read(body.decode().splitlines(), format="ascii.ecsv").to_pandas()


def _unzipped(body: bytes, member: str | None) -> pd.DataFrame:
    try:
        if member:
            archive = zipfile.ZipFile(io.BytesIO(body))
            names = [name for name in archive.namelist() if PurePosixPath(name).name == member]
            if len(names) != 1:
                raise TwinlightError(
                    f"The zip file holds {len(names)} files named {member}, not 1."
                )
            body = archive.read(names[0])
        return parse_ecsv(body) if body.startswith(b"# %ECSV") else pd.read_csv(io.BytesIO(body))
    except TwinlightError:
        raise
    except (zipfile.BadZipFile, ValueError) as error:
        raise BadReply(f"the reply is not the table ({error}): {excerpt(body)[:60]}") from error


def pick_columns(name: str, found: pd.DataFrame, table: LabelTable) -> pd.DataFrame:
    """Our columns, by the first of their names that is there. Case counts: e_Rad is not E_Rad."""
    columns = {}
    for role, aliases in table.columns.items():
        present = [alias for alias in aliases if alias in found]
        if not present:
            raise TwinlightError(
                f"The table {name} has no column {' or '.join(aliases)} (found: "
                f"{', '.join(map(str, found))}). Set archives.label_tables.{name}.columns.{role}."
            )
        columns[role] = found[present[0]]
    return pd.DataFrame(columns)


def _local(name: str, path: Path, table: LabelTable) -> pd.DataFrame:
    if path.suffix == ".ecsv":
        return pick_columns(name, parse_ecsv(path.read_bytes()), table)
    names = {role: " ".join([*aliases, role]) for role, aliases in table.columns.items()}
    advice = f"Set archives.label_tables.{name}.columns.{{}}."
    return read_table(path, Layout(names, tuple((role,) for role in names), advice))[0]


def _tidied(name: str, rows: pd.DataFrame, table: LabelTable) -> pd.DataFrame:
    """Our columns as text and numbers. Raises unless they hold what they should."""
    for role in rows:
        if role in _TEXT_COLUMNS:
            codes, text = coded_text(rows[role], name, role)
            rows[role] = pd.Series(text[codes], rows.index, "str")
        else:
            rows[role] = numbers(rows[role], name, role)
    rows["kic"] = kic_numbers(rows["kic"])
    lacking = {role: "a usable value" for role in rows if rows[role].isna().all()}
    if "provenance" in rows and not rows["provenance"].str.startswith(SEISMIC).any():
        lacking["provenance"] = f"{SEISMIC}, the mark of a seismic log g,"
    for role, what in lacking.items():
        raise TwinlightError(
            f"No row of the table {name} has {what} in its column {role}, which is "
            f"{' or '.join(table.columns[role])}. Set archives.label_tables.{name}.columns.{role}."
        )
    return rows


def _downloaded(name: str, table: LabelTable, service: Service) -> pd.DataFrame:
    def fetch() -> pa.Table:
        if table.vizier:
            found = ask_vizier(service, name, table)
        else:
            found = service.ask(lambda body: _unzipped(body, table.member), str(table.url))
        rows = pick_columns(name, found, table)
        if found.empty or len(found) != (table.rows or len(found)):
            raise service.refused(
                f"sent {len(found)} rows of {name}, not the {table.rows or 'many'} expected "
                f"by archives.label_tables.{name}.rows"
            )
        _tidied(name, rows, table)  # so that a wrong table is never kept
        return pa.Table.from_pandas(found)

    ledger, key = Ledger(service, name, table=table.vizier, member=table.member), "table"
    if ledger.status(key) == "ok" and not _has_columns(ledger[key].column_names, table):
        key = f"table with {table.columns}"  # another of the catalogue's may have them
    return pick_columns(name, ledger.one(key, fetch).to_pandas(), table)


def label_table(name: str, table: LabelTable, service: Service) -> pd.DataFrame:
    """The configured columns, for the rows that have a KIC, which stays text without padding."""
    local = table.file and Path(table.file)
    rows = _local(name, local, table) if local else _downloaded(name, table, service)
    rows = _tidied(name, rows, table)
    if unnumbered := rows["kic"].isna().sum():
        log.warning(
            "%d of the %d rows of %s have no KIC, and are left out.", unnumbered, len(rows), name
        )
    return rows.dropna(subset="kic").reset_index(drop=True)


def kic_numbers(text: pd.Series) -> pd.Series:
    """`KIC 001026032` and `kplr001026032` give `1026032`; anything else is missing."""
    return text.str.extract(r"(?i)^(?:kic|kplr)?[ _]*0*([1-9]\d{0,8})$")[0]
