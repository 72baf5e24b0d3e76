"""Saying what a run will do, before it starts."""

from collections.abc import Iterable
from pathlib import Path

from twinlight.workflow.graph import Graph, NotYet, Step
from twinlight.workflow.names import wanted
from twinlight.workflow.store import stored


def _listed(steps: Iterable[Step]) -> str:
    return ", ".join(dict.fromkeys(step.stage.name for step in steps))


def forecast(graph: Graph, targets: Iterable[str]) -> str:
    """Which stages must run, and which may, once their inputs are known."""
    paths, is_whole = list[str](), True
    for part in wanted(graph, targets):
        try:
            paths += part()
        except NotYet as waiting:
            paths, is_whole = [*paths, *waiting.args], False
    expected: dict[Path, str] = {}  # the digests of the products that need no work
    must, may = list[Step](), list[Step]()
    for step in graph.upstream(paths):
        if not all(Path(path) in expected for path in step.inputs.values()):
            may.append(step)
        elif graph.is_current(next(iter(step.outputs.values()))):
            expected |= {
                Path(own): graph.run.receipt(own)["digest"] for own in step.outputs.values()
            }
        elif digests := stored(step, step.key(expected.__getitem__)):
            expected |= {Path(path): digests[name] for name, path in step.outputs.items()}
        else:
            must.append(step)
    if not must:
        return f"No stage has to be redone{'' if is_whole else ', as far as is known yet'}."
    then = (
        f" Then, where that changes their inputs: {_listed(may)}, and what follows." if may else ""
    )
    return f"To do: {_listed(must)}.{then}"
