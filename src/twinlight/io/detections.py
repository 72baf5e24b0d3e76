"""The rows that are no detections: limits, placeholders, and those that a survey rejects."""

import re

import numpy as np
import pandas as pd

from twinlight.io.names import key, named
from twinlight.io.surveys import Cut, Survey
from twinlight.io.values import distinct_text, is_yes, loose_numbers
lazy from twinlight.curves.measurements import usable_magnitudes

type Masks = list[np.ndarray]

_LIMIT_WORDS = re.compile(
    r"(?i)[<>]|ul|up(per)?[-_ ]?lim(it)?|lim(it)?|non?[-_ ]?det(ect(ion|ed))?|"
    r"(un|not[-_ ])detected|fainter[-_ ]?than|upper"
)
_MOST_STATUSES = 8
_NO = ("false", "f", "no", "n", "0")
_NO_MAGNITUDE = np.array([0, -1, -9, -9.9, -9.99, -9.999, 30], np.float32)
_NO_ERROR_MAG, _UNKNOWN_ERROR = 9.0, 100.0  # the second is ALeRCE's, on true detections
_NO_ERROR_MMAG = (99, 99.9, 99.99, 99.999, 999, 9999)


def share_of_curve(mask: np.ndarray, among: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """For each row, the share of its curve's rows `among` that are in `mask`."""
    return np.asarray((np.bincount(curve, mask & among) / np.bincount(curve, among).clip(1))[curve])


def placeholders(mag: np.ndarray, curve: np.ndarray) -> Masks:
    if not len(mag) or (np.fmin.reduce(mag) > 0 and np.fmax.reduce(mag) < 29.99):
        return []
    is_usable = usable_magnitudes(mag)
    suspect = np.isin(mag.astype(np.float32), _NO_MAGNITUDE)
    # Among differential magnitudes, zero is a measurement like any other.
    is_apart = share_of_curve((mag > 3) & (mag < 28), is_usable & ~suspect, curve) > 0.9
    return [(np.isfinite(mag) & ~is_usable) | (suspect & is_apart)]


def _passes(column: pd.Series, cut: Cut) -> np.ndarray:
    if cut.test in ("in", "not in"):
        return is_yes(column, cut.value) == (cut.test == "in")
    values = loose_numbers(column)
    if cut.test == "bits":
        return np.asarray(np.nan_to_num(values).astype(np.int64) & cut.value != 0)
    if cut.test == "blank":
        return np.asarray(np.isnan(values))
    return np.asarray(values < cut.value if cut.test == "<" else values > cut.value)


class Detections:
    """It adds any column of statuses to the `roles`, and its cuts to the `reasons`."""

    def __init__(
        self, table: pd.DataFrame, roles: dict[str, str], reasons: dict[str, str], survey: Survey
    ) -> None:
        self.roles, self.reasons, self.survey = roles, reasons, survey
        unused = [name for name in table if name not in roles.values()]
        for name in unused if "is_limit" not in roles else ():
            if key(name) == f"l{key(roles.get('mag') or roles['flux'])}":  # as VizieR has it
                roles["is_limit"] = name
            elif not pd.api.types.is_numeric_dtype(column := table[name]):
                texts = distinct_text(column, _MOST_STATUSES)
                if len(texts) <= _MOST_STATUSES and any(map(_LIMIT_WORDS.fullmatch, texts)):
                    roles["status"] = name
                if {"negative", "positive"} <= set(texts):
                    roles.setdefault("sign", name)

    def _cut(self, table: pd.DataFrame, cuts: tuple[Cut, ...], reason: str) -> Masks:
        found = [
            (name, cut)
            for cut in cuts
            for name in (
                [self.roles[cut.column]] if cut.column in self.roles else named(table, cut.column)
            )
        ]
        if found:
            said = "; ".join(cut.written(name) for name, cut in found)
            self.reasons[reason] = f"{said} ({self.survey.source})"
        return [_passes(table[name], cut) for name, cut in found]

    def rejected(self, table: pd.DataFrame) -> Masks:
        masks = self._cut(table, self.survey.rejects, "flagged")
        return [*masks, is_yes(table[self.roles["is_bad"]])] if "is_bad" in self.roles else masks

    def marked_limits(self, table: pd.DataFrame, role: str) -> Masks:
        """`role` is that of the value: mag or flux."""
        roles, masks = self.roles, self._cut(table, self.survey.limits, "upper limits")
        if "is_limit" in roles:
            masks.append(is_yes(table[roles["is_limit"]]))
        for column in (table[roles[own]] for own in {"status", "is_limit"} & set(roles)):
            marks = filter(_LIMIT_WORDS.fullmatch, distinct_text(column))
            masks.append(is_yes(column, tuple(map(str.casefold, marks))))
        if "is_detection" in roles and role == "mag":  # a flux is measured all the same
            masks.append(is_yes(table[roles["is_detection"]], _NO))
        if not pd.api.types.is_numeric_dtype(column := table[roles[role]]):
            masks.append(column.astype("str").str.match(r"\s*[<>\[(]", na=False).to_numpy(bool))
        return masks

    def past_depth(self, table: pd.DataFrame, mag: np.ndarray) -> Masks:
        if "depth" not in self.roles:
            return []
        depth = loose_numbers(column := table[self.roles["depth"]])
        is_depth = (depth > 5).any()  # and not a flag
        return [(mag >= depth) & (mag < 40) if is_depth else is_yes(column)]

    def limits_by_error(
        self, value: np.ndarray, error: np.ndarray, curve: np.ndarray, role: str, scale: float
    ) -> Masks:
        """The errors have been multiplied by `scale`."""
        if not (self.survey.errors_mark_limits and len(error)):
            return []
        marked = error < 0
        if role == "mag" and scale != 1:
            same = np.isin((error / scale).round(3), _NO_ERROR_MMAG)
            # 99 mmag may be a true error, if others come near it.
            marked |= same & ~(~same & (error > 0.07) & (error < 0.099)).any()
        if role == "mag" and np.fmax.reduce(error) >= _NO_ERROR_MAG:
            marked |= (error >= _NO_ERROR_MAG) & (error != _UNKNOWN_ERROR)
        if not marked.any():
            return []
        known = np.abs(value) < (40 if role == "mag" else np.inf)
        # In nearly every row, the mark only says that the curve has no errors.
        return [marked & known & (share_of_curve(marked, known, curve) < 0.98)]
