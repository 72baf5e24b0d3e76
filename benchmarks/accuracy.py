"""The figures of docs/best.md: python benchmarks/accuracy.py DATA PART...

DATA holds the folders catalina, asas, ztf_agn, ztf_periodic and sdss_rrlyrae, each with
curves.parquet and labels.csv. The parts are catalina, ablation, asas, simulated and bundled.
"""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, f1_score

import twinlight
from twinlight.analysis.hierarchy import read_hierarchy, with_levels
from twinlight.analysis.probes import cross_validate, labelled, make_probe, predict_test_split
from twinlight.analysis.rivals import band_combinations, feature_vectors
from twinlight.analysis.scores import bootstrap, recalls
from twinlight.analysis.settings import ProbeSettings, SplitSettings
from twinlight.analysis.split import assign_split
from twinlight.core.parallel import usable_cores
from twinlight.core.project import RESOURCES
from twinlight.curves.container import Curves
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.features.handmade import features
from twinlight.features.measure import measure
from twinlight.io.labels import read_labels
from twinlight.models.families import FAMILIES
from twinlight.models.folded.settings import FoldedSettings
from twinlight.models.machine import Machine
from twinlight.models.training.sample import Sample
from twinlight.periodogram.settings import PeriodogramSettings
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate
from twinlight.workflow.config import load_config

CLEANING, PROBE, GRID, THREADS = (
    PreprocessSettings(),
    ProbeSettings(),
    PeriodogramSettings(),
    usable_cores(),
)
PERIODS = TemporaryDirectory()  # so that each sample's are found once
MACHINE = Machine(arrays=Path(PERIODS.name))
TRIALS = [("lr", "class"), ("svm", "class")]
MEASURES = {"lr": balanced_accuracy_score, "svm": partial(f1_score, average="macro")}
ABLATIONS = {
    "everything": {},
    "untrained": {"train": {"epochs": 0}},
    **{
        f"no {view}": {
            "best": {"views": [own for own in FoldedSettings().best.views if own != view]}
        }
        for view in ("period", "amplitude", "fold", "lags")
    },
    "no contrast": {"best": {"contrast": 0}},
    "no reconstruction": {"best": {"reconstruction": 0}},
    "no whitening": {"best": {"whitening": 0}},
}


def prepared(
    raw: Curves, labels: pd.DataFrame, band: str, test: float = 0.15
) -> tuple[Curves, pd.DataFrame]:
    clean, _ = preprocess(raw, band, CLEANING)
    usable = labels["source_id"].isin(clean.source_id).to_numpy()
    return clean, labels.assign(split=assign_split(labels, usable, SplitSettings(test=test)))


def survey(folder: Path) -> tuple[Curves, pd.DataFrame]:
    return prepared(
        twinlight.read(folder / "curves.parquet"), read_labels(folder / "labels.csv"), "all"
    )


def embedded(
    clean: Curves, labels: pd.DataFrame, recipe: str = "best", **given: object
) -> pd.DataFrame:
    family, sample, started = FAMILIES[recipe], Sample([clean], labels), time.monotonic()
    settings = family.settings_type(**given)
    model = family.train(sample, settings, MACHINE).finish(settings, sample, MACHINE)
    print(f"  trained in {time.monotonic() - started:.0f} s")
    return model.embed_clean(clean, MACHINE)


def rivals(clean: Curves, labels: pd.DataFrame) -> dict[str, pd.DataFrame]:
    table = measure(clean, features, GRID, THREADS)
    shown = "source_id|log_period|near_|median_amplitude|^std$|^p_depth|n_final|time_|relative"
    tables = {"features": table, "period and amplitude": table.filter(regex=shown)}
    return {name: feature_vectors(table, labels) for name, table in tables.items()}


def with_few_labels(vectors: np.ndarray, rows: pd.DataFrame, scored: np.ndarray) -> float:
    """LR balanced accuracy from 20 labels a class, as the mean over 30 draws."""
    found = []
    for draw in range(30):
        known = rows[~scored].sample(frac=1, random_state=draw).groupby("class").head(20)
        probe = make_probe("lr", PROBE).fit(vectors[known.index], known["class"])
        found.append(balanced_accuracy_score(rows["class"][scored], probe.predict(vectors[scored])))
    return 100 * float(np.mean(found))


def summary(found: pd.DataFrame, few: float) -> str:
    lr, svm = (100 * MEASURES[probe](found["true"], found[probe]) for probe in MEASURES)
    return f"LR {lr:.1f}, SVM F1 {svm:.1f}, 20 labels {few:.1f}"


def tested(name: str, table: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    vectors, rows = labelled(table, labels)
    found = predict_test_split(vectors, rows, PROBE, THREADS, TRIALS)
    few = with_few_labels(vectors, rows, (rows["split"] == "test").to_numpy())
    print(f"{name}: {summary(found, few)}")
    return found


def cross_validated(name: str, table: pd.DataFrame, labels: pd.DataFrame) -> None:
    vectors, rows = labelled(table, labels[labels["split"] != "test"])
    few = with_few_labels(vectors, rows, np.arange(len(rows)) % 2 == 0)
    print(f"{name}: {summary(cross_validate(vectors, rows, PROBE, THREADS, TRIALS), few)}")


def paired_gain(ours: list[pd.DataFrame], theirs: pd.DataFrame, probe: str) -> str:
    """The seeds' mean less the rival's, with both scored on each resample of the test stars."""
    names = np.unique(theirs["true"])
    is_true = theirs[["true"]].to_numpy() == names
    claims = [own[[probe]].to_numpy() == names for own in (*ours, theirs)]
    rows = np.hstack([np.hstack([is_true & own, is_true, own]) for own in claims])

    def gain(totals: np.ndarray) -> dict[str, np.ndarray]:
        each = totals.reshape(*totals.shape[:-1], len(claims), 3, -1)
        hits, members, claimed = np.moveaxis(each, -2, 0)
        scores = (hits / members if probe == "lr" else 2 * hits / (members + claimed)).mean(-1)
        return {"gain": scores[..., :-1].mean(-1) - scores[..., -1]}

    found = bootstrap(rows, gain, theirs["true"])["gain"].per_cent()
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*found)


def against_features(folder: Path) -> None:
    clean, labels = survey(folder)
    ours = []
    for seed in range(3):
        table = embedded(clean, labels, train={"seed": seed})
        ours.append(tested(f"seed {seed}", table, labels))
    for name, vectors in rivals(clean, labels).items():
        theirs = tested(name, vectors, labels)
        print("  our gain:", *(f"{probe} {paired_gain(ours, theirs, probe)}" for probe in MEASURES))
    if labels["period"].notna().any():
        ratio = table.set_index("source_id")["period"] / labels.set_index("source_id")["period"]
        for factors in ([1], [0.5, 1, 2]):
            right = np.any([abs(ratio / factor - 1) < 1e-3 for factor in factors], axis=0)
            print(f"period within 0.1% of {factors} times the catalogue's: {right.mean():.1%}")


def ablation(data: Path) -> None:
    clean, labels = survey(data / "catalina")
    clean = clean.select(
        ~pd.Index(clean.source_id).isin(labels.query("split == 'test'")["source_id"])
    )
    for name, changes in ABLATIONS.items():
        cross_validated(name, embedded(clean, labels, **{"train": {"epochs": 8}} | changes), labels)
    for name, vectors in rivals(clean, labels).items():
        cross_validated(name, vectors, labels)


def simulated(_: Path) -> None:
    ((raw, labels),) = simulate(SimulateSettings(sources=2800, seed=11))
    clean, labels = prepared(raw, labels, "r", test=0.3)
    labels = with_levels(labels, read_hierarchy(RESOURCES / "hierarchy.csv"))
    singles = {band: embedded(preprocess(raw, band, CLEANING)[0], labels) for band in "gri"}
    demo = load_config().settings("simulated").train
    for name, table in (
        ("best", singles["r"]),
        ("paper", embedded(clean, labels, recipe="paper", train=demo)),
    ):
        tested(f"{name}, r", table, labels)
        broad = predict_test_split(*labelled(table, labels), PROBE, trials=[("lr", "class_broad")])
        print(
            " ",
            {
                own: round(hits.value, 1)
                for own, hits in recalls(broad["true"], broad["lr"]).items()
            },
        )
    joined, joint = (
        dict(band_combinations(singles))["g+r+i"],
        embedded(preprocess(raw, "all", CLEANING)[0], labels),
    )
    common = labels[labels["source_id"].isin(joined["source_id"])]
    ours, theirs = tested("joint", joint, common), tested("concatenated", joined, common)
    print(
        "  joint's gain:", *(f"{probe} {paired_gain([ours], theirs, probe)}" for probe in MEASURES)
    )


def bundled(data: Path) -> None:
    known = {"RRab", "RRc", "RRL", "CEP", "DSCT", "EA", "EB/EW", "LPV", "RS CVn"}
    for name in ("catalina", "ztf_agn", "ztf_periodic", "asas", "sdss_rrlyrae"):
        labels = read_labels(data / name / "labels.csv")
        labels = labels[labels["split"].isin(["test", ""]) & labels["class"].isin({*known, "AGN"})]
        raw = twinlight.read(data / name / "curves.parquet")
        raw = raw.of_sources(labels["source_id"])
        found = twinlight.classify(raw, "catalina").merge(
            labels, on="source_id", suffixes=("", "_true")
        )
        given = found[found["class"] != "unknown"]
        either = (given["class_true"] == "RRL") & given["class"].isin(["RRab", "RRc"])
        right = (given["class"] == given["class_true"]) | either
        bins = right.groupby(pd.qcut(given["probability"], 10, duplicates="drop"))
        gaps = given["probability"].groupby(bins.ngroup()).mean() - bins.mean().to_numpy()
        print(
            f"{name}: {len(found)} sources, {1 - len(given) / len(found):.1%} unknown, "
            f"{right.mean():.1%} of the rest right, mean chance {given['probability'].mean():.1%}, "
            f"calibration error {np.average(gaps.abs(), weights=bins.size()):.1%}\n ",
            right.groupby(given["class_true"]).agg(lambda own: f"{own.sum()}/{len(own)}").to_dict(),
        )


PARTS = {
    "catalina": lambda data: against_features(data / "catalina"),
    "asas": lambda data: against_features(data / "asas"),
    **{part.__name__: part for part in (ablation, simulated, bundled)},
}

if __name__ == "__main__":
    for part in sys.argv[2:]:
        print(f"== {part}")
        PARTS[part](Path(sys.argv[1]))
