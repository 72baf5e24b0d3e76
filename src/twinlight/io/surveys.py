"""What surveys call the columns of a light curve."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd

from twinlight.io.columns import ID_NAMES, Layout, plain

# Heliocentric times first: 8 minutes matters to a delta Scuti star.
TIME_SYSTEMS = ("bjd", "hjd", "hmjd", "bkjd", "btjd", "mjd", "jd")
_DRESSED_TIME = re.compile(
    rf"(?:time|obs|midpoint|exp|exp?mid(?:pt)?)?({'|'.join(TIME_SYSTEMS)})"
    r"(?:tdb|utc|tai|tt|obs|mid|days?)?\d*"
)
_ERRORS = "{0}_err {0}_error {0}_unc {0}_uncertainty {0}_sigma e_{0} err_{0} error_{0} d{0} " + (
    "sigma_{0} sig_{0} {0}_e"
)
# Errors that are not named after their values.
_OWN_ERRORS = {
    "magpsfcorr": "sigmapsf_corr_ext e_mag_corr_ext sigmapsf_corr",  # ALeRCE
    "magpsf": "sigmapsf",  # ZTF alerts
    "magautocorr": "magerr_auto",  # PTF
}
_NOT_A_VALUE = re.compile(r"err|unc|sig|lim|zp|zero|sky|bkg|ref|snr|flag|image|mean|median")
_AN_ID = re.compile(r"(obj|object|source|star|target|lc|gaia\w*)(id|name|no|number)$|^designation$")
_DECORATION = re.compile(r"^([edl])_|^d(?=mag|flux)", re.IGNORECASE)


@lru_cache(4096)
def _key(column: str) -> str:
    key = plain(re.sub(r"^\w:", "", str(column)))  # Fink writes i:jd
    return match[1] if (match := _DRESSED_TIME.fullmatch(key)) else key


@dataclass(frozen=True)
class CurveLayout(Layout):
    """Chooses a magnitude or a flux, and then the error that belongs to it."""

    empty: frozenset[str] = frozenset()  # columns already found to say nothing

    def key(self, column: str) -> str:
        return _key(column)

    def _like(self, found: list[str], word: str) -> list[str]:
        return [
            column
            for column in found
            if re.search(word, key := self.key(column))
            and len(key) < 24
            and not (_NOT_A_VALUE.search(key) or _DECORATION.match(str(column)))
        ]

    def choose(self, found: Iterable[str], overrides: Mapping[str, str]) -> dict[str, list[str]]:
        found = [column for column in found if column not in self.empty]
        chosen = super().choose(found, overrides)
        for role in ("mag", "flux"):  # such as Vmag; several are refused
            if not {"mag", "flux"} & {*chosen, *overrides} and (like := self._like(found, role)):
                chosen[role] = like
        if "source_id" not in {*chosen, *overrides}:  # or its sources would become one curve
            chosen["source_id"] = [column for column in found if _AN_ID.search(self.key(column))]
        if "band" not in {*chosen, *overrides} and (like := self._like(found, "band|filt")):
            taken = {column for columns in chosen.values() for column in columns}
            chosen["band"] = [column for column in like if column not in taken]
        if "flux" in overrides and "mag" not in overrides:
            chosen.pop("mag", None)
        for role in ("mag", "flux"):
            if role in chosen and f"{role}_err" not in overrides:
                key = self.key(chosen[role][0])
                names = [_OWN_ERRORS.get(key, ""), _ERRORS.format(key)]
                if role == "mag" or "mag" not in chosen:
                    names += [self.names[f"{role}_err"], "err error sigma uncertainty unc"]
                own = Layout({"error": " ".join(names)}, (), "")
                keys = {self.key(column): column for column in found}
                chosen[f"{role}_err"] = [keys[k] for k in own.choose(keys, {}).get("error", [])]
        if [self.key(column) for column in chosen.get("mag", [])] == ["m"]:  # ATLAS
            chosen.setdefault("band", [column for column in found if column == "F"])
        if "mag" in chosen:
            chosen["is_limit"] = chosen.get("is_limit") or [
                column for column in found if column == f"l_{chosen['mag'][0]}"
            ]
            if chosen.get("mag_err") or len(chosen.get("flux", [])) != 1:
                # Beside a magnitude, a flux serves only to give it an error, as in Gaia's files.
                for role in {"flux", "flux_err"} - set(overrides):
                    chosen.pop(role, None)
        return {role: columns for role, columns in chosen.items() if columns}

    def guess(self, table: pd.DataFrame) -> dict[str, str]:
        """Time, magnitude and error, as OGLE has them. A flux would look much the same."""
        values = table.apply(pd.to_numeric, errors="coerce")
        middle = values.median().to_list()
        # Any other column with a few values could be a band or an id.
        plain_rest = all(not 1 < count <= 20 for count in table.iloc[:, 3:].nunique())
        has_error = len(middle) > 2 and 0 < middle[2] < 0.5
        if len(middle) < 2 or not (3 < middle[1] < 28 and plain_rest):
            return {}
        if (len(middle) > 2 and not has_error) or values.iloc[:, 0].nunique() < len(table) / 4:
            return {}
        return dict(zip(("time", "mag", "mag_err"), table.columns, strict=False))

    def without(self, columns: Iterable[str]) -> CurveLayout:
        return replace(self, empty=self.empty | set(columns))


CURVE_LAYOUT = CurveLayout(
    names={
        "source_id": ID_NAMES,
        "band": "band filter filtercode passband bandpass filtername filterid filt flt fid "
        "quarter sector campaign",
        "time": " ".join(TIME_SYSTEMS) + " time obstime observation_time g_transit_time "
        "julian_date t date_obs datetime timestamp",
        "mag": "magpsf_corr mag_corr mag magnitude magpsf g_transit_mag mag_autocorr tammag2 m",
        "mag_err": "mag_err mag_error magnitude_error e_mag err_mag dmag sigma_mag mag_unc",
        "flux": "flux pdcsap_flux kspsap_flux sap_flux science_flux psf_flux forcediffimflux "
        "fluxcal g_transit_flux ujy",
        "flux_err": "flux_err flux_error e_flux dflux flux_unc",
        "zero_point": "zp zeropoint zpt zpdiff",
        "flags": "catflags flags flag quality sap_quality rejected rejected_by_photometry",
        "is_limit": "is_limit upper_limit is_upper_limit uplim ul non_detection fainter_than",
        "limit": "mag5sig limit",
        "sign": "isdiffpos",
        "ra": "ra",
        "dec": "dec",
    },
    required=(("time",), ("mag", "flux")),
    advice="Name the right one with --column {0}=NAME, or the setting columns.{0}.",
)
