"""`Target`: one table or figure of a paper, declared once, above the function that makes it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, Literal

from twinlight.core.project import RESOURCES


@dataclass(frozen=True)
class Paper:
    package: str
    prefix: str  # of its targets' names
    published: Path  # the values that it prints, by target, row and column


SPLIT_HALF = Paper("splithalf", "", RESOURCES / "published.csv")
FALCO = Paper("falco", "falco/", RESOURCES / "published_falco.csv")
PAPERS = SPLIT_HALF, FALCO


@dataclass(frozen=True)
class Target:
    paper: Paper
    name: str
    kind: Literal["table", "figure"]
    make: Callable[..., Any]  # of `Inputs`; it gives `Cells` or a matplotlib `Figure`
    caption: str
    needs: str = ""  # names that the paper's plan turns into files; `name?` may be missing
    settings: str = ""  # the keys that `make` reads
    classes: tuple[str, ...] = ()  # that the dataset must have
    in_all: bool = True

    @property
    def files(self) -> list[str]:
        """Its short names, the one for the report first."""
        return [
            f"{self.name}.{own}" for own in (["csv"] if self.kind == "table" else ["png", "pdf"])
        ]


_DECLARED: dict[str, Target] = {}


def _declarer(kind: Literal["table", "figure"]) -> Callable[..., Any]:
    def declare[Maker: Callable[..., Any]](
        name: str, caption: str, **details: Any
    ) -> Callable[[Maker], Maker]:
        def add(make: Maker) -> Maker:
            paper = next(own for own in PAPERS if f".{own.package}." in make.__module__)
            whole = paper.prefix + name
            _DECLARED[whole] = Target(paper, whole, kind, make, caption, **details)
            return make

        return add

    return declare


table, figure = _declarer("table"), _declarer("figure")


def paper_order(name: str) -> tuple[bool, int, str, str]:
    """The main text's items, then the appendices', then ours; and FALCO's after all those."""
    stem = name.removeprefix(FALCO.prefix)
    number = re.sub("^(table|figure)", "", stem)
    return (
        stem != name,
        0 if number.isdigit() else 1 if number != stem else 2,
        number.zfill(2),
        stem,
    )


def title(name: str) -> str:
    """`tableB1` gives `Table B.1`."""
    if name.startswith(FALCO.prefix):
        return f"FALCO {title(name.removeprefix(FALCO.prefix))}"
    if numbered := re.fullmatch(r"(table|figure)([A-Z]?)(\d+)", name):
        kind, appendix, number = numbered.groups()
        return f"{kind.capitalize()} {appendix}{'.' if appendix else ''}{number}"
    return name.replace("_", " ").capitalize()


@cache
def targets() -> dict[str, Target]:
    """Those of every module in each paper's folder `targets`."""
    for paper in PAPERS:
        package = import_module(f"{__package__}.{paper.package}.targets")
        for module in iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return {name: _DECLARED[name] for name in sorted(_DECLARED, key=paper_order)}
