"""A sweep is a list of overrides on the one training rule. Each has a name, which is its folder."""

from typing import Any

MAIN, PAPER = "main", "paper"
MODALITIES = {
    "curve only": "curve-only",
    "periodogram only": "periodogram-only",
    "combined": "combined",
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "projection-32": {"network.projection_size": 32},
    "deeper-fusion": {"network.fusion_layers": 2},
    "no-fusion": {
        "network.fusion_layers": 0,
        "network.embedding_size": 64,
        "loss.applied_to": "fused",
    },
    "fused-loss": {"loss.applied_to": "fused"},
    "invariance-25": {"loss.invariance": 25},
    "covariance-25": {"loss.covariance": 25},
    "gamma-1": {"loss.gamma": 1},
}
_NAMED: dict[str, dict[str, Any]] = {
    MAIN: {},
    PAPER: {},
    "untrained": {"train.epochs": 0, "falco.train.steps": 0},
    "combined": {"network.inputs": "both"},
    "curve-only": {"network.inputs": "curve"},
    "periodogram-only": {"network.inputs": "periodogram"},
    **ABLATIONS,
}
_SWEPT = {
    "size": "network.embedding_size",
    "grid": "periodogram.frequencies",
    "band": "preprocess.band",
}
PATTERN = "|".join([*_NAMED, r"(?:size|grid)-\d+", r"band-\w+"])


def changes(variant: str) -> dict[str, Any]:
    """The settings that a variant overrides."""
    kind, _, value = variant.partition("-")
    own = _NAMED[variant] if variant in _NAMED else {_SWEPT[kind]: value}
    if kind == "grid":  # the exact power in its empty bins would hide what a coarse grid misses
        own = own | {"periodogram.empty_bins": "nearest"}
    # The others alter the paper's network, whichever recipe the main model has.
    is_main = variant in (MAIN, "untrained") or kind == "band"
    return own if is_main else own | {"recipe": "paper", "start": None}


def shares_periodograms(variant: str) -> bool:
    """Not `main`, which should not fill a disk, nor Table D.1's, which are timed against it."""
    return variant != MAIN and not variant.startswith(("grid-", "band-"))
