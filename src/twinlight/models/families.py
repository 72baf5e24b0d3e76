"""The families of models. A new one is a folder with an `encoder.py`, and a line here."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import create_model

from twinlight.core.errors import TwinlightError
from twinlight.core.settings import Settings, checked, merged, only_known
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.encoder import Encoder, understood
from twinlight.models.location import model_folder
from twinlight.models.saved import read_description, read_model

_CLASSES = (
    "splithalf.encoder.SplitHalfEncoder",
    "folded.encoder.FoldedEncoder",
    "falco.encoder.FalcoEncoder",
    "sky.encoder.SkyEncoder",
)
OWN_DATA_RECIPE = "best"


_TYPES: list[type[Encoder]] = [resolve_name(f"{__package__}.{name}") for name in _CLASSES]
FAMILIES = {family.recipe: family for family in _TYPES}


def _family_of(description: dict[str, Any]) -> type[Encoder]:
    """Release 0.1.0 gave FALCO's coding as its recipe."""
    return FAMILIES.get(description["recipe"]) or FAMILIES[description["family"]]


def open_model(folder: Path) -> Encoder:
    """A saved model of any family."""
    weights, description = read_model(folder)
    with understood(folder):
        family = _family_of(description)
    return family.restore(weights, description, folder)


def _as_it_was(folder: Path) -> dict[str, Any]:
    """A model's recipe and those settings that are not of its training."""
    description = read_description(folder)
    with understood(folder):
        family = _family_of(description)
        own = only_known(family.settings_type, family.stored_settings(description))
    own.pop("train", None)
    return {"recipe": family.recipe} | ({family.section: own} if family.section else own)


def with_start(given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings, over those of any model that they `start` from."""
    family = FAMILIES.get(str(given.get("recipe")))
    if not (start := given.get("start") or (family and family.default_start)):
        return dict(given)
    own = _as_it_was(model_folder(str(start)).absolute())
    if given.get("recipe", own["recipe"]) != own["recipe"]:
        raise TwinlightError(
            f"The model {start} is of recipe {own['recipe']}, so recipe {given['recipe']} cannot "
            "start from it. Leave out one of the settings recipe and start."
        )
    return merged(own, given) | {"start": str(start)}


def _every_familys_settings() -> type[Settings]:
    """Where two families have a group of one name, the first's must have all the keys."""
    fields: dict[str, Any] = {"recipe": (Literal[tuple(FAMILIES)], next(iter(FAMILIES)))}
    for family in FAMILIES.values():
        if family.section:
            own: dict[str, Any] = {}
            if family.cleaning_key != "preprocess":
                own[family.cleaning_key] = family.cleaning_type, family.cleaning_type()
            section = create_model(family.section, __base__=family.settings_type, **own)
            fields[family.section] = section, section()
    bases = tuple(own.settings_type for own in FAMILIES.values() if not own.section)
    return create_model("EveryFamilysSettings", __base__=bases, **fields)


class RecipeSettings(_every_familys_settings()):  # type: ignore[misc]
    """The keys of every family. The one that `recipe` names takes its own, with its defaults."""

    start: str | None = None
    keep_flagged: bool | None = None
    preprocess: PreprocessSettings = PreprocessSettings()

    @property
    def keeps_flagged_rows(self) -> bool:
        return self.family.keeps_flagged if self.keep_flagged is None else self.keep_flagged

    @property
    def family(self) -> type[Encoder]:
        return FAMILIES[self.recipe]

    @property
    def sees_every_band(self) -> bool:
        return self.family.pools_bands and self.preprocess.band is None

    def _given(self) -> dict[str, Any]:
        given, section = self.model_dump(exclude_unset=True), self.family.section
        return dict(given.get(section, {})) if section else given

    def of_model(self) -> Any:
        kind = self.family.settings_type
        return checked(kind, only_known(kind, self._given()), self.family.section)

    def of_cleaning(self) -> Any:
        key = self.family.cleaning_key
        given = self._given().get(key) or self.model_dump(exclude_unset=True).get(key, {})
        return self.family.cleaning_type(**given)
