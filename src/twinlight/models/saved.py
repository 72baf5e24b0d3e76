"""The saved-model format: a folder with `weights.safetensors` and `model.json`. No pickles."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from twinlight.core.errors import TwinlightError
from twinlight.core.files import AnyPath, read_json, replacing, require_format, write_json
from twinlight.core.model_files import DESCRIPTION, WEIGHTS

FORMAT_VERSION = 1
HISTORY = "history.parquet"  # beside a model that is trained, and not yet finished


def checksum_of(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()


def write_model(folder: AnyPath, weights: bytes, description: dict[str, Any]) -> None:
    with replacing(Path(folder, WEIGHTS)) as temporary:
        temporary.write_bytes(weights)
    header = {
        "format_version": FORMAT_VERSION,
        "twinlight_version": version("twinlight"),
        "weights_sha256": checksum_of(weights),
    }
    write_json(header | description, Path(folder, DESCRIPTION))


@contextmanager
def _whole(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise TwinlightError(
            f"{folder} is not a whole twinlight model ({error}). Give the folder that holds "
            f"{DESCRIPTION} and {WEIGHTS}, such as the `model` left by `twinlight run`."
        ) from error


def read_description(folder: Path) -> dict[str, Any]:
    with _whole(folder):
        description = dict(read_json(folder / DESCRIPTION))
        found_version = description.pop("format_version")
    require_format(found_version, FORMAT_VERSION, folder)
    description.pop("twinlight_version", None)
    return description


def read_model(folder: Path) -> tuple[bytes, dict[str, Any]]:
    """What `write_model` was given, once it has been checked."""
    description = read_description(folder)
    with _whole(folder):
        checksum, weights = description.pop("weights_sha256"), (folder / WEIGHTS).read_bytes()
    if checksum_of(weights) != checksum:
        raise TwinlightError(
            f"{folder / WEIGHTS} is damaged or belongs to another model. Copy the folder again."
        )
    return weights, description
