"""The numbers that the paper gives in its text and in no table."""

lazy import numpy as np
lazy import pandas as pd

from twinlight.papers import target
lazy from twinlight.analysis.neighbours import Neighbours
lazy from twinlight.analysis.scores import Estimate, share
lazy from twinlight.io.embeddings import vectors_of
lazy from twinlight.papers.cells import Cell, Cells
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.splithalf.targets.data_tables import TABLE_4, correlations
lazy from twinlight.papers.splithalf.targets.score_tables import at_level, lr_recalls

_SIMBAD_TYPES = {
    "CV/Nova": ("CataclyV*", "EclBin"),
    "CEP": ("ClassicalCep", "Type2Cep", "EclBin", "RSCVnV*", "RRLyrae"),
    "LPV": ("LongPeriodV*", "LongPeriodV*_Candidate", "Mira"),
}
_PHASES = tuple(f"relative_phase_{k}" for k in (2, 3, 4))
_CADENCE = ("time_mean", "time_std")
_NEIGHBOURS = 15


def in_eclipsing_region(sources: pd.DataFrame) -> pd.DataFrame:
    """The CV/Nova sources most of whose 15 nearest labelled neighbours are EA or EB/EW.

    The paper draws the region on its map; this needs no eye, and no map.
    """
    sources = sources[sources["class"] != ""]
    vectors, is_cv = vectors_of(sources), (sources["class"] == "CV/Nova").to_numpy()
    neighbours, _ = Neighbours(vectors).of(vectors[is_cv], _NEIGHBOURS, np.flatnonzero(is_cv))
    eclipsing = sources["class"].isin(["EA", "EB/EW"]).to_numpy()
    return sources[is_cv][eclipsing[neighbours].mean(axis=1) > 0.5]


def _simbad_numbers(sources: pd.DataFrame) -> dict[str, Cell]:
    found: dict[str, Cell] = {}
    for name, kinds in _SIMBAD_TYPES.items():
        types = sources["simbad_type"][sources["class"] == name]
        if len(types):
            found |= {
                f"share of {name} that SIMBAD calls {kind}": share(types == kind) for kind in kinds
            }
            if name == "CV/Nova":
                found |= {
                    f"{name} that SIMBAD calls {kind}": int((types == kind).sum()) for kind in kinds
                }
                region = in_eclipsing_region(sources)["simbad_type"]
                found["CV/Nova in the eclipsing region"] = len(region)
                found["share of those that SIMBAD calls EclBin"] = share(region == "EclBin")
    return found


@target.table(
    "numbers",
    "The numbers in the paper's text. Shares and recalls are per cent.",
    needs="facts available embeddings properties labels scored_predictions? simbad?",
)
def numbers(inputs: Inputs) -> Cells:
    facts = inputs["facts"]
    found: dict[str, Cell] = {f"{split} sources": count for split, count in facts["splits"].items()}
    for band, own in facts["bands"].items():
        found[f"sources in {band}"] = own["sources"]
        found |= {f"{name} points in {band}": own[name] for name in ("median", "min", "max")}
    if len(facts["compared_bands"]) > 1:
        found["sources common to all bands"] = facts["common_sources"]
    if "predictions" in inputs:
        predictions = inputs["predictions"]
        for level in ("class", "class_mid"):
            found |= {
                f"recall of {name} at {level}": recall
                for name, recall in lr_recalls(predictions, level).items()
            }
        rows = at_level(predictions)
        if {"CV/Nova", "EA"} <= set(rows["true"]):
            for true, taken in (("CV/Nova", "EA"), ("EA", "CV/Nova")):
                found[f"share of {true} classed as {taken}"] = share(
                    rows["lr"][rows["true"] == true] == taken
                )
    if "simbad" in inputs:
        found |= _simbad_numbers(inputs.sources("embeddings", "labels", "simbad"))
    if "available" in inputs:
        found["SN Ia in ALeRCE"] = inputs["available"]["available"].get("SN Ia in ALeRCE")
    strongest = pd.Series([own for own, _ in correlations(inputs, TABLE_4).values()])
    found["dimensions that Table 4's eight properties fall on"] = int(strongest.nunique())
    weak = correlations(inputs, _PHASES + _CADENCE)
    for name, group in (("relative phase", _PHASES), ("cadence", _CADENCE)):
        rhos: list[Estimate] = [weak[member][1] for member in group]
        found[f"largest correlation with {name}"] = max(
            rhos, key=lambda rho: np.nan_to_num(rho.value)
        )
    cells = Cells("number", decimals=3)
    for name, value in found.items():
        cells.add(name, {"value": value})
    return cells
