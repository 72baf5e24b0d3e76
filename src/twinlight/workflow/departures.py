"""The settings in which a table's row departs from its paper.

No row lists them. Each setting that is not the paper's is put back in turn, and it is a departure
if that changes anything that the row is made from.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any

from twinlight.core.digests import digest
from twinlight.core.errors import TwinlightError
from twinlight.core.settings import Settings, merged
from twinlight.papers.target import FALCO, targets
from twinlight.workflow.config import Config, check_config
from twinlight.workflow.graph import Graph, Step
from twinlight.workflow.place import Place
from twinlight.workflow.plans.base import Unsupported
from twinlight.workflow.plans.choose import plan_of

type Facts = Callable[[str], dict[str, Any]]

OTHER_ROWS = ""  # in place of a row's name
# A default is the paper's value, but for these, whose defaults ask less of a machine.
_PAPERS = {"falco.network.size": "xlarge", "*.kepler.quarters": tuple(range(18))}
_AS_THE_DEFAULT = {"preprocess.band": "r"}
# These give another draw of the same experiment, another route to the same data, or the same sums.
FREE = (
    *("*.seed", "*.catalogue.version", "archives.sources_per_job", "periodogram.engine"),
    *(f"archives.label_tables.*.{key}" for key in ("vizier", "url", "member", "rows")),
    *(f"falco.train.{key}" for key in ("accumulation", "checkpoint_activations", "precision")),
)
_NOT_SETTINGS = {"defaults", "simbad", "kepler_sample", "period_sample", "yso_sample"}


def _changed(group: Settings, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each key whose value is not the paper's, with both. An address has no default."""
    for name, field in type(group).model_fields.items():
        key, value = prefix + name, getattr(group, name)
        if prefix.startswith("datasets.") and name in _NOT_SETTINGS:
            continue
        if isinstance(value, Settings):
            yield from _changed(value, f"{key}.")
        elif name == "label_tables":
            for table, own in value.items():
                yield from _changed(own, f"{key}.{table}.")
        elif not field.is_required() and not any(fnmatchcase(key, own) for own in FREE):
            given = (own for pattern, own in _PAPERS.items() if fnmatchcase(key, pattern))
            papers = next(given, field.default)
            if value not in (papers, _AS_THE_DEFAULT.get(key, papers)):
                yield key, value, papers


class _Recipes:
    """Digests of how work products are made, which unlike keys leave out contents and places."""

    def __init__(self, config: Config, read_facts: Facts) -> None:
        # One shard stands for all, so there is no download's plan to wait for.
        self.graph = Graph(
            config, lambda path: {"shards": 1} if path in self._plans else read_facts(path)
        )
        self._plans = {
            self.graph.place.path("download.plan", dataset=name) for name in config.datasets
        }
        self._of_step: dict[Step, str] = {}

    def _of(self, path: str) -> str:
        step = self.graph.maker(path)
        assert step
        if step not in self._of_step:
            inputs = {name: self._of(own) for name, own in step.inputs.items()}
            parts = step.stage.name, step.settings, step.files, repr(step.code), inputs
            self._of_step[step] = digest(json.dumps(parts))
        return self._of_step[step]

    def inputs(self, dataset: str, item: str) -> dict[str, str]:
        return plan_of(self.graph.place.at(dataset=dataset, item=item)).inputs(item)

    def of_table(self, dataset: str, item: str) -> dict[str, Any]:
        """Each input's digest, and each setting that the table reads itself."""
        settings = self.graph.place.at(dataset=dataset).values(targets()[item].settings)
        return settings | {key: self._of(path) for key, path in self.inputs(dataset, item).items()}


def keys_of_row(keys: Mapping[str, Any], row: str) -> list[str]:
    """A sweep's row is made from its own files, `<need>:<row>`. Other rows are made from all."""
    own = [key for key in keys if key.partition(":")[2] in ("", row)]
    return own if row else list(keys)


def rows_of(keys: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys([OTHER_ROWS, *(key.partition(":")[2] for key in keys)]))


class Departures:
    """Of one dataset's tables."""

    def __init__(self, config: Config, dataset: str, read_facts: Facts) -> None:
        self.config, self.dataset, self.read_facts = config, dataset, read_facts
        self.ours = _Recipes(config, read_facts)

    @cached_property
    def _put_back(self) -> dict[str, _Recipes | None]:
        """For each `key=value`, the workflow with the paper's value; None if there can be none."""
        config, origin = self.config, self.config.datasets[self.dataset]
        changed = [*_changed(config.settings(self.dataset))]
        if origin.archive:
            changed += [*_changed(origin, f"datasets.{self.dataset}.")]
            changed += [*_changed(config.archives, "archives.")]
            changed += [("limit", config.limit, None)] * bool(config.limit)
        given, found = config.model_dump(exclude_unset=True), dict[str, _Recipes | None]()
        for key, value, papers in changed:
            shown = value if isinstance(value, str) else json.dumps(value)
            name = f"{key.removeprefix(f'datasets.{self.dataset}.')}={shown}"
            try:
                found[name] = _Recipes(check_config(merged(given, {key: papers})), self.read_facts)
            except TwinlightError:
                found[name] = None
        return found

    def _of_table(self, recipes: _Recipes | None, item: str) -> dict[str, Any]:
        try:
            return recipes.of_table(self.dataset, item) if recipes else {}
        except TwinlightError, Unsupported:
            return {}

    def by_row(self, item: str) -> dict[str, list[str]]:
        ours, origin = self.ours.of_table(self.dataset, item), self.config.datasets[self.dataset]
        is_papers = origin.kepler if targets()[item].paper == FALCO else origin.ztf
        found = {row: [f"dataset={self.dataset}"] * (not is_papers) for row in rows_of(ours)}
        for name, recipes in self._put_back.items():
            papers = self._of_table(recipes, item)
            for row, names in found.items():
                keys = keys_of_row(ours, row) if row else [*ours, *papers]
                names += [name] * any(ours.get(key) != papers.get(key) for key in keys)
        return found

    def behind(self, item: str) -> dict[str, list[Step]]:
        """The steps that each row is made by."""
        inputs, graph = self.ours.inputs(self.dataset, item), self.ours.graph
        return {
            row: list(graph.upstream(inputs[key] for key in keys_of_row(inputs, row)))
            for row in rows_of(inputs)
        }


@lru_cache(8)
def _shared(config: str, dataset: str, read_facts: Facts) -> Departures:
    return Departures(Config.model_validate_json(config), dataset, read_facts)


def departures_at(place: Place) -> Departures:
    """One for all of a dataset's tables, since most of their steps are the same."""
    config = place.config.model_dump_json(exclude_unset=True)
    return _shared(config, place.dataset, place.read_facts)
