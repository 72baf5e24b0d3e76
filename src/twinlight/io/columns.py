"""Which column of a table plays which role."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

lazy import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.core.settings import Settings


class ColumnSettings(Settings):
    """Column names, for a light-curve file whose own are not recognised."""

    source_id: str | None = None
    band: str | None = None
    time: str | None = None
    mag: str | None = None
    mag_err: str | None = None
    flux: str | None = None
    flux_err: str | None = None
    flags: str | None = None


@lru_cache(4096)
def plain(name: object) -> str:
    """A name without case, punctuation or a bracketed unit: `Mag Err (mag)` gives `magerr`."""
    return re.sub(r"(?<!log)[(\[].*?[)\]]|[\W_]", "", str(name).casefold())  # but log(g) is logg


@lru_cache(256)
def _keys(names: str) -> list[str]:
    return [plain(name) for name in names.split()]


@dataclass(frozen=True)
class Layout:
    """The roles of a kind of table: known names, best first, and which roles it must have."""

    names: Mapping[str, str]
    required: tuple[tuple[str, ...], ...]  # one role of each group
    advice: str

    def key(self, column: str) -> str:
        """The form in which names are compared."""
        return plain(column)

    def choose(self, found: Iterable[str], overrides: Mapping[str, str]) -> dict[str, list[str]]:
        """The columns that answer to each role's best name; several if a name is repeated."""
        by_key: dict[str, list[str]] = {}
        for column in (found := list(found)):
            by_key.setdefault(self.key(column), []).append(column)
        chosen = {}
        for role, known in self.names.items():
            if overrides.get(role) in found:
                chosen[role] = [overrides[role]]
            elif role in overrides:
                chosen[role] = by_key.get(self.key(overrides[role]), [])
            else:
                chosen[role] = next((by_key[k] for k in _keys(known) if k in by_key), [])
        return {role: columns for role, columns in chosen.items() if columns}

    def guess(self, table: pd.DataFrame) -> dict[str, str]:
        """Roles for the columns of a table with no header, where they leave no doubt."""
        return {}

    def missing(self, chosen: Iterable[str], overrides: Mapping[str, str]) -> list[str]:
        needs = [*((role,) for role in overrides), *self.required]
        return [roles[0] for roles in needs if not set(roles) & set(chosen)]

    def resolve(
        self, found: Iterable[str], overrides: Mapping[str, str], file: object
    ) -> dict[str, str]:
        """Role to column name, or an error that lists the columns."""
        found = list(found)
        chosen = self.choose(found, overrides)
        listing = f"(found: {', '.join(map(str, found))[:600]})"
        for role in self.missing(chosen, overrides):
            wanted = f"column {overrides[role]!r}" if role in overrides else f"{role} column"
            raise TwinlightError(f"{file} has no {wanted} {listing}. {self.advice.format(role)}")
        for role, columns in chosen.items():
            if len(columns) > 1:
                raise TwinlightError(
                    f"{file} has more than one {role} column {listing}. {self.advice.format(role)}"
                )
        return {role: columns[0] for role, columns in chosen.items()}


ID_NAMES = (
    "source_id object_id dia_object_id obj_id star_id target_id masterid asas_sn_id ztf_id "
    "kic kepler_id epic tic tic_id oid id source object star target "
    "star_name object_name source_name target_name name"
)
