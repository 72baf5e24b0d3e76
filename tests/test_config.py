import re

import pytest
from helpers import ROOT

from twinlight import TwinlightError
from twinlight.core.settings import setting_names
from twinlight.workflow.config import Config, load_config


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train.epoch": 3}, r"train.epoch: there is no such setting; did you mean train.epochs\?"),
        ({"train.epochs": -1}, "train.epochs: .* greater than or equal to 0, not -1"),
        ({"train.epochs": True}, "train.epochs: this is not a true-or-false"),
        ({"train.learning_rate": "nan"}, "train.learning_rate"),
        ({"split.test": 0.9}, "split: validation and test must add up to less than 1"),
        ({"periodogram.min_period_days": 2000}, "min_period_days must be below"),
        ({"preprocess.aggregation": "nightly"}, "preprocess.aggregation: .*'magnitude_grid'"),
        ({"periodogram.min_period_days": 1e-6}, "periodogram.min_period_days: .* 0.00001"),
        ({"recipe": "best", "network.embedding_size": 200}, "network.embedding_size: .* 128"),
        ({"dataset": "kepler"}, "dataset is kepler, but datasets has"),
        ({"falco.network.patch": 7}, "not whole patches of 7"),
        ({"datasets.mine.labels": "a.csv"}, "datasets.mine: give exactly one of"),
        ({"datasets.simulated.defaults.lose": 1}, "defaults.lose: there is no such setting"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(changes, message):
    with pytest.raises(TwinlightError, match=message):
        load_config(changes=changes)


def test_a_dotted_key_in_a_file_is_refused_not_overruled(tmp_path):
    (tmp_path / "mine.yaml").write_text("archives.irsa.connections: 2")
    with pytest.raises(TwinlightError, match="nest the parts"):
        load_config([tmp_path / "mine.yaml"])


def test_the_demos_shortcuts_reach_no_other_dataset_and_yield_to_the_config():
    config = load_config(changes=({"datasets.mine.curves": "a.csv", "train.epochs": 3}))
    mine, demo = config.settings("mine").of_model().train, config.settings("simulated").train
    assert (mine.epochs, mine.batch_size, mine.learning_rate) == (3, 256, 2e-3)
    assert (demo.epochs, demo.batch_size) == (3, 64)


def test_simulated_data_cannot_pass_for_real():
    config = load_config(changes=({"datasets.ztf_dr24.simulate": {}}))
    assert config.label("ztf_dr24") == "ztf_dr24 (simulated)"


def test_the_manual_lists_exactly_the_settings_that_exist():
    names = setting_names(Config)
    leaves = {name for name in names if not any(other.startswith(f"{name}.") for other in names)}
    manual = (ROOT / "config/README.md").read_text()
    assert set(re.findall(r"^\| `([\w.]+)` \|", manual, re.MULTILINE)) == leaves
