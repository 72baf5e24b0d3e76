"""A classifier's answer for each source, in the light of whether and how it varies."""

import re

import numpy as np
import pandas as pd

from twinlight.analysis.classifier import UNKNOWN, chances, family_chances, predict
from twinlight.curves.bands import wavelength_nm
from twinlight.io.columns import plain
from twinlight.io.embeddings import vectors_of
from twinlight.models.head import Head

CONSTANT = "constant"
_SLOW_DAYS, _SURE = 10, 0.75
_REDDEST_NM, _RARE = 1050, 0.01
_DIFFERENTIAL_MAG = 5  # a smaller magnitude is as likely to have no zero point
_VSX_TYPES = {
    **{plain(own): own for own in ("EA", "EB", "EW", "ELL", "CEP", "ACEP", "DCEP", "DSCT", "LPV")},
    **{
        plain(own): own for own in ("RRAB", "RRC", "RRD", "AGN", "QSO", "YSO", "SN", "SN Ia", "RCB")
    },
    **{"ebew": "EB|EW", "rscvn": "ROT", "t2cep": "CW", "cvnova": "CV", "blazar": "BLLAC"},
    **{"flare": "UV", "rrl": "RR", CONSTANT: "CST"},
    **{"reflection": "R", "microlensing": "Microlens"},
    **{"eclipse": "E", "contactrot": "EW|ROT", "rrlyrcepheid": "RR|CEP"},
    **{"dsctbcep": "DSCT|BCEP", "gdorspb": "GDOR|SPB"},
}
_VSX_FAMILIES = {
    **{"RR Lyrae": "RR", "Cepheid": "CEP", "eclipsing": "E"},
    **{"rotating": "ROT", "active nucleus": "AGN"},
}
_ECLIPSING, _PULSATING = ("EA", "EB", "EW", "EB|EW"), ("RRAB", "RRC", "RRD", "DSCT", "DCEP")


def probability_column(name: str) -> str:
    return "p_" + re.sub(r"[\s/]", "_", name)


def vsx_type(name: str) -> str:
    return _VSX_TYPES.get(plain(name), "VAR")


def _lacks_a_period(head: Head, table: pd.DataFrame, nearest: np.ndarray) -> np.ndarray:
    """The aperiodic sources whose nearest class is one of periodic stars."""
    unknown = np.full(len(head.facts["classes"]), np.inf)
    # A head of release 0.1.0 says so only by having a limit for the class.
    repeats = head.arrays.get("repeats", np.isfinite(head.arrays.get("ratio_limits", unknown)))
    lacks = (table["variability"] == "aperiodic").to_numpy() & repeats[nearest]
    if "period_limits" in head.arrays:  # slow variables are often irregular, if watched for long
        shortest, longest = head.arrays["period_limits"][nearest].T
        lacks &= ~((shortest > _SLOW_DAYS) & (table["baseline"].to_numpy() > longest))
    return np.asarray(lacks)


def _outside(head: Head, table: pd.DataFrame, nearest: np.ndarray) -> np.ndarray:
    outside = np.zeros(len(table), bool)
    limits = {"amplitude": head.arrays.get("amplitude_limits")}
    if "period_limits" in head.arrays:
        limits["period"] = head.arrays["period_limits"][nearest].T
    for name, own in limits.items():
        if own is not None and name in table:
            outside |= ((table[name] < own[0]) | (table[name] > own[1])).to_numpy()
    return outside


def _given_brightness(head: Head, table: pd.DataFrame, odds: pd.DataFrame) -> pd.DataFrame:
    """Hardly any active nucleus is bright, and an irregular red giant looks just like one."""
    means = table.filter(regex="^mag_mean")
    is_infrared = [wavelength_nm(name.removeprefix("mag_mean_")) > _REDDEST_NM for name in means]
    mag = means.loc[:, ~np.array(is_infrared, bool)].max(axis=1).to_numpy(float)[:, None]
    is_too_bright = (mag > _DIFFERENTIAL_MAG) & (mag < head.arrays.get("brightest_mag", -np.inf))
    odds = odds * np.where(is_too_bright, _RARE, np.ones(odds.shape))
    return odds.div(odds.sum(axis=1), axis=0)


def answers(head: Head, table: pd.DataFrame) -> pd.DataFrame:
    """`predict` for a table of embeddings, with `vsx_type`, `flags` and each `p_<class>`."""
    vectors = vectors_of(table)
    odds = _given_brightness(head, table, chances(head, vectors).set_axis(table.index))
    # Where that has been measured, no classifier decides whether a source is constant.
    may_be = (odds.columns.str.casefold() != CONSTANT) | ("variability" not in table)
    found = predict(head, vectors, table.get("amplitude"), odds * may_be).set_axis(table.index)
    nearest = odds.columns.get_indexer(found["nearest_class"])
    of_family = family_chances(head, odds).to_numpy()[np.arange(len(odds)), nearest]
    flags = table.get("flags", pd.Series("not_measured", table.index)).fillna("")
    is_constant = np.zeros(len(table), bool)
    if "variability" in table:
        is_constant = (table["variability"] == CONSTANT).to_numpy()
        found.loc[_lacks_a_period(head, table, nearest), "class"] = UNKNOWN
        sure = table["variability_probability"].where(is_constant, 0)
        odds = odds.mul(1 - sure, axis=0)
        own = next((name for name in odds if name.casefold() == CONSTANT), CONSTANT)
        odds[CONSTANT] = odds.pop(own) + sure if own in odds else sure
        found.loc[is_constant, ["class", "nearest_class"]] = CONSTANT
        found.loc[is_constant, "probability"] = odds[CONSTANT].round(4)
        found.loc[is_constant, "novelty"] = np.nan
    found["vsx_type"] = found["class"].map({own: vsx_type(own) for own in found["class"].unique()})
    is_doubtful = np.zeros(len(table), bool)
    if "families" in head.facts:
        found["family"] = np.where(is_constant, CONSTANT, np.array(head.facts["families"])[nearest])
        found["family_probability"] = found["probability"].where(is_constant, of_family.round(4))
        is_doubtful = (found["probability"] < _SURE) & (found["family_probability"] >= _SURE)
        is_doubtful &= found["class"] != UNKNOWN
    is_eclipsing = flags.str.contains("eclipsing")
    others = {
        "subtype_doubtful": is_doubtful,
        "period_not_found": head.arrays.get("needs_period", np.zeros(len(may_be), bool))[nearest]
        & (table.get("variability", "") == "aperiodic"),
        "outside_training_range": _outside(head, table, nearest) & ~is_constant,
        "class_disagrees": found["vsx_type"]
        .isin(_PULSATING)
        .where(is_eclipsing, found["vsx_type"].isin(_ECLIPSING))
        & (table.get("variability", "") == "periodic"),
    }
    for name, applies in others.items():
        flags = flags.where(~np.asarray(applies, bool), flags + f" {name}")
    if "family" in found:
        found["vsx_type"] = found["vsx_type"].mask(is_doubtful, found["family"].map(_VSX_FAMILIES))
    return found.assign(flags=flags.str.strip()).join(
        odds.round(4).rename(columns=probability_column)
    )
