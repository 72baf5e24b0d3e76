"""The tables that describe the data, the model and what its embedding encodes."""

from collections.abc import Sequence

lazy import numpy as np

from twinlight.papers import target
lazy from twinlight.analysis.correlations import strongest_correlations
lazy from twinlight.analysis.scores import Estimate, share
lazy from twinlight.io.embeddings import vectors_of
lazy from twinlight.papers.cells import Cells
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.splithalf.architecture import specification

TABLE_4 = (
    *("amplitude", "asymmetry_m", "skewness", "q31", "periodicity_q", "autocorrelation_length"),
    *("gls_period", "n_final"),
)
TABLE_F1 = (
    *("median_amplitude", "std", "gskew", "median_abs_dev", "reduced_chi2", "roms"),
    *("weighted_beyond_1_std", "interpercentile_range_25", "car_tau", "stetson_k"),
)


@target.table(
    "table1",
    "Sources in each class, and their share (per cent) as found and as sampled in training.",
    needs="facts classes available",
)
def table1(inputs: Inputs) -> Cells:
    counts = inputs["facts"]["classes"]
    available = inputs["available"]["available"] if "available" in inputs else {}
    total, total_weight = sum(counts.values()), sum(count**0.5 for count in counts.values())
    cells = Cells("class")
    for name, count in counts.items():
        cells.add(name, {"n_available": available.get(name), "n_used": count})
        cells.add(
            name, {"fraction": 100 * count / total, "balanced": 100 * count**0.5 / total_weight}
        )
    cells.add("total", {"n_used": total, "fraction": 100.0, "balanced": 100.0})
    return cells


def correlations(inputs: Inputs, names: Sequence[str]) -> dict[str, tuple[float, Estimate]]:
    sources = inputs.sources("embeddings", "properties")
    return strongest_correlations(vectors_of(sources), sources[list(names)])


def _correlation_table(inputs: Inputs, names: Sequence[str]) -> Cells:
    cells, found = Cells("property", decimals=3), correlations(inputs, names)
    for name in sorted(found, key=lambda name: -np.nan_to_num(found[name][1].value)):
        cells.add(name, {"dimension": found[name][0], "abs_rho": found[name][1]})
    return cells


@target.table(
    "table4",
    "Each property's largest |Spearman correlation| with one embedding dimension.",
    needs="embeddings properties",
)
def table4(inputs: Inputs) -> Cells:
    return _correlation_table(inputs, TABLE_4)


@target.table("tableF1", "As Table 4, for ten more properties.", needs="embeddings properties")
def table_f1(inputs: Inputs) -> Cells:
    return _correlation_table(inputs, TABLE_F1)


@target.table(
    "tableC1",
    "Sources (per cent) whose GLS peak is within 0.1% of the reference period, or of a third, "
    "half, double or triple of it, by preprocessing.",
    needs="recovery",
)
def table_c1(inputs: Inputs) -> Cells:
    cells = Cells("preprocessing")
    for name, rows in inputs["recovery"].groupby("preprocessing", sort=False):
        cells.add(name, {"exact": share(rows["exact"]), "harmonic": share(rows["harmonic"])})
        cells.add(name, {"any": share(rows["exact"] | rows["harmonic"])})
        cells.add(name, {"median_points": float(rows["points"].median()), "n_sources": len(rows)})
    return cells


@target.table("tableA1", "The architecture, read from the built model.", needs="model")
def table_a1(inputs: Inputs) -> Cells:
    cells = Cells("property", decimals=3)
    for part, rows in specification(inputs.paths["model"]).items():
        for name, value in rows.items():
            cells.add(f"{part}: {name}", {"value": value})
    return cells
