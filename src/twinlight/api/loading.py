"""Opening a saved model, however the user names it."""

from twinlight.core.files import AnyPath
from twinlight.models.encoder import Encoder
from twinlight.models.families import open_model
from twinlight.models.location import model_folder


def load(folder: AnyPath) -> Encoder:
    """Open a saved model.

    Parameters
    ----------
    folder
        The model's folder, the folder of a `twinlight run`, or one of the bundled `sky`,
        `kepler` and `catalina`.
    """
    return open_model(model_folder(folder))
