import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score, f1_score

from twinlight.analysis.correlations import strongest_correlations
from twinlight.analysis.hierarchy import read_hierarchy, with_levels
from twinlight.analysis.probes import cross_validate, predict_test_split
from twinlight.analysis.rivals import band_combinations, with_other_bands
from twinlight.analysis.scores import scores, share
from twinlight.analysis.settings import ProbeSettings, SplitSettings
from twinlight.analysis.split import assign_split
from twinlight.features.handmade import NOT_FEATURES
from twinlight.io.labels import complete
from twinlight.papers.inputs import Inputs
from twinlight.papers.splithalf.targets.score_tables import table2

HIERARCHY = read_hierarchy(ROOT / "resources/hierarchy.csv")


def labels_of(classes, **columns):
    ids = [f"s{number}" for number in range(len(classes))]
    return complete(pd.DataFrame({"source_id": ids, "class": classes, **columns}))


def split(labels, **settings):
    return assign_split(labels, np.ones(len(labels), bool), SplitSettings(**settings))


def test_the_split_is_stratified_and_ignores_row_order():
    labels = labels_of(["a"] * 200 + ["b"] * 20 + [""] * 20)
    counts = pd.crosstab(labels["class"], split(labels))[["train", "validation", "test"]]
    assert counts.to_numpy().tolist() == [[17, 3, 0], [140, 30, 30], [14, 3, 3]]
    assert split(labels[::-1]).sort_index().equals(split(labels))
    assert not split(labels, seed=1).equals(split(labels))


@pytest.mark.parametrize("seed", range(5))
def test_with_all_classes_drawn_together_a_corrected_label_moves_no_source(seed):
    rng = np.random.default_rng(seed)
    labels = labels_of(rng.choice(["a", "b", "c", ""], 400))

    def drawn(table):
        return assign_split(table, np.ones(400, bool), SplitSettings(seed=seed), by_class=False)

    before = drawn(labels)
    assert (before == "test").sum() == round(0.15 * (labels["class"] != "").sum())
    for row in rng.choice(np.flatnonzero(labels["class"] == "a"), 10):
        corrected = labels.assign(**{"class": labels["class"].mask(labels.index == row, "b")})
        assert drawn(corrected).equals(before)


@pytest.mark.parametrize("seed", range(5))
def test_drawn_together_each_class_is_still_learnt_and_if_large_enough_tested(seed):
    sizes = pd.Series([1, 2, 3, 4, 4, 5, 6, 8, 40], list("abcdefghi"))
    labels = labels_of(sizes.index.repeat(sizes))
    made = assign_split(labels, np.ones(len(labels), bool), SplitSettings(seed=seed), False)
    tested = (made == "test").groupby(labels["class"]).sum()
    assert list(tested > 0) == list(sizes > 3) and (tested < sizes).all()


def test_a_given_split_is_obeyed():
    given = ["test", "train", "validation", "test"] * 10
    assert list(split(labels_of(["a"] * 40, split=given))) == given


def test_validation_sources_come_from_training_if_a_table_names_none():
    made = split(labels_of(["a"] * 30, split=["train"] * 20 + ["test"] * 10))
    assert made[:20].value_counts().to_dict() == {"train": 17, "validation": 3}
    assert set(made[20:]) == {"test"}
    assert set(split(labels_of(["a", "a"], split=["train", "test"]))) == {"train", "test"}


def test_the_hierarchy_is_the_papers_and_other_labels_still_work():
    assert list(HIERARCHY.nunique()) == [14, 12, 4]
    labels = labels_of(["qso", "RSCVn", "dipper", "EA"], class_broad=["", "", "", "mine"])
    levels = with_levels(labels, HIERARCHY)
    assert list(levels["class_mid"]) == ["AGN", "RS CVn", "dipper", "EA"]
    assert list(levels["class_broad"]) == ["stochastic", "pulsating", "dipper", "mine"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    true = rng.choice(list("bcd"), 300, p=[0.7, 0.2, 0.1])
    predicted = np.where(rng.random(300) < 0.6, true, rng.choice(list("abc"), 300))
    ours = scores(true, predicted)
    assert ours["bacc"].value == pytest.approx(100 * balanced_accuracy_score(true, predicted))
    expected_f1 = f1_score(true, predicted, labels=list("bcd"), average="macro")
    assert ours["f1"].value == pytest.approx(100 * expected_f1)


def test_intervals_have_the_binomial_width():
    true, hits = np.repeat(["a", "b"], 200), np.arange(400) % 2 == 0
    accuracy = scores(true, np.where(hits, true, "c"))["bacc"]
    for found in (accuracy, share(hits)):  # 1.96 * sqrt(0.25 / 400) is 4.9 points
        assert found == pytest.approx((50, 45.1, 54.9), abs=0.6)


def test_cross_validation_predicts_each_source_once_without_seeing_it():
    noise = np.random.default_rng(0).normal(size=(100, 200))  # enough to memorise any labels
    labels = with_levels(labels_of(["RRab", "EA"] * 50), HIERARCHY)
    rows = cross_validate(noise, labels, ProbeSettings(), trials=[("lr", "class")])
    assert sorted(rows["source_id"]) == sorted(labels["source_id"])
    assert (rows["lr"] == rows["true"]).mean() < 0.7


def test_correlations_agree_with_scipy():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 6))
    table = pd.DataFrame({"noisy": np.exp(rng.normal(-points[:, 4])).round(1), "flat": 1.0})
    table.loc[:9, "noisy"] = np.nan
    found = strongest_correlations(points, table)
    dimension, rho = found["noisy"]
    assert dimension == 4 and rho.low < rho.value < rho.high
    assert rho.value == pytest.approx(-spearmanr(points[10:, 4], table["noisy"][10:]).statistic)
    assert np.isnan(found["flat"][1].value)


def test_bands_are_joined_by_source():
    g = pd.DataFrame({"source_id": ["a", "b", "c"], "embedding": [[1], [2], [3]]})
    r = pd.DataFrame({"source_id": ["c", "a"], "embedding": [[30], [10]]})
    joined = dict(band_combinations({"g": g, "r": r}))
    assert list(joined) == ["g", "r", "g+r"]
    assert np.stack(joined["g+r"]["embedding"]).tolist() == [[1, 10], [3, 30]]
    assert list(joined["g"]["source_id"]) == ["a", "c"]


def test_probes_learn_from_train_and_validation_only(tmp_path):
    """The test labels are swapped, and outnumber the rest: a probe that saw them would score."""
    points = np.random.default_rng(0).normal(np.tile([[0], [10]], (50, 4)))
    classes = ["RRab", "RRc"] * 10 + ["RRc", "RRab"] * 40
    labels = with_levels(labels_of(classes, split=["validation"] * 20 + ["test"] * 80), HIERARCHY)
    predict_test_split(points, labels, ProbeSettings()).to_parquet(file := tmp_path / "found")
    table = table2(Inputs("toy", {"predictions": file}, {})).wide("toy").set_index("level")
    assert list(table.loc["class"]) == [2, 0, 0, 0, 0, "toy", 80]
    assert np.isnan(table.loc["class_broad", "lr_bacc"])  # all pulsating: nothing to tell apart


def test_the_features_get_every_band_and_the_colours():
    unused = dict.fromkeys(NOT_FEATURES, 0)
    main = pd.DataFrame({"source_id": ["a", "b"], "median_mag": [15.0, 16.0]} | unused)
    others = pd.DataFrame(
        {"source_id": ["b", "c"], "median_mag": [16.5, 17.0], "band": "g"} | unused
    )
    joined = with_other_bands(main, others).set_index("source_id").fillna(-1)
    assert joined["g colour"].to_dict() == {"a": -1, "b": 0.5, "c": -1}
    assert list(joined["g median_mag"]) == [-1, 16.5, 17]
