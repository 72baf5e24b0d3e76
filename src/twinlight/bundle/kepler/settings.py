"""The settings of the target `kepler`."""

from pydantic import Field

from twinlight.core.settings import Settings


class KeplerHeadSettings(Settings):
    views: int = Field(12, ge=1, le=256)
    epochs: int = Field(15, ge=1)
