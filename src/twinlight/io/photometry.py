"""What a row measured: a magnitude or a flux, in which unit, and whether it is total light."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.curves.container import Kind
from twinlight.io.detections import Detections, placeholders, share_of_curve
from twinlight.io.names import DIFFERENCE, key, named, words
from twinlight.io.surveys import Survey
from twinlight.io.values import is_yes, loose_numbers, numbers
lazy from twinlight.curves.measurements import usable_magnitudes

COMMON_ZERO_POINT = 25.0
_MAGNITUDES_IN = {"mmag": 1e-3, "millimag": 1e-3, "cmag": 1e-2, "mag": 1.0}
_JANSKYS_IN = {"jy": 1.0, "mjy": 1e-3, "ujy": 1e-6, "μjy": 1e-6, "njy": 1e-9}
_FRACTIONS_IN = {"ppm": 1e-6, "ppt": 1e-3, "percent": 1e-2}
_NEGATIVE = ("-1", "0", "f", "false", "negative")
_SAME_STAR_ARCSEC = 1.5


class Measured(NamedTuple):
    stored: np.ndarray  # as the file has it
    value: np.ndarray
    error: np.ndarray
    kind: Kind
    is_difference: np.ndarray | None
    lost: dict[str, np.ndarray]  # masks, by reason


def as_flux(mag: np.ndarray, mag_err: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fluxes on the common zero point; NaN for a placeholder."""
    flux = 10 ** (0.4 * (COMMON_ZERO_POINT - np.where(usable_magnitudes(mag), mag, np.nan)))
    return flux, flux * mag_err * (np.log(10) / 2.5)


def _like_differences(flux: np.ndarray, error: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Total light is below zero only by chance, and then not far."""
    known = np.isfinite(flux)
    return (share_of_curve(flux < 0, known, curve) > 0.2) | (
        share_of_curve(flux < -3 * error, known, curve) > 0.02
    )


class Photometry:
    """Decided on a table's first chunk. It adds to the `roles` and `reasons` that it is given."""

    def __init__(
        self,
        table: pd.DataFrame,
        roles: dict[str, str],
        reasons: dict[str, str],
        facts: Mapping[str, str],
        survey: Survey,
        file: str,
    ) -> None:
        self.roles, self.reasons, self.facts = roles, reasons, facts
        self.survey, self.file = survey, file
        self.role = "mag" if "mag" in roles else "flux"
        self.scales = dict.fromkeys(("mag", "mag_err", "flux_err"), 1.0)
        self.is_decided = self.is_signed = self.uses_zero_point = False
        self._is_given = reasons.get("reference_mag", "").endswith("as given")
        self.detections = Detections(table, roles, reasons, survey)

    def _floats(self, table: pd.DataFrame, role: str) -> np.ndarray:
        if role not in self.roles:
            return np.full(len(table), np.nan, np.float32)
        column = table[self.roles[role]]
        if role not in ("mag", "flux"):
            values = loose_numbers(column, role)
        else:
            values = numbers(column, self.file, self.roles[role], role)
        return values if self.scales.get(role, 1) == 1 else values * self.scales[role]

    def _unit(self, role: str, units: Mapping[str, float]) -> float | None:
        name = self.roles.get(role, "")
        stated = self.facts.get(f"unit:{name}", "")
        for text in (stated, *re.findall(r"[(\[](.*?)[)\]]", name), name.partition("_")[2]):
            own = [*words(text.replace("%", " percent").replace("Jy", "jy").replace("µ", "u"))]
            if found := [units[word] for word in own if word in units]:
                return min(found)
        return None

    def _decide_magnitudes(self, table: pd.DataFrame) -> None:
        for role in ("mag", "mag_err"):
            if (scale := self._unit(role, _MAGNITUDES_IN) or 1.0) != 1:
                self.scales[role] = scale
                self.reasons[f"{role} unit"] = f"{scale:g} mag, as the file says"
        some = table[:: len(table) // 20_000 + 1] if len(table) > 20_000 else table
        mag, error = self._floats(some, "mag"), self._floats(some, "mag_err")
        error = error[np.isfinite(mag) & (error > 0) & ((error < 99) | (error > 100))]
        mag = mag[np.isfinite(mag) & ((np.abs(mag) < 99) | (np.abs(mag) > 100))]
        if len(mag) > 2 and np.median(np.abs(mag)) >= 40 and len(np.unique(mag)) > len(mag) / 4:
            raise TwinlightError(
                f"{self.file}: column {self.roles['mag']} holds numbers near {np.median(mag):.4g}, "
                f"which are not magnitudes. If they are fluxes, give "
                f"--column flux={self.roles['mag']}."
            )
        usual = np.median(error) if len(error) > 2 and self.scales["mag_err"] == 1 else 0
        if usual > 1.5 and not 9 < usual < 10 and usual > 3 * np.std(mag[np.abs(mag) < 40]):
            self.scales["mag_err"] = 1e-3
            self.reasons["mag_err unit"] = "0.001 mag, since they far exceed the scatter"

    def _decide(self, table: pd.DataFrame, curve: np.ndarray, is_all: bool) -> None:
        roles, self.is_decided, self.is_all = self.roles, True, is_all
        # lightkurve calls any value a flux.
        if self.role == "flux" and self._unit("flux", {"mag": 1.0}):
            self.role, roles["mag"] = "mag", roles.pop("flux")
            if "flux_err" in roles:
                roles["mag_err"] = roles.pop("flux_err")
        if self.role == "mag":
            self._decide_magnitudes(table)
            if "flux" in roles and "sign" not in roles:
                flux = self._floats(table, "flux")
                if (flux < 0).any() and _like_differences(
                    flux, self._floats(table, "flux_err"), curve
                ).mean() > 0.5:
                    self.reasons["flux"] = (
                        f"{roles['flux']}: {roles['mag']} cannot hold its negative values"
                    )
                    self.role = "flux"
                    for role in ("mag", "mag_err"):
                        roles.pop(role, None)
        name = roles[self.role]
        self.is_difference = bool(
            self._is_given
            or named([name], self.survey.differences)
            or (DIFFERENCE.search(key(name)) and self.role == "flux")
        )
        if self.role == "mag":
            if not self.survey.differences and "sign" in roles:
                self.is_difference = True
            faded = self._faded(table, self._floats(table, "mag"))
            if faded is not None and self.survey.signed and not self._is_given:
                signs = np.where(faded, -1.0, 1.0)
                self.is_difference = bool(
                    _like_differences(signs, signs * np.nan, curve).mean() > 0.5
                )
            self.is_signed = (
                self.is_difference and faded is not None and bool(faded.any() or not is_all)
            )
            if "mag_err" in roles:
                for role in ("flux", "flux_err"):
                    roles.pop(role, None)
        else:
            for units in (_JANSKYS_IN, _FRACTIONS_IN):
                if (own := self._unit("flux", units)) and (other := self._unit("flux_err", units)):
                    self.scales["flux_err"] = other / own
            self.uses_zero_point = "zero_point" in roles and self._needs_zero_point(table, curve)
        if not self.uses_zero_point:
            roles.pop("zero_point", None)

    def _needs_zero_point(self, table: pd.DataFrame, curve: np.ndarray) -> bool:
        flux, zero_point = self._floats(table, "flux"), self._floats(table, "zero_point")
        good, why = (flux > 0) & np.isfinite(zero_point), ""
        if self._unit("flux", _JANSKYS_IN):
            why = "the flux is in janskys"
        elif not np.isfinite(zero_point).any():
            why = "it is empty"
        elif good.sum() > 10:  # raw counts follow their zero point, with a slope of one
            both = pd.DataFrame(
                {"x": zero_point[good], "y": 2.5 * np.log10(flux[good])}, dtype=float
            )
            x, y = (both - both.groupby(curve[good]).transform("mean")).to_numpy().T
            if x @ x > 1e-9:
                slope = x @ y / (x @ x)
                if slope < min(0.5, 1 - 3 * np.std(y - slope * x) / np.sqrt(x @ x)):
                    why = "the flux does not follow it, so it is calibrated already"
        name = self.roles["zero_point"]
        self.reasons["zero_point"] = f"not {name}: {why}" if why else f"{name}: applied row by row"
        return not why

    def _faded(self, table: pd.DataFrame, mag: np.ndarray) -> np.ndarray | None:
        """The rows whose magnitude is that of a negative flux."""
        if named([self.roles["mag"]], self.survey.signed):
            return np.asarray(mag <= 0)
        return is_yes(table[self.roles["sign"]], _NEGATIVE) if "sign" in self.roles else None

    def _with_reference(self, table: pd.DataFrame) -> np.ndarray | None:
        """The reference image's flux, on the scale of the differences; NaN where there is none."""
        if "reference_flux" in self.roles and self.role == "flux" and not self.uses_zero_point:
            role, reference = "reference_flux", self._floats(table, "reference_flux")
        elif "reference_mag" in self.roles and (
            self.role == "flux" or "sign" in self.roles or self._is_given
        ):
            role, mag = "reference_mag", self._floats(table, "reference_mag")
            reference = as_flux(np.where(mag > 0, mag, np.nan), mag)[0]
            if self.role == "flux" and not self.uses_zero_point:
                if not (janskys := self._unit("flux", _JANSKYS_IN)):
                    return None
                reference = reference * 10 ** (0.4 * (8.9 - COMMON_ZERO_POINT)) / janskys
        else:
            return None
        self.reasons["difference"] = f"the flux of {self.roles[role]} is added, to give total light"
        return np.where(
            self._floats(table, "reference_distance") > _SAME_STAR_ARCSEC, np.nan, reference
        )

    def measure(
        self, table: pd.DataFrame, curve: np.ndarray, is_all: bool, keep_flagged: bool
    ) -> Measured:
        """`curve` numbers each row's source and band. `is_all` says that no chunk follows."""
        with np.errstate(all="ignore"):
            if not self.is_decided:
                self._decide(table, curve, is_all)
            return self._measure(table, curve, keep_flagged)

    def _measure(self, table: pd.DataFrame, curve: np.ndarray, keep_flagged: bool) -> Measured:
        role, roles = self.role, self.roles
        value = stored = self._floats(table, role)
        error, kind = self._floats(table, f"{role}_err"), role
        limits = self.detections.marked_limits(table, role)
        limits += self.detections.limits_by_error(
            value, error, curve, role, self.scales[f"{role}_err"]
        )
        if role == "mag" and not self.is_signed:
            limits += self.detections.past_depth(table, value)
        lost = {"upper limit": limits, "placeholder": []}
        if role == "mag":
            if "mag_err" not in roles and "flux_err" in roles:
                error = (
                    2.5 / np.log(10) * self._floats(table, "flux_err") / self._floats(table, "flux")
                )
            faded = self._faded(table, value)
            if faded is not None and self.survey.signed:
                value = np.abs(value) if self.is_signed else value
                lost["upper limit"] += [] if self.is_signed else [faded]
            lost["placeholder"] = placeholders(value, curve)
            if self.is_signed:
                value, error = as_flux(value, error)
                value, kind = np.where(faded, -value, value), "flux"  # type: ignore[arg-type]
        elif self.uses_zero_point:
            scale = 10 ** (0.4 * (COMMON_ZERO_POINT - self._floats(table, "zero_point")))
            value, error = value * scale, error * scale
        elif (fraction := self._unit("flux", _FRACTIONS_IN)) and len(value):
            value, error = value * fraction, error * fraction
            value = value + (abs(np.nanmedian(value)) < 0.5)
            self.reasons["flux unit"] = f"{fraction:g} of the mean, as the file says"
        if not keep_flagged:
            lost["flagged"] = self.detections.rejected(table)
        masks = {why: np.logical_or.reduce(own) for why, own in lost.items() if own}

        is_difference = np.ones(len(value), bool) if self.is_difference else None
        if role == "flux" and is_difference is None and len(value) and np.fmin.reduce(value) < 0:
            marks = np.isin(value, (-99, -999, -9999, -99999))
            masks["placeholder"] = marks
            detected = np.where(np.logical_or.reduce([*masks.values()]), np.nan, value)
            is_difference = _like_differences(detected, error, curve)
        if is_difference is not None and is_difference.any():
            self.reasons["difference"] = "there is no reference flux, so this is not total light"
            if (reference := self._with_reference(table)) is not None:
                has_it = is_difference & (
                    share_of_curve(np.isfinite(reference), np.isfinite(value), curve) > 0.5
                )
                if has_it.any():
                    value, error = as_flux(value, error) if kind == "mag" else (value, error)
                    value, kind = np.where(has_it, value + reference, value), "flux"
                    is_difference = is_difference & ~has_it
                    if role == "mag" and not is_difference.any() and self.is_all:
                        mag = COMMON_ZERO_POINT - 2.5 * np.log10(value)
                        value, error, kind = mag, 2.5 / np.log(10) * error / value, "mag"
        return Measured(
            stored, value, error, "flux" if kind == "flux" else "magnitude", is_difference, masks
        )
