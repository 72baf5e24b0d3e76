"""The figures of docs/periods.md: python benchmarks/periods.py DATA SPLIT PART...

SPLIT is validation, or test, which is to be scored once. The parts are periods, rivals, constants,
errors and find. `rivals` needs the `benchmark` extra.
"""

import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.timeseries import LombScargle
from period_sample import cleaned, is_right, survey
lazy import cuperiod

import twinlight
from twinlight.analysis.scores import share
from twinlight.curves.container import Curves

DATA, SPLIT = Path(sys.argv[1]), sys.argv[2]
PERIODIC, FIELDS = ("catalina", "catalina_north"), ("crts_field", "ztf_field")
RIVALS_STARS = 60  # the multi-harmonic search takes seconds a star


def stars(name: str, most: int | None = None) -> tuple[Curves, pd.DataFrame]:
    raw, labels = survey(DATA / name)
    labels = labels[labels["split"] == SPLIT].sample(frac=1, random_state=0)[:most]
    return raw.of_sources(labels.index), labels


@cache
def classified(name: str) -> pd.DataFrame:
    raw, labels = stars(name)
    return twinlight.classify(raw).set_index("source_id").reindex(labels.index)


def say(what: str, hits: object) -> None:
    print(
        "{}: {:.1f}% ({:.1f} to {:.1f}) of {}".format(what, *share(hits), np.size(hits)), flush=True
    )


def periods() -> None:
    for name in (*PERIODIC, *["ztf_vsx"] * (SPLIT == "test")):
        raw, labels = stars(name)
        found, known = classified(name), labels["period"] > 0
        right = pd.Series(is_right(found["period"], labels["period"]), labels.index)[known]
        say(f"{name}, the catalogue's period", right)
        print((100 * right.groupby(labels["class"]).mean()).round().to_dict())
        say(
            "  with no flag of doubt",
            right[~found["flags"].str.contains("alias|half|weak", na=True)],
        )
        say(
            "  or its runner-up",
            right | is_right(found["second_period"], labels["period"])[known],
        )
        say("  called constant", found["variability"][known] == "constant")
        if len(slow := labels.index[labels["class"] == "LPV"]):
            own = raw.of_sources(slow)
            rounded = twinlight.classify(replace(own, time=own.time.round())).set_index("source_id")
            say("  LPVs", right[slow])
            say(
                "  LPVs at whole days",
                is_right(rounded["period"].reindex(slow), labels["period"][slow]),
            )


def _lomb_scargle(*points: np.ndarray) -> float:
    frequency, power = LombScargle(*points).autopower(
        samples_per_peak=3, maximum_frequency=1 / 0.03
    )
    return float(1 / frequency[power.argmax()])


def _multiharmonic(*points: np.ndarray) -> float:
    settings = cuperiod.MHAOVSettings(maximum_frequency=1 / 0.03, samples_per_peak=3)
    return float(cuperiod.periodogram(points, "MHAOV", settings=settings).best_period())


def rivals() -> None:
    for name in (*PERIODIC, *["ztf_vsx"] * (SPLIT == "test")):
        raw, labels = stars(name, RIVALS_STARS)
        clean, true = cleaned(raw), labels["period"][labels["period"] > 0]
        say(f"{name}, twinlight", is_right(classified(name)["period"][true.index], true))
        for finder in (_lomb_scargle, _multiharmonic):
            started, found = time.perf_counter(), []
            for own in (clean.of_sources([source_id]) for source_id in true.index):
                found.append(
                    finder(*(column.astype(float) for column in own.points(own.lengths.argmax())))
                )
            seconds = (time.perf_counter() - started) / len(true)
            say(f"  {finder.__name__}, {seconds:.2f} s a star", is_right(np.array(found), true))
            either = [is_right(factor * np.array(found), true) for factor in (0.5, 1, 2)]
            say("    or its half or double", np.any(either, axis=0))


def constants() -> None:
    rng = np.random.default_rng(0)
    for name in FIELDS:
        say(f"{name}, constant", classified(name)["class"] == "constant")
        say("  false alarm below 0.001", classified(name)["false_alarm"] < 0.001)
    for name in (*FIELDS, "asas_macc", "eros2", "sdss_rrlyrae"):
        clean = cleaned(stars(name, 500)[0])
        noise = (15 + clean.error * rng.normal(size=len(clean.time))).astype(np.float32)
        for factor in (1, 2):
            found = twinlight.classify(replace(clean, value=noise, error=clean.error / factor))
            say(f"White noise at {name}'s times, errors / {factor}", found["class"] == "constant")
        say("  false alarm below 0.01", found["false_alarm"] < 0.01)


def errors() -> None:
    rng = np.random.default_rng(0)
    for name in FIELDS:
        clean = cleaned(stars(name, 600)[0])
        period = 10 ** rng.uniform(-0.6, 1.5, len(clean))
        size, lean = rng.uniform(1.5, 8, len(clean)), rng.choice([0, 0.35], len(clean))
        size *= [np.median(clean.points(index)[2]) for index in range(len(clean))]
        own = [np.repeat(values, clean.lengths) for values in (period, size, lean)]
        phase = 2 * np.pi * clean.time / own[0]
        signal = own[1] * (np.sin(phase) - own[2] * np.sin(2 * phase))
        for noise, mag in (("white", rng.normal(15, clean.error)), ("the stars' own", clean.value)):
            found = twinlight.classify(replace(clean, value=(mag + signal).astype(np.float32)))
            true = pd.Series(period, clean.source_id)[found["source_id"]].to_numpy()
            is_peak = (1 / found["period"] - 1 / true).abs() * found["baseline"] < 0.5
            sigmas = ((found["period"] - true).abs() / found["period_error"])[is_peak]
            say(f"Injected at {name}'s times in {noise} noise, the true peak", is_peak)
            say("  of those, within one error", sigmas < 1)
            say("  within three", sigmas < 3)
    raw = stars("ztf_vsx" if SPLIT == "test" else "sdss_rrlyrae")[0]
    both = pd.merge(*(twinlight.classify(raw, band=band) for band in "gr"), on="source_id")
    is_peak = (1 / both["period_x"] - 1 / both["period_y"]).abs() * both["baseline_x"] < 0.5
    apart = (both["period_x"] - both["period_y"]).abs()
    sigmas = apart / np.hypot(both["period_error_x"], both["period_error_y"])
    say("g and r alone, within three errors", sigmas[is_peak] < 3)


def find() -> None:
    """`sky` was taught these classes on two thirds of the stars that are ranked."""
    for model in ("sky", "catalina"):
        _find_with(model)


def _find_with(model: str) -> None:
    """The examples are stars of the split, and all of the survey is ranked."""
    raw, labels = survey(DATA / "catalina_north")
    table, sizes, rng = (
        twinlight.embed(raw, model),
        labels["class"].value_counts(),
        np.random.default_rng(0),
    )
    shares = {}
    for name in sizes.index[sizes.between(30, 150)]:
        members = table["source_id"][
            table["source_id"].map(labels.eval("`class` == @name and split == @SPLIT"))
        ]
        found = [
            twinlight.find(table, list(rng.choice(members, 5, replace=False)), count=20)
            for _ in range(10)
        ]
        shares[name] = 100 * np.mean([labels["class"][own["source_id"]] == name for own in found])
    print(
        f"Of the first 20 found by {model}:",
        pd.Series(shares).round().to_dict(),
        f"mean {np.mean(list(shares.values())):.1f}%",
    )


if __name__ == "__main__":
    for part in sys.argv[3:]:
        {own.__name__: own for own in (periods, rivals, constants, errors, find)}[part]()
