"""The catalogues that label Kepler stars: from VizieR, from a URL, or from a local file."""

import io
import logging
import zipfile
from pathlib import Path, PurePosixPath

import pandas as pd
import pyarrow as pa

from twinlight.archives.ledger import Ledger
from twinlight.archives.replies import parse_votable
from twinlight.archives.service import BadReply, Service, excerpt
from twinlight.archives.settings import LabelTable
from twinlight.core.errors import TwinlightError
from twinlight.io.columns import Layout
from twinlight.io.formats import read_table
from twinlight.io.values import coded_text, numbers

_TEXT_COLUMNS = ("kic", "class", "provenance")

log = logging.getLogger(__name__)


def ask_vizier(service: Service, name: str, rows: int | str = "unlimited") -> pd.DataFrame:
    # Left to itself VizieR sends 50 rows and some of the columns.
    query = f"-source={name}\n-out.max={rows}\n-out.all"
    table = service.ask(parse_votable, service.settings.url, "POST", data=query)
    if table is None:
        raise service.refused(
            f"has no table {name}; correct it, or give a local file, in archives.label_tables"
        )
    return table.to_pandas()


def parse_ecsv(body: bytes) -> pd.DataFrame:
    from astropy.table import Table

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
    return read_table(path, Layout(names, tuple((role,) for role in names), advice), {})[0]


def label_table(name: str, table: LabelTable, service: Service) -> pd.DataFrame:
    """The configured columns, for the rows that have a KIC, which stays text without padding."""
    if table.file:
        rows = _local(name, Path(table.file), table)
    else:

        def fetch() -> pa.Table:
            if table.vizier:
                found = ask_vizier(service, table.vizier)
            else:
                found = service.ask(lambda body: _unzipped(body, table.member), str(table.url))
            if found.empty or len(found) != (table.rows or len(found)):
                raise service.refused(
                    f"sent {len(found)} rows of {name}, not the {table.rows or 'many'} expected "
                    f"by archives.label_tables.{name}.rows"
                )
            return pa.Table.from_pandas(found)

        whole = Ledger(service, name, table=table.vizier, member=table.member).one("table", fetch)
        rows = pick_columns(name, whole.to_pandas(), table)

    for role in rows:
        if role in _TEXT_COLUMNS:
            codes, text = coded_text(rows[role], name, role)
            rows[role] = pd.Series(text[codes], rows.index, "str")
        else:
            rows[role] = numbers(rows[role], name, role)
    rows["kic"] = kic_numbers(rows["kic"])
    if unnumbered := rows["kic"].isna().sum():
        log.warning(
            "%d of the %d rows of %s have no KIC, and are left out.", unnumbered, len(rows), name
        )
    return rows.dropna(subset="kic").reset_index(drop=True)


def kic_numbers(text: pd.Series) -> pd.Series:
    """`KIC 001026032` and `kplr001026032` give `1026032`; anything else is missing."""
    return text.str.extract(r"(?i)^(?:kic|kplr)?[ _]*0*([1-9]\d{0,8})$")[0]
