"""Known stars, written as unknown people might write them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from astropy.table import Table

# (name, unit or None, days to numbers)
TIMES = [
    *((name, None, lambda t: t) for name in ("mjd", "MJD_obs", "time", "t", "epoch", "when")),
    *((name, None, lambda t: t + 2400000.5) for name in ("JD", "BJD_TDB", "Julian Date", "tstamp")),
    *((name, None, lambda t: t - 49999.5) for name in ("HJD-2450000", "hjd", "Time")),
    ("J.D.-2400000", None, lambda t: t + 0.5),
    ("time", "h", lambda t: (t - 58000) * 24),
    ("t", "s", lambda t: (t - 58000) * 86400),
    ("time_min", None, lambda t: (t - 58000) * 1440),
    ("elapsed time", None, lambda t: (t - 58000) * 86400),
    ("timestamp", None, lambda t: (t - 40587) * 86400),
    ("time", None, lambda t: (t - 40587) * 86400_000),
    ("time", "yr", lambda t: 2000 + (t - 51544.5) / 365.25),
    ("date", None, lambda t: 2000 + (t - 51544.5) / 365.25),
    ("DATE-OBS", None, lambda t: pd.to_datetime(t - 40587, unit="D").strftime("%Y-%m-%dT%X.%f")),
    ("time", None, lambda t: t + 2400000.5 * (t > np.median(t))),
]
MAGNITUDES = [
    *[("mag", "mag_err"), ("MAG", "MERR"), ("Magnitude", "Uncertainty"), ("m", "dm")],
    *[("aper_mag", "aper_mag_unc"), ("psfMag", "psfMagErr"), ("mag_auto", "magerr_auto")],
    *[("mag_cal", "sigma"), ("magnitude", "e_mag"), ("mag", "error"), ("brightness", "error")],
]
FLUXES = [
    ("flux", "flux_err"),
    ("net_flux", "net_flux_error"),
    ("FLUX", "ERR"),
    ("counts", "sigma"),
]
ID_NAMES = ["source_id", "kepid", "name", "Star No", "objID", "gaia_dr3_id", "cat_id", "ident", "k"]
ID_SCHEMES = [
    lambda n: f"star_{n}",
    lambda n: str(757076 + 1013 * n),
    lambda n: f"00{n + 1}",
    lambda n: str(5284240582308398081 + n),
    lambda n: f"ZTF18aa{'abcd'[n]}xyz",
    lambda n: f"V{335 + n} Cyg",
    lambda n: f"# {n}",
]
BAND_NAMES = ["band", "Filter", "passband", "color", "pb", "phot_filter", "channel"]
BAND_PAIRS = [("g", "r"), ("B", "V"), ("V", "I"), ("c", "o"), ("sdss_g", "sdss_i"), ("blue", "red")]
DECOYS = {
    "airmass": lambda rng, t: rng.uniform(1, 2, len(t)).round(2),
    "exptime": lambda rng, t: rng.choice([30, 60], len(t)),
    "night": lambda rng, t: (t - 58000).astype(int),
    "year": lambda rng, t: (2000 + (t - 51544.5) / 365.25).astype(int),
    "frame": lambda rng, t: [f"img_{n:04d}.fits" for n in range(len(t))],
    "id": lambda rng, t: np.arange(len(t)),
    "field": lambda rng, t: ["F12"] * len(t),
    "source": lambda rng, t: ["CSS"] * len(t),
    "camera": lambda rng, t: rng.choice(["ba", "bb"], len(t)),
    "humidity": lambda rng, t: rng.uniform(10, 90, len(t)).round(1),
    "flag": lambda rng, t: np.zeros(len(t), int),
}
LIMIT_MARKS = ["status", "99", "-1", "zero", "<", "is_limit", "detected", "99.99"]


@dataclass
class Disguised:
    truth: pd.DataFrame  # the detections: star, band, time, value, error
    is_flux: bool


def _pick(rng, choices):
    return choices[rng.integers(len(choices))]


def _stars(rng, stars, bands):
    parts, one_level, together = [], rng.random() < 0.2, rng.random() < 0.3

    def times(count):
        return np.sort(58000 + rng.integers(0, 900, count) + rng.uniform(0.1, 0.4, count))

    shared = times(rng.integers(30, 90))
    for star in range(stars):
        mean = 14 if one_level else rng.uniform(11, 18)
        period, size = 10 ** rng.uniform(-1, 2.5), _pick(rng, [0.0, 0.1, 0.4, 1.0])
        for band in range(bands):
            time = shared if together else times(rng.integers(30, 90))
            error = rng.uniform(0.01, 0.04, len(time)).round(3)
            mag = (
                mean + 0.6 * band + size * np.sin(2 * np.pi * time / period) + rng.normal(0, error)
            )
            own = {"star": star, "band": band, "time": time, "value": mag.round(4), "error": error}
            parts.append(pd.DataFrame(own))
    table = pd.concat(parts, ignore_index=True)
    order = _pick(rng, ["as made", "by time", "shuffled"])
    if order != "as made":
        table = (
            table.sort_values("time")
            if order == "by time"
            else table.sample(frac=1, random_state=rng)
        )
    return table.reset_index(drop=True)


def _mark_limits(rng, table, value, error, is_limit, mark):
    table.loc[is_limit, value] = (table[value][is_limit] + rng.uniform(0.3, 1)).round(4)
    if mark == "status":
        words = _pick(rng, [("ok", "limit"), ("det", "UL"), ("detection", "non-detection")])
        table[_pick(rng, ["status", "kind", "tag"])] = np.where(is_limit, words[1], words[0])
    elif mark in ("99", "-1"):
        table.loc[is_limit, error] = float(mark) + 0.999 * (mark == "99")
    elif mark in ("zero", "99.99"):
        table.loc[is_limit, [value, error]] = 0.0 if mark == "zero" else 99.99
    elif mark == "<":
        table[value] = np.where(is_limit, "<", "") + table[value].astype(str)
    else:
        table[mark] = is_limit == (mark == "is_limit")


def _write(rng, table, units, path):
    kinds = ["csv", "csv", "tab", "semicolon", "json", "parquet"] + ["ecsv", "fits"] * (
        rng.random() < 0.3
    )
    kind = _pick(rng, kinds)
    if kind in ("ecsv", "fits"):
        units = {name: unit for name, unit in units.items() if table[name].dtype.kind == "f"}
        written = Table({name: list(table[name]) for name in table}, units=units)
        written.write(path, format="fits" if kind == "fits" else "ascii.ecsv", overwrite=True)
        return
    style = _pick(rng, ["{} ({})", "{} [{}]", "row" if kind in ("csv", "tab") else "{}_{}"])
    separator = {"tab": "\t", "semicolon": ";"}.get(kind, ",")
    if style != "row":
        table = table.rename(columns={name: style.format(name, own) for name, own in units.items()})
    if kind == "json":
        table.to_json(path, orient=_pick(rng, ["records", "columns"]), double_precision=12)
    elif kind == "parquet":
        table.to_parquet(path, index=False)
    else:
        text = table.to_csv(sep=separator, index=False, decimal="," if kind == "semicolon" else ".")
        header, body = text.split("\n", 1)
        row = separator.join(units.get(name, "") for name in table) + "\n"
        title = _pick(rng, ["", "", "# Photometry of 2019, reduced on 3 May\n", "My stars\n\n"])
        path.write_text(f"{title}{header}\n{row * (style == 'row' and bool(units))}{body}")


def disguise(seed, path):
    rng = np.random.default_rng(seed)
    stars, bands = _pick(rng, [1, 1, 2, 3, 4]), _pick(rng, [1, 1, 2])
    truth, is_flux = _stars(rng, stars, bands), rng.random() < 0.25
    if is_flux:
        truth["value"] = (10 ** (0.4 * (25 - truth["value"]))).round(2)
        truth["error"] = (truth["error"] * truth["value"]).round(2)
    time, unit, convert = _pick(rng, TIMES)
    value, error = _pick(rng, FLUXES if is_flux else MAGNITUDES)
    columns = {
        time: convert(truth["time"].to_numpy()),
        value: truth["value"],
        error: truth["error"],
    }
    table, units = pd.DataFrame(columns), {time: unit} if unit else {}
    if not is_flux and rng.random() < 0.15:
        table[error], units[error] = (1000 * table[error]).round(), "mmag"
    is_limit = (rng.random(len(table)) < 0.12) & (not is_flux and rng.random() < 0.5)
    if is_limit.any():
        _mark_limits(rng, table, value, error, is_limit, _pick(rng, LIMIT_MARKS))
    if stars > 1 or rng.random() < 0.4:
        ids = truth["star"].map(scheme := _pick(rng, ID_SCHEMES))
        if "Cyg" in scheme(0):
            ids = ids.where(rng.random(len(ids)) < 0.7, ids.str.upper())
        table[_pick(rng, ID_NAMES)] = ids
    if bands > 1 or rng.random() < 0.3:
        table[_pick(rng, BAND_NAMES)] = np.array(_pick(rng, BAND_PAIRS))[truth["band"]]
    if rng.random() < 0.2:
        table["ra"] = 120 + 0.01 * truth["star"] + rng.normal(0, 5e-5, len(table))
        table["dec"] = -30 + rng.normal(0, 5e-5, len(table))
    for name in rng.choice(list(DECOYS), rng.integers(4), replace=False):
        table[name] = DECOYS[name](rng, truth["time"].to_numpy())
    _write(rng, table[rng.permutation(table.columns)], units, path)
    return Disguised(truth[~is_limit], is_flux)


def misreading(curves, known):
    """What is wrong with a reading, or ''."""
    if curves.kind != ("flux" if known.is_flux else "magnitude") or curves.problems:
        return f"read as {curves.kind}, with {curves.problems}"
    expected = [own.sort_values("time") for _, own in known.truth.groupby(["star", "band"])]
    if (len(curves), len(set(curves.source_id))) != (len(expected), known.truth["star"].nunique()):
        return f"{curves}: {list(zip(curves.source_id, curves.band, strict=True))}"
    stars = set()
    for index in range(len(curves)):
        time, value, error = curves.points(index)
        rows = np.flatnonzero(np.isfinite(value))
        rows = rows[np.argsort(time[rows])]
        fits = [
            own
            for own in expected
            if len(own) == len(rows) and np.allclose(own["value"], value[rows], rtol=1e-6)
        ]
        if not fits:
            return f"the values of curve {index}"
        stars.add((fits[0]["star"].iloc[0], curves.source_id[index]))
        if np.ptp(fits[0]["time"] - time[rows]) > 1e-4:  # any origin will do
            return "the times"
        if not np.allclose(fits[0]["error"], error[rows], rtol=1e-5):
            return "the errors"
    return "" if len(stars) == known.truth["star"].nunique() else "bands given to other stars"
