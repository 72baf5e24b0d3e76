"""The figures drawn on the UMAP."""

from collections.abc import Mapping

lazy import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from twinlight.papers import target
lazy from twinlight.analysis.colours import OTHERS, class_styles
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.panels import by_group, by_property, map_axes
lazy from twinlight.papers.style import GREY, REST, WIDE_INCHES

_MAP = "UMAP of the embeddings, coloured by"
_YSO_TYPES = (
    "P: periodic",
    "S: stochastic",
    "B: burster",
    "APD: aperiodic dipper",
    "QPD: quasi-periodic dipper",
)


def _one_map() -> tuple[Figure, Axes]:
    figure = Figure((WIDE_INCHES, 5.2))
    return figure, map_axes(figure.subplots())


def _zoom(axes: Axes, sources: pd.DataFrame) -> None:
    """Frame the bulk of one class, and say how many of its sources lie elsewhere on the map."""
    low, high = sources[["x", "y"]].quantile([0.05, 0.95]).to_numpy()
    low, high = low - 0.25 * (high - low) - 0.1, high + 0.25 * (high - low) + 0.1
    outside = ((sources[["x", "y"]] < low) | (sources[["x", "y"]] > high)).any(axis=1).sum()
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    if outside:
        axes.set_title(f"{outside:,} outside the frame", loc="right", color=GREY, fontsize=7)


@target.figure("figure4", f"{_MAP} class.", needs="map labels", settings="figures.colours")
def classes_map(inputs: Inputs) -> Figure:
    figure, axes = _one_map()
    sources = inputs.sources("map", "labels")
    styles = class_styles(inputs["labels"]["class"], inputs.settings["figures.colours"]) | {
        "unlabelled": REST
    }
    by_group(axes, sources, sources["class"].replace("", "unlabelled"), styles)
    return figure


def _property_map(name: str, inputs: Inputs) -> Figure:
    figure, axes = _one_map()
    by_property(axes, inputs.sources("map", "properties"), name)
    return figure


@target.figure("figureF1", f"{_MAP} amplitude.", needs="map properties")
def amplitude_map(inputs: Inputs) -> Figure:
    return _property_map("amplitude", inputs)


@target.figure("figureF2", f"{_MAP} the periodicity index Q.", needs="map properties")
def periodicity_map(inputs: Inputs) -> Figure:
    return _property_map("periodicity_q", inputs)


@target.figure("figureF3", f"{_MAP} the asymmetry index M.", needs="map properties")
def asymmetry_map(inputs: Inputs) -> Figure:
    return _property_map("asymmetry_m", inputs)


@target.figure("figureF4", f"{_MAP} skewness.", needs="map properties")
def skewness_map(inputs: Inputs) -> Figure:
    return _property_map("skewness", inputs)


@target.figure(
    "figure5",
    "CV/Nova sources by SIMBAD type, over the EA stars.",
    needs="map labels simbad",
    classes=("CV/Nova", "EA"),
    settings="figures.colours",
)
def cataclysmic_map(inputs: Inputs) -> Figure:
    figure, axes = _one_map()
    sources = inputs.sources("map", "labels", "simbad")
    sources = sources[sources["class"].isin(["EA", "CV/Nova"])]
    looks = class_styles(["EA", "CV/Nova"], inputs.settings["figures.colours"])
    styles = {
        "EA": looks["EA"],
        "CV/Nova: CataclyV*": looks["CV/Nova"],
        "CV/Nova: EclBin": {"color": "black", "marker": "X"},
        "CV/Nova: other or none": REST,
    }
    kinds = sources["simbad_type"].where(
        sources["simbad_type"].isin(["CataclyV*", "EclBin"]), "other or none"
    )
    by_group(axes, sources, np.where(sources["class"] == "EA", "EA", "CV/Nova: " + kinds), styles)
    return figure


@target.figure(
    "figureG1",
    "LPVs by SIMBAD type, amplitude and Q.",
    needs="map labels properties simbad",
    classes=("LPV",),
    settings="figures.colours",
)
def long_period_map(inputs: Inputs) -> Figure:
    figure = Figure((WIDE_INCHES, 3.4))
    sources = inputs.sources("map", "labels", "simbad", "properties")
    sources = sources[sources["class"] == "LPV"]
    panels = figure.subplots(1, 3)
    styles = {
        "Mira": {"color": "black", "marker": "X"},
        "other LPV": class_styles(["LPV"], inputs.settings["figures.colours"])["LPV"],
    }
    groups = np.where(sources["simbad_type"] == "Mira", "Mira", "other LPV")
    by_group(panels[0], sources, groups, styles, loc="upper center", bbox_to_anchor=(0.5, -0.1))
    for axes, name in zip(panels[1:], ("amplitude", "periodicity_q"), strict=True):
        by_property(axes, sources, name, location="bottom")
    for axes in panels:
        _zoom(map_axes(axes), sources)
    return figure


@target.figure(
    "figureG2",
    "EB/EW stars by orbital period, taken as twice the GLS period.",
    needs="map labels properties",
    classes=("EB/EW",),
)
def contact_binary_map(inputs: Inputs) -> Figure:
    figure, axes = _one_map()
    sources = inputs.sources("map", "labels", "properties")
    sources = sources[sources["class"] == "EB/EW"]
    by_property(axes, sources.assign(orbital_period=2 * sources["gls_period"]), "orbital_period")
    _zoom(axes, sources)
    return figure


def yso_types(q: pd.Series, m: pd.Series, limits: Mapping[str, float]) -> np.ndarray:
    """The paper's five morphological types; quasi-periodic symmetric sources are `other`."""
    periodic, aperiodic = (
        q < limits["figures.periodic_below_q"],
        q > limits["figures.aperiodic_above_q"],
    )
    burster, dipper = (sign * m > limits["figures.asymmetric_beyond_m"] for sign in (-1, 1))
    symmetric = ~burster & ~dipper
    cases = (
        symmetric & periodic,
        symmetric & aperiodic,
        burster,
        dipper & aperiodic,
        dipper & q.notna(),
    )
    return np.select(cases, _YSO_TYPES, "other")


@target.figure(
    "figureG3",
    "A model trained on YSOs alone, with types from thresholds in Q and M.",
    needs="yso",
    settings="figures.periodic_below_q figures.aperiodic_above_q figures.asymmetric_beyond_m",
)
def yso_map(inputs: Inputs) -> Figure:
    figure, axes = _one_map()
    sources = inputs.sources("map", "properties")
    looks = zip(_YSO_TYPES, OTHERS, "os^vD", strict=False)
    styles = {name: {"color": colour, "marker": marker} for name, colour, marker in looks}
    types = yso_types(sources["periodicity_q"], sources["asymmetry_m"], inputs.settings)
    by_group(axes, sources, types, styles | {"other": REST})
    return figure
