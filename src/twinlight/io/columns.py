"""Which column of a table plays which role."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from twinlight.core.errors import TwinlightError
from twinlight.core.settings import Settings


class ColumnSettings(Settings):
    """What a light-curve file leaves in doubt: mostly, the names of its columns."""

    source_id: str | None = None
    band: str | None = None
    time: str | None = None
    mag: str | None = None
    mag_err: str | None = None
    flux: str | None = None
    flux_err: str | None = None
    flags: str | None = None
    is_limit: str | None = None
    reference_mag: str | None = None
    ignore: str | None = None  # names, between commas
    time_unit: str | None = None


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
    overrides: Mapping[str, str] = field(default_factory=dict)  # what the user has named

    def choose(self, found: Iterable[str]) -> dict[str, list[str]]:
        """The columns that answer to each role's best name; several if a name is repeated."""
        by_key: dict[str, list[str]] = {}
        for column in found:
            by_key.setdefault(plain(column), []).append(column)
        chosen = {
            role: next((by_key[k] for k in _keys(known) if k in by_key), [])
            for role, known in self.names.items()
        }
        return {role: columns for role, columns in chosen.items() if columns}

    def needed(self, found: Iterable[str]) -> list[str]:
        """The columns that are worth reading."""
        return [name for own in self.choose(found).values() for name in own]

    def missing(self, chosen: Iterable[str]) -> list[str]:
        return [roles[0] for roles in self.required if not set(roles) & set(chosen)]

    def refusal(self, file: object, fault: str, found: Iterable[str], role: str) -> TwinlightError:
        listing = ", ".join(map(str, found))[:600]
        return TwinlightError(f"{file} has {fault} (found: {listing}). {self.advice.format(role)}")

    def resolve(self, found: Iterable[str], file: object) -> dict[str, str]:
        """Role to column name, or an error that lists the columns."""
        chosen = self.choose(found := list(found))
        for role in self.missing(chosen):
            raise self.refusal(file, f"no {role} column", found, role)
        for role, columns in chosen.items():
            if len(columns) > 1:
                raise self.refusal(file, f"more than one {role} column", found, role)
        return {role: columns[0] for role, columns in chosen.items()}


ID_NAMES = (
    "source_id object_id dia_object_id obj_id star_id target_id masterid asas_sn_id ztf_id "
    "kic kepid kepler_id epic tic tic_id oid id source object star target "
    "star_name object_name source_name target_name name"
)
