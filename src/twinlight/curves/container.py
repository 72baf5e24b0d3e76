"""Many light curves in a few flat arrays."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

POINT_COLUMNS = {"time": np.float64, "value": np.float32, "error": np.float32, "flags": np.int64}
Kind = Literal["magnitude", "flux"]
DIFFERENCE_FLAG = 1 << 62
"""Our own bit among the `flags`: the row is difference photometry, and not total light."""


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    """One curve per source and band. Curve `i` is rows `offsets[i]:offsets[i + 1]`.

    Attributes
    ----------
    source_id, band : (curves,) of str
        The band is empty where the file names none.
    offsets : (curves + 1,) int64
    time : (points,) float64
        Days in `time_system`; float32 would round an MJD to 5.6 minutes.
    value, error : (points,) float32
        Magnitudes or fluxes, as `kind` says. A missing error is NaN.
    flags : (points,) int64
        The survey's quality bits; zero is clean.
    problems
        The files and sources that could not be read, each with the reason.
    positions
        Right ascension and declination in degrees, for the sources whose files give them.
    periods
        In days, for the sources whose periods the user has given.
    is_relative
        Whether the magnitudes were made from fluxes, and so have no zero point.
    """

    source_id: np.ndarray
    band: np.ndarray
    offsets: np.ndarray
    time: np.ndarray
    value: np.ndarray
    error: np.ndarray
    flags: np.ndarray
    kind: Kind = "magnitude"
    time_system: str = "unknown"
    problems: Mapping[str, str] = field(default_factory=dict)
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    periods: Mapping[str, float] = field(default_factory=dict)
    is_relative: bool = False

    def __len__(self) -> int:
        return len(self.source_id)

    def __repr__(self) -> str:
        return (
            f"Curves({len(set(self.source_id))} sources, {len(self.time)} rows of {self.kind}, "
            f"bands {self.bands})"
        )

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def bands(self) -> list[str]:
        return sorted(set(self.band))

    def rows(self, index: int | np.integer) -> slice:
        return slice(self.offsets[index], self.offsets[index + 1])

    def points(self, index: int | np.integer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Time, value and error of one curve."""
        rows = self.rows(index)
        return self.time[rows], self.value[rows], self.error[rows]

    def select(self, which: np.ndarray) -> Self:
        """The curves picked by a mask or by indices."""
        if which.dtype == bool and which.all():
            return self
        lengths = self.lengths[which]
        offsets = offsets_of(lengths)
        shifts = self.offsets[:-1][which] - offsets[:-1]
        rows: slice | np.ndarray
        if len(shifts) and (shifts == shifts[0]).all():  # one run of rows, which needs no copy
            rows = slice(shifts[0], shifts[0] + offsets[-1])
        else:
            rows = np.repeat(shifts, lengths) + np.arange(offsets[-1])
        return replace(
            self,
            source_id=self.source_id[which],
            band=self.band[which],
            offsets=offsets,
            **{name: getattr(self, name)[rows] for name in POINT_COLUMNS},
        )

    def of_sources(self, source_ids: Collection[str]) -> Self:
        return self.select(pd.Index(self.source_id).isin(source_ids))

    def merged(self) -> Self:
        """One curve for each source and band, in order of both."""
        source, _ = pd.factorize(self.source_id, sort=True)
        band, bands = pd.factorize(self.band, sort=True)
        code = source * len(bands) + band
        if (np.diff(code) > 0).all():
            return self
        order = np.argsort(code, kind="stable")
        parts, first = self.select(order), np.flatnonzero(np.diff(code[order], prepend=-1))
        offsets = np.append(parts.offsets[first], parts.offsets[-1])
        return replace(
            parts, source_id=parts.source_id[first], band=parts.band[first], offsets=offsets
        )

    def to_frame(self) -> pd.DataFrame:
        """A long table, which `twinlight.read` turns back into these curves."""
        value = "mag" if self.kind == "magnitude" else "flux"
        return pd.DataFrame(
            {
                "source_id": np.repeat(self.source_id, self.lengths),
                "band": np.repeat(self.band, self.lengths),
                "time": self.time,
                value: self.value,
                f"{value}_err": self.error,
                "flags": self.flags,
            }
        )


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def concatenated(parts: Sequence[Curves]) -> Curves:
    """Curves of one kind, end to end."""
    if len(parts) == 1:
        return parts[0]
    systems = {part.time_system for part in parts}
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("source_id", "band", *POINT_COLUMNS)
    }
    return replace(
        parts[0],
        offsets=offsets_of(np.concatenate([part.lengths for part in parts])),
        time_system=systems.pop() if len(systems) == 1 else "mixed",
        **columns,
    )


def from_points(
    source_id: Sequence[str] | np.ndarray,
    band: Sequence[str] | np.ndarray,
    points: Sequence[Sequence[np.ndarray]],
    kind: Kind,
    time_system: str,
) -> Curves:
    """Curves from one (time, value, error, flags) a curve."""
    time, value, error, flags = (
        np.concatenate([np.empty(0, dtype), *(curve[column] for curve in points)]).astype(dtype)
        for column, dtype in enumerate(POINT_COLUMNS.values())
    )
    offsets = offsets_of([len(curve[0]) for curve in points])
    names = np.array(source_id, object), np.array(band, object)
    return Curves(*names, offsets, time, value, error, flags, kind, time_system)
