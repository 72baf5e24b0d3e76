"""Opening a saved model of either family."""

from pathlib import Path

from twinlight.falco.model import FAMILY, FalcoModel
from twinlight.files import AnyPath
from twinlight.pipeline.project import RESOURCES
from twinlight.splithalf.model import SplitHalfModel
from twinlight.training.saved import DESCRIPTION, open_model

Model = SplitHalfModel | FalcoModel
DEFAULT_MODEL = RESOURCES / "models" / "catalina"


def load(folder: AnyPath) -> Model:
    """Open a saved model: its folder, the folder of a `twinlight run`, or `catalina`."""

    def restore(weights: dict, description: dict) -> Model:
        family = FalcoModel if description["family"] == FAMILY else SplitHalfModel
        return family.restore(weights, description)

    if not Path(folder, DESCRIPTION).exists():
        if str(folder).casefold() == DEFAULT_MODEL.name:
            folder = DEFAULT_MODEL
        elif Path(folder, "model", DESCRIPTION).exists():
            folder = Path(folder, "model")
    return open_model(folder, restore)
