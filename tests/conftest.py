import os
from pathlib import Path

import pytest
from helpers import TINY_BEST, TINY_MODEL, train
from standin.server import StandIn
from standin.sky import Sky

from twinlight.analysis.settings import SplitSettings
from twinlight.analysis.split import assign_split
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings
from twinlight.simulate.settings import SimulateSettings
from twinlight.simulate.survey import simulate

SLOWEST = "test_paper_workflow", "test_run_folder", "test_archive_workflow", "test_workflow"

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start Python hundreds of times


def pytest_collection_modifyitems(items):
    """Begun last, one of these would leave the other worker idle for minutes."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST)


@pytest.fixture(scope="session")
def shared():
    """Other people's real data, which the project may read but not carry."""
    folder = Path(os.environ.get("TWINLIGHT_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"no real data in {folder}; set TWINLIGHT_TEST_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def survey():
    """Raw curves and labels of a small simulated survey."""
    return next(simulate(SimulateSettings(sources=112, median_points=110)))


@pytest.fixture(scope="session")
def training_set(survey):
    raw, labels = survey
    clean, _ = preprocess(raw, "r", PreprocessSettings())
    usable = labels["source_id"].isin(clean.source_id).to_numpy()
    return clean, labels.assign(split=assign_split(labels, usable, SplitSettings()))


@pytest.fixture(scope="session")
def model(training_set):
    return train(*training_set, TINY_MODEL)


@pytest.fixture(scope="session")
def joint_set(survey, training_set):
    return preprocess(survey[0], "all", PreprocessSettings())[0], training_set[1]


@pytest.fixture(scope="session")
def best_model(joint_set):
    return train(*joint_set, TINY_BEST)


@pytest.fixture(scope="session")
def sky():
    sizes = dict.fromkeys(SimulateSettings().classes, 14)
    return Sky(sizes | {"QSO": 400, "Blazar": 3, "TDE": 20})


@pytest.fixture
def standin(sky):
    with StandIn(sky) as server:
        yield server


def _write_stars(parent):
    """A user's folder, with `stars.parquet` and `labels.csv` of 60 short curves in 3 classes."""
    classes = "RRab", "EA", "LPV"
    settings = SimulateSettings(sources=60, median_points=110, classes=classes, bands=("r",))
    ((curves, labels),) = simulate(settings)
    (folder := parent / "stars").mkdir()
    curves.to_frame().to_parquet(folder / "stars.parquet")
    labels[["source_id", "class"]].to_csv(folder / "labels.csv", index=False)
    return folder


@pytest.fixture
def stars(tmp_path):
    return _write_stars(tmp_path)


@pytest.fixture(scope="module")
def module_stars(tmp_path_factory):
    return _write_stars(tmp_path_factory.mktemp("module"))
