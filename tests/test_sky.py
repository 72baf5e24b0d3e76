"""The answers of the bundled model `sky`."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import run, vectors
from test_periods import TIME, binary, nights, row, rr_lyrae, star

import twinlight
from twinlight.analysis.answers import answers
from twinlight.curves.bands import wavelength_nm
from twinlight.models.head import Head
from twinlight.models.location import DEFAULT_MODEL

FAMILIES = {"RRab": "RR Lyrae", "EA": "eclipsing", "LPV": "LPV", "DSCT": "DSCT", "CEP": "Cepheid"}
SPACE = np.arange(1300) * 0.0204336


def wave(time, period):
    return np.sin(2 * np.pi * time / period)


def walk(time, seed=0):
    steps = np.random.default_rng(seed).normal(size=len(time))
    return np.cumsum(steps * np.sqrt(np.diff(time, prepend=time[0]))) * 0.008


@pytest.mark.parametrize(
    ("time", "signal", "noise", "expected"),
    [
        (TIME, rr_lyrae(TIME), 0.1, "RRab"),
        (TIME[::5], rr_lyrae(TIME[::5]), 0.02, "RRab"),
        (SPACE, rr_lyrae(SPACE), 1e-4, "RRab"),
        (SPACE, binary(SPACE, 6.1, 0.008, 0.6) / 8, 1e-4, "EA"),
        (TIME, binary(TIME, 2.3, 0.025, 0.4), 0.02, "EA"),
        (TIME, 2 * wave(TIME, 310), 0.05, "LPV"),
        (SPACE, 0.004 * wave(SPACE, 0.071) + 0.002 * wave(SPACE, 0.083), 3e-4, "DSCT"),
        (TIME, 0.8 * rr_lyrae(TIME, 5.4), 0.01, "CEP"),
    ],
)
@pytest.mark.parametrize("has_errors", [True, False])
def test_a_star_has_its_family_however_it_was_observed(time, signal, noise, expected, has_errors):
    table = star(time, signal, noise)
    found = row(table if has_errors else table.drop(columns="mag_err"))
    assert found["family"] == FAMILIES[expected] and found["class"] != "unknown"
    assert found["class"] == expected or expected == "CEP"


def test_a_second_mode_tells_rrd_from_rrc():
    first = 0.22 * wave(TIME, 0.36) - 0.03 * wave(TIME, 0.18)
    assert row(star(TIME, first))["class"] == "RRc"
    assert row(star(TIME, first + 0.1 * wave(TIME, 0.36 / 0.7445)))["class"] == "RRd"


def test_the_amplitudes_in_two_bands_tell_a_pulsator_from_a_binary():
    bands = np.resize(["zg", "ztf_r"], len(TIME))
    odds = [
        row(star(TIME, 0.15 * wave(TIME, 0.27) * np.where(bands == "zg", ratio, 1), band=bands))
        for ratio in (1.4, 1.0)
    ]
    assert odds[0]["class"] == "RRc" and odds[1]["p_EB_EW"] > 3 * odds[0]["p_EB_EW"]
    names = "g", "SDSSr", "I", "i", "v", "Ks", "clear"
    np.testing.assert_equal(
        list(map(wavelength_nm, names)), [475, 620, 800, 770, 550, 2160, np.nan]
    )


def test_sources_that_do_not_repeat():
    season = np.sort(np.random.default_rng(0).uniform(-12, 50, 30))
    flux = np.exp(-season / 20) / (1 + np.exp(-(season + 4) / 3))  # Bazin et al. 2009
    runs = (TIME[::4, None] + np.arange(4) * 0.007).ravel()
    flare = np.r_[np.zeros(81), -2, -1, -0.5, np.zeros(116)]
    outbursts = -3 * ((TIME * (1 + 0.004 * wave(TIME, 700))) % 90 < 9) + walk(TIME, 3)
    signals = {
        "SN": star(season, 3 - 2.5 * np.log10(flux), 0.06),
        "AGN": star(TIME, 4 + walk(TIME), 0.03),
        "Flare": star(runs, flare, 0.04),
        "CV/Nova": star(TIME, outbursts, 0.15).assign(mag_err=0.05),
    }
    found = twinlight.classify(pd.concat(own.assign(id=name) for name, own in signals.items()))
    assert list(found["class"]) == list(found["source_id"])
    assert set(found["variability"]) == {"aperiodic"} and (found["amplitude"] > 0.2).all()
    assert row(signals["AGN"].drop(columns="mag_err"))["amplitude"] > 0.2


def test_a_bright_source_is_seldom_an_active_nucleus_unless_in_the_infrared():
    cases = [(18, "V"), (8, "V"), (8, "W1"), (0, "V")]
    odds = [row(star(TIME, mag - 15 + walk(TIME), 0.03, band=band))["p_AGN"] for mag, band in cases]
    assert odds[1] < 0.5 < odds[0]
    assert odds[2:] == pytest.approx([odds[0]] * 2, abs=0.01)


def test_what_is_unlike_every_class_is_unknown():
    assert row(star(TIME, 4 * rr_lyrae(TIME)))["class"] == "unknown"
    step = row(star(TIME, 1.5 * (TIME > 58700)))
    assert step["class"] == "unknown" or step["family_probability"] < 0.6


def test_noise_with_outliers_and_bad_nights_gets_no_class():
    rng, tables = np.random.default_rng(0), []
    for number in range(200):
        time = (nights(rng, 40, 500)[:, None] + np.arange(3) * 0.01).ravel()
        noise = 0.03 * rng.standard_t(3, 120) + np.repeat(rng.normal(0, 0.01, 40), 3)
        tables.append(star(time, noise, 0.01, number, id=number))
    assert (twinlight.classify(pd.concat(tables))["class"] == "constant").mean() > 0.95


def test_the_likeliest_family_is_chosen_before_its_class():
    facts = {"classes": ["RRab", "RRc", "EA"], "families": ["RR Lyrae", "RR Lyrae", "eclipsing"]}
    head = Head.of_layers(0, 1, [np.eye(3)], [0], **facts)
    head.arrays.update(references=np.eye(3), neighbours=[1], distance_limits=np.full(3, 99))
    odds = [[0.35, 0.25, 0.4], [0.4, 0.5, 0.1], [0.05, 0.9, 0.05]]
    found = answers(head, pd.DataFrame({"embedding": list(np.log(odds)), "flags": ""}))
    assert list(found["class"]) == ["RRab", "RRc", "RRc"]
    assert list(found["family_probability"]) == [0.6, 0.9, 0.95]
    assert list(found["flags"]) == ["", "subtype_doubtful", ""]
    assert list(found["vsx_type"]) == ["RRAB", "RR", "RRC"]


def test_the_known_faults_of_classes(shared):
    for name, case in json.loads((shared / "faults/expected.json").read_text()).items():
        if expected := case["right"].get("classes") or case["right"].get("class"):
            found = twinlight.classify(shared / "faults" / name)
            assert list(found["class"]) == list(np.atleast_1d(expected)), name


def test_an_embedding_is_the_same_alone_shuffled_and_at_another_date(survey):
    table = survey[0].to_frame().query("source_id < 'sim0000020'")
    together = vectors(twinlight.embed(table, threads=2))
    moved = table.sample(frac=1, random_state=0).assign(time=lambda own: own["time"] - 1000)
    alone = [twinlight.embed(own, threads=1) for _, own in moved.groupby("source_id")]
    np.testing.assert_allclose(vectors(pd.concat(alone)), together, atol=1e-3)


@pytest.mark.parametrize("model", ["sky", "catalina"])
def test_stored_embeddings_find_the_bundled_model_that_made_them(model, tmp_path):
    table = star(TIME, rr_lyrae(TIME))
    twinlight.embed(table, model).to_parquet(file := tmp_path / "e.parquet")
    assert twinlight.classify(file)["model"][0].startswith(model)
    assert twinlight.similar(file, table)["distance"][0] < 1e-3


def test_it_is_small_and_needs_no_torch(tmp_path):
    assert sum(file.stat().st_size for file in DEFAULT_MODEL.iterdir()) < 15e6
    star(TIME, rr_lyrae(TIME)).to_csv(tmp_path / "a.csv", index=False)
    said = run("python", "-X", "importtime", "-m", "twinlight", "classify", tmp_path / "a.csv")
    assert "RRab" in said and " torch\n" not in said
