"""The network in NumPy, since importing torch takes longer than classifying a thousand stars."""

from collections.abc import Mapping

import numpy as np

type Arrays = Mapping[str, np.ndarray]

MOST_SIGMAS = 6  # so that no input far outside its training range can rule the answer


def _linear(arrays: Arrays, name: str, values: np.ndarray) -> np.ndarray:
    return np.asarray(values @ arrays[f"{name}.weight"].T + arrays[f"{name}.bias"])


def codes_of(arrays: Arrays, inputs: np.ndarray) -> np.ndarray:
    values = ((inputs - arrays["mean"]) / arrays["scale"]).clip(-MOST_SIGMAS, MOST_SIGMAS)
    for number in range(2):
        values = _linear(arrays, f"layers.{number}", values)
        values *= (1 + np.tanh(values / 2)) / 2
    return _linear(arrays, "layers.2", values)


def logits_of(arrays: Arrays, codes: np.ndarray) -> np.ndarray:
    """For each of `KINDS`."""
    return _linear(arrays, "classes", codes)


def embeddings_of(arrays: Arrays, codes: np.ndarray) -> np.ndarray:
    return np.asarray((codes - arrays["centre"]) @ arrays["basis"])
