"""The families of models. A new one is a folder with an `encoder.py`, and a line here."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import create_model

from twinlight.core.files import AnyPath
from twinlight.core.model_files import DESCRIPTION, WEIGHTS
from twinlight.core.settings import Settings, checked, only_known
from twinlight.curves.settings import PreprocessSettings
from twinlight.models.encoder import Encoder, understood
from twinlight.models.saved import read_model

_CLASSES = (
    "splithalf.encoder.SplitHalfEncoder",
    "folded.encoder.FoldedEncoder",
    "falco.encoder.FalcoEncoder",
    "sky.encoder.SkyEncoder",
)
OWN_DATA_RECIPE = "best"


_TYPES: list[type[Encoder]] = [resolve_name(f"{__package__}.{name}") for name in _CLASSES]
FAMILIES = {family.recipe: family for family in _TYPES}


def open_model(folder: AnyPath) -> Encoder:
    """A saved model of any family, from its folder or either of its files."""
    folder = Path(folder).parent if Path(folder).name in (WEIGHTS, DESCRIPTION) else Path(folder)
    weights, description = read_model(folder)
    with understood(folder):
        # Release 0.1.0 gave FALCO's coding as its recipe.
        family = FAMILIES.get(description["recipe"]) or FAMILIES[description["family"]]
    return family.restore(weights, description, folder)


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
