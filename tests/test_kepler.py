"""The model `kepler`: classes, log g and flares, from any space photometry."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

import twinlight
from twinlight.bundle.kepler.stars import raw_curves, star_table
from twinlight.cli.main import main
from twinlight.curves.space import from_space
from twinlight.models.falco.prepare import prepare
from twinlight.models.falco.settings import PrepareSettings
from twinlight.models.falco.spectra import spectral_tokens
from twinlight.models.location import SPACE_MODEL
from twinlight.simulate.kepler import CADENCE_DAYS, giant

TIME = 800 + CADENCE_DAYS * np.arange(4400)
RELATIVE = PrepareSettings(scale="median", min_points=0)


def star(flux, name="star", time=TIME, noise=1e-4, **columns):
    noisy = np.random.default_rng(0).normal(1 + flux, noise, len(time))
    return pd.DataFrame({"source_id": name, "time": time, "flux": 5e4 * noisy, **columns})


def spots(time=TIME):
    return 0.01 * np.sin(time / 0.9) + 0.004 * np.sin(time / 0.43)


def eclipses(time=TIME):
    return -0.2 * (1 - np.abs(time % 4.3 - 1) / 0.1).clip(0)


def flare(at, size, time=TIME):
    return size * (time >= at) * np.exp(-np.abs(time - at) / 0.04)


def test_it_is_small_and_trained_on_real_stars():
    assert sum(own.stat().st_size for own in SPACE_MODEL.iterdir()) < 15e6
    assert twinlight.load("kepler").dataset["simulated"] is False


@pytest.mark.parametrize("minutes", [1, 2, 10])
def test_a_faster_cadence_is_averaged_as_an_exposure_would_be(minutes):
    time, turns = 800 + np.arange(0, 10, minutes / 1440), 2 * np.pi * 7
    curves, _ = prepare(
        twinlight.read(star(0.01 * np.sin(turns * time), time=time, noise=0)), RELATIVE
    )
    smeared = 0.01 * np.sinc(7 * CADENCE_DAYS) * np.sin(turns * curves.time)
    np.testing.assert_allclose(np.diff(curves.time), CADENCE_DAYS, 1e-6)
    np.testing.assert_allclose(
        curves.value - curves.value.mean(), smeared - smeared.mean(), atol=1e-4
    )


def test_quarters_that_are_not_named_are_told_by_their_levels():
    later = star(spots(), time=TIME + 92)
    named = pd.concat([star(spots(), quarter=1), later.assign(flux=1.2 * later["flux"], quarter=2)])
    ours, theirs = (
        twinlight.embed(own, "kepler") for own in (named.drop(columns="quarter"), named)
    )
    np.testing.assert_allclose(ours["embedding"][0], theirs["embedding"][0], atol=1e-4)


def test_a_windows_tokens_do_not_depend_on_its_batch():
    flux = np.float32(np.random.default_rng(0).normal([spots()[:900], eclipses()[:900]], 1e-4))
    measured = np.arange(900) % [[7], [900]] > 0
    both, alone = (spectral_tokens(flux[:count], measured[:count]) for count in (2, 1))
    np.testing.assert_allclose(both[:1], alone, atol=1e-4)


def test_only_giants_in_range_get_a_logg():
    rng, gravities = np.random.default_rng(1), [2.0, 2.5, 3.0, 0.7, 3.8, 4.4]
    stars = [star(giant(TIME, rng, own).flux, f"g{n}") for n, own in enumerate(gravities)]
    found = twinlight.classify(pd.concat([*stars, star(spots(), "spotted"), star(0, "quiet")]))
    found = found.set_index("source_id")
    # The simulator's giants are only roughly like real ones.
    np.testing.assert_allclose(found["logg"][:3], gravities[:3], atol=0.15)
    assert set(found["class"][:3]) == {"SOLARLIKE"} and found["logg_error"][:3].max() < 0.06
    assert found["logg"][3:].isna().all() and found["flags"][3:].str.contains("logg_out_of").all()
    assert list(found["class"][["spotted", "quiet"]]) == ["CONTACT_ROT", "constant"]


def test_flares_are_timed_and_measured_and_look_alikes_are_not_flares():
    spikes = np.zeros(len(TIME))
    spikes[[500, 900, 3000]] = 0.003, 0.05, -0.02
    phase = TIME / 0.57 % 1
    sawtooth = 0.5 * np.where(
        phase < 0.12, np.sin(phase / 0.24 * np.pi) ** 2, ((1 - phase) / 0.88) ** 2
    )
    flaring = spots() + flare(TIME[1000], 0.01) + flare(TIME[2500], 0.002) + spikes
    stars = {"flaring": flaring, "eclipsing": eclipses() + spikes, "pulsating": sawtooth}
    table = pd.concat(star(flux, name) for name, flux in stars.items())
    found = twinlight.flares(table)
    assert list(found["source_id"]) == ["flaring"] * 2
    np.testing.assert_allclose(found["time"], TIME[[1000, 2500]], atol=1e-5)
    np.testing.assert_allclose(found["amplitude"], [0.01, 0.002], 0.15)
    assert 0.08 < found["duration"][1] < found["duration"][0] < 0.3
    assert twinlight.flares(table, threshold=1).empty
    assert list(twinlight.classify(table)["flares"]) == [0, 2, 0]


def test_each_source_goes_to_the_model_that_suits_it(survey, tmp_path):
    (folder := tmp_path / "curves").mkdir()
    time = 1325 + np.arange(0, 25, 2 / 1440)
    star(spots(time) + flare(1330, 0.05, time), "vela", time, sector=1).to_csv(folder / "a.csv")
    survey[0].of_sources(["sim0000003"]).to_frame().to_csv(folder / "b.csv")
    out = tmp_path / "out.fits"
    assert main(["classify", str(folder), "--out", str(out)]) == 0
    rows = fits.getdata(out)
    assert {
        name: own.split()[0] for name, own in zip(rows["source_id"], rows["model"], strict=True)
    } == {"vela": "kepler", "sim0000003": "sky"}
    assert pd.read_csv(f"{out}.flares.csv")["time"].to_list() == pytest.approx([1330], abs=0.03)
    assert twinlight.embed(folder).attrs["trained_on"]["name"] == "sky"
    stored = twinlight.embed(folder / "a.csv")
    assert twinlight.classify(stored)["model"][0].startswith("kepler")


def test_ground_based_and_made_up_curves_are_not_from_space():
    nightly = TIME[TIME % 1 < 0.35]
    tables = (
        star(0, time=nightly),
        star(0, time=np.linspace(0, 50, 4000)),
        star(0, band="V"),
        star(0),
    )
    assert [from_space(twinlight.read(own))[0] for own in tables] == [False, False, False, True]


def test_flux_about_zero_is_left_out_with_the_reason():
    table = pd.concat([star(0, "good"), star(spots(), "zero").eval("flux = flux - 5e4")])
    assert "zero" in twinlight.classify(table, "kepler").attrs["dropped"]


@pytest.mark.parametrize(("columns", "kept"), [({"quarter": 3}, 2), ({}, 2), ({"sector": 3}, 1)])
def test_a_flares_peak_is_not_cut_for_keplers_cosmic_ray_flag(columns, kept):
    table = star(0, time=TIME[:3], quality=[0, 128, 32], cadenceno=[1, 2, 3], **columns)
    assert np.isfinite(twinlight.read(table).value).sum() == kept


def test_real_stars_that_it_never_saw(shared):
    """Looser than the card's figures, so that a rebuilt model passes."""
    stars = star_table(shared / "data").query("split == 'test'").set_index("source_id")
    labelled, others = raw_curves(shared / "data")
    found = twinlight.classify(labelled.of_sources(stars.index[::4])).set_index("source_id")
    true = stars.loc[found.index]
    assert (found["class"] == true["class"]).mean() > 0.95
    misses = (found["logg"] - true["logg"])[true["logg"].notna()]
    assert misses.notna().mean() > 0.93 and misses.std() < 0.04
    listed = pd.read_csv(shared / "data/kepler/flares.csv", dtype={"kic": str})
    pairs = listed.merge(
        twinlight.flares(others.of_sources(listed["kic"])), left_on="kic", right_on="source_id"
    )
    assert pairs.query("begin_x - 0.005 <= time <= end_x + 0.005")["begin_x"].nunique() >= 9
