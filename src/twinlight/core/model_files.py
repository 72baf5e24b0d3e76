"""The files of a saved model's folder."""

from pathlib import Path

from twinlight.core.files import AnyPath

WEIGHTS, DESCRIPTION = "weights.safetensors", "model.json"


def head_file(model: AnyPath, name: str) -> Path:
    return Path(model, f"{name}.safetensors")
