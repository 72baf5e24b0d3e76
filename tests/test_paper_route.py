"""config/paper.yaml from the stand-in to both comparisons, through each fault of the archives."""

import pandas as pd
import pytest
from helpers import Checkout, read_cache
from standin.kepler import MATHUR, SimulatedField
from standin.server import StandIn

PAPER = {"base": ["config/paper.yaml"]}
SMALL = {
    "with_falco": True,
    "datasets.ztf.ztf.catalogue": {"min_class_size": 10, "max_class_size": 12},
    "datasets.kepler.kepler.quarters": [0, 1],
    "archives": {"irsa.most_cones": 50, "patience.first_wait_seconds": 0.001},
    "train.epochs": 1,
    "periodogram.frequencies": 2000,
    "sweeps": {"embedding_sizes": [64], "frequencies": [1000]},
    "falco": {
        "network.size": "nano",
        "train": {"steps": 5, "validation_windows": 50},
        "heads": {"penalties": [0.001], "max_iterations": 5, "folds": 2},
        "sweeps": {"sizes": ["nano"], "windows": [200], "window_sizes": ["nano"]},
    },
}
ZTF, KEPLER = "results/ztf/curves", "results/kepler/curves"
STARS = "results/kepler/falco/stars.parquet"


@pytest.fixture
def field(sky):
    with StandIn(sky, SimulatedField(230)) as server:
        yield server


@pytest.mark.slow
@pytest.mark.parametrize("goes_on", [False, True])
def test_each_fault_stops_the_run_by_name_or_is_survived(field, tmp_path, goes_on):
    clean, rough = (Checkout(tmp_path / name, field.config | SMALL) for name in ("clean", "rough"))
    clean.snakemake(ZTF, STARS, **PAPER)
    services, tables, field.log = field.services, field.services.kepler.tables, []

    def cause(target):
        return rough.snakemake(target, ok=False, **PAPER).splitlines()[-1]

    services.version_with_rows = "2.2.0"
    assert "no source of any class in version 2.1.0" in cause(ZTF)
    services.version_with_rows, services.listed_version = "2.1.0", "2.2.0"
    services.counts_time_out = services.tap_is_down = True
    assert "need a cone each, which would take from" in cause(ZTF)
    services.tap_is_down, services.vizier_limit = False, 3
    assert "OVERFLOW" in cause(KEPLER)
    services.vizier_limit, marks = None, tables[MATHUR].pop("n_log(g)i")
    tables[MATHUR]["n_loggi"] = ["KIC"] * len(marks)
    assert "No row of the table mathur2017 has AST" in cause(KEPLER)
    tables[MATHUR]["n_loggi"] = marks
    assert not field.requests_to("irsa", "mast")

    output = rough.snakemake(ZTF, STARS, **PAPER)
    assert "GB on disk and" in output
    for path in (ZTF, KEPLER):
        frames = (read_cache(own.folder / path).to_frame() for own in (rough, clean))
        pd.testing.assert_frame_equal(*frames)
    for path in (STARS, "results/ztf/download/targets.parquet"):
        assert (rough.folder / path).read_bytes() == (clean.folder / path).read_bytes()

    if goes_on:
        check_the_comparison(rough)


def check_the_comparison(rough):
    rough.snakemake("results/comparison.csv", **PAPER)
    rows = pd.read_csv(rough.folder / "results/comparison.csv").dropna(subset="ours")
    departures = rows.groupby("item")["departures"].first()
    for own in ("train.epochs=1", "ztf.catalogue.max_class_size=12", "no class Blazar"):
        assert own in departures["table2"]
    for own in ("falco.network.size=nano", "kepler.quarters=[0, 1]", "2 of Kepler's 18 quarters"):
        assert own in departures["falco/table8"]
    assert "train.epochs" not in departures["table1"] + departures["falco/table8"]
    assert "falco.train" not in departures["falco/counts"]
    # Only the networks' sizes owe nothing to the data.
    assert set(rows["item"][rows["verdict"].notna()]) == {"falco/table5"}
    details = pd.read_csv(rough.folder / "results/table2_details.csv")
    assert set(details["departures"]) == {departures["table2"]}
