import numpy as np
import pandas as pd
from helpers import ROOT

from twinlight.analysis.scores import Estimate
from twinlight.papers.cells import Cells
from twinlight.papers.comparison import KEYS, compare
from twinlight.papers.report import report
from twinlight.papers.splithalf.targets.numbers import in_eclipsing_region
from twinlight.workflow.config import load_config

PUBLISHED = pd.read_csv(ROOT / "resources/published.csv", dtype=str)


def measured():
    counts, scores, numbers = Cells("class"), Cells("level"), Cells("number")
    for _, row in PUBLISHED.query("item == 'table1' and column == 'n_used'").iterrows():
        counts.add(row["row"], {"n_used": int(row["published"]) - 370 * (row["row"] == "QSO")})
    scores.add("class", {"lr_bacc": Estimate(76, 75, 77.06), "lr_f1": Estimate(75, 74, 76)})
    scores.add("class", {"svm_bacc": Estimate(70, 69, 71)})
    numbers.add("largest correlation with cadence", {"value": Estimate(0.1, 0.09, 0.11)})
    parts = {"table1": counts, "table2": scores, "numbers": numbers}
    return pd.concat(cells.long(item, "ztf") for item, cells in parts.items())


def test_verdicts_on_the_papers_dataset_say_how_far_it_has_drifted():
    verdict = compare(PUBLISHED, measured(), "ztf", is_papers=True).set_index(KEYS)["verdict"]
    assert (
        verdict["table2", "class", "lr_bacc"] == "agrees; class counts differ from Table 1 by 1.0%"
    )
    assert verdict["table2", "class", "lr_f1"].startswith("higher")
    assert verdict["table2", "class", "svm_bacc"].startswith("lower")
    assert verdict["numbers", "largest correlation with cadence", "value"].startswith("agrees")
    assert verdict["table2", "class", "svm_f1"] == ""  # not measured


def test_no_other_dataset_gets_a_verdict():
    assert set(compare(PUBLISHED, measured(), "ztf", is_papers=False)["verdict"]) == {""}
    paper = [ROOT / "config/paper.yaml"]
    assert load_config(paper).is_papers("ztf")
    assert not load_config(paper).is_papers("simulated")
    for change in ({"limit": 100}, {"datasets.ztf.ztf.catalogue.max_class_size": 100}):
        assert not load_config(paper, change).is_papers("ztf")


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
