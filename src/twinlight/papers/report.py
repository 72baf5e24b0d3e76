"""One HTML file that holds every table and figure."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment

from twinlight.papers.target import title

_COMPARISON = (
    "Each value published in the papers beside ours, with a 95% interval over sources. "
    "A row that departs from the paper's data or settings gets no verdict."
)


def _section(name: str, path: Path, caption: str) -> dict[str, Any]:
    section = {"name": name, "title": title(name), "file": name + path.suffix, "caption": caption}
    if path.suffix == ".png":
        return section | {"image": b64encode(path.read_bytes()).decode()}
    return section | {"table": pd.read_csv(path, dtype=str, keep_default_na=False)}


def report(
    template: str,
    files: Mapping[str, str],
    captions: Mapping[str, str],
    left_out: Mapping[str, str],
    **facts: Any,
) -> str:
    """The three mappings go by a target's name. `facts` are `dataset` and `simulated`."""
    captions = {**captions, "comparison": _COMPARISON}
    return (
        Environment(autoescape=True, trim_blocks=True)
        .from_string(template)
        .render(
            sections=[_section(name, Path(path), captions[name]) for name, path in files.items()],
            left_out={title(name): reason for name, reason in left_out.items()},
            **facts,
        )
    )
