"""Turn astronomical light curves into embeddings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twinlight.curves.inspection import inspect
    from twinlight.curves.read import read
    from twinlight.errors import TwinlightError
    from twinlight.explore.embeddings import embed
    from twinlight.explore.tasks import audit, classify, outliers, similar
    from twinlight.models import load
    from twinlight.periodogram.binned import binned_periodogram

# Imported on first use, so that `twinlight --help` does not wait for torch.
_HOMES = {
    "TwinlightError": "twinlight.errors",
    "binned_periodogram": "twinlight.periodogram.binned",
    "embed": "twinlight.explore.embeddings",
    "inspect": "twinlight.curves.inspection",
    "load": "twinlight.models",
    "read": "twinlight.curves.read",
    **dict.fromkeys(("audit", "classify", "outliers", "similar"), "twinlight.explore.tasks"),
}
__all__ = [
    "TwinlightError",
    "audit",
    "binned_periodogram",
    "classify",
    "embed",
    "inspect",
    "load",
    "outliers",
    "read",
    "similar",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'twinlight' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
