"""Writing files so that a kill never leaves half of one."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from twinlight.core.errors import TwinlightError

type AnyPath = str | PathLike[str]


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and rename it to `path` if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_json(content: Any, path: AnyPath) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_json(path: AnyPath) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def require_format(found: Any, known: int, path: AnyPath) -> None:
    """Refuse a stored file whose format version this twinlight cannot read."""
    if found != known:
        raise TwinlightError(
            f"{path} has format version {found}, and this twinlight reads version {known}. "
            "Upgrade twinlight."
        )


def by_name(paths: Mapping[str, str], role: str) -> dict[str, str]:
    """The files under the keys `<role>:<name>`."""
    start = f"{role}:"
    return {key.removeprefix(start): own for key, own in paths.items() if key.startswith(start)}
