"""Params that change when a rule's code or input does, in ways that Snakemake cannot see."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from twinlight.curves.listing import list_files
from twinlight.errors import TwinlightError
from twinlight.pipeline.project import PACKAGE, PROJECT

_HASHED_BYTES = 20_000_000
# Logging and file plumbing decide no result, and an edit there should not cost a training run.
_PLUMBING = {
    PACKAGE / name
    for name in ("pipeline/job.py", "errors.py", "files.py", "parallel.py", "tables.py")
}


@cache
def _imports(path: Path) -> set[Path]:
    """The library's modules that a file imports, at its top or in a function."""
    names: list[str] = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    ours = [name.split(".")[1:] for name in names if name.startswith("twinlight.")]
    files = {PACKAGE.joinpath(*parts).with_suffix(".py") for parts in ours}
    # A model can read files for its caller, but the rules that train and embed give it a cache.
    unused = {PACKAGE / "curves/read.py"} if path.name == "model.py" else set()
    return {file for file in files if file.is_file()} - _PLUMBING - unused


def code_digest(script: str) -> str:
    """A hash of a rule's script and of every library module that it reaches."""
    reached: set[Path] = set()
    pending = {PROJECT / "workflow" / "scripts" / f"{script}.py"}
    while pending:
        reached |= pending
        pending = set().union(*map(_imports, pending)) - reached
    contents = sorted(hashlib.sha256(path.read_bytes()).digest() for path in reached)
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def file_stamp(path: str | None) -> str:
    """Changes when a user's file is replaced, even by one with an older date."""
    try:
        files = list_files(path) if path else []
    except TwinlightError:
        return ""  # the rule's job will say what is wrong
    if len(files) != 1:
        stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16] if files else ""
    path = str(files[0])
    status = Path(path).stat()
    if status.st_size > _HASHED_BYTES:
        return f"{status.st_size} bytes at {status.st_mtime_ns}"
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]
