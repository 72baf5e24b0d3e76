"""The two small networks that choose a period and judge it, which docs/periods.md describes."""

from functools import cache

import numpy as np
from safetensors.numpy import load

from twinlight.core.digests import digest
from twinlight.core.errors import TwinlightError
from twinlight.core.project import RESOURCES

FILE = RESOURCES / "models" / "periods.safetensors"
_DIGEST = "00a45563eae2418b"  # here, so that the workflow sees new weights as new code

type Weights = dict[str, np.ndarray]


@cache
def _bundled() -> Weights:
    if digest(content := FILE.read_bytes()) != _DIGEST:
        raise TwinlightError(f"{FILE} is not the file of this version. Install twinlight again.")
    return load(content)


def outputs(name: str, inputs: np.ndarray, weights: Weights | None = None) -> np.ndarray:
    """Of the `chooser` or the `judge`, before any softmax. Each has three layers."""
    values, arrays = inputs.astype(np.float32), weights or _bundled()
    for number in range(3):
        values = np.maximum(values, 0) if number else values
        values = values @ arrays[f"{name}.weight{number}"] + arrays[f"{name}.bias{number}"]
    return values
