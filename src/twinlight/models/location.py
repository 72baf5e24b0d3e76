"""Where a model is, however the user names it."""

from pathlib import Path

from twinlight.core.files import AnyPath
from twinlight.core.model_files import DESCRIPTION, WEIGHTS
from twinlight.core.project import RESOURCES
from twinlight.core.run import Run

BUNDLED = {name: RESOURCES / "models" / name for name in ("sky", "kepler", "catalina")}
DEFAULT_MODEL, SPACE_MODEL, FIRST_MODEL = BUNDLED.values()


def model_folder(name: AnyPath) -> Path:
    """From its folder or either of its files, the folder of a run, or a bundled model's name."""
    place = Path(name).expanduser()
    if place.name in (WEIGHTS, DESCRIPTION):
        return place.parent
    if place.is_file() or (place / DESCRIPTION).exists():
        return place
    # Release 0.1.0 knew only `catalina`, so a run's folder named like another is still the run.
    run, bundled = Run.find(place), BUNDLED.get(str(name).casefold())
    return run.model if run and bundled != FIRST_MODEL else bundled or place
