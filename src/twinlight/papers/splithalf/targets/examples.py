"""The figures that show single light curves."""

lazy import numpy as np
lazy import pandas as pd
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import FuncFormatter, MaxNLocator

from twinlight.papers import target
lazy from twinlight.curves.lookup import read_source
lazy from twinlight.curves.preprocess import preprocess
lazy from twinlight.curves.settings import PreprocessSettings
lazy from twinlight.features.recovery import RAW, at_width
lazy from twinlight.models.splithalf.settings import SplitHalfSettings
lazy from twinlight.models.splithalf.views import split_halves
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.style import BLUE, GREY, ORANGE, WIDE_INCHES
lazy from twinlight.periodogram.binned import bin_edges_days, bin_maxima, median_scaled


def _typical_periodic(sources: pd.DataFrame) -> pd.Series:
    """A well-sampled source with a strong period, an RRab if there is one."""
    sources = sources[sources["class"] == "RRab"] if (sources["class"] == "RRab").any() else sources
    sampled = sources[sources["n_final"] >= sources["n_final"].quantile(0.9)]
    return sampled.sort_values("gls_power").iloc[int(0.8 * len(sampled))]


@target.figure(
    "figure1",
    "One source, its random halves, the views cut from them, and their binned periodograms.",
    needs="clean labels properties model",
)
def split_halves_figure(inputs: Inputs) -> Figure:
    source, model = (
        _typical_periodic(inputs.sources("labels", "properties")),
        SplitHalfSettings(**inputs["model"]["settings"]),
    )
    time, mag, mag_err = read_source(inputs.paths["clean"], source["source_id"]).points(0)
    # One seed gives one permutation, so the views are cut from these very halves.
    halves, views = (
        split_halves(len(time), share, np.random.default_rng(1))
        for share in (1, model.views.min_fraction)
    )
    days, edges = time - time[0], bin_edges_days(model.periodogram)

    figure = Figure((WIDE_INCHES, 5.8))
    axes = figure.subplot_mosaic("ab;cd;ef")
    axes["a"].plot(days, mag, ".", color=GREY, markersize=3)
    axes["a"].set_title(
        f"(a) {source['class']} {source['source_id']}: {len(time)} points".replace("  ", " ")
    )
    axes["b"].set_title("(b) Split at random")
    for name, colour, half, rows, curve, spectrum in zip(
        "AB", (BLUE, ORANGE), halves, views, "cd", "ef", strict=True
    ):
        axes["b"].plot(days[half], mag[half], ".", color=colour, markersize=3)
        axes[curve].plot(days[rows], mag[rows], ".", color=colour, markersize=3)
        axes[curve].set_title(f"(c) Half {name}, cut to {len(rows)} points")
        power = median_scaled(bin_maxima(time[rows], mag[rows], mag_err[rows], model.periodogram))
        axes[spectrum].stairs(power, edges, baseline=None, color=colour, linewidth=0.6)
        axes[spectrum].set(
            xscale="log",
            xlabel="Period (d)",
            ylabel="Power / median - 1",
            title=f"(d) Periodogram of half {name}",
        )
        axes[spectrum].xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    margin = 0.06 * np.ptp(mag) + 1e-3
    for panel in "abcd":
        axes[panel].set(xlim=axes["a"].get_xlim(), ylim=(mag.max() + margin, mag.min() - margin))
        axes[panel].set(xlabel="Days from the first point", ylabel="Magnitude")
    return figure


def _aggregation_examples(periods: pd.DataFrame, width_mag: float) -> tuple[pd.DataFrame, float]:
    """A source whose period aggregation corrects, if any is; and one that it only thins."""
    widths = periods["width_mag"].dropna().unique()
    width = float(widths[np.abs(widths - width_mag).argmin()])
    raw = periods[periods["preprocessing"] == RAW]
    both = raw.merge(
        periods[periods["width_mag"] == width], on=["source_id", "period"], suffixes=("_raw", "")
    )
    aliased = (both["gls_period_raw"] / both["period"] - 1).abs() > 0.02
    both = both.assign(kept=both["points"] / both["points_raw"], corrected=both["exact"] & aliased)
    first = both.sort_values(["corrected", "exact", "points"]).tail(1)
    others = both.drop(first.index).sort_values(
        ["exact_raw", "exact", "kept"], ascending=[False, False, True]
    )
    return pd.concat([first, others.head(1)]), width


@target.figure(
    "figureC1",
    "Two sources before and after nightly aggregation.",
    needs="recovery recovery_curves",
)
def aggregation_figure(inputs: Inputs) -> Figure:
    periods = inputs["recovery"]
    band, preprocessing = periods.attrs["band"], PreprocessSettings(**periods.attrs["preprocess"])
    examples, width = _aggregation_examples(periods, preprocessing.grid_width_mag)
    figure = Figure((WIDE_INCHES, 5))
    for row, (_, example) in zip(
        figure.subplots(2, 2, sharey="row"), examples.iterrows(), strict=False
    ):
        curves = read_source(inputs.paths["recovery_curves"], example["source_id"])
        stages = ("Raw", None, "_raw", GREY), (f"{width:g} mag grid", width, "", BLUE)
        for axes, (name, own_width, suffix, colour) in zip(row, stages, strict=True):
            time, mag, _ = preprocess(curves, band, at_width(preprocessing, own_width))[0].points(0)
            period = example[f"gls_period{suffix}"]
            axes.plot((time - time[0]) / period % 1, mag, ".", color=colour, markersize=3)
            axes.set(xlabel="Phase at the GLS period P", xlim=(0, 1))
            axes.set_title(f"{name}: {len(time)} points, P = {period:.5g} d")
        row[0].set_ylabel(
            f"{example['source_id']}\nreference period {example['period']:.5g} d\n\nMagnitude"
        )
        row[0].yaxis.set(inverted=True, major_locator=MaxNLocator(6))
    return figure
