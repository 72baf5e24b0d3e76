"""What keeps memory and time in bounds on a large survey."""

import errno
import tracemalloc
from dataclasses import dataclass, replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import train

from twinlight import TwinlightError
from twinlight.analysis import probes
from twinlight.analysis.settings import ProbeSettings
from twinlight.curves.container import Curves, offsets_of
from twinlight.curves.shelf import Shelf, empty_shelf
from twinlight.io import formats
from twinlight.io.names import CURVE_LAYOUT
from twinlight.models.families import FAMILIES


@pytest.mark.parametrize("seed", range(3))
def test_a_shelf_gives_back_what_it_was_given(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 3000, 30)
    items = [(rng.random(size), rng.integers(-9, 9, size, np.int8)) for size in sizes]
    with empty_shelf() as shelf:
        for part in (slice(0, 7), slice(7, 30)):
            shelf.add(offsets_of(sizes[part]), *map(np.concatenate, zip(*items[part], strict=True)))
        wanted = rng.integers(30, size=50)
        offsets, times, bands = shelf.take(wanted)
        assert list(shelf.lengths) == list(sizes)
    assert (times.dtype, bands.dtype) == (np.float64, np.int8)
    for place, item in enumerate(wanted):
        rows = slice(*offsets[place : place + 2])
        np.testing.assert_array_equal((times[rows], bands[rows]), items[item])


def test_a_full_temporary_folder_is_named():
    full = Mock(**{"write.side_effect": OSError(errno.ENOSPC, "No space left on device")})
    with pytest.raises(TwinlightError, match=r"No space left.*TMPDIR"):
        Shelf(full).add(np.array([0, 1]), np.zeros(1))


@dataclass
class Survey:
    """Shards of ten long curves, made as they are asked for."""

    shards: int
    points = 10_000

    def __iter__(self):
        time = np.tile(np.linspace(0, 30, self.points), 10)
        mag = np.sin(time, dtype=np.float32)
        ids, offsets = np.arange(10), offsets_of([self.points] * 10)
        one = Curves(ids, np.full(10, "r", object), offsets, time, mag, mag * 0 + 0.1, time * 0)
        for number in range(self.shards):
            yield replace(one, source_id=ids + 10 * number, time=time.copy(), value=mag.copy())


@pytest.mark.parametrize("recipe", ["paper", "best"])
def test_training_does_not_hold_the_survey(recipe):
    settings = FAMILIES[recipe].settings_type(train={"epochs": 0})

    def peak_bytes(shards):
        split = ["train", "validation"] * 5 + ["test"] * 10 * (shards - 1)
        labels = pd.DataFrame({"source_id": np.arange(10 * shards), "split": split, "class": ""})
        tracemalloc.start()
        train(Survey(shards), labels, settings, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)  # imports and compiled code
    extra_points = 20 * 10 * Survey.points
    assert peak_bytes(23) - peak_bytes(3) < 2 * extra_points  # holding one takes 12 or more


def test_probes_thin_the_large_classes_score_every_source_and_say_so(monkeypatch, caplog):
    classes = np.repeat(["common", "rare"], [600, 40])
    vectors = np.random.default_rng(0).normal(10.0 * (classes == "rare")[:, None], size=(640, 2))
    split = np.where(np.arange(640) % 4, "train", "test")
    labels = pd.DataFrame({"source_id": range(640), "class": classes, "split": split})
    probe = Mock(wraps=probes.make_probe("svm", ProbeSettings()))
    monkeypatch.setattr(probes, "make_probe", lambda *_: probe)
    found = probes.predict_test_split(
        vectors, labels, ProbeSettings(max_sources=100), trials=[("svm", "class")]
    )
    assert pd.Series(probe.fit.call_args.args[1]).value_counts().to_dict() == {
        "common": 70,
        "rare": 30,
    }
    assert len(found) == 160 and (found["svm"] == found["true"]).all()
    assert "fitted on 100 of 480 sources" in caplog.text


def test_a_parquet_file_is_not_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "CHUNK_CELLS", 6 * 20_000)
    columns = np.random.default_rng(0).random((2_000_000, 2))
    pd.DataFrame(columns, columns=["time", "mag"]).to_parquet(file := tmp_path / "large.parquet")
    before = pa.total_allocated_bytes()
    held = [pa.total_allocated_bytes() for _ in formats.read_chunks(file, CURVE_LAYOUT)]
    assert max(held) - before < file.stat().st_size / 2
