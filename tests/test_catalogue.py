"""The catalogue as a file, and `plot`, `find`, `outliers` and a classifier's own scores."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits, votable
from astropy.table import Table
from matplotlib.image import imread
from scipy.stats import binomtest
from test_periods import TIME, binary, rr_lyrae, star

import twinlight
from twinlight import TwinlightError
from twinlight.cli.main import main

SUFFIXES = ["csv", "ecsv", "fits", "vot", "parquet"]
ODD_NAME = "\N{GREEK SMALL LETTER DELTA} Cep"


@pytest.fixture(scope="module")
def field():
    """Twenty RR Lyrae stars, twenty binaries, a constant, and one star of each kind that is odd."""
    rng, signals = np.random.default_rng(0), {"flat": 0, ODD_NAME: 3 * rr_lyrae(TIME, 0.61)}
    for n in range(20):
        signals[f"rr{n:02d}"] = rng.uniform(0.8, 1.1) * rr_lyrae(TIME, rng.uniform(0.52, 0.65))
        signals[f"ea{n:02d}"] = binary(TIME, rng.uniform(1.2, 1.9), 0.035, rng.uniform(0.3, 0.6))
    return pd.concat(
        star(TIME, own, seed=n, name=name) for n, (name, own) in enumerate(signals.items())
    )


@pytest.fixture
def folder(field, tmp_path, monkeypatch):
    field.to_parquet(tmp_path / "curves.parquet")
    names = field["name"].unique()
    places = {"RAJ2000": [f"01:{n:02d}:30" for n in range(42)], "DEJ2000": "-00:30:00"}
    mine = pd.DataFrame({"Name": names, **places, "Period": 1.5, "gaia": 5284240582308398081})
    mine[:-1].to_csv(tmp_path / "mine.csv", index=False)
    labels = pd.DataFrame({"source_id": names[2:], "class": [own[:2].upper() for own in names[2:]]})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.filterwarnings("ignore:No table")  # astropy, of a Parquet file that is not its own
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_is_what_its_suffix_says_and_can_be_read_back(folder, suffix):
    assert main(f"classify curves.parquet --catalog mine.csv --out a.{suffix}".split()) == 0
    kind = {"vot": "votable", "ecsv": "ascii.ecsv"}.get(suffix, suffix)
    table = Table.read(
        f"a.{suffix}", format=kind, **{"use_names_over_ids": True} if suffix == "vot" else {}
    )
    flat = table[list(table["source_id"]).index("flat")]
    assert (flat["class"], flat["ra"], flat["dec"]) == ("constant", pytest.approx(15.125), -0.5)
    assert (flat["gaia"], flat["catalog_period"]) == (5284240582308398081, 1.5)
    assert flat["model"].startswith("sky") and flat["twinlight_version"]
    if suffix not in ("csv", "parquet"):
        assert (table["period"].unit, table["amplitude"].unit) == ("d", "mag")

    expected = twinlight.classify("curves.parquet")
    again = twinlight.classify("curves.parquet", catalog=f"a.{suffix}", periods=f"a.{suffix}")
    np.testing.assert_allclose(again["period"], expected["period"], rtol=1e-12)
    assert list(again["catalog_class"]) == list(expected["class"])
    assert len(twinlight.audit("curves.parquet", f"a.{suffix}")) < 5
    assert main(f"embed curves.parquet --out e.{suffix}".split()) == 0
    columns = ["source_id", "class", "probability", "period", "flags"]
    pd.testing.assert_frame_equal(twinlight.classify(f"e.{suffix}")[columns], expected[columns])


def test_fits_and_votable_are_valid_and_give_their_positions(folder):
    for name in ("a.fits", "a.vot"):
        assert main(f"classify curves.parquet --catalog mine.csv --out {name}".split()) == 0
    with fits.open("a.fits", checksum=True) as file:
        file.verify("exception")
        assert file[1].header["CREATOR"].startswith("twinlight")
    fields = votable.parse("a.vot", verify="exception").get_first_table().fields
    assert {own.name: own.ucd for own in fields}["ra"] == "pos.eq.ra;meta.main"
    if shutil.which("stilts"):
        match = "stilts tskymatch2 in1=a.fits in2=a.vot error=1 out=both.csv"
        subprocess.run(match.split(), check=True)
        assert len(pd.read_csv("both.csv")) == 41


@pytest.mark.parametrize("command", ["classify", "embed", "plot"])
def test_an_unknown_suffix_is_refused_before_anything_is_read(tmp_path, capsys, command):
    assert main([command, "missing.csv", "--out", str(tmp_path / "a.xlsx")]) == 1
    assert "does not say which format" in capsys.readouterr().err


def test_a_fitted_classifier_reports_its_scores_and_can_be_kept(folder, capsys):
    labels = pd.read_csv("labels.csv")
    labels.loc[labels["source_id"] == "rr00", "class"] = "EA"
    labels.to_csv("labels.csv", index=False)
    words = "classify curves.parquet --labels labels.csv --save kept --out a.csv"
    assert main(words.split()) == 0
    assert "cross-validated" in capsys.readouterr().err
    scores = pd.read_csv("a.csv.scores.csv", index_col="class").loc["EA"]
    assert scores[["sources", "as EA", "as RR"]].to_list() == [21, 20, 1]
    interval = binomtest(20, 21).proportion_ci(method="wilson")
    np.testing.assert_allclose(scores[["recall_low", "recall_high"]], interval, atol=1e-3)
    assert list(twinlight.classify("curves.parquet", "kept")["class"]) == list(
        pd.read_csv("a.csv")["class"]
    )
    assert main(words.split()) == 1  # which would replace that model


def test_find_learns_from_examples_and_counter_examples(field):
    table = twinlight.embed(field)
    found = twinlight.find(table, ["ea00", "ea01", "ea02"], count=17)
    assert set(found["source_id"]) == {f"ea{n:02d}" for n in range(3, 20)}
    periods = table.set_index("source_id")["period"].filter(like="ea").sort_values()
    middle, ends = list(periods.index[9:11]), (list(periods.index[:2]), list(periods.index[-2:]))
    shunning = [twinlight.find(table, middle, own, count=5)["period"].mean() for own in ends]
    assert shunning[0] > shunning[1]
    assert set(twinlight.similar(table, ["ea00", "rr00"], count=2)["query"]) == {"ea00", "rr00"}
    with pytest.raises(TwinlightError, match="both like and unlike"):
        twinlight.find(table, ["ea00"], ["ea00"])


def test_outliers_are_odd_stars_and_not_noise(field):
    found = twinlight.outliers(field)
    assert found["source_id"][0] == ODD_NAME and "amplitude" in found["why"][0]
    assert found.iloc[-1][["source_id", "why"]].to_list() == ["flat", "doubtful: constant"]
    within = twinlight.outliers(field, within="ea")
    assert len(within) == 20 and within["source_id"].str.startswith("ea").all()


def test_plot_follows_a_tables_order_and_periods(folder):
    table = pd.DataFrame({"source_id": ["rr03", "flat", "ea01"], "period": [0.77, np.nan, 2.0]})
    figure = twinlight.plot("curves.parquet", table=table)
    titles = [text.get_text() for axes in figure.axes for text in axes.texts]
    assert [own.split()[0] for own in titles] == ["rr03", "flat", "ea01"]
    assert "P = 0.77 d" in titles[0] and "constant" in titles[1]
    phases = figure.axes[1].lines[0].get_xdata()[:200]
    assert np.ptp(np.exp(2j * np.pi * (phases - TIME / 0.77)).real) < 1e-6
    assert [axes.get_visible() for axes in figure.axes[3:6]] == [True, False, False]

    assert (
        main(["plot", "curves.parquet", "--class", "RRab", "--count", "9", "--out", "s.png"]) == 0
    )
    assert imread("s.png").shape[0] > 3 * imread("s-2.png").shape[0]
    assert main(["plot", "curves.parquet", "--ids", "flat", "rr00", "--out", "s.pdf"]) == 0
    assert (folder / "s.pdf").read_bytes().startswith(b"%PDF")
