"""Whether a source varies, its true period, and the numbers that go with it."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import twinlight
from twinlight.features.variability.noise import STRENGTHS, TIMESCALES, noise_fits
from twinlight.periodogram.gls import normalise


def nights(rng, count=200, days=1500):
    return np.sort(58000 + rng.integers(0, days, count) + rng.uniform(0.1, 0.4, count))


def rr_lyrae(time, period=0.5731):
    phase = time / period % 1
    return 0.9 * np.minimum(phase / 0.85, (1 - phase) / 0.15)


def binary(time, period, width, second):
    phase = time / period % 1
    dips = [np.exp(-0.5 * (((phase - at + 0.5) % 1 - 0.5) / width) ** 2) for at in (0, 0.5)]
    return 0.6 * (dips[0] + second * dips[1])


def star(time, signal, noise=0.02, seed=0, **others):
    mag = np.random.default_rng(seed).normal(15 + signal, noise, len(time))
    return pd.DataFrame({"mjd": time, "mag": mag, "mag_err": noise} | others)


def row(table, **options):
    return twinlight.classify(table, **options).iloc[0]


TIME = nights(np.random.default_rng(0))


def test_the_kalman_filter_gives_the_gaussian_likelihood():
    rng = np.random.default_rng(1)
    series = normalise(nights(rng, 40, 60), rng.normal(size=40), rng.uniform(1, 2, 40))
    exact = []
    for timescale, strength in zip(TIMESCALES[2:5], STRENGTHS[2:5], strict=True):
        shape = strength * np.exp(-np.abs(series.time[:, None] - series.time) / timescale)
        shape += np.diag(1 / (40 * series.weight))
        inverse = np.linalg.inv(shape)
        left = series.residual - (inverse @ series.residual).sum() / inverse.sum()
        exact.append(2 * multivariate_normal(cov=shape * (left @ inverse @ left) / 40).logpdf(left))
    np.testing.assert_allclose(
        np.diff(noise_fits(*series).diagonal()[2:5]), np.diff(exact), atol=1e-6
    )


@pytest.mark.parametrize(
    ("period", "width", "second"),
    [(0.3411, 0.1, 1), (1.3, 0.04, 1), (2.71, 0.02, 0.4), (9.3, 0.004, 0.5)],
)
def test_a_binary_gets_its_orbit_and_the_epoch_of_its_primary_minimum(period, width, second):
    time = nights(np.random.default_rng(2), 1200 if width < 0.01 else 300)
    found = row(star(time, binary(time, period, width, second)))
    assert found["period"] == pytest.approx(period, rel=1e-4)
    assert found["amplitude"] == pytest.approx(0.6, rel=0.2)
    cycles = found["epoch"] / period * (2 if second == 1 else 1)
    assert abs(cycles - round(cycles)) < width / 2
    assert abs(found["epoch"] - np.median(time)) < period
    assert "eclipsing" in found["flags"]


def test_a_pulsator_gets_its_maximum_and_its_range_in_each_band():
    is_g = np.arange(200) % 2
    signal = rr_lyrae(TIME) * (1 + 0.4 * is_g) + is_g
    found = row(star(TIME, signal, band=np.array(["r", "g"])[is_g], ra=12.5, dec=-3.25))
    assert abs((found["epoch"] / 0.5731 + 0.5) % 1 - 0.5) < 0.03
    ranges = found[["mag_max_r", "mag_min_r", "mag_max_g", "mag_min_g"]].to_numpy(float)
    np.testing.assert_allclose(ranges, [15, 15.9, 16, 17.26], atol=0.07)
    assert found[["time_system", "points", "band", "ra", "vsx_type"]].to_list() == [
        "MJD",
        200,
        "g+r",
        12.5,
        "RRAB",
    ]
    assert found.filter(regex="^p_").sum() == pytest.approx(1, abs=1e-3)


def test_period_errors_are_one_sigma():
    rng = np.random.default_rng(3)
    periods = 10 ** rng.uniform(0, 1.3, 300)
    tables = [
        star(t := nights(rng, 90, 400), 0.08 * np.sin(2 * np.pi * t / own), seed=n, id=f"{n:03d}")
        for n, own in enumerate(periods)
    ]
    found = twinlight.classify(pd.concat(tables))
    sigmas = ((found["period"] - periods).abs() / found["period_error"])[
        (found["period"] / periods - 1).abs() < 0.01
    ]
    assert len(sigmas) > 270
    assert 0.6 < (sigmas < 1).mean() < 0.76  # 68%, within three binomial errors
    assert (sigmas < 3).mean() > 0.98


def test_noise_is_constant_whatever_its_errors_claim_and_whoever_classifies(model):
    rng = np.random.default_rng(4)
    tables = [star(nights(rng, rng.integers(20, 300), 300), 0, seed=n, id=n) for n in range(300)]
    noise = pd.concat(tables).assign(mag_err=0.01)
    labels = pd.DataFrame({"source_id": range(8), "class": ["a", "b"] * 4})
    for found in (twinlight.classify(noise), twinlight.classify(noise, model, labels)):
        is_constant = found["class"] == "constant"
        assert is_constant.mean() >= 0.99
        assert (
            found["period"][is_constant].isna().all() and not found["amplitude"][is_constant].any()
        )
    assert (found["false_alarm"] < 0.01).mean() < 0.03


def test_red_noise_and_bad_nights_are_no_periods():
    rng = np.random.default_rng(5)
    tables = []
    for number in range(40):
        walk = np.cumsum(rng.normal(size=200) * np.sqrt(np.diff(TIME, prepend=58000))) * 0.02
        runs = (np.floor(TIME[::8])[:, None] + np.arange(8) / 200).ravel()
        offsets = np.repeat(rng.normal(0, 0.03, 25), 8)
        tables += [
            star(TIME, walk, seed=number, id=f"walk{number}"),
            star(runs, offsets, id=f"bad{number}"),
        ]
    found = twinlight.classify(pd.concat(tables))
    assert (
        found["variability"][found["source_id"].str.startswith("walk")] == "aperiodic"
    ).mean() > 0.9
    assert (found["variability"] == "periodic").mean() < 0.05
    assert (found["false_alarm"] < 0.001).mean() < 0.03


@pytest.mark.parametrize(
    ("time", "period", "trend", "flag"),
    [
        (TIME.round(), 306.0, 0, "coarse_times"),
        (TIME, 3.37, 0.002, "trend"),
        (TIME, 0.014237, 0, ""),
        (np.linspace(0, 0.3, 200), 0.06, 0, "few_nights"),
        (TIME[:40], 3.37, 0, "few_points"),
    ],
)
def test_periods_that_a_plain_search_misses(time, period, trend, flag):
    found = row(star(time, 0.2 * np.sin(2 * np.pi * time / period) + trend * (time - time[0])))
    assert abs(found["period"] - period) < 4 * found["period_error"] < 0.01 * period
    assert found["amplitude"] == pytest.approx(0.4, rel=0.1)
    assert flag in found["flags"]


def test_a_band_without_the_signal_is_flagged():
    is_g = np.arange(200) % 4 == 0
    assert (
        "bands_disagree" in row(star(TIME, rr_lyrae(TIME) * ~is_g, band=is_g.astype(int)))["flags"]
    )


def test_a_period_that_the_user_gives_is_used():
    periods = pd.DataFrame({"Name": ["curve", "other"], "Period": [2 * 0.5731, np.nan]})
    found = row(star(TIME, rr_lyrae(TIME)), periods=periods)
    assert (found["period"], np.isnan(found["period_error"])) == (2 * 0.5731, True)
    assert "period_given" in found["flags"]


def test_the_known_faults_of_periods_and_amplitudes(shared):
    rough = (
        "one_night_dsct.csv",
        "one_sector_twice",
        "qlp_detrended.fits",
        "lpv_times_to_a_tenth.csv",
    )
    for name, case in json.loads((shared / "faults/expected.json").read_text()).items():
        right = case["right"]
        if "period" not in right and "periods" not in right:
            continue
        found = twinlight.classify(shared / "faults" / name)
        periods = np.array(right.get("periods", [right.get("period")]), float)
        np.testing.assert_allclose(
            found["period"], periods, rtol=0.01 if name in rough else 0.001, err_msg=name
        )
        assert found["class"][0] != right.get("not_class"), name
        if "amplitude" in right:
            assert found["amplitude"][0] == pytest.approx(right["amplitude"], rel=0.2), name
