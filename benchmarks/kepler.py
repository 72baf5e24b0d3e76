"""The scores of the model `kepler`, on real stars.

    python benchmarks/kepler.py DATA MODEL test classes probes flares others speed

`test` scores the stars that were set aside, and `rest` those that the model has seen.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

import twinlight
from twinlight.analysis.classifier import chances, fit_classifier
from twinlight.bundle.kepler.stars import raw_curves, star_table
from twinlight.curves.container import Curves
from twinlight.features.from_space import space_features
from twinlight.io.embeddings import vectors_of
from twinlight.models.estimators import logistic, standardised
from twinlight.papers.falco.evaluate import described
from twinlight.simulate.flares import add_at, flare_shape

_RISING = ["ECLIPSE", "RRLYR_CEPHEID"]


class Bench:
    def __init__(self, data: Path, model: str, split: str) -> None:
        self.data, self.model = data, twinlight.load(model)
        self.stars = star_table(data).set_index("source_id")
        self.scored = self.stars.index[(self.stars["split"] == "test") == (split == "test")]
        self.labelled, self.unlabelled = raw_curves(data)

    def _classified(self, curves: Curves, ids: pd.Index) -> pd.DataFrame:
        return twinlight.classify(curves.of_sources(ids), self.model).set_index("source_id")

    def classes(self) -> None:
        found = self._classified(self.labelled, self.scored)
        true = self.stars.loc[found.index]
        right = found["class"] == true["class"]
        print(pd.crosstab(true["class"], found["class"]).to_string())
        print(f"Accuracy {right.mean():.2%} of {len(right)}; without APERIODIC", end=" ")
        print(f"{right[true['class'] != 'APERIODIC'].mean():.2%}")
        bins = pd.cut(found["probability"], [0, 0.7, 0.9, 0.99, 1])
        print(found.assign(right=right).groupby(bins, observed=True).agg(_CALIBRATION).round(3))
        miss = (found["logg"] - true["logg"])[true["logg"].notna()]
        pulls = (miss / found["logg_error"]).dropna().abs()
        print(
            f"log g: {miss.notna().mean():.1%} of {len(miss)}, RMSE {(miss**2).mean() ** 0.5:.4f}"
        )
        print(f"  within 1 and 2 errors: {(pulls < 1).mean():.1%}, {(pulls < 2).mean():.1%}")
        shares = found[["logg"]].notna().assign(flares=found["flares"] > 0)
        print("Shares with each:", shares.groupby(true["class"]).mean().round(3), sep="\n")
        own = shares["flares"][true["class"].isin(_RISING)]
        print(f"Eclipsing binaries and RR Lyrae with a flare: {own.sum()} of {len(own)}")

    def probes(self) -> None:
        embedded = self.model.embed(self.labelled).set_index("source_id")
        prepared = self.model.clean(self.labelled)[0]
        by_hand = described([prepared], embedded.reset_index(), space_features)
        features = vectors_of(by_hand.set_index("source_id").loc[embedded.index])
        vectors, stars = vectors_of(embedded), self.stars.loc[embedded.index].reset_index()
        is_scored, true = stars["source_id"].isin(self.scored), stars["class"].to_numpy(str)

        def scores(learn: np.ndarray) -> dict[str, list[float]]:
            probe = standardised(logistic()).fit(vectors[learn], true[learn])
            forest = RandomForestClassifier(300, random_state=0).fit(features[learn], true[learn])
            head = fit_classifier(vectors[learn], true[learn])
            answers = {
                "linear probe": probe.predict(vectors),
                "classify --labels": chances(head, vectors).idxmax(axis=1).to_numpy(str),
                "features": forest.predict(features),
            }
            return {
                name: [
                    (own == true)[is_scored].mean(),
                    (own == true)[is_scored & (true != "APERIODIC")].mean(),
                    balanced_accuracy_score(true[is_scored], own[is_scored]),
                ]
                for name, own in answers.items()
            }

        known, names = stars[stars["split"] != "test"], ["accuracy", "no APERIODIC", "balanced"]
        print("All labels:", 100 * pd.DataFrame(scores(known.index), names).round(4), sep="\n")
        draws = [known.groupby("class").sample(10, random_state=seed).index for seed in range(20)]
        few = sum(pd.DataFrame(scores(own), names) for own in draws) / len(draws)
        print("10 labels a class:", 100 * few.round(3), sep="\n")
        giants, scored = known["logg"].dropna(), stars["logg"][is_scored].dropna()
        forest = RandomForestRegressor(300, max_features=0.3, random_state=0)
        miss = forest.fit(features[giants.index], giants).predict(features[scored.index]) - scored
        print(f"log g from the features: RMSE {(miss**2).mean() ** 0.5:.4f}")

    def flares(self) -> None:
        raw, rng = self.labelled.of_sources(self.scored), np.random.default_rng(1)
        flux, rows = raw.value.astype(float), []
        for index, source_id in enumerate(raw.source_id):
            own, times = flux[raw.rows(index)], raw.points(index)[0]
            for cadence in rng.integers(200, size=2) + np.array([100, 800]):
                size, shape = 10 ** rng.uniform(-3.5, -0.5), flare_shape(rng)
                add_at(own, cadence, size * np.median(own) * shape)
                rows.append((source_id, times[cadence + shape.argmax()], size))
        put = pd.DataFrame(rows, columns=["source_id", "peak", "size"])
        found = twinlight.flares(replace(raw, value=flux.astype(np.float32)), self.model)
        pairs = put.reset_index().merge(found).query("abs(time - peak) < 0.05")
        put["found"] = put.index.isin(pairs["index"])
        bins = pd.cut(100 * put["size"], [0.03, 0.1, 0.3, 1, 3, 32])
        print("Injected, by per cent of the flux:")
        print(put.groupby(bins, observed=True)["found"].agg(["size", "mean"]).round(2))
        ratios = (pairs["amplitude"] / pairs["size"]).quantile([0.16, 0.5, 0.84])
        print("Amplitude found over injected:", ratios.round(2).to_list())
        listed = pd.read_csv(self.data / "kepler/flares.csv", dtype={"kic": "str"})
        if len(listed := listed[listed["kic"].isin(self.scored)]):
            found = twinlight.flares(self.unlabelled.of_sources(listed["kic"]), self.model)
            pairs = listed.reset_index().merge(found, left_on="kic", right_on="source_id")
            hits = pairs.query("begin_x - 0.005 <= time <= end_x + 0.005")["index"].nunique()
            print(f"Listed flares found: {hits} of {len(listed)}, among {len(found)}")

    def others(self) -> None:
        listed = pd.read_csv(self.data / "kepler/stars.csv", dtype={"kic": "str"}).set_index("kic")
        found = self._classified(self.unlabelled, self.scored)
        true = listed.loc[found.index]
        print(pd.crosstab(true["label"].fillna("none"), found["class"]).to_string())
        dwarfs = found[true["logg"] > 4]
        print(f"Dwarfs with no logg: {dwarfs['logg'].isna().sum()} of {len(dwarfs)}")
        print(dwarfs["class"].value_counts().to_dict())
        print(found[["logg", "logg_error"]].dropna().join(true["logg"].rename("listed")))
        own = found["flares"][true["label"].isin(_RISING)]
        print(f"Eclipsing binaries and RR Lyrae with a flare: {(own > 0).sum()} of {len(own)}")
        files = sorted((self.data / "kepler/fits").glob("*.fits"))
        for file in (own for own in files if "kplr" not in own.name or "slc" in own.name):
            row = twinlight.classify(file, self.model).iloc[0]
            print(file.name, row[["class", "probability", "period", "logg", "flares"]].to_list())

    def speed(self) -> None:
        quarters = self.unlabelled.select(self.unlabelled.band == "Q10")
        twinlight.classify(quarters.select(np.arange(2)), self.model)
        for name, model in (("kepler", self.model), ("sky", "sky")):
            started = time.perf_counter()
            with threadpool_limits(1):
                count = len(twinlight.classify(quarters, model, threads=1))
            print(f"{name}: {1000 * (time.perf_counter() - started) / count:.1f} ms a quarter")


_CALIBRATION = {"probability": ["size", "mean"], "right": "mean"}

if __name__ == "__main__":
    bench = Bench(Path(sys.argv[1]), *sys.argv[2:4])
    for part in sys.argv[4:]:
        getattr(bench, part)()
