"""The saved-model format: a folder with `weights.safetensors` and `model.json`. No pickles."""

import hashlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from twinlight.errors import TwinlightError
from twinlight.files import AnyPath, read_json, replacing, require_format, write_json

FORMAT_VERSION = 1
EMBEDDING_FORMAT_VERSION = 1
WEIGHTS, DESCRIPTION = "weights.safetensors", "model.json"


def write_model(folder: AnyPath, weights: dict[str, Tensor], description: dict[str, Any]) -> None:
    content = save({name: tensor.cpu().contiguous() for name, tensor in weights.items()})
    with replacing(Path(folder, WEIGHTS)) as temporary:
        temporary.write_bytes(content)
    header = {
        "format_version": FORMAT_VERSION,
        "twinlight_version": version("twinlight"),
        "weights_sha256": hashlib.sha256(content).hexdigest(),
    }
    write_json(header | description, Path(folder, DESCRIPTION))


def open_model[Model](
    folder: AnyPath, restore: Callable[[dict[str, Tensor], dict[str, Any]], Model]
) -> Model:
    """`restore` of a saved model's weights and description, once they have been checked."""
    folder = Path(folder)
    if folder.name in (WEIGHTS, DESCRIPTION):
        folder = folder.parent
    try:
        description = read_json(folder / DESCRIPTION)
        found_version, checksum = description["format_version"], description["weights_sha256"]
        content = (folder / WEIGHTS).read_bytes()
        weights = load(content)
    except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
        raise TwinlightError(
            f"{folder} is not a whole twinlight model ({error}). Give the folder that holds "
            f"{DESCRIPTION} and {WEIGHTS}, such as the `model` left by `twinlight run`."
        ) from error
    require_format(found_version, FORMAT_VERSION, folder)
    if hashlib.sha256(content).hexdigest() != checksum:
        raise TwinlightError(
            f"{folder / WEIGHTS} is damaged or belongs to another model. Copy the folder again."
        )
    try:
        return restore(weights, description | {"folder": folder})
    except (LookupError, ValueError, TypeError, RuntimeError) as error:
        raise TwinlightError(
            f"{folder} holds a model that this twinlight cannot use ({error}). "
            "Upgrade twinlight, or restore the model's original files."
        ) from error


def origin(description: dict[str, Any]) -> tuple[dict[str, Any], Path, str]:
    """An opened model's training data, folder and checksum."""
    return description["dataset"], description["folder"], description["weights_sha256"]


def embedding_table(source_ids: ArrayLike, vectors: list[np.ndarray], model: Any) -> pd.DataFrame:
    """The table that every model's `embed` returns."""
    table = pd.DataFrame({"source_id": pd.Series(source_ids, dtype="str"), "embedding": vectors})
    table.attrs = {
        "format_version": EMBEDDING_FORMAT_VERSION,
        "trained_on": model.dataset,
        "model_sha256": model.checksum,
    }
    return table


def vectors_of(table: pd.DataFrame) -> np.ndarray:
    """An embedding table's vectors, (sources, dimensions)."""
    return np.concatenate(table["embedding"].to_numpy(), dtype=np.float32).reshape(len(table), -1)
