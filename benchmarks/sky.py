"""The scores of the model sky: python benchmarks/sky.py DATA BUILD SPLIT PART...

BUILD is results/bundled.sky. SPLIT is validation, or test, which is to be scored once. The parts
are surveys, classes, ztf, untaught and adapting. If UPSILON names the Python of the environment
that upsilon_rival.py describes, `surveys` runs that too.
"""

import logging
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from period_sample import cleaned
from sklearn.ensemble import RandomForestClassifier

import twinlight
from twinlight.analysis.answers import probability_column
from twinlight.analysis.probes import make_probe
from twinlight.analysis.rivals import feature_vectors, with_other_bands
from twinlight.analysis.scores import share
from twinlight.analysis.settings import ProbeSettings
from twinlight.bundle.surveys import SAME_SOURCES, SURVEYS, curves_of, labels_of
from twinlight.core.parallel import usable_cores
from twinlight.curves.container import Curves, concatenated
from twinlight.features.handmade import features
from twinlight.features.measure import measure
from twinlight.io.embeddings import vectors_of
from twinlight.models.sky.classes import KINDS, kind_of
from twinlight.periodogram.settings import PeriodogramSettings

DATA, BUILD, SPLIT = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
FAMILIES = ["RR Lyrae", "Cepheid", "DSCT", "eclipsing", "LPV"]
UPSILONS = {"RRL": 0, "CEPH": 1, "T2CEPH": 1, "DSCT": 2, "EB": 3, "LPV": 4}
TRANSIENTS = ["AGN", "Blazar", "CV/Nova", "SN", "Flare"]
CLASSES = ["RRab", "RRc", "RRd", "T2CEP", "DSCT", "LPV", "RS CVn", "EA", "EB/EW", *TRANSIENTS]
FEWEST, MOST = 10, 150  # of a family in a survey; UPSILoN is slow
LABELS_A_CLASS, DRAWS = 20, 10


@cache
def raw(folder: str) -> Curves:
    return curves_of(DATA / folder)


def labels(*folders: str) -> pd.DataFrame:
    table = pd.concat([labels_of(DATA / own) for own in folders]).sample(frac=1, random_state=0)
    return table.assign(family=[kind_of(own).family for own in table["class"]])


def curves(stars: pd.DataFrame) -> Curves:
    return concatenated([raw(own).of_sources(stars.index) for own in stars["folder"].unique()])


def classified(stars: pd.DataFrame, model: str = "model") -> pd.DataFrame:
    """A source that gets no answer has the class ''."""
    found = twinlight.classify(curves(stars), BUILD / model).set_index("source_id")
    return found.reindex(stars.index).fillna({"class": ""})


def say(what: str, hits: object) -> None:
    print("{}: {:.1f}% ({:.1f} to {:.1f}) of {}".format(what, *share(hits), np.size(hits)))


def longest_bands(stars: pd.DataFrame) -> Curves:
    clean = cleaned(curves(stars))
    return clean.select(pd.Series(clean.lengths).groupby(clean.source_id).idxmax().to_numpy())


def _upsilon(stars: pd.DataFrame) -> pd.Series:
    own = longest_bands(stars)
    with TemporaryDirectory() as folder:
        np.savez(
            file := Path(folder, "curves.npz"), *map(np.array, map(own.points, range(len(own))))
        )
        command = [os.environ["UPSILON"], Path(__file__).with_name("upsilon_rival.py"), file]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = pd.DataFrame([line.split() for line in lines.splitlines() if line.startswith("arr_")])
    twinlight.classify(whole := curves(stars), BUILD / "model", threads=1)
    started = time.perf_counter()
    twinlight.classify(whole, BUILD / "model", threads=1)
    ours, theirs = (time.perf_counter() - started) / len(stars), rows[2].astype(float).mean()
    print(f"On one core: {1000 * ours:.1f} ms a star; UPSILoN, on one band, {1000 * theirs:.0f} ms")
    family = rows[1].str.partition("_")[0].map(UPSILONS).map(dict(enumerate(FAMILIES)))
    return family.set_axis(own.source_id)


def _forest(stars: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """On the features of the other surveys' stars as they were observed, without the magnitude."""
    both = pd.concat([stars, others])
    table = measure(longest_bands(both), features, PeriodogramSettings(), usable_cores())
    table = feature_vectors(
        table.drop(columns="median_mag"), both.rename_axis("source_id").reset_index()
    )
    both, vectors, found = both.loc[table["source_id"]], vectors_of(table), []
    for survey in stars["survey"].unique():
        known, asked = both.index.isin(others.index), both["survey"] == survey
        forest = RandomForestClassifier(300, class_weight="balanced", random_state=0)
        forest.fit(vectors[known & ~asked], both["family"][known & ~asked])
        found.append(pd.Series(forest.predict(vectors[asked & ~known]), both.index[asked & ~known]))
    return pd.concat(found)


def surveys() -> None:
    """Each survey's stars, by the model that was made without that survey."""
    every = labels(*SURVEYS).query("family in @FAMILIES")
    stars = every[every["split"] == SPLIT].groupby(["survey", "family"]).head(MOST)
    stars = stars[stars.groupby(["survey", "family"])["class"].transform("size") >= FEWEST]
    found = pd.concat([classified(own, f"without-{name}") for name, own in stars.groupby("survey")])
    found = found.loc[stars.index]
    others = every[every["split"] == "train"].groupby(["survey", "family"]).head(3 * MOST)
    answers = {"sky": found["family"].where(found["class"] != "unknown")}
    odds = found.filter(regex="^p_").rename(columns={probability_column(own): own for own in KINDS})
    of_family = odds.T.groupby(lambda own: kind_of(own).family).sum().T
    answers["sky, among the five alone"] = of_family[FAMILIES].idxmax(axis=1)
    answers["features"] = _forest(stars, others)
    if "UPSILON" in os.environ:
        answers["UPSILoN"] = _upsilon(stars)
    print(pd.crosstab(stars["survey"], stars["family"])[FAMILIES])
    for name, own in answers.items():
        is_right = own.reindex(stars.index) == stars["family"]
        recalls = 100 * is_right.groupby([stars["survey"], stars["family"]]).mean().unstack()
        recalls = recalls[FAMILIES].assign(mean=recalls.mean(axis=1))
        print(
            f"{name}: {recalls[FAMILIES].mean().mean():.1f} over families",
            recalls.round(1),
            sep="\n",
        )
        print(recalls.mean().round(1).to_dict())
    print(pd.crosstab(stars["family"], found["class"]).to_string())
    say("unknown", found["class"] == "unknown")
    is_named = ~stars["class"].str.contains("|", regex=False) & (found["class"] != "unknown")
    for level, chance in (("class", "probability"), ("family", "family_probability")):
        is_right = (found[level] == stars[level])[is_named]
        for low, high in ((0, 0.7), (0.7, 0.9), (0.9, 1.01)):
            rows = found[chance].between(low, high, "left")[is_named]
            say(
                f"The {level}, at a mean probability of {found[chance][is_named][rows].mean():.2f}",
                is_right[rows],
            )


def _recalls(what: str, stars: pd.DataFrame, model: str = "model") -> None:
    found = classified(stars, model)
    recalls = 100 * (found["class"] == stars["class"]).groupby(stars["class"]).mean()
    answered = (
        (found["class"] == stars["class"])[found["class"] != ""].groupby(stars["class"]).mean()
    )
    print(f"{what}: {recalls.mean():.1f}% of {len(stars)}", recalls.round().to_dict())
    print(f"  {100 * answered.mean():.1f}% without the {sum(found['class'] == '')} too short")
    print(
        pd.crosstab(stars["class"], found["class"]).rename(columns=lambda own: own[:4]).to_string()
    )


def classes() -> None:
    stars = labels("catalina_north", "crts_transients", "crts_field").query("split == @SPLIT")
    _recalls("Catalina and CRTS", stars[stars["class"].isin([*CLASSES, "constant"])])
    if SPLIT == "test":
        stars = labels(SAME_SOURCES)
        _recalls("Other photometry", stars[stars["class"].isin(TRANSIENTS)])


def ztf() -> None:
    stars = labels("ztf_agn", "ztf_bts", "ztf_field").query("split == @SPLIT")
    found = classified(stars, "without-ZTF")
    say("AGN", found["class"][stars["class"] == "AGN"].isin(["AGN", "Blazar"]))
    say("SN", found["class"][(stars["class"] == "SN") & (found["points"] >= 20)] == "SN")
    say("Field stars", found["class"][stars["class"] == "constant"] == "constant")
    stars = labels("crts_field").query("split == @SPLIT")
    say("CRTS's, without Catalina", classified(stars, "without-Catalina")["class"] == "constant")


def untaught() -> None:
    stars = labels("asas_macc").query("family == ''")
    found = classified(stars, "without-ASAS")
    for name, own in found.groupby(stars["class"]):
        counts = own["class"].value_counts().to_dict()
        print(
            name,
            counts,
            f"at 0.9 or more: {sum((own['probability'] >= 0.9) & (own['class'] != 'unknown'))}",
        )


def _features_of(stars: pd.DataFrame) -> pd.DataFrame:
    """As in baselines.csv: of every band, with the magnitude and the colours."""
    clean, grid = cleaned(curves(stars)), PeriodogramSettings()
    bands = pd.Series(clean.band).value_counts().index
    main, *rest = (
        measure(clean.select(clean.band == own), features, grid, usable_cores()).assign(band=own)
        for own in bands
    )
    table = main.drop(columns="band")
    table = with_other_bands(table, pd.concat(rest)) if rest else table
    return feature_vectors(table, stars.rename_axis("source_id").reset_index()).set_index(
        "source_id"
    )


def adapting() -> None:
    """Every method has the curves of the training stars, and the labels of twenty a class."""
    for folder in ("eros2", "asas_macc", "ztf_vsx", "catalina_north"):
        stars = labels(folder).groupby(["class", "split"]).head(MOST)
        vectors, start = _features_of(stars), BUILD / f"without-{SURVEYS[folder]}"
        stars = stars[stars.index.isin(vectors.index)]
        pool = stars[~stars["split"].isin(["test", SPLIT])]
        taught = pool["class"].value_counts().loc[lambda own: own >= 0.75 * LABELS_A_CLASS].index
        scored = stars[(stars["split"] == SPLIT) & stars["class"].isin(taught)]
        tables, rows = {}, []
        for name, own in (("from nothing", None), ("from sky", start)):
            started = time.perf_counter()
            model = twinlight.fit(curves(pool), start=own)  # which uses no labels
            print(f"  {name}: {len(pool)} stars in {time.perf_counter() - started:.0f} s")
            tables[name] = twinlight.embed(curves(stars), model), model
        tables["sky as it is"] = twinlight.embed(curves(stars), start), start
        for draw in range(DRAWS):
            known = pool[pool["class"].isin(taught)].sample(frac=1, random_state=draw)
            known = known.groupby("class").head(LABELS_A_CLASS)["class"]
            probe = make_probe("lr", ProbeSettings()).fit(
                vectors_of(vectors.loc[known.index]), known
            )
            found = {"features": probe.predict(vectors_of(vectors.loc[scored.index]))}
            for name, own in tables.items():
                table = twinlight.classify(*own, known.rename_axis("source_id").reset_index())
                found[name] = table.set_index("source_id")["nearest_class"][scored.index]
            is_right = pd.DataFrame(found, scored.index).eq(scored["class"], axis=0)
            rows.append(100 * is_right.groupby(scored["class"]).mean().mean())
        scores = pd.DataFrame(rows).mean().round(1).to_dict()
        print(folder, f"{len(taught)} classes, {len(scored)} stars", scores, flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for part in sys.argv[4:]:
        {own.__name__: own for own in (surveys, classes, ztf, untaught, adapting)}[part]()
