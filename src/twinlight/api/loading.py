"""Opening a saved model, however the user names it."""

from pathlib import Path

from twinlight.core.files import AnyPath
from twinlight.core.model_files import DESCRIPTION
from twinlight.core.project import RESOURCES
from twinlight.core.run import Run
from twinlight.models.encoder import Encoder
from twinlight.models.families import open_model

DEFAULT_MODEL = RESOURCES / "models" / "catalina"


def load(folder: AnyPath) -> Encoder:
    """Open a saved model.

    Parameters
    ----------
    folder
        The model's folder, the folder of a `twinlight run`, or `catalina`, which is bundled.
    """
    if Path(folder).is_file() or Path(folder, DESCRIPTION).exists():
        return open_model(folder)
    if str(folder).casefold() == DEFAULT_MODEL.name:
        return open_model(DEFAULT_MODEL)
    return open_model(run.model if (run := Run.find(folder)) else folder)
