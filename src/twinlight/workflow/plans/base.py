"""Which files each table and figure is made from, or why a dataset cannot support it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from twinlight.papers.target import Paper, Target, targets
from twinlight.workflow.place import Place

type Files = dict[str, str]


class Unsupported(Exception):
    """Says what the dataset lacks."""


@dataclass(frozen=True)
class Plan(ABC):
    paper: ClassVar[Paper]
    described: ClassVar[dict[str, str]]  # for the manual: what a need asks of the user
    place: Place

    @abstractmethod
    def _files(self, need: str) -> Files:
        """The files for one of a target's `needs`. Raises `Unsupported` if there can be none."""

    def _check_offer(self, target: Target) -> None:  # noqa: B027 (most papers have none)
        """A further test for `all`, which a target that is asked for by name need not wait for."""

    def source_of(self, name: str) -> str:
        """The dataset that a target describes, which may be one of the samples."""
        return self.place.dataset

    def inputs(self, name: str) -> Files:
        """Raises `Unsupported`."""
        files: Files = {}
        for needed in targets()[name].classes:
            if needed not in self.place.facts()["classes"]:
                raise Unsupported(f"it needs sources of class {needed}")
        for need in targets()[name].needs.split():
            try:
                files |= self._files(need.removesuffix("?"))
            except Unsupported:
                if not need.endswith("?"):
                    raise
        return files

    def why_not(self, name: str) -> str:
        """'' if the dataset supports the target."""
        try:
            self.inputs(name)
            self._check_offer(targets()[name])
        except Unsupported as reason:
            return str(reason)
        return ""

    def _reasons(self) -> dict[str, str]:
        own = (own for own in targets().values() if own.paper == self.paper and own.in_all)
        return {target.name: self.why_not(target.name) for target in own}

    def supported(self) -> list[Target]:
        """Those that `all` makes."""
        return [targets()[name] for name, reason in self._reasons().items() if not reason]

    def files(self) -> list[str]:
        return [name for target in self.supported() for name in target.files]

    def left_out(self) -> dict[str, str]:
        return {name: reason for name, reason in self._reasons().items() if reason}
