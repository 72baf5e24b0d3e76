import numpy as np
import pandas as pd
import pytest
from astropy.stats import median_absolute_deviation
from helpers import in_shards

from twinlight import read
from twinlight.models.falco import windows
from twinlight.models.falco.prepare import prepare
from twinlight.models.falco.settings import PrepareSettings
from twinlight.models.training.sample import Sample
from twinlight.papers.falco.downstream import TASKS, for_tasks, held_out, task_stars
from twinlight.papers.falco.evaluate import power_spectrum, raw_windows
from twinlight.papers.falco.flares import chosen_windows, flare_windows
from twinlight.papers.falco.stars import assign_roles, papers_labels
from twinlight.simulate.kepler import CADENCE_DAYS, simulate_kepler
from twinlight.simulate.kepler_settings import SimulateKeplerSettings


def quarter(kic, number, flux):
    time = 100 * number + CADENCE_DAYS * np.arange(len(flux))
    return pd.DataFrame({"kic": kic, "quarter": number, "time": time, "flux": flux})


def noise(count=1000, seed=0):
    return np.random.default_rng(seed).normal(5000, 10, count).astype(np.float32)


def prepared(*quarters, **options):
    return prepare(read(pd.concat(quarters)), PrepareSettings(), **options)


def test_each_quarter_is_scaled_by_its_own_mad():
    flux = noise()
    curves, report = prepared(quarter(1, 2, flux), quarter(1, 3, 4 * flux))
    expected = (flux - np.median(flux)) / median_absolute_deviation(flux)
    for index in (0, 1):
        np.testing.assert_allclose(curves.points(index)[1], expected, atol=1e-3)
    assert list(curves.band) == ["Q2", "Q3"]
    assert report["amplitude"][1] == pytest.approx(
        median_absolute_deviation(flux) / np.median(flux), rel=1e-3
    )


def test_gaps_are_interpolated_and_marked_whether_rows_are_nan_or_absent():
    table = quarter(1, 2, noise())
    table.loc[[0, 10, 11], "flux"], table.loc[12, "time"] = np.nan, np.nan
    curves, _ = prepared(table)
    assert list(np.flatnonzero(curves.flags)) == [9, 10, 11]
    np.testing.assert_allclose(
        curves.value[8:13], np.linspace(*curves.value[[8, 12]], 5), atol=1e-6
    )
    shuffled, _ = prepared(table.dropna().sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled.to_frame(), curves.to_frame())


def test_a_useless_quarter_gets_a_reason_and_not_nan():
    too_slow = quarter(1, 5, noise()).assign(time=np.arange(1000) / 24)
    useless = quarter(1, 3, np.full(1000, 7.0)), quarter(1, 4, np.full(1000, np.nan)), too_slow
    curves, report = prepared(quarter(1, 2, noise()), *useless, quarter(2, 2, noise(600)))
    assert list(report["reason"]) == [
        *("", "constant flux", "no measured flux", "a cadence of 60 minutes, not 29"),
        "the star has too few points",
    ]
    assert len(curves) == 1 and np.isfinite(curves.value).all()


def test_the_length_cut_follows_the_quarters_asked_for():
    assert len(prepared(quarter(1, 2, noise(4000)), quarters_asked=5)[0]) == 1
    assert len(prepared(quarter(1, 2, noise(4000)), quarters_asked=18)[0]) == 0


def test_every_real_star_is_kept(shared):
    curves, _ = prepare(read(shared / "data/kepler/pdcsap.parquet"), PrepareSettings())
    assert len(set(curves.source_id)) == 258 and np.isfinite(curves.value).all()


def test_a_pass_has_each_window_once_and_none_crosses_a_quarter(monkeypatch):
    monkeypatch.setattr(windows, "_SHARDS_AT_ONCE", 2)
    lengths = np.random.default_rng(0).integers(700, 1100, (12, 2))
    ramps = [
        quarter(star, number, 1e3 + np.arange(lengths[star, number]))
        for star, number in np.ndindex(12, 2)
    ]
    sources = pd.DataFrame({"source_id": list("0123456"), "split": "train"})
    sample = Sample(in_shards(prepared(*ramps)[0], 4000), sources)

    def stream():
        return windows.WindowStream(sample, "train", 50, 1, seed=0)

    count = len(stream())
    assert count == ((lengths[:7] - 1) // 50).sum()
    first, second = np.split(stream().take(0, 2 * count), 2)
    assert (np.diff(first) > 0).all()  # each quarter is a ramp, so a crossing would fall
    assert len(np.unique(first, axis=0)) == count and not np.array_equal(first, second)
    np.testing.assert_array_equal(stream().take(count - 3, 5), [*first[-3:], *second[:2]])


@pytest.fixture(scope="module")
def field():
    raw, labels, flares = next(simulate_kepler(SimulateKeplerSettings(stars=400)))
    curves, segments = prepare(raw, PrepareSettings())
    return curves, assign_roles(segments, labels, flares, seed=0), flares


def test_no_star_is_on_two_sides_and_half_of_each_set_is_held_out(field):
    _, stars, _ = field
    assert stars["source_id"].is_unique
    pretraining = set(stars["source_id"][stars["role"].isin(["pretrain", "validation"])])
    for task in TASKS:
        rows = held_out(stars, task)
        assert not pretraining & set(rows["source_id"])
        assert len(rows) / len(task_stars(stars, task)) == pytest.approx(0.5, abs=0.02)
        assert (rows["role"] == "task_test").mean() == pytest.approx(0.2, abs=0.04)
    assert "INSTRUMENT" not in set(task_stars(stars, "class")["true"])
    assert "non-variable" not in set(task_stars(stars, "audenaert")["true"])


def test_simulated_flares_are_in_3_percent_of_windows_and_where_they_are_listed(field):
    curves, stars, flares = field
    values, rows = flare_windows(
        curves.select(np.isin(curves.source_id, stars["source_id"][stars["class"] == ""])),
        flares,
        200,
    )
    assert 0.02 < rows["true"].mean() < 0.045
    jumps = np.diff(values).max(1) / np.diff(values).std(1)
    assert np.median(jumps[rows["true"]]) > 2 * np.median(jumps[~rows["true"]])


def test_windows_with_no_flare_are_of_held_out_stars_that_never_flare(field):
    curves, stars, flares = field
    few = flares[::2]  # so that there are enough quiet windows for the paper's share
    rows = chosen_windows([curves], for_tasks(stars), few, 200)
    assert not rows["source_id"][~rows["true"]].isin(flares["source_id"]).any()
    assert set(rows["role"]) == {"task_train", "task_test"}
    assert list(rows.groupby("role")["true"].mean()) == pytest.approx([0.0284] * 2, abs=2e-4)


def test_with_only_a_list_of_flares_quiet_stars_are_held_out_too(field):
    _, stars, flares = field
    segments = stars[["source_id"]].assign(reason="", amplitude=1)
    unlabelled = stars[["source_id"]].assign(**{"class": "", "logg": np.nan})
    counts = for_tasks(assign_roles(segments, unlabelled, flares, 0))["has_flares"].value_counts()
    assert counts[False] == pytest.approx(counts[True], abs=1) and counts[True] > 20


def test_the_raw_baseline_gets_every_window_that_the_model_does(field):
    curves, stars, _ = field
    assert len(raw_windows([curves], stars, 200)) == (curves.lengths // 200).sum()


def test_simulated_granulation_speeds_up_with_logg(field):
    curves, stars, _ = field
    giants = stars.dropna(subset="logg").query("logg < 3")
    spectra = np.array(
        [
            power_spectrum(curves.points(list(curves.source_id).index(star))[1])
            for star in giants["source_id"]
        ]
    )
    # Periods of about 8 hours and of 8 days; shorter ones drown in the largest stars' noise.
    fast_over_slow = spectra[:, 28:36].mean(1) - spectra[:, 4:12].mean(1)
    assert np.corrcoef(fast_over_slow, giants["logg"])[0, 1] > 0.85


def test_the_suns_numax_gives_the_suns_logg():
    none = pd.DataFrame({"kic": [], "class": [], "logg": [], "provenance": []}).astype(
        {"kic": str, "provenance": str}
    )
    tables = dict.fromkeys(["audenaert2021", "paunzen2024", "yu2018", "mathur2017"], none)
    tables["yu2020"] = pd.DataFrame({"kic": ["1", "2"], "numax": [3090, 3.09], "teff": 5777})
    assert list(papers_labels(tables)["logg"]) == pytest.approx([4.438, 1.438])
