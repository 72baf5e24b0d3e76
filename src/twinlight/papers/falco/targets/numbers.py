"""The numbers that the FALCO paper gives in its text and in no table."""

lazy import numpy as np

from twinlight.papers import target
lazy from twinlight.analysis.scores import Estimate, bootstrap
lazy from twinlight.papers.cells import Cells
lazy from twinlight.papers.falco.scores import class_scores, logg_scores, of_task
lazy from twinlight.papers.inputs import Inputs

_LOGG_RANGES = {
    "below 1": (float("-inf"), 1),
    "near 3": (2.75, 3.25),
    "above 3.5": (3.5, float("inf")),
}
_FEWEST_STARS = 10


@target.table(
    "counts",
    "The stars kept, and their cadences in billions: the tokens of Sect. 3.2.",
    needs="stars segments",
)
def counts(inputs: Inputs) -> Cells:
    cells, stars = Cells("stars", decimals=4), inputs["stars"]
    kept = inputs["segments"].query("reason == ''").merge(stars[["source_id", "role"]])
    cells.add("kept", {"number": len(stars)})
    roles = ["pretrain", "validation"]
    for row, own in {"pretrain and validation": roles, **{role: [role] for role in roles}}.items():
        cells.add(row, {"billion_tokens": kept["cadences"][kept["role"].isin(own)].sum() / 1e9})
    return cells


@target.table(
    "logg_ranges",
    "RMSE (dex) by reference log g, where near 3 is from 2.75 to 3.25; and the catalogue's size.",
    needs="logg predictions catalogue",
)
def logg_ranges(inputs: Inputs) -> Cells:
    cells, rows = Cells("logg", decimals=4), of_task(inputs["predictions"], "logg")
    for name, (low, high) in _LOGG_RANGES.items():
        own = rows[rows["true"].between(low, high, "neither")]
        rmse = logg_scores(own)["rmse"] if len(own) else Estimate(np.nan)
        is_enough = len(own) >= _FEWEST_STARS
        cells.add(name, {"rmse": rmse if is_enough else Estimate(rmse.value, -np.inf, np.inf)})
        cells.add(name, {"stars": len(own)})
    cells.add("catalogue", {"stars": len(inputs["catalogue"])})
    return cells


@target.table(
    "audenaert", "The accuracy of Figure 9, in Audenaert et al.'s classes.", needs="audenaert large"
)
def audenaert(inputs: Inputs) -> Cells:
    cells, rows = Cells("classes", decimals=3), of_task(inputs["predictions"], "audenaert")
    cells.add("with INSTRUMENT", {"accuracy": class_scores(rows)["accuracy"], "stars": len(rows)})
    return cells


def _fall_in_rmse(totals: np.ndarray) -> dict[str, np.ndarray]:
    shortest, longest = np.moveaxis(np.sqrt(totals[..., :2] / totals[..., 2:]), -1, 0)
    return {"rmse_fall": shortest - longest}


@target.table(
    "lengths",
    "The scores of Figures 14 and 15, and the fall in log g's RMSE from the shortest input length "
    "to the longest.",
    needs="any_task windows",
)
def lengths(inputs: Inputs) -> Cells:
    cells, squared = Cells("size_and_length", decimals=4), dict[str, list]()
    for row, predictions in inputs.each("windows").items():
        if len(classes := of_task(predictions, "class")):
            cells.add(row, {"accuracy": class_scores(classes)["accuracy"]})
        if len(logg := of_task(predictions, "logg")):
            cells.add(row, {"rmse": logg_scores(logg)["rmse"]})
            stars = logg.set_index("source_id")
            errors = (stars["predicted"] - stars["true"]) ** 2
            squared.setdefault(row.split()[0], []).append((row.split()[1], errors))
    for size, ((shortest, first), *others) in squared.items():
        for longest, last in others[-1:]:
            paired = np.column_stack(first.align(last, "inner"))
            found = bootstrap(np.c_[paired, np.ones(len(paired))], _fall_in_rmse)
            cells.add(f"{size} {shortest} to {longest}", found)
    return cells
