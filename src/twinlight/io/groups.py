"""Whose rows these are: ids, bands and cameras in columns that no name gave away."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.io.evidence import Points, Split, weigh
from twinlight.io.names import AN_ID, is_band, is_weak_id, key, words
from twinlight.io.roles import are_survey_names
from twinlight.io.sources import SEGMENTS
from twinlight.io.values import distinct_text

_CAMERA = re.compile(
    r"cam(era)?s?(id|no|name|\d*)$|^tel$|telesc|instr|^inst$|site|observ(er|atory)|obscode|survey|"
    r"ccd|chip|channel|detector|field|pipeline|author|origin|facility|provenance|dataset|aperture$"
)
# These describe an exposure or a measurement, so they follow the weather or the star's own level.
_HARMLESS = re.compile(
    r"exp(time|id|osure|osureid|no|num)?$|airmass|amass|seeing|fwhm|sky|moon|snr|chi|sharp|round|"
    r"err|unc|sig|lim|zp|zero|bkg|backg|phase|night|season|year|month|date|time|jd|epoch|visit|"
    r"cycle|orbit|frame|image|slice|program|flag|qual|grade|blend|mask|comment|note|"
    r"remark|comp(?!onent)|chart|check|^[ck]name|cadence|^n(obs|pts|det|pix|points|images)?$|bin$|count|"
    r"mag|flux|peak|area|^[xy](pos|pix|ccd)?$|^q?id$|^row|index$|unnamed|status|"
    r"trans|type$|^ra$|^dec$"
)
_CATALOGUE_NAME = re.compile(
    r"(?i)\d{5,}|[a-z]+[-_ ]?[a-z]*\d{3,}\w*|.*\d[-+]\d{3,}.*|"
    r"(star|obj(ect)?|src|source|target|var)[-_ ]?\w+"
)
_FLAG_NAME = re.compile(r"flag|qual|grade|class|type|status")
_MOST_EXPOSURES = 200_000
_CAMERA_OFFSET_MAG = 0.05  # less is not worth parting a band for


class Found(NamedTuple):
    role: str  # source_id, band or camera
    column: str
    reason: str
    letters_only: bool = False  # as in the names of exposures, which may include the band


class _Label(NamedTuple):
    name: str
    codes: np.ndarray
    texts: list[str]  # the first of its values
    is_text: bool
    is_id: bool  # by its name


def letters(column: pd.Series) -> pd.Series:
    """What is left of names without their digits, and without what they all share."""
    rest = column.astype("str").fillna("").str.replace(r"\d+", " ", regex=True)
    parts = {own: re.findall(r"[^\W_]+", own) for own in rest.unique()}
    places = [set(own) for own in zip(*parts.values(), strict=False)]
    differing = [number for number, own in enumerate(places) if len(own) > 1]
    return rest.map({name: " ".join(own[n] for n in differing) for name, own in parts.items()})


def _how(split: Split) -> str:
    said = ["lie at different positions"] * split.moved + ["overlap in time"] * split.overlap
    return " and ".join(said + [f"differ by {split.offset:.2g} mag"] * bool(split.offset))


class Search:
    """One pass over the unused columns. `is_known` says that the survey's own are harmless."""

    def __init__(self, points: Points, roles: Mapping[str, str], is_known: bool, file: str) -> None:
        self.points, self.is_known, self.file = points, is_known, file
        self.has_id = "source_id" in roles and not is_weak_id(roles["source_id"])
        self.has_any_id = "source_id" in roles
        self.has_band = "band" in roles and key(roles["band"]) not in SEGMENTS
        self.found: list[Found] = []

    def _keep(self, found: Found, label: np.ndarray) -> None:
        curve = self.points.curve.astype(np.int64) * (label.max() + 1) + label
        self.points = self.points._replace(curve=pd.factorize(curve)[0])
        self.has_id |= found.role == "source_id"
        self.has_band |= found.role == "band"
        self.found.append(found)

    def _labels(self, table: pd.DataFrame, unused: list[str]) -> Iterator[_Label]:
        """The columns with few enough values to part the rows; bands are taken at once."""
        for name in unused:
            column, is_id = table[name], bool(AN_ID.search(key(name)) or is_weak_id(name))
            is_text = not pd.api.types.is_numeric_dtype(column)
            is_harmless = _HARMLESS.search(key(name)) and not (is_id or _CAMERA.search(key(name)))
            is_harmless = is_harmless or (self.is_known and self.has_any_id and not is_id)
            if is_harmless and (self.has_band or not is_text):
                continue
            label, values = pd.factorize(column, use_na_sentinel=False)
            if len(values) > max(len(column) / 3, 2):
                if is_text and not self.has_band and len(column) <= _MOST_EXPOSURES:
                    self._by_letters(name, letters(column))
            elif len(values) > 1:
                texts = list(filter(None, distinct_text(pd.Series(values), most=200)))
                could_be_band = len(texts) > 1 and not (
                    self.has_band or _FLAG_NAME.search(key(name))
                )
                if could_be_band and all(map(is_band, texts)):
                    self._keep(Found("band", name, "its values are the names of bands"), label)
                elif not is_harmless:
                    yield _Label(name, label, texts, is_text, is_id)

    def through(self, table: pd.DataFrame, unused: list[str]) -> list[Found]:
        labels = sorted(
            self._labels(table, unused),
            key=lambda own: (not own.is_id, bool(_CAMERA.search(key(own.name)))),
        )
        doubtful = [
            own
            for own in labels
            if not self._by_evidence(own.name, own.codes, own.texts, own.is_id)
        ]
        for name, label, texts, is_text, _ in doubtful:  # what was found since may explain them
            if (split := weigh(label, self.points)) and self._is_suspect(split, texts, is_text):
                raise TwinlightError(
                    f"{self.file}: column {name} parts the rows into groups "
                    f"({', '.join(texts[:4])[:80]}) that {_how(split)}. "
                    f"If they are stars, give --column source_id={name}; if bands or cameras, "
                    f"--column band={name}; and if it means nothing, --column ignore={name}."
                )
        return self.found

    def _by_letters(self, name: str, column: pd.Series) -> None:
        label, values = pd.factorize(column)
        if not (1 < len(values) <= 12 and (split := weigh(label, self.points))):
            return
        if all(map(is_band, values)) or (split.overlap and split.offset > _CAMERA_OFFSET_MAG):
            self._keep(Found("band", name, "its letters give the band", True), label)

    def _by_evidence(self, name: str, label: np.ndarray, texts: list[str], is_id: bool) -> bool:
        """Whether the column is now explained."""
        if not (split := weigh(label, self.points)):
            return True
        reason = f"its groups {_how(split)}"
        if split.moved and (split.overlap or is_id):
            self._keep(Found("source_id", name, reason), label)
        elif _CAMERA.search(key(name)) or are_survey_names(texts):
            least = _CAMERA_OFFSET_MAG if self.has_band else 0
            # Cameras that follow one another may differ only because the star changed.
            differs = split.offset > (least if split.overlap else max(least, split.scatter))
            if (differs or split.simultaneous) and not (self.is_known and self.has_band):
                self._keep(Found("camera", name, reason), label)
        elif self.has_id:
            return is_id and not split.offset  # such as ZTF's several oids for one star
        elif (is_id and not self.has_any_id) or (
            not self.is_known
            and split.overlap
            and split.balance > 0.2
            and (
                is_id
                or {"id", "name"} & set(words(name))
                or all(map(_CATALOGUE_NAME.fullmatch, texts))
            )
            and (split.offset or not self.has_any_id)
        ):
            self._keep(Found("source_id", name, reason), label)
        else:
            return False
        return True

    def _is_suspect(self, split: Split, texts: list[str], is_text: bool) -> bool:
        are_joined = split.overlap and (split.in_blocks or split.simultaneous)
        if self.is_known:
            return are_joined and split.offset > _CAMERA_OFFSET_MAG and not self.has_any_id
        if are_joined:
            return True
        if not is_text and split.groups > 12 and not all(own.isdecimal() for own in texts):
            return False  # a measurement, rounded
        if not split.overlap:
            return (
                split.offset > 3 * split.scatter
                and (split.groups <= 12 or not self.has_any_id)
                and split.offset > 0.1
            )
        is_switch = {own.casefold() for own in texts} <= {"0", "1", "true", "false"}
        return bool(split.offset) or (split.balance > 0.2 and not is_switch and not self.has_id)


def refuse_restarts(points: Points, file: str) -> None:
    """Curves that were saved one after another, or turn by turn, with nothing to name them."""
    step = np.diff(points.time)
    falls = step < 0 if (step > 0).sum() >= (step < 0).sum() else step > 0
    trials = [np.cumsum(np.append(0, falls & (np.diff(points.curve) == 0)))] * bool(
        0 < falls.sum() < len(step) / 10
    )
    if (step == 0).sum() > len(step) / 3:
        trials.append(
            pd.Series(points.time)
            .groupby([points.curve, points.time], dropna=False)
            .cumcount()
            .to_numpy()
        )
    for label in trials:
        split = weigh(label, points)
        if split and split.overlap and split.offset > max(2 * _CAMERA_OFFSET_MAG, split.scatter):
            raise TwinlightError(
                f"{file} goes through the same times more than once, in groups of rows that "
                f"differ by {split.offset:.2g} mag, and no column says whose they are. Add a "
                "column source_id or band; or, if they are one curve, give --column ignore=order."
            )
