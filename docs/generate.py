"""Write the parts of the manual that come from the code: python docs/generate.py"""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import twinlight
from twinlight.io.meanings import BY_PREFIX, MEANINGS
from twinlight.io.surveys import SURVEYS
from twinlight.papers.target import targets, title
from twinlight.workflow.plans.base import Plan
from twinlight.workflow.plans.falco import FalcoPlan
from twinlight.workflow.plans.splithalf import SplitHalfPlan

_ORDER = (
    "fetch read inspect embed classify flares similar find outliers audit suggest plot fit load"
)


def target_table(plan: type[Plan]) -> str:
    printed = [line.partition(",")[0] for line in plan.paper.published.read_text().splitlines()]
    rows = ["| Item | Target | What it shows | Needs | Published values |", "|---" * 5 + "|"]
    for target in (own for own in targets().values() if own.paper == plan.paper):
        needs = [plan.described[own] for own in target.needs.split() if own in plan.described]
        needs += [f"sources of class {name}" for name in target.classes]
        cells = (
            title(target.name.removeprefix(plan.paper.prefix)),
            f"`{target.files[0]}`",
            target.caption.replace("|", "\\|") + " Not part of `all`." * (not target.in_all),
            "; ".join(dict.fromkeys(needs)),
            str(printed.count(target.name) or ""),
        )
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def survey_table() -> str:
    rows = ["| Layout | First choice of value | Quality cut | Source |", "|---" * 4 + "|"]
    for survey in SURVEYS:
        first = (survey.columns.get("mag") or survey.columns.get("flux", "")).split()[:1]
        value = ": ".join(filter(None, [*(f"`{own}`" for own in first), survey.why]))
        cuts = "; ".join(f"`{cut.written(cut.column)}`" for cut in survey.rejects)
        rows.append(f"| {survey.name} | {value} | {cuts} | {survey.source} |")
    return "\n".join(dict.fromkeys(rows))


def column_table() -> str:
    last = list(MEANINGS).index("vsx_period")
    meanings = dict(list(MEANINGS.items())[: last + 1])
    meanings |= {
        name + ("<class>" if name == "p_" else "_<band>"): own for name, own in BY_PREFIX.items()
    }
    rows = [f"| `{name}` | {own.unit} | {own.description} |" for name, own in meanings.items()]
    return "\n".join(["| Column | Unit | Meaning |", "|---|---|---|", *rows])


def _markdown(docstring: str) -> Iterator[str]:
    """From NumPy's style."""
    summary, *sections = re.split(r"\n\n(\w+)\n-+\n", docstring)
    yield summary
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"(?m)^(\S.*?)(?: : .*)?\n((?:    .*\n?)+)", body)
        yield f"{heading}:"
        yield "\n".join(f"- `{name}`: {' '.join(text.split())}" for name, text in entries)


def _entry(name: str, thing: Any) -> str:
    call = ""
    if inspect.isfunction(thing):
        own = inspect.signature(thing).parameters.values()
        plain = [one.replace(annotation=one.empty) for one in own if one.name != "self"]
        call = str(inspect.Signature(plain))
    return "\n\n".join([f"## `{name}{call}`", *_markdown(inspect.getdoc(thing) or "")])


def python_reference() -> str:
    names = dict.fromkeys([*_ORDER.split(), *twinlight.__all__])
    things = {}
    for name in names:
        things[name] = getattr(twinlight, name)
        if name == "Encoder":
            things |= {f"{name}.{own}": getattr(things[name], own) for own in ("embed", "save")}
    return "\n\n".join(_entry(name, thing) for name, thing in things.items())


PARTS: dict[str, Callable[[], str]] = {
    "split-half targets": lambda: target_table(SplitHalfPlan),
    "FALCO targets": lambda: target_table(FalcoPlan),
    "surveys": survey_table,
    "columns": column_table,
    "Python reference": python_reference,
}


def current(text: str) -> str:
    """A page, with what lies between each pair of marks written afresh."""
    marks = r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)"
    return re.sub(marks, lambda m: f"{m[1]}{PARTS[m[2]]()}\n{m[3]}", text, flags=re.DOTALL)


if __name__ == "__main__":
    pages = {page: page.read_text("utf-8") for page in Path(__file__).parent.glob("*.md")}
    stale = [page for page, text in pages.items() if current(text) != text]
    if "--check" in sys.argv and stale:
        sys.exit(f"{stale[0]} is out of date. Run python docs/generate.py.")
    for page in stale:
        page.write_text(current(pages[page]), "utf-8")
