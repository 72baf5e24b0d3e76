"""What the name of a light curve's column suggests, before any of its cells is looked at."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from twinlight.io.columns import ID_NAMES, Layout, plain
from twinlight.io.surveys import SURVEYS, UNKNOWN, Survey

BANDS = (
    *"ugrizyUBVRIJHKYGcow",
    *("Ks", "BP", "RP", "bp", "rp", "Rc", "Ic", "W1", "W2", "W3", "W4", "NUV", "FUV", "Kp"),
    *("blue", "red"),
)
_KNOWN = {
    "source_id": ID_NAMES,
    "band": "band filter filtercode passband bandpass filtername filterid filt flt fid pb "
    "quarter sector campaign",
    "mag": "mag magnitude mags m",
    "flux": "flux pdcsap_flux sap_flux science_flux psf_flux ujy",
    "zero_point": "zp zeropoint zpt zpdiff magzp",
    "flags": "catflags flags flag quality sap_quality",
    "is_limit": "is_limit upper_limit is_upper_limit uplim ul non_detection fainter_than "
    "limit_flag is_ul censored",
    "is_detection": "detected is_detection is_detected detection",
    "is_bad": "rejected is_rejected bad is_bad",
    "depth": "mag5sig limit",
    "sign": "isdiffpos",
    "reference_mag": "magnr nearestrefmag ref_mag mag_ref reference_mag template_mag",
    "reference_flux": "ref_flux flux_ref reference_flux template_flux",
    "reference_distance": "distnr dnearestrefsrc",
    "ra": "ra ra_deg raj2000 objra coord_ra ra_icrs",
    "dec": "dec dec_deg dej2000 decj2000 decl objdec coord_dec de_icrs",
}
# Barycentric and heliocentric times first: 8 minutes matters to a delta Scuti star.
_SYSTEMS = ("bjd", "bmjd", "hjd", "hmjd", "bkjd", "btjd", "mjd", "jd")
_SPELT_OUT = (
    (r"julian(date|day)s?(number)?", "jd"),
    (r"modified|^mod(?=jd)", "m"),
    (r"barycentric", "b"),
    (r"heliocentric|helio|^hel(?=jd)", "h"),
    (r"jdhel\w*", "hjd"),
    (r"mhjd", "hmjd"),
    (r"tbjd", "btjd"),
    (r"^rjd", "jd"),
)
_DRESSED = re.compile(
    rf"(?:time|date|obs|geo|t?mid(?:point)?|exp(?:mid(?:pt)?)?)?({'|'.join(_SYSTEMS)})"
    r"(?:tdb|utc|tai|tt|tcb|obs|geo|mid|days?)*\d*"
)
_PLAIN_TIMES = (
    *("time", "obstime", "observationtime", "t", "datetime", "timestamp", "dateobs", "obsdate"),
    *("date", "utdate", "utc", "epoch", "days", "day", "unix", "hours", "hour", "seconds"),
    *("minutes", "decimalyear", "year"),
)
_NOT_A_TIME = re.compile(
    r"ref|err|corr$|^(exp|exposure|int|integration|dead|live|read|cpu)time|first|last|peak|disc|"
    r"diff|delta|max|hist|accuracy|zone|^ejd"
)
_ERROR_WORD = re.compile(r"uncertainty|errors?|err|sigma|unc|sig(?!n)|stdev|std|rms")
_PLAIN_ERRORS = {
    "mag": "magerr magerror magnitudeerror emag errmag dmag sigmamag magunc merr dm",
    "flux": "fluxerr fluxerror eflux dflux fluxunc ferr",
}
_BARE_ERRORS = "err error errors sigma uncertainty unc e sig std"
_OWN_ERRORS = {  # those not named after their values
    "magpsfcorr": "sigmapsfcorrext sigmapsfcorr",
    "magcorr": "emagcorrext",
    "magpsf": "sigmapsf",
    "dcmag": "dcsigmag",
    "w2mpro": "w2sigmpro",
}
_NOT_A_VALUE = re.compile(
    r"err|unc|sig|lim|zp|zero|sky|bkg|back|ref|templ|snr|flag|image|mean|median|status|type|sys|"
    r"rms|std|comp|check|^[ck]mag|(mag|flux)(min|max)|min$|max$|^mmag$|model|resid|unit"
)
_DECORATION = re.compile(r"^[edlunf]_(?=[a-z]+mag|mag|flux)|^[de](?=mag|flux)", re.IGNORECASE)
_COMPARISON = re.compile(r"[_ .-][ck]\d+$", re.IGNORECASE)
_DETRENDED = re.compile(r"detrend|^det|det$|flat|ksp|whiten|filtered|highpass")
DIFFERENCE = re.compile(r"diff(?!erential)|subtracted")
AN_ID = re.compile(
    r"(obj|object|source|src|star|target|lc|var|sn|gaia\w*)(id|name|no|num|number|index|idx)$|"
    r"^(designation|identifier|(kep|kepler|kic|koi|toi|epic|tic|hip|ogle|macho|ztf|asassn)"
    r"(id|name|no|num|number)?)$"
)
_WEAK_IDS = {"id", "source", "object", "star", "target", "name", "targetname"}
_A_BAND = re.compile(
    r"(?i)([a-z0-9]+[_ ./:-]+|z|ztf|sdss|ps1|lsst|des|p48|bessell?|[ST](?=[A-Z]$))?"
)


@lru_cache(4096)
def key(name: object) -> str:
    """The form in which names are compared. Fink writes `i:jd`."""
    return plain(re.sub(r"(?i)^\w:|(?<=\w)[_ ](mmag|[mun]?jy|pp[mt])$", "", str(name)))


@lru_cache(4096)
def words(name: object) -> tuple[str, ...]:
    """`midpointMjdTai (d)` gives midpoint, mjd, tai and d."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\b([A-Za-z])\.", r"\1", str(name)))
    return tuple(re.findall(r"[^\W_]+", parted.casefold()))


def named(names: Iterable[str], wanted: str) -> list[str]:
    """The columns that answer to some names, in the order of those. `#` is any digit."""
    names = list(names)
    patterns = [".".join(map(plain, own.split("#"))) for own in wanted.split()]
    return [
        name
        for pattern in patterns
        for name in names
        if key(name) == pattern or ("." in pattern and re.fullmatch(pattern, key(name)))
    ]


@lru_cache(4096)
def julian_kind(name: object) -> str:
    """`hjd` for `HJD-2450000` or `Heliocentric Julian Date`; '' if it names no Julian date."""
    for own in (key(name), *words(name)):
        for spelt, short in _SPELT_OUT:
            own = re.sub(spelt, short, own)
        if match := _DRESSED.fullmatch(own):
            return match[1]
    return ""


def _time_rank(name: str) -> int | None:
    own = key(name)
    if _NOT_A_TIME.search(own) or str(name).startswith("e_"):
        return None
    late = 100 * bool(re.search("start|begin|end$|stop", own))
    if kind := julian_kind(name):
        return late + _SYSTEMS.index(kind)
    if own in _PLAIN_TIMES:
        return 20 + _PLAIN_TIMES.index(own)
    parts = words(name)
    is_time = {"time", "timestamp", "date", "unix", "unixtime"} & {*parts} or parts[:1] == ("t",)
    return late + 50 if is_time and not {"exp", "exposure", "eff"} & {*parts} else None


def is_weak_id(name: str) -> bool:
    """Whether such a column might as well name a field, a survey or a row."""
    return key(name) in _WEAK_IDS


def is_band(value: str) -> bool:
    """Whether a cell names a photometric band, such as `V`, `zg` or `SDSS_r`."""
    stem = value.strip("' ")
    return any(stem.endswith(own) and _A_BAND.fullmatch(stem[: -len(own)]) for own in BANDS)


def is_value(name: str, role: str) -> bool:
    """Whether a name such as `aper_mag` could be the target's own magnitude or flux."""
    own = key(name)
    return bool(
        re.search("mag" if role == "mag" else "flux|^(net)?counts$|^(count)?rate$|intensity", own)
        and len(own) < 24
        and not (_NOT_A_VALUE.search(own) or _DECORATION.match(str(name)))
        and not _COMPARISON.search(str(name))
    )


def is_error(name: str) -> bool:
    own = key(name)
    return bool(_ERROR_WORD.search(own) or re.match("[eE]_|d(mag|flux)", str(name)) or own == "e")


def errors_of(value: str, role: str, names: Sequence[str], is_alone: bool = True) -> list[str]:
    """The columns that could hold a value's errors, best first.

    Names that do not mention the value count only if it `is_alone`, or they stand next to it.
    """
    own = key(value)
    short = own.replace("magnitude", "").replace(role, "")
    found = named(names, _OWN_ERRORS.get(own, ""))
    for stem in filter(None, (own, short)):
        found += [
            name
            for name in names
            if name != value
            and (
                key(name) in (f"e{stem}", f"d{stem}", f"{stem}e")
                or (is_error(name) and _ERROR_WORD.sub("", key(name)) == stem != key(name))
            )
        ]
    found += named(names, _PLAIN_ERRORS[role]) if is_alone else []
    after = names[names.index(value) + 1 :][:1] if value in names else []
    other = "flux|time|jd|ra|dec|zp" if role == "mag" else "mag|time|jd|zp"
    found += [
        name
        for name in after
        if is_error(name) and not re.search(other, _ERROR_WORD.sub("", key(name)))
    ]
    return found + (named(names, _BARE_ERRORS) if is_alone else [])


@lru_cache(256)
def survey_of(names: tuple[str, ...], mission: str = "") -> Survey:
    keys = set(map(key, names))
    for survey in SURVEYS:
        if (not survey.missions or mission in survey.missions) and all(
            keys & set(map(key, either.split("|"))) for either in survey.has.split()
        ):
            return survey
    return UNKNOWN


@lru_cache(256)
def candidates(names: tuple[str, ...], survey: Survey) -> dict[str, list[str]]:
    """For each role but the errors, the columns that might play it, best first."""
    found = {role: named(names, known) for role, known in _KNOWN.items()}
    ranks = {name: rank for name in names if (rank := _time_rank(name)) is not None}
    found["time"] = sorted(ranks, key=ranks.__getitem__)
    is_strong = [name for name in names if AN_ID.search(key(name))]
    ids = dict.fromkeys(found["source_id"] + is_strong)
    found["source_id"] = sorted(ids, key=is_weak_id)
    found["band"] += [
        name
        for name in names
        if re.search("band|filt", key(name)) and not re.search("err|mag|flux|width", key(name))
    ]
    for role in ("mag", "flux"):
        like = [name for name in names if is_value(name, role) and name not in found[role]]
        whole = [name for name in like if not _DETRENDED.search(key(name))]
        total = [name for name in whole if not DIFFERENCE.search(key(name))]
        found[f"{role}_like"] = total or whole or like
    for role, known in survey.columns.items():
        found[role] = named(names, known)
        found[f"{role}_like"] = []
    # StarEmbed calls its magnitudes `target`.
    values = found["mag"] + found["flux"]
    found["source_id"] = [name for name in found["source_id"] if name not in values]
    return {role: own for role, own in found.items() if own}


def column_called(wanted: str, names: Collection[str]) -> str | None:
    """The column that a user means, in any letter case and with or without its nest's name."""
    for own in (wanted, wanted.rpartition(".")[2]):
        if own in names:
            return own
        if len(found := [name for name in names if key(name) == key(own)]) == 1:
            return found[0]
    return None


class CurveLayout(Layout):
    """Enough to find a light curve's header or nest. `roles.py` chooses among its columns."""

    def choose(self, found: Iterable[str]) -> dict[str, list[str]]:
        names = tuple(found)
        own = candidates(names, survey := survey_of(names))
        chosen = {role.removesuffix("_like"): columns for role, columns in own.items()}
        if bands := [name for name in names if name in BANDS and name != "y"]:
            chosen.setdefault("mag", bands)
        if survey.bands:
            chosen["time"] = chosen["mag"] = list(names[:1])
        for role in self.overrides.keys() & {"time", "mag", "flux", "source_id", "band"}:
            chosen[role] = list(filter(None, [column_called(self.overrides[role], names)]))
        return {role: columns for role, columns in chosen.items() if columns}

    def needed(self, found: Iterable[str]) -> list[str]:
        return list(found)


CURVE_LAYOUT = CurveLayout(
    names={"time": "time"},
    required=(("time",), ("mag", "flux")),
    advice="Name the right one with --column {0}=NAME, or the setting columns.{0}.",
)
