from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from scipy.stats import binomtest

from twinlight.analysis.scores import Estimate, class_scores, gain, recalls, wilson
from twinlight.papers.cells import Cells
from twinlight.papers.comparison import KEYS, compare
from twinlight.papers.report import report
from twinlight.papers.splithalf.targets.numbers import in_eclipsing_region

PUBLISHED = pd.read_csv(ROOT / "resources/published.csv", dtype=str)


def verdicts(tables, departures=""):
    counts = Cells("class")
    for _, row in PUBLISHED.query("item == 'table1' and column == 'n_used'").iterrows():
        counts.add(row["row"], {"n_used": int(row["published"]) - 370 * (row["row"] == "QSO")})
    parts = ({"table1": counts} | tables).items()
    ours = pd.concat(cells.long(item, "ztf", lambda _: departures) for item, cells in parts)
    return compare(PUBLISHED, ours, "ztf").set_index(KEYS)


def test_a_verdict_allows_for_both_samples_and_both_seeds():
    cells = Cells("level")
    # The margin is sqrt(2) * hypot(1, 1.96 * 0.31) + 0.05 = 1.705.
    cells.add("class", {"lr_bacc": Estimate(75.4, 74.4, 76.4), "lr_f1": Estimate(74.2, 73.2, 75.2)})
    cells.add("class", {"svm_bacc": Estimate(76.6, 75.6, 77.6)})
    cells.add("class_mid", {"lr_bacc": Estimate(100, 100, 100).or_too_few()})
    found = verdicts({"table2": cells}).loc["table2"].sort_index()
    assert found["margin"]["class", "lr_bacc"] == pytest.approx(1.705, abs=1e-3)
    verdict = found["verdict"]
    assert verdict["class", "lr_bacc"] == "agrees; class counts differ from Table 1 by 1.0%"
    assert verdict["class", "lr_f1"].startswith("higher")
    assert verdict["class", "svm_bacc"].startswith("lower")
    assert verdict["class_mid", "lr_bacc"].startswith("too few")
    assert verdict["class", "svm_f1"] == ""  # not measured
    departed = verdicts({"table2": cells}, "train.epochs=0")
    assert set(departed["verdict"]) == {""}
    assert departed["departures"]["table2", "class", "lr_bacc"] == "train.epochs=0"


def test_intervals_against_independent_values():
    for hits, count in ((0, 20), (17, 40), (187, 187)):
        expected = binomtest(hits, count).proportion_ci(method="wilson")
        assert wilson(hits, count) == pytest.approx((hits / count, *expected), abs=1e-6)
    true = ["a"] * 30 + ["b"] * 4
    found = recalls(true, true)
    assert found["a"].low == pytest.approx(88.65, abs=0.01) and np.isinf(found["b"].low)
    # Two probes that are right half the time, but differ in only 10 of 1000 sources.
    true, lr = np.array(["a", "b"] * 500), np.array(["a", "a", "b", "b"] * 250)
    svm = np.where(np.arange(1000) < 20, true, lr)
    assert gain(true, svm, lr) == pytest.approx((1, 1 - 0.61, 1 + 0.61), abs=0.11)


# The paper's recalls with a linear probe, and its classes' sizes.
RECALLS = PUBLISHED.query("item == 'tableE1' and column == 'combined'").set_index("row")
SIZES = PUBLISHED.query("item == 'table1' and column == 'n_used'").set_index("row")


def a_run(rng, loss=0.0):
    """Table 2's first row and each class's recall, from a new test split and a new seed."""
    names, cells = RECALLS.index.to_numpy(object), Cells("level")
    chances = RECALLS["published"].to_numpy(float) - loss + rng.normal(0, 0.31 * 14**0.5, 14)
    codes = np.repeat(
        np.arange(14), np.rint(0.15 * SIZES["published"][names].astype(int)).astype(int)
    )
    is_right = rng.random(len(codes)) < chances[codes] / 100
    guesses = np.where(is_right, codes, (codes + rng.integers(1, 14, len(codes))) % 14)
    found = class_scores(names[codes], names[guesses])
    cells.add("class", {"lr_bacc": found["macro avg recall"].per_cent()})
    cells.add("class", {"lr_f1": found["macro avg f1"].per_cent()})
    for name in names:
        cells.add(f"recall of {name} at class", {"value": found[f"{name} recall"].per_cent()})
    rows = cells.long("table2", "ztf", lambda _: "")
    return rows.assign(item=np.where(rows["row"] == "class", "table2", "numbers"))


@pytest.mark.slow
def test_a_perfect_replication_agrees_and_a_loss_of_five_points_does_not():
    rng, perfect, worse = np.random.default_rng(0), [], []
    counts = pd.DataFrame(
        [["table1", "QSO", "n_used", "equal", "1"]], columns=PUBLISHED.columns[:5]
    )
    scatter = PUBLISHED.groupby("item")["seed_scatter"].first()
    runs = [a_run(rng) for _ in range(201)]
    for papers, ours in pairwise(runs):  # the paper's own run was one draw too
        printed = papers[KEYS].assign(
            relation="equal",
            published=papers["ours"].map("{:.1f}".format),
            seed_scatter=papers["item"].map(scatter),
            departures="",
        )
        for run, found in ((ours, perfect), (a_run(rng, loss=5), worse)):
            rows = compare(pd.concat([printed, counts]), run, "ztf")[:-1]
            found.append(rows["verdict"].str.partition(";")[0])
    perfect, worse = np.array(perfect), np.array(worse)
    assert (perfect != "agrees").mean() <= 0.06
    assert (worse[:, :2] == "lower").mean(0).min() >= 0.9


def test_the_eclipsing_region_is_where_the_neighbours_eclipse():
    places = np.r_[np.arange(20), 100 + np.arange(20), 5.5]
    sources = pd.DataFrame(
        {"class": ["EA"] * 20 + ["CV/Nova"] * 21, "embedding": list(places[:, None])}
    )
    assert list(in_eclipsing_region(sources).index) == [40]


def test_a_class_named_like_markup_stays_text_in_the_report(tmp_path):
    (tmp_path / "table1.csv").write_text("class,n_used\n<script>,3\n")
    template, files = (
        (ROOT / "resources/report.html").read_text(),
        {"table1": tmp_path / "table1.csv"},
    )
    page = report(
        template, files, {"table1": ""}, {"table5": "it needs more bands"}, dataset="mine"
    )
    assert "<td>&lt;script&gt;</td>" in page and "<script>" not in page
    assert "Table 5: it needs more bands" in page
