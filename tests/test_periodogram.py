import numpy as np
import pandas as pd
import pytest
from astropy.timeseries import LombScargle

from twinlight import TwinlightError, binned_periodogram
from twinlight.core.settings import merged
from twinlight.papers.splithalf.variants import changes
from twinlight.periodogram.binned import many_bin_maxima, median_scaled
from twinlight.periodogram.settings import PeriodogramSettings

EDGES = np.geomspace(0.03, 1000, 1001)


def astropy_maxima(time, mag, mag_err, frequencies=200_000):
    gls = LombScargle(time - time.min(), mag, mag_err)
    frequency = np.linspace(1 / 1000, 1 / 0.03, frequencies)
    power = pd.Series(gls.power(frequency, method="cython"))
    maxima = power.groupby(np.digitize(1 / frequency, EDGES[1:-1])).max().reindex(range(1000))
    centres = gls.power(1 / np.sqrt(EDGES[1:] * EDGES[:-1]), method="cython")
    return np.where(maxima.isna(), centres, maxima)


def random_curve(seed, points, period=0.55):
    rng = np.random.default_rng(seed)
    time = 58200 + rng.integers(0, 2500, points) + rng.normal(0.3, 0.05, points)
    mag_err = rng.uniform(0.01, 0.1, points)
    return time, rng.normal(17 + 0.3 * np.sin(2 * np.pi * time / period), mag_err), mag_err


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(
    ("survey_name", "points"),
    [("catalina", 20), ("catalina", 150), ("asas", 60), ("ztf_agn", 20), ("sdss_rrlyrae", 25)],
)
def test_real_curves_agree_with_astropy(shared, survey_name, points, weighted):
    table = pd.read_parquet(shared / "data" / survey_name / "curves.parquet").head(5000)
    curve = max((rows for _, rows in table.groupby(["source_id", "band"])), key=len)
    rows = curve[curve["mag"] < 30].sample(points, random_state=points)
    time, mag, mag_err = rows[["time", "mag", "mag_err"]].to_numpy(float).T
    errors = mag_err if weighted else None
    expected = astropy_maxima(time, mag, errors)
    np.testing.assert_allclose(binned_periodogram(time, mag, errors), expected, atol=1e-3)


@pytest.mark.parametrize("engine", ["fast", "nifty-ls", "torch"])
@pytest.mark.parametrize("frequencies", [1000, 10_017, 25_000])
def test_any_grid_agrees_with_astropy(engine, frequencies):
    curve = random_curve(frequencies, 80)
    ours = binned_periodogram(*curve, frequencies=frequencies, engine=engine)
    np.testing.assert_allclose(ours, astropy_maxima(*curve, frequencies), atol=1e-4)


@pytest.mark.parametrize("engine", ["fast", "torch"])
def test_one_dominant_weight_agrees_with_astropy(engine):
    """Nearly every frequency is then too ill-conditioned for float32."""
    time, mag, mag_err = random_curve(1, 30)
    mag_err[3] = 1e-4
    expected = astropy_maxima(time, mag, mag_err)
    np.testing.assert_allclose(
        binned_periodogram(time, mag, mag_err, engine=engine), expected, atol=1e-3
    )


@pytest.mark.parametrize("period", [0.061, 0.55, 7.3, 310.0])
def test_an_injected_period_is_the_highest_bin(period):
    peak = binned_periodogram(*random_curve(2, 200, period)).argmax()
    assert abs(peak - (np.digitize(period, EDGES) - 1)) <= 1


@pytest.mark.parametrize("engine", ["fast", "nifty-ls", "torch"])
@pytest.mark.parametrize("seed", range(12))
def test_power_is_a_fraction_for_short_and_degenerate_curves(engine, seed):
    time, mag, mag_err = random_curve(seed, 5 + seed % 3)
    time = [time, time.round(), time[0] + (time - time[0]) * 1e-5, time * 0][seed % 4]
    power = binned_periodogram(time, mag, mag_err, engine=engine)
    assert ((power >= 0) & (power <= 1)).all()


@pytest.mark.parametrize("engine", ["fast", "nifty-ls", "torch"])
def test_a_constant_curve_has_no_power(engine):
    time, _, mag_err = random_curve(0, 50)
    power = binned_periodogram(time, np.full(50, 17.1), mag_err, engine=engine)
    assert not power.any()
    assert not median_scaled(power).any()


def test_bad_errors_get_the_median_weight_and_bad_rows_none():
    time, mag, mag_err = random_curve(3, 60)
    mag_err[:4] = np.median(mag_err[4:])
    expected = binned_periodogram(time, mag, mag_err)
    mag_err[:4] = 0, -1, np.nan, np.inf
    extra = [np.nan, 59000], [17, np.nan], [0.1, 0.1]
    spoiled = map(np.append, (time, mag, mag_err), extra, strict=True)
    np.testing.assert_allclose(binned_periodogram(*spoiled), expected, atol=1e-5)


def test_the_unit_of_the_values_does_not_matter():
    time, mag, mag_err = random_curve(4, 60)
    expected = binned_periodogram(time, mag, mag_err)
    np.testing.assert_allclose(
        binned_periodogram(time, 1e4 * mag, 1e4 * mag_err), expected, atol=1e-5
    )


def test_median_scaling_by_hand():
    np.testing.assert_allclose(median_scaled(np.array([[0.1, 0.2, 0.8]])), [[-0.5, 0, 3]])


def test_unequal_columns_are_refused():
    with pytest.raises(TwinlightError, match="equally long"):
        binned_periodogram([1, 2, 3], [1, 2])


def test_a_batch_in_torch_equals_the_cpu_engine():
    curves = [random_curve(points, points) for points in (2500, 5, 200, 8, 40)]
    curves.append((curves[2][0], np.full(200, 15.0), None))
    ours, batched = (
        many_bin_maxima(curves, PeriodogramSettings(engine=name)) for name in ("fast", "torch")
    )
    np.testing.assert_allclose(batched, ours, atol=1e-3)


@pytest.mark.parametrize("engine", ["fast", "torch"])
def test_table_d1_sees_only_its_grid(engine):
    time = np.random.default_rng(0).uniform(0, 2500, 300)
    mag, settings = np.sin(2 * np.pi * time / 300), {"frequencies": 1000, "engine": engine}
    on_the_grid = LombScargle(time, mag).power(np.linspace(1 / 1000, 1 / 0.03, 1000))
    coarse = merged({}, changes("grid-1000"))["periodogram"]
    assert binned_periodogram(time, mag, **settings).max() > 0.9 > 0.2 > on_the_grid.max()
    found = binned_periodogram(time, mag, **settings | coarse)
    assert found.max() == pytest.approx(on_the_grid.max(), abs=1e-3) and found.min() > 0
