"""Turn astronomical light curves into embeddings."""

lazy from twinlight.api.classifying import classify
lazy from twinlight.api.fetching import fetch
lazy from twinlight.api.fitting import fit
lazy from twinlight.api.flaring import flares
lazy from twinlight.api.loading import load
lazy from twinlight.api.queries import audit, embed, find, outliers, similar, suggest
lazy from twinlight.api.sheets import plot
lazy from twinlight.core.errors import TwinlightError
lazy from twinlight.io.inspection import inspect
lazy from twinlight.io.read import read
lazy from twinlight.models.encoder import Encoder
lazy from twinlight.periodogram.binned import binned_periodogram

__all__ = [
    "Encoder",
    "TwinlightError",
    "audit",
    "binned_periodogram",
    "classify",
    "embed",
    "fetch",
    "find",
    "fit",
    "flares",
    "inspect",
    "load",
    "outliers",
    "plot",
    "read",
    "similar",
    "suggest",
]
