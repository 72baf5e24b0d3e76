"""The short names, such as results/table2.csv, and the groups of them that a user asks for."""

import os
from collections.abc import Callable, Iterable
from functools import partial

from twinlight.core.model_files import DESCRIPTION, WEIGHTS, head_file
from twinlight.core.run import EMBEDDINGS, FALCO, MODEL
from twinlight.papers.target import PAPERS, targets
from twinlight.workflow.graph import Graph
from twinlight.workflow.place import Place
from twinlight.workflow.plans.falco import FalcoPlan
from twinlight.workflow.plans.splithalf import SplitHalfPlan, reported_kepler

type Names = Callable[[Place], list[str]]

HELD = "held"
_SAVED = {f"{MODEL}/{WEIGHTS}": "weights", f"{MODEL}/{DESCRIPTION}": "model"}
_CLASSIFIER, _REPORT = str(head_file(MODEL, "classifier")), "report.html"
_SCORES = "classifier.csv"
_DETAILS = "table2_details.csv"  # made with Table 2, and so published with it
_MAIN = _SAVED | {EMBEDDINGS: "embeddings", "dropped.csv": "dropped", "history.csv": "history"}
_HEADS = {"class": "classifier", "logg": "logg", "flare": "flare"}  # by FALCO's task
_FALCO_ONLY = {
    **_SAVED,
    **{str(head_file(MODEL, name)): name for name in _HEADS.values()},
    EMBEDDINGS: "embeddings",
    "dropped.csv": "dropped",
    "logg.csv": "catalogue",
}


def short_names(main: Place) -> dict[str, str]:
    """Each short name's work product, for the dataset now configured."""
    kepler = main.at(dataset=main.config.kepler_dataset, which="all")
    own = _MAIN | {
        _CLASSIFIER: "classifier",
        _SCORES: "classifier_scores",
        _REPORT: "report",
    }
    names = {name: main.path(product) for name, product in own.items()}
    names |= {f"{FALCO}/{name}": kepler.path(f"falco.{own}") for name, own in _FALCO_ONLY.items()}
    names[_DETAILS] = main.path("details", item="table2")
    files = [name for target in targets().values() for name in target.files]
    for name in (*files, *(f"{paper.prefix}comparison.csv" for paper in PAPERS)):
        item, _, suffix = name.rpartition(".")
        place = kepler if item.startswith(f"{FALCO}/") else main
        names[name] = place.path("table" if suffix == "csv" else suffix, item=item)
    return names


def _scored(main: Place) -> list[str]:
    origin = main.origin
    if not (origin.labels or origin.is_simulated or origin.archive or origin.fetch):
        return []
    can_learn = main.facts("split_facts")["classes"] > 1
    return [_CLASSIFIER, _SCORES] * can_learn + ["table2.csv"] * (
        not SplitHalfPlan(main).why_not("table2")
    )


def _falco_plan(main: Place) -> FalcoPlan:
    return FalcoPlan(main.at(dataset=main.config.kepler_dataset))


def _falco_app(main: Place) -> list[str]:
    heads = [str(head_file(MODEL, _HEADS[own])) for own in _falco_plan(main).tasks if own in _HEADS]
    return [f"{FALCO}/{name}" for name in (*_SAVED, EMBEDDINGS, *heads)]


def _falco(main: Place) -> list[str]:
    plan = _falco_plan(main)
    others = ["comparison.csv", "dropped.csv", *["logg.csv"] * ("logg" in plan.tasks)]
    return [*plan.files(), *(f"{FALCO}/{name}" for name in others), *_falco_app(main)]


def _paper(main: Place) -> list[str]:
    falco = _falco(main) if reported_kepler(main) else []
    return [*SplitHalfPlan(main).files(), "comparison.csv", _REPORT, *falco]


def _held(candidates: Iterable[str], possible: Names | None = None) -> Names:
    """Those of some names that are published, and that the dataset still supports."""

    def names(main: Place) -> list[str]:
        there = [name for name in candidates if (main.config.run.published / name).exists()]
        return [name for name in possible(main) if name in there] if possible and there else there

    return names


# Each group is a rule. It comes in parts, so that a dry run can show those that need no facts.
GROUPS: dict[str, tuple[str, list[Names]]] = {
    "main": (
        "The model, the embeddings and, if there are labels, the classifier and Table 2.",
        [lambda _: list(_MAIN), _scored],
    ),
    "all": (
        "`main`, every table and figure that the dataset supports, and the report.",
        [lambda _: list(_MAIN), _scored, _paper],
    ),
    "model": ("The saved model's folder, by its own name.", [lambda _: list(_SAVED)]),
    "falco": ("Every table and figure of the FALCO paper that the dataset supports.", [_falco]),
    "falco_app": ("What `twinlight serve` needs of FALCO, with its heads.", [_falco_app]),
    HELD: (
        "The models that are published already, with their embeddings, heads and Table 2.",
        [
            _held(_MAIN),
            _held([_CLASSIFIER, _SCORES, "table2.csv"], _scored),
            _held([f"{FALCO}/{name}" for name in _FALCO_ONLY], _falco_app),
        ],
    ),
}


def wanted(graph: Graph, words: Iterable[str]) -> list[Callable[[], list[str]]]:
    """The work products behind some targets, in parts that may each wait for a checkpoint."""
    products = short_names(graph.place)
    by_path = {str(graph.run.published / name): path for name, path in products.items()}

    def of_group(names: Names, place: Place) -> list[str]:
        return [products[name] for name in names(place)]

    words = [os.path.normpath(word) for word in words]
    paths = [by_path.get(word, word) for word in words if word in by_path or graph.maker(word)]
    parts = [names for word in words if word in GROUPS for names in GROUPS[word][1]]
    return [lambda: paths, *(partial(of_group, names, graph.place) for names in parts)]
