import numpy as np
import pandas as pd
import pytest
from astropy.stats import sigma_clip

from twinlight import TwinlightError, read
from twinlight.curves.bands import choose_band
from twinlight.curves.cleaning import ROW_REASONS
from twinlight.curves.preprocess import preprocess
from twinlight.curves.settings import PreprocessSettings

QUIET = {"time": 58100 + 3.0 * np.arange(60), "mag": 15 + 0.02 * np.sin(np.arange(60))}


def clean(*parts, **settings):
    table = pd.concat(map(pd.DataFrame, parts))
    curves, report = preprocess(read(table, keep_flagged=True), "", PreprocessSettings(**settings))
    return curves, report.iloc[0]


NIGHT = {
    "time": 58000 + np.array([0.0, 0.1, 0.2, 0.3]),
    "mag": [15.001, 15.053, 15.009, 15.01],
    "mag_err": [0.02, 0.01, 0.01, 0.01],
}


@pytest.mark.parametrize(
    ("aggregation", "days", "mags"),
    [
        ("none", [0, 0.1, 0.2, 0.3], NIGHT["mag"]),
        ("magnitude_grid", [0.1, 0.2, 0.3], [15.053, 15.009, 15.01]),
        ("magnitude_grid_mean", [0.1, 0.16, 0.3], [15.053, 15.0074, 15.01]),
        ("mean", [2.4 / 13], [15 + 0.289 / 13]),
        ("median", [0.15], [15.0095]),
    ],
)
def test_one_night_worked_by_hand(aggregation, days, mags):
    curves, report = clean(NIGHT, QUIET, aggregation=aggregation)
    np.testing.assert_allclose(curves.time[:-60] - 58000, days, atol=1e-6)
    np.testing.assert_allclose(curves.value[:-60], mags, atol=2e-6)
    assert report["aggregated"] == 4 - len(days)


def test_magnitudes_rounded_to_the_grid_each_keep_a_bin():
    night = {"time": 58000 + np.arange(900) * 1e-4, "mag": np.arange(1200, 2100) / 100}
    assert clean(night)[1]["rows_kept"] == 900


def test_continuous_data_from_space_are_not_aggregated():
    assert clean({"time": np.arange(200) * 0.02, "mag": 12.0})[1]["rows_kept"] == 200


def test_rows_that_cannot_be_measurements_are_dropped_and_counted():
    bad = {
        "time": [np.nan, 58001, 58002, 58003, 58004, -2409998.5, 0, 2458000.5],
        "mag": [15, np.inf, 99.99, -99, 29.999, 15, 15, 15],
    }
    curves, report = clean(bad, QUIET)
    assert (report["not_a_measurement"], report["outside_era"]) == (6, 2)  # a time of zero is none
    np.testing.assert_array_equal(curves.time, QUIET["time"])
    assert (curves.error > 0).all()


def test_years_of_visits_survive_beside_one_long_night():
    drilling = {"time": 57000 + np.arange(2000) * 1e-4, "mag": 15.0}
    assert clean(drilling, QUIET)[1]["outside_era"] == 0


def test_outliers_and_flagged_epochs_stay_unless_asked():
    odd = {"time": [58101.0, 58150.0], "mag": [18.0, 15.0], "catflags": [1, 32768]}
    assert clean(odd, QUIET)[1]["rows_kept"] == 62
    assert clean(odd, QUIET, drop_flags=32768)[1]["flagged"] == 1
    assert clean(odd, QUIET, drop_flags=-1)[1]["flagged"] == 2


def test_global_clipping_agrees_with_astropy():
    mag = (15 + 0.1 * np.random.default_rng(0).standard_t(2, 300)).astype(np.float32)
    curves, _ = clean({"time": np.arange(300.0), "mag": mag}, global_clip_sigma=3)
    expected = sigma_clip(mag, 3, maxiters=1, stdfunc="mad_std").compressed()
    assert len(expected) < 300
    np.testing.assert_array_equal(curves.value, expected)


def test_local_clipping_finds_a_spike_that_global_clipping_misses():
    time = np.arange(300.0)
    mag = np.random.default_rng(0).normal(15 + np.sin(time / 60), 0.02)
    mag[150] += 0.5
    assert 150 in clean({"time": time, "mag": mag}, global_clip_sigma=5)[0].time
    assert set(time) - set(clean({"time": time, "mag": mag}, local_clip_sigma=8)[0].time) == {150}


def test_flux_becomes_magnitude_with_the_right_sign():
    flux = np.r_[np.full(59, 1e-20), 1e-19]
    curves, _ = clean({"time": QUIET["time"], "flux": flux})
    assert curves.value[-1] - curves.value[0] == pytest.approx(-2.5)
    _, report = clean({"time": QUIET["time"], "flux": np.sin(np.arange(60))})
    assert "difference flux" in report["reason"]


def test_each_dropped_source_has_a_reason():
    table = pd.DataFrame(QUIET).assign(source_id="a", band="r")
    others = table[:49].assign(source_id="b"), table.assign(source_id="c", band="g")
    empty = table.assign(source_id="d", mag=np.nan)
    curves, report = preprocess(read(pd.concat([table, *others, empty])), "r", PreprocessSettings())
    assert list(curves.source_id) == ["a"]
    short = "fewer than 50 points"
    assert list(report["reason"]) == ["", short, "no rows in band r", short]


def test_bands_are_never_pooled():
    assert choose_band(["g", "r"], None) == "r"
    assert choose_band(["V"], None) == "V"
    with pytest.raises(TwinlightError, match="they have 'B', 'V'"):
        choose_band(["V", "B"], None)


@pytest.mark.parametrize("aggregation", ["magnitude_grid", "magnitude_grid_mean", "median"])
@pytest.mark.parametrize("seed", range(4))
def test_row_order_changes_nothing_and_every_row_is_accounted_for(aggregation, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "time": rng.integers(0, 80, 500) * 2 + rng.integers(0, 3, 500) * 0.1,
            "mag": rng.choice([15, 15.001, 15.02, 15.03, 15.5, np.nan], 500),
            "mag_err": rng.choice([0.01, 0.02, 0, np.nan], 500),
        }
    )
    settings = {"aggregation": aggregation, "local_clip_sigma": 4}
    curves, report = clean(table, **settings)
    shuffled, _ = clean(table.sample(frac=1, random_state=seed), **settings)
    pd.testing.assert_frame_equal(curves.to_frame(), shuffled.to_frame())
    assert report[list(ROW_REASONS)].sum() + len(curves.time) == 500
    assert (np.diff(curves.time) >= 0).all()
