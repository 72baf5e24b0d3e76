"""A fitted scikit-learn head as plain arrays, kept beside its model with no pickle."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath, replacing, require_format

FORMAT_VERSION = 1


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(odds / odds.sum(1, keepdims=True))


@dataclass(frozen=True)
class Head:
    """A standardiser and linear layers with tanh between them; and whatever else goes with it."""

    arrays: dict[str, np.ndarray]
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_pipeline(cls, pipeline: Any, **facts: Any) -> Self:
        """From a `StandardScaler` followed by a tanh MLP."""
        scaler, mlp = pipeline[0], pipeline[-1]
        return cls.of_layers(scaler.mean_, scaler.scale_, mlp.coefs_, mlp.intercepts_, **facts)

    @classmethod
    def of_layers(cls, mean: Any, scale: Any, weights: Any, biases: Any, **facts: Any) -> Self:
        arrays = {"mean": mean, "scale": scale}
        for number, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            arrays |= {f"weight{number}": weight, f"bias{number}": bias}
        return cls(arrays, facts | {"layers": len(weights)})

    def outputs(self, vectors: np.ndarray) -> np.ndarray:
        """(sources, outputs), before any softmax or sigmoid."""
        values = (vectors - self.arrays["mean"]) / self.arrays["scale"]
        for number in range(self.facts["layers"]):
            values = np.tanh(values) if number else values
            values = values @ self.arrays[f"weight{number}"] + self.arrays[f"bias{number}"]
        return np.asarray(values)

    def save(self, path: AnyPath, model_checksum: str) -> None:
        facts = self.facts | {"format_version": FORMAT_VERSION, "model_sha256": model_checksum}
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        with replacing(path) as temporary:
            temporary.write_bytes(save(arrays, {"facts": json.dumps(facts)}))

    @classmethod
    def open(cls, path: Path, model_checksum: str) -> Self | None:
        """None if there is no such file, or if its head was fitted to other weights."""
        if not path.is_file():
            return None
        try:
            with safe_open(path, "np") as file:
                facts = json.loads(file.metadata()["facts"])
                require_format(facts["format_version"], FORMAT_VERSION, path)
                arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (no dict)
        except (SafetensorError, LookupError, TypeError, ValueError) as error:
            raise TwinlightError(f"{path} is damaged ({error}). Copy the model again.") from error
        return cls(arrays, facts) if facts.get("model_sha256") == model_checksum else None
