import json

import numpy as np
import pandas as pd
import pytest
from helpers import vectors

from twinlight import TwinlightError, load, read
from twinlight.cli.main import main


@pytest.fixture(scope="module")
def table(survey):
    return survey[0].to_frame()


@pytest.fixture(scope="module")
def expected(model, table):
    return model.embed(read(table))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def assert_same(ours, expected):
    assert list(ours["source_id"]) == list(expected["source_id"])
    np.testing.assert_allclose(vectors(ours), vectors(expected), atol=1e-4)


def test_shuffled_rows_give_the_same_embedding(model, table, expected):
    assert vectors(expected).std(0).mean() > 0.01  # or any two embeddings would agree
    assert_same(model.embed(read(table.sample(frac=1, random_state=0))), expected)


@pytest.mark.parametrize("shift_days", [2400000.5, -58200.123])
def test_the_time_origin_changes_nothing(model, table, expected, shift_days):
    assert_same(model.embed(read(table.assign(time=table["time"] + shift_days))), expected)


def test_batch_mates_and_threads_change_nothing(model, table, expected):
    for row in (0, 40):
        alone = table[table["source_id"] == expected["source_id"][row]]
        assert_same(model.embed(read(alone)), expected[row : row + 1])
    assert_same(model.embed(read(table), threads=1), expected)


def test_catalinas_wild_timestamps_change_nothing(model, shared):
    table = pd.read_parquet(shared / "data/catalina/curves.parquet")
    stars = table[table["source_id"].isin(table["source_id"][table["time"] < 0])]
    embedded = model.embed(read(stars))
    assert len(embedded) == 3
    assert_same(embedded, model.embed(read(stars[stars["time"] > 0])))


def test_constant_and_very_long_curves_embed(model):
    time = np.arange(100_000) * 0.02
    curves = {"flat": (time[::500], 15.0), "long": (time, 15 + np.sin(time))}
    parts = [pd.DataFrame({"id": id_, "time": t, "mag": m}) for id_, (t, m) in curves.items()]
    assert np.isfinite(vectors(model.embed(read(pd.concat(parts))))).sum() == 2 * 64


def test_a_saved_model_is_self_contained(saved, table, expected):
    assert_same(load(saved).embed(read(table)), expected)
    description = json.loads((saved / "model.json").read_text())
    facts = [description[key] for key in ("format_version", "family", "recipe", "bands")]
    assert facts == [1, "split-half", "paper", ["r"]]


def test_a_model_that_stores_no_norm_groups_has_one(saved):
    description = json.loads((saved / "model.json").read_text())
    assert load(saved).network.periodogram.stem.norm.num_groups == 8
    del description["settings"]["network"]["norm_groups"]
    (saved / "model.json").write_text(json.dumps(description))
    assert load(saved).network.periodogram.stem.norm.num_groups == 1


def test_damaged_and_newer_models_are_refused(saved):
    weights, description = saved / "weights.safetensors", saved / "model.json"
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    with pytest.raises(TwinlightError, match="damaged"):
        load(saved)
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format_version": 99}))
    with pytest.raises(TwinlightError, match="format version 99"):
        load(saved)
    with pytest.raises(TwinlightError, match="not a whole twinlight model"):
        load(saved.parent / "elsewhere")


def test_the_embed_command(saved, table, expected, tmp_path):
    curves, out = tmp_path / "curves.csv", tmp_path / "out.parquet"
    pd.concat([table, table[:3].assign(source_id="short", band="r")]).to_csv(curves, index=False)
    before = curves.read_bytes()
    command = ["embed", str(curves), "--model", str(saved), "--out"]
    assert main([*command, str(out)]) == 0
    assert_same(pd.read_parquet(out), expected)
    assert vectors(pd.read_parquet(out)).dtype == np.float32
    assert "short,fewer than 50 points" in (tmp_path / "out.parquet.dropped.csv").read_text()
    assert main([*command, str(curves)]) == 1
    assert curves.read_bytes() == before
