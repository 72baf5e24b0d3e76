"""Every table and figure, through the real workflow at a tiny size."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import Checkout, read_cache, vectors
from matplotlib.image import imread

from twinlight import load
from twinlight.core.files import read_json
from twinlight.papers.inputs import Inputs
from twinlight.papers.splithalf.variants import ABLATIONS
from twinlight.papers.target import targets
from twinlight.workflow.config import load_config
from twinlight.workflow.graph import Graph
from twinlight.workflow.names import short_names

TINY = {
    "datasets.simulated.simulate": {"sources": 170, "median_points": 220},
    "datasets.simulated_pulsators.simulate.sources": 30,
    "datasets.simulated_yso.simulate.sources": 40,
    "sweeps": {"embedding_sizes": [64, 8], "frequencies": [1000]},
    "train.epochs": 1,
    "periodogram.frequencies": 20_000,
    "datasets.simulated_kepler.simulate_kepler": {"stars": 330, "quarters": 1},
    "falco": {
        "network.size": "nano",
        "train": {"steps": 10, "validate_every": 5},
        "heads": {"penalties": [0.001], "max_iterations": 15, "folds": 2},
        "sweeps": {"sizes": ["nano"], "windows": [50, 200], "window_sizes": ["nano"]},
    },
}


def made(kind):
    return [name for name, target in targets().items() if target.kind == kind and target.in_all]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Checkout(tmp_path_factory.mktemp("paper"), TINY)
    project.snakemake("all")
    project.results = project.folder / "results"
    return project


def test_everything_is_built_and_says_that_it_is_simulated(project):
    for name in (*made("table"), "comparison", "falco/comparison", "falco/logg"):
        assert (
            pd.read_csv(project.results / f"{name}.csv")["dataset"].str.contains("simulated").all()
        )
    for name in made("figure"):
        assert imread(project.results / f"{name}.png").std() > 0.02
        assert (project.results / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert (project.results / "model/classifier.safetensors").exists()
    assert project.planned("all") == {}


def test_no_figure_has_empty_axes(project):
    changes = {"pathvars": dict.fromkeys(["results", "published"], str(project.results))}
    graph = Graph(load_config(changes=project.config | changes), read_json)
    for name in made("figure"):
        step = graph.maker(short_names(graph.place)[f"{name}.png"])
        figure = step.code(Inputs("simulated", step.inputs, step.settings))
        assert figure.axes
        for axes in figure.axes:
            drawn = [own.get_xydata() for own in axes.lines] + [
                own.get_array() for own in axes.images
            ]
            drawn += [own.get_offsets() for own in axes.collections]
            drawn += [own.get_path().vertices for own in axes.patches]
            assert sum(np.ma.masked_invalid(own).count() for own in drawn) >= 2, name


@pytest.mark.slow
def test_the_features_get_the_bands_that_the_model_does(project):
    assert "measure_other_bands" not in project.planned("results/baselines.csv", "--forceall")
    best = {"recipe": "best", "pathvars": {"results": "best", "published": "best/"}}
    project.snakemake("best/baselines.csv", changes=best)
    others = pd.read_parquet(project.folder / "best/simulated/band_properties.parquet")
    assert set(others["band"]) == {"g", "i"}


def test_the_report_is_whole_and_self_contained(project):
    page = (project.results / "report.html").read_text()
    assert page.count("<img") == len(made("figure")) and "Left out" not in page
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)


def test_every_published_value_that_the_tiny_sweeps_cover_has_one_of_ours(project):
    rows = pd.read_csv(project.results / "comparison.csv", dtype={"row": str})
    unswept = rows["item"].isin(["tableB1", "tableD1"]) & ~rows["row"].isin(["64", "8", "1000"])
    may_be_empty = (rows["column"] == "n_available") | rows["row"].str.startswith("share of those")
    unswept |= rows["item"].isin(["falco/table7", "falco/table9", "falco/table12", "falco/lengths"])
    may_be_empty |= rows["row"].isin(["SN Ia in ALeRCE", "below 1", "near 3", "above 3.5"])
    assert rows[rows["ours"].isna() & ~unswept & ~may_be_empty].empty
    assert rows["verdict"].isna().all()
    assert rows["departures"][rows["ours"].notna()].str.contains("dataset=simulated").all()
    counts = rows[rows["item"] == "tableA1"]
    assert list(counts["ours"]) == list(counts["published"])


def test_identical_variants_train_once_and_others_share_periodograms(project):
    trained = {path.name for path in (project.results / "simulated/models").iterdir()}
    swept = {"size-8", "grid-1000", "band-g", "band-i", "curve-only", "periodogram-only"}
    assert trained == {"main", "untrained", *swept}
    assert len(list(project.results.glob("simulated/periodograms/binned/*"))) == 1
    assert project.planned("results/ablation.csv")["train_model"] == len(ABLATIONS)


def test_cross_validation_leaves_the_test_split_alone(project):
    split = pd.read_parquet(project.results / "simulated/split.parquet").set_index("source_id")
    used = pd.read_parquet(project.results / "simulated/cv/main.parquet")["source_id"]
    assert set(split["split"][used]) == {"train", "validation"}


def test_falco_gives_every_star_a_logg_and_saves_a_model_that_embeds_raw_quarters(project):
    folder = project.results / "falco"
    embedded = load(folder / "model").embed(read_cache(project.results / "simulated_kepler/curves"))
    np.testing.assert_allclose(
        vectors(embedded), vectors(pd.read_parquet(folder / "embeddings.parquet")), atol=1e-4
    )
    catalogue = pd.read_csv(folder / "logg.csv")
    assert len(catalogue) == len(embedded) == 330 and catalogue["logg"].notna().all()


def test_the_two_models_do_not_retrain_each_other(project):
    planned = project.planned("all", changes={"falco.flare_threshold": 0.2})
    assert not {"find_flares", "pretrain_falco", "train_model"} & set(planned)
    assert planned["make_table"] == planned["draw_figure"] == 1
    planned = project.planned_after_editing("src/twinlight/models/falco/network.py", "all")
    assert planned["pretrain_falco"] == 3 and "train_model" not in planned


def test_a_colour_redraws_figures_only(project):
    redrawn = {"draw_figure", "write_report", "publish_results", "all"}
    planned = project.planned("all", changes={"figures.colours": {"EA": "#000000"}})
    assert set(planned) == redrawn and planned["draw_figure"] == 5
    assert set(project.planned_after_editing("src/twinlight/papers/style.py", "all")) == redrawn


def test_an_unsupported_target_says_why_and_is_left_out_of_all(survey, tmp_path):
    curves, labels = survey
    curves.select(curves.band == "r").to_frame().to_csv(tmp_path / "curves.csv", index=False)
    labels[labels["class"] != "EB/EW"][["source_id", "class"]].to_csv(
        tmp_path / "labels.csv", index=False
    )
    files = {"curves": "curves.csv", "labels": "labels.csv"}
    project = Checkout(tmp_path, {"dataset": "mine", "datasets.mine": files})
    reasons = {
        "table5.csv": "more than one band",
        "tableC1.csv": "reference periods",
        "figure5.png": "SIMBAD types",
        "figureG2.png": "sources of class EB/EW",
        "figureG3.png": "yso_sample",
    }
    output = project.snakemake(*(f"results/{name}" for name in reasons), "--keep-going", ok=False)
    planned = project.snakemake("all", "--dry-run")
    for name, reason in reasons.items():
        assert re.search(
            f"Error: {name[:-4]} cannot be made from the dataset mine: .*{reason}", output
        )
        assert name not in planned
    assert "figure4.png" in planned
