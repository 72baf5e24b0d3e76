"""The files behind each table and figure of the FALCO paper."""

from typing import ClassVar

from twinlight.papers.falco.variants import variant
from twinlight.papers.target import FALCO
from twinlight.workflow.plans.base import Files, Plan, Unsupported

_TASKS = {
    "class": "stars of two or more classes",
    "audenaert": "stars of two or more of Audenaert et al.'s classes",
    "logg": "stars with a log g",
    "flare": "flare stars, from the setting flares",
}


class FalcoPlan(Plan):
    """A need that is not named here is FALCO's work product of that name."""

    paper = FALCO
    described: ClassVar = {
        "class": "classes",
        "audenaert": "classes",
        "logg": "log g",
        "any_task": "classes or log g",
        **dict.fromkeys(("flare", "flare_counts", "flare_predictions"), "flares"),
        **dict.fromkeys(("sizes", "histories"), "a model for each size"),
        "windows": "a model for each length and size",
        "large": "the Large model, if it is among the sizes",
        "patches": "1 more model",
    }

    @property
    def tasks(self) -> list[str]:
        """The downstream tasks that there are enough labels for."""
        tasks, forecasts = self.place.facts("falco.facts")["tasks"], self._forecasts
        return [own for own in tasks if forecasts or own != "flare"]

    @property
    def _forecasts(self) -> bool:
        return self.place.settings.falco.network.forecasts

    def _each(self, key: str, names: dict[str, str], product: str = "falco.predictions") -> Files:
        return {f"{key}:{row}": self.place.path(product, gpt=name) for row, name in names.items()}

    def _files(self, need: str) -> Files:
        settings = self.place.settings.falco
        sweeps, task = settings.sweeps, "flare" if need.startswith("flare_") else need
        if task in ("flare", "next_value", "patches") and not self._forecasts:
            raise Unsupported("it needs falco.network.coding to be values or steps")
        if task in _TASKS and task not in self.tasks:
            raise Unsupported(f"it needs about 25 or more {_TASKS[task]}")
        sizes: dict[str, str] = {size: variant(settings, size=size) for size in sweeps.sizes}
        match need:
            case "any_task" if not {"class", "logg"} & set(self.tasks):
                raise Unsupported("it needs about 25 or more stars with a class or a log g")
            case "any_task" | "class" | "audenaert" | "logg" | "flare":
                return {}
            case "large":
                is_swept = "large" in sizes
                gpt = sizes["large"] if is_swept else variant(settings)
                return self.place.paths("falco.predictions", gpt=gpt)
            case "sizes":
                return self._each(need, sizes)
            case "histories":
                return self._each(need, sizes, "falco.history")
            case "windows":
                names = {
                    f"{size} {window}": variant(settings, size=size, window=window)
                    for size in sweeps.window_sizes
                    for window in sorted(sweeps.windows)
                }
                return self._each(need, names)
            case "patches":
                patches = 1, sweeps.patch
                return self._each(need, {str(own): variant(settings, patch=own) for own in patches})
        return self.place.paths(f"falco.{need}")
