"""Turn astronomical light curves into embeddings."""

lazy from twinlight.api.fitting import fit
lazy from twinlight.api.loading import load
lazy from twinlight.api.queries import audit, classify, embed, outliers, similar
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
    "fit",
    "inspect",
    "load",
    "outliers",
    "read",
    "similar",
]
