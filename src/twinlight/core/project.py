"""Where the Snakefile, its config and its resources are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries a copy of them; an editable install uses the checkout's.
PROJECT = PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parents[1]
RESOURCES = PROJECT / "resources"
