"""Both papers' tables and figures, the comparison with their published values, and the report."""

from pathlib import Path
from typing import Any

lazy import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.core.files import replacing
from twinlight.core.project import RESOURCES
from twinlight.papers.target import FALCO, PAPERS, targets
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.plans.base import Plan, Unsupported
from twinlight.workflow.plans.falco import FalcoPlan
from twinlight.workflow.plans.splithalf import SplitHalfPlan, reported_kepler
from twinlight.workflow.stage import stage
lazy from twinlight.io.writing import write_csv
lazy from twinlight.papers.comparison import compare
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.panels import draw
lazy from twinlight.papers.report import report


def _plan(at: Place) -> Plan:
    return FalcoPlan(at) if at.wildcards["item"].startswith(FALCO.prefix) else SplitHalfPlan(at)


def _files_or_reason(at: Place) -> tuple[dict[str, str], str]:
    """No files for an unsupported target, so that its job can say why at once."""
    try:
        return _plan(at).inputs(at.wildcards["item"]), ""
    except Unsupported as reason:
        return {}, str(reason)


def _target_settings(at: Place) -> dict[str, Any]:
    name = at.wildcards["item"]
    label = at.config.label(_plan(at).source_of(name))
    facts = {"item": name, "label": label, "why_not": _files_or_reason(at)[1]}
    return facts | at.values(targets()[name].settings)


def _of_kind(kind: str) -> dict[str, Any]:
    names = [name for name, target in targets().items() if target.kind == kind]
    return {
        "inputs": lambda at: _files_or_reason(at)[0],
        "settings": _target_settings,
        "code": lambda at: targets()[at.wildcards["item"]].make,
        "only": {"item": lambda _: names},
    }


def _inputs(job: Job) -> Inputs:
    name, label, why_not = (job.settings[key] for key in ("item", "label", "why_not"))
    if why_not:
        raise TwinlightError(f"{name} cannot be made from the dataset {label}: {why_not}.")
    return Inputs(label, job.input, job.settings)


@stage(makes="table cells", **_of_kind("table"))
def make_table(job: Job) -> None:
    """One table of either paper, and its cells with their intervals."""
    name, inputs = job.settings["item"], _inputs(job)
    job.code(inputs).write(name, inputs.dataset, job.output["table"], job.output["cells"])


@stage(makes="png pdf", **_of_kind("figure"))
def draw_figure(job: Job) -> None:
    """One figure of either paper."""
    draw(job.code, _inputs(job), job.output.values())


def _compared(at: Place) -> dict[str, str]:
    plan = _plan(at)
    names = [target.name for target in plan.supported() if target.kind == "table"]
    files = {f"cells:{name}": at.path("cells", item=name) for name in names}
    for kepler in reported_kepler(at) if plan.paper != FALCO else ():
        files["others:falco"] = kepler.path("table", item=f"{FALCO.prefix}comparison")
    return files


def _verdict_settings(at: Place) -> dict[str, Any]:
    is_papers = at.config.is_falcos if _plan(at).paper == FALCO else at.config.is_papers
    return {"label": at.config.label(at.dataset), "is_papers": is_papers(at.dataset)}


@stage(
    makes="table",
    inputs=_compared,
    files=lambda at: {"published": str(_plan(at).paper.published)},
    settings=_verdict_settings,
    only={"item": lambda _: [f"{paper.prefix}comparison" for paper in PAPERS]},
)
def compare_with_paper(job: Job) -> None:
    """Each published value beside ours."""
    published = pd.read_csv(job.input["published"], dtype=str)
    ours = pd.concat(map(pd.read_parquet, job.each("cells").values()))
    rows = compare(published, ours, job.settings["label"], job.settings["is_papers"])
    write_csv(
        pd.concat([rows, *map(pd.read_csv, job.each("others").values())]), job.output["table"]
    )


def _reported(at: Place) -> list[Plan]:
    return [SplitHalfPlan(at), *map(FalcoPlan, reported_kepler(at))]


def _report_parts(at: Place) -> dict[str, str]:
    parts = {
        f"part:{own.name}": plan.place.path(
            "table" if own.kind == "table" else "png", item=own.name
        )
        for plan in _reported(at)
        for own in plan.supported()
    }
    return parts | {"part:comparison": at.path("table", item="comparison")}


@stage(
    makes="report",
    inputs=_report_parts,
    files=lambda _: {"template": str(RESOURCES / "report.html")},
    settings=lambda at: {
        "captions": {name: target.caption for name, target in targets().items()},
        "left_out": {name: why for plan in _reported(at) for name, why in plan.left_out().items()},
        "dataset": at.config.label(at.dataset),
        "simulated": at.origin.is_simulated,
    },
)
def write_report(job: Job) -> None:
    """One self-contained page of every table and figure."""
    page = report(Path(job.input["template"]).read_text("utf-8"), job.each("part"), **job.settings)
    with replacing(job.output["report"]) as temporary:
        temporary.write_text(page, encoding="utf-8")
