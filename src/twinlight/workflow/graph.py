"""Which job makes each work product, from what, and whether it is up to date.

A job's key is a digest of its inputs' contents, the settings that it reads and its code. Each work
product has a receipt with the key that made it. Dates play no part.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from twinlight.core.code import code_digest
from twinlight.core.digests import FileDigests, digest
from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json
from twinlight.io.listing import list_files
from twinlight.papers.falco.variants import PATTERN as GPT_PATTERN
from twinlight.papers.splithalf.variants import PATTERN as VARIANT_PATTERN
from twinlight.workflow.config import Config
from twinlight.workflow.place import Place, role
from twinlight.workflow.stage import Stage, stages

_WILDCARDS = {
    "variant": VARIANT_PATTERN,
    "gpt": GPT_PATTERN,
    "shard": r"\d+",
    "part": r"\d+-of-\d+",
    "which": "tasks|all",
}


class NotYet(Exception):
    """The facts in this file must be found first."""


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


@dataclass(frozen=True, eq=False)
class Step:
    """A stage at one place: a job to be."""

    stage: Stage
    place: Place
    digests: FileDigests

    @cached_property
    def outputs(self) -> dict[str, str]:
        patterns = {
            role(own): self.place.config.run.pattern(own) for own in self.stage.makes.split()
        }
        return {name: own.format_map(self.place.wildcards) for name, own in patterns.items()}

    @cached_property
    def inputs(self) -> dict[str, str]:
        given = self.stage.inputs
        return self.place.paths(given) if isinstance(given, str) else dict(given(self.place))

    @cached_property
    def settings(self) -> dict[str, Any]:
        given = self.stage.settings
        return self.place.values(given) if isinstance(given, str) else dict(given(self.place))

    @cached_property
    def files(self) -> dict[str, str | list[str]]:
        return {name: own for name, own in self.stage.files(self.place).items() if own}

    @property
    def code(self) -> Any:
        return self.stage.code and self.stage.code(self.place)

    def _file_digest(self, given: str | list[str]) -> str:
        try:
            if isinstance(given, str):
                return self.digests.of_inputs({"": Path(given).expanduser()})
            return self.digests.of_inputs({str(own): own for at in given for own in list_files(at)})
        except TwinlightError, OSError:
            return ""  # the job will say what is wrong

    def key(self, of_product: Callable[[Path], str] | None = None) -> str:
        """Of the inputs as they are now, or as `of_product` expects them to be."""
        of_product = of_product or self.digests.of_product
        parts = (
            {name: of_product(Path(path)) for name, path in self.inputs.items()},
            {name: self._file_digest(given) for name, given in self.files.items()},
            self.settings,
            code_digest(self.stage.work, *filter(None, [self.code])),
        )
        return digest(json.dumps(parts))

    def is_done(self) -> bool:
        """Whether its outputs are what its inputs, as they are now, would give."""
        receipts = {path: self.place.config.run.receipt(path) for path in self.outputs.values()}
        try:
            key = all(receipts.values()) and self.key()
            return bool(key) and all(
                receipt == {"key": key, "digest": self.digests.of_product(Path(path))}
                for path, receipt in receipts.items()
            )
        except FileNotFoundError:
            return False


class Graph:
    """By default it reads a checkpoint's facts only if they are up to date, or raises `NotYet`."""

    def __init__(
        self, config: Config, read_facts: Callable[[str], dict[str, Any]] | None = None
    ) -> None:
        self.config, self.run = config, config.run
        self.digests = FileDigests(self.run.store / "digests")
        self.place = Place(config, {"dataset": config.dataset}, read_facts or self._current_facts)
        self._steps: dict[tuple[Any, ...], Step] = {}
        self._current: dict[Step, bool] = {}

    def _current_facts(self, path: str) -> dict[str, Any]:
        if not self.is_current(path):
            raise NotYet(path)
        return dict(read_json(path))

    def constraints(self, stage: Stage) -> dict[str, str]:
        """A regular expression for each wildcard of a stage."""
        choices = {"dataset": _any_of(self.config.datasets)} | _WILDCARDS
        choices |= {name: _any_of(own(self.config)) for name, own in stage.only.items()}
        first = self.run.pattern(stage.makes.split()[0])
        return {name: choices[name] for name in re.findall(r"\{(\w+)\}", first)}

    @cached_property
    def _makers(self) -> list[tuple[re.Pattern[str], Stage]]:
        makers = []
        for stage in stages().values():
            groups = {name: f"(?P<{name}>{own})" for name, own in self.constraints(stage).items()}
            for pattern in map(self.run.pattern, stage.makes.split()):
                parts = re.split(r"\{(\w+)\}", pattern)
                text = (groups[own] if n % 2 else re.escape(own) for n, own in enumerate(parts))
                makers.append((re.compile("".join(text)), stage))
        return makers

    def step(self, name: str, wildcards: Mapping[str, str]) -> Step:
        if (key := (name, *sorted(wildcards.items()))) not in self._steps:
            place = Place(self.config, dict(wildcards), self.place.read_facts)
            self._steps[key] = Step(stages()[name], place, self.digests)
        return self._steps[key]

    def maker(self, path: str) -> Step | None:
        for pattern, stage in self._makers:
            if found := pattern.fullmatch(path):
                return self.step(stage.name, found.groupdict())
        return None

    def is_current(self, path: str) -> bool:
        """Whether a work product, and all that it was made from, follow from the config."""
        if not (self.run.receipt(path) and (step := self.maker(path))):
            return False
        if step not in self._current:
            try:
                self._current[step] = (
                    all(map(self.is_current, step.inputs.values())) and step.is_done()
                )
            except NotYet, TwinlightError:  # the second, of a variant that is now impossible
                self._current[step] = False
        return self._current[step]

    def upstream(self, paths: Iterable[str], seen: set[Step] | None = None) -> Iterator[Step]:
        """The steps behind some products, each after its inputs' and as far as they are known."""
        seen = set() if seen is None else seen
        for step in map(self.maker, paths):
            if step and step not in seen:
                seen.add(step)
                try:
                    needed = list(step.inputs.values())
                except NotYet as waiting:
                    yield from self.upstream(waiting.args, seen)
                else:
                    yield from self.upstream(needed, seen)
                    yield step
