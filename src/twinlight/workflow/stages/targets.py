"""Both papers' tables and figures, the comparison with their published values, and the report."""

from pathlib import Path
from typing import Any

lazy import pandas as pd

from twinlight.core.errors import TwinlightError
from twinlight.core.files import replacing
from twinlight.core.project import RESOURCES
from twinlight.papers.target import FALCO, PAPERS, targets
from twinlight.workflow.departures import OTHER_ROWS, departures_at
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place
from twinlight.workflow.plans.base import Plan, Unsupported
from twinlight.workflow.plans.choose import plan_of
from twinlight.workflow.plans.falco import FalcoPlan
from twinlight.workflow.plans.splithalf import SplitHalfPlan, reported_kepler
from twinlight.workflow.stage import stage
lazy from twinlight.io.writing import write_csv, write_parquet
lazy from twinlight.papers import shortfalls
lazy from twinlight.papers.comparison import compare
lazy from twinlight.papers.inputs import Inputs
lazy from twinlight.papers.panels import draw
lazy from twinlight.papers.report import report

_SHOW_SHORTFALLS = {
    "split_sources": {"split"},
    "split_stars": {"stars"},
    "prepare_quarters": {"segments"},
    "finish_falco": {"history"},
}


def _files_or_reason(at: Place) -> tuple[dict[str, str], str]:
    """No files for an unsupported target, so that its job can say why at once."""
    try:
        return plan_of(at).inputs(at.wildcards["item"]), ""
    except Unsupported as reason:
        return {}, str(reason)


def _target_settings(at: Place) -> dict[str, Any]:
    name = at.wildcards["item"]
    label = at.config.label(plan_of(at).source_of(name))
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


def _evidence(at: Place) -> dict[str, dict[str, str]]:
    """For each row, the work products that show whether its data and training fell short."""
    if _files_or_reason(at)[1]:
        return {}
    kinds = {"history"} | ({"split", "stars", "segments"} if at.origin.archive else set())
    return {
        row: {
            f"evidence:{kind} {step.place.wildcards.get('gpt', '')}".strip(): path
            for step in steps
            if step.stage.name in _SHOW_SHORTFALLS and step.place.dataset == at.dataset
            for kind, path in step.outputs.items()
            if kind in kinds & _SHOW_SHORTFALLS[step.stage.name]
        }
        for row, steps in departures_at(at).behind(at.wildcards["item"]).items()
    }


def _table_settings(at: Place) -> dict[str, Any]:
    if (own := _target_settings(at))["why_not"]:
        return own
    evidence = {row: list(files) for row, files in _evidence(at).items()}
    return own | {"departures": departures_at(at).by_row(own["item"]), "evidence": evidence}


def _shortfalls(job: Job, key: str) -> list[str]:
    kind, _, model = key.removeprefix("evidence:").partition(" ")
    if kind == "history":
        return shortfalls.early_stop(pd.read_csv(job.input[key]), model)
    if kind == "segments":
        return shortfalls.fewer_quarters(job.table(key))
    table, published = job.table(key), pd.read_csv(job.input["published"], dtype=str)
    if kind == "stars":
        return shortfalls.missing_classes(published, "falco/table2", table["class"])
    return shortfalls.missing_classes(published, "table1", table["class"][table["split"] != ""])


@stage(
    makes="table cells details",
    files=lambda at: {"published": str(plan_of(at).paper.published) if at.origin.archive else None},
    **_of_kind("table")
    | {
        "inputs": lambda at: _files_or_reason(at)[0] | _evidence(at).get(OTHER_ROWS, {}),
        "settings": _table_settings,
    },
)
def make_table(job: Job) -> None:
    """One table of either paper; and its cells, with their intervals and departures."""
    inputs = _inputs(job)
    by_row, evidence = job.settings["departures"], job.settings["evidence"]
    found = {key: _shortfalls(job, key) for key in evidence[OTHER_ROWS]}

    def departures(row: str) -> str:
        row = row if row in by_row else OTHER_ROWS
        return "; ".join([*by_row[row], *(own for key in evidence[row] for own in found[key])])

    cells = job.code(inputs)
    long = cells.long(job.settings["item"], inputs.dataset, departures)
    write_csv(cells.wide(inputs.dataset), job.output["table"])
    write_parquet(long, job.output["cells"])
    write_csv(long.drop(columns="item").round(4), job.output["details"])


@stage(makes="png pdf", **_of_kind("figure"))
def draw_figure(job: Job) -> None:
    """One figure of either paper."""
    draw(job.code, _inputs(job), job.output.values())


def _compared(at: Place) -> dict[str, str]:
    plan = plan_of(at)
    names = [target.name for target in plan.supported() if target.kind == "table"]
    files = {f"cells:{name}": at.path("cells", item=name) for name in names}
    for kepler in reported_kepler(at) if plan.paper != FALCO else ():
        files["others:falco"] = kepler.path("table", item=f"{FALCO.prefix}comparison")
    return files


@stage(
    makes="table",
    inputs=_compared,
    files=lambda at: {"published": str(plan_of(at).paper.published)},
    settings=lambda at: {"label": at.config.label(at.dataset)},
    only={"item": lambda _: [f"{paper.prefix}comparison" for paper in PAPERS]},
)
def compare_with_paper(job: Job) -> None:
    """Each published value beside ours."""
    published = pd.read_csv(job.input["published"], dtype=str)
    ours = pd.concat(map(pd.read_parquet, job.each("cells").values()))
    rows = compare(published, ours, job.settings["label"])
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
