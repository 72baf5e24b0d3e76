"""FALCO's sweeps. A variant is named by its size, window and patch, so that twins train once."""

from typing import Any

from twinlight.models.falco.settings import SHAPES, FalcoSettings

PATTERN = rf"(?:{'|'.join(SHAPES)})-\d+-patch\d+"


def variant(settings: FalcoSettings, **changed: object) -> str:
    return "{size}-{window}-patch{patch}".format(**settings.network.model_dump() | changed)


def changes(settings: FalcoSettings, name: str) -> dict[str, Any]:
    """The settings that a variant overrides."""
    size, window, patch = name.replace("patch", "").split("-")
    own = {"recipe": "falco", "falco.network": {"size": size, "window": window, "patch": patch}}
    if settings.embed.layer:  # as deep in proportion
        share = settings.embed.layer / SHAPES[settings.network.size].depth
        depth = next(shape.depth for key, shape in SHAPES.items() if key == size)
        return own | {"falco.embed.layer": max(round(share * depth), 1)}
    return own
