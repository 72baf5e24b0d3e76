"""Every table and figure: its caption, and what it is made from."""

from typing import NamedTuple


class Item(NamedTuple):
    caption: str
    inputs: str  # names that `pipeline.plan` turns into files
    classes: tuple[str, ...] = ()  # that the dataset must have


_CV = "from five-fold cross-validation on train and validation"
_MAP = "UMAP of the embeddings, coloured by"

TABLES = {
    "table1": Item(
        "Sources in each class, and their share (per cent) as found and as sampled in training.",
        "facts classes available",
    ),
    "table3": Item(
        f"Balanced accuracy (per cent) of each modality trained alone, {_CV}.", "modalities"
    ),
    "table4": Item(
        "Each property's largest |Spearman correlation| with one embedding dimension.",
        "embeddings properties",
    ),
    "table5": Item(
        "LR balanced accuracy (per cent) of single-band embeddings and their concatenations, from "
        "five-fold cross-validation on the sources common to all bands.",
        "bands",
    ),
    "tableA1": Item("The architecture, read from the built model.", "model"),
    "tableB1": Item(f"Balanced accuracy (per cent) by embedding size, {_CV}.", "sizes"),
    "tableC1": Item(
        "Sources (per cent) whose GLS peak is within 0.1% of the reference period, or of a third, "
        "half, double or triple of it, by preprocessing.",
        "recovery",
    ),
    "tableD1": Item(
        f"LR balanced accuracy (per cent) by grid size, {_CV}, and the time of an epoch relative "
        "to the coarsest grid's.",
        "grids histories",
    ),
    "tableE1": Item(f"LR recall (per cent) of each class by modality, {_CV}.", "modalities"),
    "tableF1": Item("As Table 4, for ten more properties.", "embeddings properties"),
    "tableH1": Item("LR recall (per cent) of each class for the embeddings of Table 5.", "bands"),
    "numbers": Item(
        "The numbers in the paper's text. Shares and recalls are per cent.",
        "facts embeddings properties labels predictions? simbad?",
    ),
    "baselines": Item(
        "The model beside its untrained self and hand-crafted features: the same split and probes, "
        "scored on the test split (per cent).",
        "predictions rivals",
    ),
    "ablation": Item(
        f"Balanced accuracy (per cent) of Appendix A's alternatives, {_CV}.", "ablations"
    ),
}
OPTIONAL = ("ablation",)  # made only when asked for

FIGURES = {
    "figure1": Item(
        "One source, its random halves, the views cut from them, and their binned periodograms.",
        "curves labels properties model",
    ),
    "figure2": Item("The architecture, with the built model's parameter counts.", "model"),
    "figure3": Item(
        "LR confusion matrices on the test split, per cent of each true class.", "predictions"
    ),
    "figure4": Item(f"{_MAP} class.", "map labels"),
    "figure5": Item(
        "CV/Nova sources by SIMBAD type, over the EA stars.", "map labels simbad", ("CV/Nova", "EA")
    ),
    "figureC1": Item(
        "Two sources before and after nightly aggregation.", "recovery recovery_curves"
    ),
    "figureF1": Item(f"{_MAP} amplitude.", "map properties"),
    "figureF2": Item(f"{_MAP} the periodicity index Q.", "map properties"),
    "figureF3": Item(f"{_MAP} the asymmetry index M.", "map properties"),
    "figureF4": Item(f"{_MAP} skewness.", "map properties"),
    "figureG1": Item(
        "LPVs by SIMBAD type, amplitude and Q.", "map labels properties simbad", ("LPV",)
    ),
    "figureG2": Item(
        "EB/EW stars by orbital period, taken as twice the GLS period.",
        "map labels properties",
        ("EB/EW",),
    ),
    "figureG3": Item(
        "A model trained on YSOs alone, with types from thresholds in Q and M.", "yso"
    ),
    "training_curves": Item("The loss and its terms, by epoch.", "history"),
}
ITEMS = TABLES | FIGURES
