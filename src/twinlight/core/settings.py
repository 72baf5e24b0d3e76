"""The base of every group of settings. Each group lives beside the stage that it controls."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
lazy import yaml

from twinlight.core.errors import TwinlightError


class Settings(BaseModel):
    """Frozen settings that refuse unknown keys and impossible values."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,  # a command uses few of them
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_yes_for_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if isinstance(value, bool) and field.annotation not in (bool, bool | None):
            raise ValueError("this is not a true-or-false setting")
        return value


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with nested `overrides`, whose keys may be dotted: `{"train.epochs": 3}`."""
    result = dict(base)
    for dotted, value in overrides.items():
        key, _, rest = str(dotted).partition(".")
        value = {rest: value} if rest else value
        if isinstance(value, Mapping):
            value = merged(result[key] if isinstance(result.get(key), Mapping) else {}, value)
        result[key] = value
    return result


def flattened(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The reverse of `merged`: each value under its dotted key."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        is_group = isinstance(value, Mapping) and value
        flat |= flattened(value, f"{prefix}{key}.") if is_group else {f"{prefix}{key}": value}
    return flat


def _group(kind: type[Settings], name: str) -> type[Settings] | None:
    annotation = kind.model_fields[name].annotation
    kinds = [annotation, *getattr(annotation, "__args__", ())]
    return next((own for own in kinds if isinstance(own, type) and issubclass(own, Settings)), None)


def setting_names(kind: type[Settings], prefix: str = "") -> list[str]:
    """Every dotted key, with `NAME` standing for a dataset's or a table's."""
    names = []
    for name in kind.model_fields:
        names.append(prefix + name)
        if (group := _group(kind, name)) and name != "defaults":
            step = f"{name}.NAME" if name in ("datasets", "label_tables") else name
            names += setting_names(group, f"{prefix}{step}.")
    return names


def only_known(kind: type[Settings], given: Mapping[str, Any]) -> dict[str, Any]:
    """The part of some nested settings that `kind` has keys for."""
    return {
        name: only_known(group, value) if (group := _group(kind, name)) else value
        for name, value in given.items()
        if name in kind.model_fields
    }


def checked[Kind: Settings](kind: type[Kind], given: Mapping[str, Any], section: str = "") -> Kind:
    """The settings, or an error that names each misspelt key and impossible value."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            key = ".".join(map(str, (section, *problem["loc"]))).strip(".")
            if problem["type"] == "extra_forbidden" and "." in str(problem["loc"][-1]):
                # Snakemake would merge it beside the nested key, and either might win.
                lines.append(f"{key}: in a config file, nest the parts of a name, with no dots")
            elif problem["type"] == "extra_forbidden":
                guesses = get_close_matches(key, setting_names(kind), 1)
                hint = f"; did you mean {guesses[0]}?" if guesses else ""
                lines.append(f"{key}: there is no such setting{hint}")
            elif problem["type"] == "value_error":
                lines.append(f"{key or 'config'}: {problem['ctx']['error']}")
            else:
                lines.append(f"{key}: {problem['msg']}, not {problem['input']!r:.80}")
        raise TwinlightError(
            "The configuration is wrong (config/README.md lists every setting):\n  "
            + "\n  ".join(lines)
        ) from None


def without(settings: Mapping[str, Any], groups: Collection[str]) -> dict[str, Any]:
    """Settings by dotted key, less some keys and all below them."""
    return {
        key: value
        for key, value in settings.items()
        if not any(f"{key}.".startswith(f"{group}.") for group in groups)
    }


def _overlaid(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    nested = {
        key: _overlaid(base[key], own)
        for key, own in over.items()
        if isinstance(own, Mapping) and isinstance(base.get(key), Mapping)
    }
    return {**base, **over, **nested}


def read_settings(files: Iterable[Path]) -> dict[str, Any]:
    """Merged as Snakemake merges them, and not yet checked."""
    raw: dict[str, Any] = {}
    for path in files:
        try:
            raw = _overlaid(raw, yaml.safe_load(path.read_bytes()) or {})
        except (yaml.YAMLError, AttributeError) as error:
            raise TwinlightError(f"{path} is not a YAML file of settings: {error}") from error
    return raw
