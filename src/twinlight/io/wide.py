"""Tables with a column for each band, as tables with a column of bands."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import pandas as pd

from twinlight.io.names import BANDS, candidates, errors_of, is_value, key, named, words
from twinlight.io.surveys import Survey

_LONGEST_FIRST = "|".join(sorted(BANDS, key=len, reverse=True))
_BEFORE = re.compile(rf"(?P<band>{_LONGEST_FIRST})(?P<rest>(?i:mag|magnitude|flux)|[_ .].+|)")
_AFTER = re.compile(rf"(?P<rest>(?i:mag|magnitude|flux)|.+[_ .])(?P<band>{_LONGEST_FIRST})")
_BRACKETS = r"[(\[](\D.*?)[)\]]"


class Wide(NamedTuple):
    bands: Mapping[str, Mapping[str, str]]  # each one's own columns, by the name that they get

    def long(self, table: pd.DataFrame) -> pd.DataFrame:
        """A blank in a band's column is no row."""
        used = {name for own in self.bands.values() for name in own.values()}
        replaced = {key(name) for own in self.bands.values() for name in own}
        shared = [name for name in table if name not in used and key(name) not in replaced]
        parts = []
        for band, own in self.bands.items():
            part = table[shared].assign(**{new: table[old] for new, old in own.items()}, band=band)
            parts.append(part[part["mag" if "mag" in own else "flux"].notna()])
        return pd.concat(parts, ignore_index=True)

    def units(self, facts: Mapping[str, str]) -> dict[str, str]:
        """The facts that give the units of the columns of `long`."""
        return {
            f"unit:{new}": f"{facts.get(f'unit:{old}', '')} {' '.join(re.findall(_BRACKETS, old))}"
            for own in self.bands.values()
            for new, old in own.items()
        }

    def shown(self, name: str) -> str:
        """The file's own names for a column of `long`."""
        return ", ".join({own[name]: None for own in self.bands.values() if name in own}) or name


def band_in(name: str) -> tuple[str, str] | None:
    """The band and the rest of a name such as `Vmag`, `flux_g` or `V`, if it names a value."""
    bare = re.sub(r"\s*[(\[].*", "", name)
    for match in filter(None, (_AFTER.fullmatch(bare), _BEFORE.fullmatch(bare))):
        rest = match["rest"].strip("_ .")
        if is_value(rest, "mag") or is_value(rest, "flux") or (not rest and bare != "y"):
            return match["band"], key(rest)
    return None


@lru_cache(256)
def find_wide(names: tuple[str, ...], survey: Survey) -> Wide | None:
    if survey.bands:
        bands = {
            band: {new: found[0] for new, old in own.items() if (found := named(names, old))}
            for band, own in survey.bands.items()
        }
        return Wide({band: own for band, own in bands.items() if {"mag", "flux"} & set(own)})
    known = candidates(names, survey)
    if known.keys() & {"mag", "flux", "band"} or "time" not in known:
        return None
    kinds: dict[str, dict[str, str]] = {}
    for name in names:
        if parts := band_in(name):
            kinds.setdefault(parts[1], {})[parts[0]] = name
    # Magnitudes before fluxes, and plain names before those that may be a catalogue's.
    for rest in sorted(kinds, key=lambda own: ("flux" in own, len(own) or 4)):
        if len(kinds[rest]) > 1:
            role = "flux" if "flux" in rest else "mag"
            return Wide(
                {b: _own(b, name, role, names, known["time"]) for b, name in kinds[rest].items()}
            )
    return None


def _own(
    band: str, value: str, role: str, names: tuple[str, ...], times: list[str]
) -> dict[str, str]:
    errors = errors_of(value, role, names, is_alone=False)
    own_times = [name for name in times if band.casefold() in words(name)]
    # As in `mjd, g, g_err, mjd, r, r_err`.
    before = [name for name in names[: names.index(value)] if key(name) == key(times[0])]
    time = (own_times or before[-1:] or times)[0]
    columns = {role: value} | ({f"{role}_err": errors[0]} if errors else {})
    repeats = sum(key(name) == key(times[0]) for name in names) > 1
    return columns | (
        {re.sub(rf"[_ .]{band}\b|\b{band}[_ .]| \(\d+\)", "", time): time}
        if own_times or repeats
        else {}
    )
