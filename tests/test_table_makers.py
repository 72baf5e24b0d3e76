"""Each table's maker, on an input small enough to work by hand."""

import numpy as np
import pandas as pd
import pytest

from twinlight.analysis.scores import Estimate
from twinlight.io.labels import LEVELS
from twinlight.papers.inputs import Inputs
from twinlight.papers.splithalf.targets.data_tables import TABLE_4, TABLE_F1
from twinlight.papers.target import targets


class Given(Inputs):
    def __getitem__(self, name):
        return self.paths[name]


def probed(lr, svm="aaaabb"):
    """Four sources of class a and two of b. Balanced accuracy is the mean of their recalls."""
    rows = pd.DataFrame({"source_id": list("123456"), "true": list("aaaabb")})
    rows = rows.assign(lr=list(lr), svm=list(svm), forest=None)
    return pd.concat(rows.assign(level=level) for level in LEVELS)


def headed(classes="aabb", errors=(0.1, -0.1, 0.3, 0.3), task="class"):
    """Three stars of class a and one of b, whose log g are 0.5, 3, 3 and 4."""
    logg, stars = np.array([0.5, 3, 3, 4]), list("1234")
    parts = {task: (list("aaab"), list(classes)), "logg": (logg, logg + errors)}
    rows = pd.concat(
        pd.DataFrame({"source_id": stars, "true": true, "predicted": own, "task": name}).astype(str)
        for name, (true, own) in parts.items()
    )
    rows.attrs["seconds_per_star"] = 0.002
    return rows


FAIR, POOR, PERFECT = probed("aaabbb"), probed("abbbba", "aabbbb"), probed("aaaabb")
MODALITIES = {
    "modalities:curve only": FAIR,
    "modalities:periodogram only": POOR,
    "modalities:combined": PERFECT,
}
BANDS = {
    "bands": pd.concat(
        [FAIR.assign(bands="g", dimensions=2), POOR.assign(bands="g+r", dimensions=4)]
    )
}
FACTS = {
    "classes": {"a": 9, "b": 16},
    "splits": {"train": 20},
    "bands": {"r": {"sources": 25, "median": 60, "min": 50, "max": 70}},
    "compared_bands": ["r"],
}
# Ranks 1 to 5 against the second dimension's 5, 4, 3, 1, 2 give rho = 1 - 6 * 38 / 120 = -0.9.
PROPERTIES = (
    *TABLE_4,
    *TABLE_F1,
    "time_mean",
    "time_std",
    *(f"relative_phase_{k}" for k in (2, 3, 4)),
)
CORRELATED = {
    "embeddings": pd.DataFrame(
        {"source_id": range(5), "embedding": list(np.array([[1, 5, 2, 4, 3], [5, 4, 3, 1, 2]]).T)}
    ),
    "properties": pd.DataFrame({"source_id": range(5)} | dict.fromkeys(PROPERTIES, range(5))),
}
STARS = pd.DataFrame(
    {
        "source_id": list("1234"),
        "class": ["a", "a", "b", "INSTRUMENT"],
        "logg": [2, np.nan, np.nan, 3],
        "has_flares": [False, False, True, False],
        "role": ["pretrain", "task_train", "validation", "task_test"],
    }
)
RIVALS = pd.concat(
    own.assign(representation=name, method="mlp", scheme=scheme)
    for name, scheme, own in [
        ("embedding", "test", headed("aaab")),
        ("embedding", "cv", headed("bbbb")[:4]),
        ("raw windows", "test", headed()),
    ]
)
RMSE = np.sqrt((0.01 + 0.01 + 0.09 + 0.09) / 4)
# A table's inputs, and some of its cells by row and column.
CASES = {
    "table1": (
        {"facts": FACTS, "available": {"available": {"a": 30}}},
        {("a", "n_available"): 30, ("a", "fraction"): 36, ("a", "balanced"): 300 / 7},
    ),
    "table2": (
        {"predictions": FAIR},
        {
            ("class", "lr_bacc"): 87.5,
            ("class", "lr_f1"): 50 * (6 / 7 + 4 / 5),
            ("class", "n_test"): 6,
        },
    ),
    "table3": (
        MODALITIES,
        {("periodogram only", "lr"): 37.5, ("periodogram only", "svm_minus_lr"): 75 - 37.5},
    ),
    "table4": (CORRELATED, {("q31", "abs_rho"): 0.9, ("q31", "dimension"): 1}),
    "table5": (BANDS, {("g", "class_mid"): 87.5, ("g+r", "class"): 37.5, ("g+r", "dimensions"): 4}),
    "tableB1": ({"sizes:8": FAIR, "sizes:4": POOR}, {("8", "svm"): 100, ("4", "lr"): 37.5}),
    "tableC1": (
        {
            "recovery": pd.DataFrame(
                {"preprocessing": "raw", "points": [10, 20, 40, 90]}
                | {"exact": [True, True, False, False], "harmonic": [False, False, True, False]}
            )
        },
        {("raw", "exact"): 50, ("raw", "any"): 75, ("raw", "median_points"): 30},
    ),
    "tableD1": (
        {
            "grids:10": POOR,
            "grids:90": FAIR,
            "histories:10": pd.DataFrame({"seconds": [50, 2, 2]}),
            "histories:90": pd.DataFrame({"seconds": [7, 7]}),
        },
        {("90", "lr_class"): 87.5, ("90", "relative_time"): 3.5},
    ),
    "tableE1": (MODALITIES, {("a", "periodogram_only"): 25, ("a", "gain"): 25, ("b", "gain"): 0}),
    "tableF1": (CORRELATED, {("roms", "abs_rho"): 0.9}),
    "tableH1": (BANDS, {("a", "n"): 4, ("b", "g+r"): 50, ("balanced accuracy", "g"): 87.5}),
    "ablation": ({"ablations:gamma-1": POOR}, {("gamma-1", "svm"): 75}),
    "baselines": (
        {"predictions": FAIR, "rivals": POOR.assign(representation="features")},
        {("model, class", "lr_bacc"): 87.5, ("features, class", "svm_bacc"): 75},
    ),
    "numbers": (
        {"facts": FACTS, "predictions": FAIR, "available": {"available": {"SN Ia in ALeRCE": 7}}}
        | CORRELATED,
        {
            ("recall of a at class", "value"): 75,
            ("median points in r", "value"): 60,
            ("SN Ia in ALeRCE", "value"): 7,
            ("dimensions that Table 4's eight properties fall on", "value"): 1,
            ("largest correlation with cadence", "value"): 0.9,
        },
    ),
    "falco/table1": (
        {"stars": STARS},
        {("variability", "total"): 3, ("log g", "for_tasks"): 1, ("flares", "for_tasks"): 0},
    ),
    "falco/table2": ({"stars": STARS}, {("a", "proportion"): 200 / 3, ("total", "number"): 3}),
    "falco/table3": (
        {
            "flare_counts": {
                "task_train": {"no flare": 70, "flare": 8},
                "task_test": {"no flare": 20, "flare": 2},
            }
        },
        {("flare", "percentage"): 10, ("no flare", "test"): 20},
    ),
    # A block of width 32 has 12 * 32**2 + 13 * 32; the MLPs in and out, the positions and the norm
    # have 1120, 1089, 200 * 32 and 64.
    "falco/table5": ({}, {("nano", "million_parameters"): (12704 + 1120 + 1089 + 6400 + 64) / 1e6}),
    "falco/table7": ({"sizes:tiny": headed()}, {("tiny", "accuracy"): 0.75}),
    "falco/table8": (
        {"predictions": headed()},
        {("a", "recall"): 2 / 3, ("b", "precision"): 0.5, ("a", "support"): 3}
        | {("macro avg", "recall"): 5 / 6, ("weighted avg", "precision"): 3.5 / 4},
    ),
    "falco/table9": (
        {"sizes:tiny": headed()},
        {("tiny", "rmse"): RMSE, ("tiny", "mae"): 0.2, ("tiny", "r2"): 1 - 0.2 / 6.6875},
    ),
    "falco/table10": (
        {
            "flare_predictions": pd.DataFrame(
                {"source_id": list("1122"), "true": [True, True, False, False]}
                | {"predicted": [0.9, 0.4, 0.35, 0.1], "representation": "embedding"}
            )
        },
        {("embedding, flare", "precision"): 2 / 3, ("embedding, no flare", "recall"): 0.5},
    ),
    "falco/table11": (
        {"rivals": RIVALS},
        {("embedding", "accuracy"): 1, ("raw windows", "recall"): 5 / 6},
    ),
    "falco/table12": (
        {"histories:tiny": pd.DataFrame({"step": [10, 20], "seconds": 5, "steps_per_pass": 1800})},
        {("tiny", "hours_per_pass"): 0.25},
    ),
    "falco/baselines": (
        {"rivals": RIVALS},
        {("embedding, mlp", "cv_accuracy"): 0.25, ("raw windows, mlp", "rmse"): RMSE},
    ),
    "falco/next_value": (
        {
            "next_value": pd.DataFrame(
                {"source_id": [1, 2], "cadences": [10, 30], "model": [1, 9], "last value": [4, 6]}
            )
        },
        {("model", "huber_loss"): 0.25, ("last value", "median_star"): 0.3}
        | {("last value", "stars_where_model_is_better"): 1},
    ),
    "falco/patches": (
        {"patches:10": headed()},
        {("10", "accuracy"): 0.75, ("10", "ms_per_star"): 2},
    ),
    "falco/counts": (
        {
            "stars": STARS,
            "segments": pd.DataFrame(
                {"source_id": list("11123"), "cadences": [1e9, 2e9, 4e9, 8e9, 16e9]}
                | {"reason": ["", "", "constant flux", "", ""]}
            ),
        },
        {("kept", "number"): 4, ("pretrain", "billion_tokens"): 3}
        | {("pretrain and validation", "billion_tokens"): 19},
    ),
    "falco/logg_ranges": (
        {"predictions": headed(), "catalogue": STARS},
        {("below 1", "rmse"): 0.1, ("near 3", "rmse"): RMSE, ("above 3.5", "rmse"): 0.3}
        | {("catalogue", "stars"): 4},
    ),
    "falco/audenaert": (
        {"predictions": headed("abbb", task="audenaert")},
        {("with INSTRUMENT", "accuracy"): 0.5},
    ),
    "falco/lengths": (
        {"windows:tiny 30": headed(errors=[0.5] * 4), "windows:tiny 200": headed("aaab")},
        {("tiny 30", "accuracy"): 0.75, ("tiny 30 to 200", "rmse_fall"): 0.5 - RMSE},
    ),
}


def made(name, inputs):
    return targets()[name].make(Given("by hand", inputs, {"falco.flare_threshold": 0.3})).rows


@pytest.mark.parametrize(
    "name",
    [own.name for own in targets().values() if own.kind == "table" and own.name != "tableA1"],
)
def test_a_table_by_hand(name):
    rows, expected = made(name, CASES[name][0]), CASES[name][1]
    cells = {(row, column): rows[row][column] for row, column in expected}
    values = {key: own.value if isinstance(own, Estimate) else own for key, own in cells.items()}
    assert values == pytest.approx(expected)


def test_table_a1_has_the_papers_count_of_parameters(model, tmp_path):
    model.save(tmp_path)
    assert {"value": 177_344} in made("tableA1", {"model": tmp_path}).values()
