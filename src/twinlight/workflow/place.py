"""What a stage's declaration may ask about one of its jobs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

from twinlight.papers.falco import variants as falco_variants
from twinlight.papers.splithalf import variants
from twinlight.papers.splithalf.variants import MAIN, PAPER
from twinlight.workflow.config import Config, Dataset, DatasetSettings


def role(product: str) -> str:
    """The name by which a job knows a work product."""
    return product.rpartition(".")[2]


@dataclass(frozen=True)
class Place:
    """A dataset and a variant of its model. `read_facts` may have to wait for a checkpoint."""

    config: Config
    wildcards: Mapping[str, str]
    read_facts: Callable[[str], dict[str, Any]]

    def at(self, **wildcards: str) -> Self:
        return replace(self, wildcards={**self.wildcards, **wildcards})

    @property
    def dataset(self) -> str:
        return self.wildcards["dataset"]

    @property
    def origin(self) -> Dataset:
        return self.config.datasets[self.dataset]

    @property
    def variant(self) -> str:
        return self.wildcards.get("variant", MAIN)

    @cached_property
    def settings(self) -> DatasetSettings:
        if name := self.wildcards.get("gpt"):
            changes = falco_variants.changes(self.config.settings(self.dataset).falco, name)
        else:
            changes = variants.changes(self.variant)
        return self.config.settings(self.dataset, changes)

    def values(self, keys: str) -> dict[str, Any]:
        """Some settings, or groups of them, by their dotted keys."""
        found = {key: reduce(getattr, key.split("."), self.settings) for key in keys.split()}
        return {
            key: value.model_dump() if hasattr(value, "model_dump") else value
            for key, value in found.items()
        }

    def path(self, product: str, **wildcards: str) -> str:
        """Of the main model, unless a wildcard says otherwise."""
        pattern, names = self.config.run.pattern(product), {**self.wildcards, **wildcards}
        if "{gpt}" in pattern and "gpt" not in names:
            names["gpt"] = falco_variants.variant(self.config.settings(names["dataset"]).falco)
        if product in ("clean", "dropped"):
            names["variant"] = self.at(**wildcards).cleaning_variant
        return pattern.format_map({"variant": MAIN} | names)

    def paths(self, products: str, **wildcards: str) -> dict[str, str]:
        return {role(product): self.path(product, **wildcards) for product in products.split()}

    def facts(self, product: str = "facts", **wildcards: str) -> dict[str, Any]:
        return self.read_facts(self.path(product, **wildcards))

    @property
    def cleaning_variant(self) -> str:
        """The variant whose clean curves this one shares."""
        if self.variant.startswith("band-"):
            return self.variant
        return MAIN if self.settings.recipe == self.at(variant=MAIN).settings.recipe else PAPER

    def canonical(self, variant: str) -> str:
        """`main` for a variant that changes nothing, so that it needs no jobs of its own."""
        own, main = (self.at(variant=name).settings for name in (variant, MAIN))
        parts = [(one.of_model(), one.of_cleaning()) for one in (own, main)]
        return MAIN if parts[0] == parts[1] else variant
