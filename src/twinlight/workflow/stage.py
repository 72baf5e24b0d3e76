"""`Stage`: a function of the workflow, with all that its result depends on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from twinlight.workflow.config import Config
from twinlight.workflow.job import Job
from twinlight.workflow.place import Place

type Work = Callable[[Job], None]
type Choices = Callable[[Config], Iterable[str]]


@dataclass(frozen=True)
class Stage:
    """Where `inputs` or `settings` is a string, it lists work products or dotted keys."""

    name: str
    work: Work
    makes: str  # work products, as `Run` names them
    inputs: str | Callable[[Place], Mapping[str, str]] = ""
    settings: str | Callable[[Place], Mapping[str, Any]] = ""
    # The user's files: the path of one, or a list of places whose files' names matter too.
    files: Callable[[Place], Mapping[str, str | list[str] | None]] = lambda _: {}
    code: Callable[[Place], Any] | None = None  # the class or function that `work` is to use
    only: Mapping[str, Choices] = field(default_factory=dict)  # the values of some wildcards
    is_checkpoint: bool = False  # its facts decide which jobs follow
    is_bulky: bool = False  # so the store keeps only its latest result
    downloads: bool = False
    all_cores: bool = False
    gpu: Callable[[Place], bool] = lambda _: False  # whether it can use one
    in_ranks: Callable[[Place], bool] = lambda _: False
    mem_mb: int | None = None
    minutes: int | None = None


_DECLARED: dict[str, Stage] = {}


def stage(**details: Any) -> Callable[[Work], Work]:
    """Declare a stage, which is named after its function."""

    def add(work: Work) -> Work:
        _DECLARED[work.__name__] = Stage(work.__name__, work, **details)
        return work

    return add


def datasets_with(*keys: str) -> dict[str, Choices]:
    """For `only`: the datasets that set any of `keys`."""
    return {
        "dataset": lambda config: [
            name for name, own in config.datasets.items() if any(getattr(own, key) for key in keys)
        ]
    }


@cache
def stages() -> dict[str, Stage]:
    package = import_module(f"{__package__}.stages")
    for module in iter_modules(package.__path__, f"{package.__name__}."):
        import_module(module.name)
    return _DECLARED
