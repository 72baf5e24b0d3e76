"""The inputs and settings that a run's folder remembers."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from twinlight.core.errors import TwinlightError
from twinlight.core.files import read_json, require_format, write_json
from twinlight.core.settings import flattened, without

FORMAT_VERSION = 1
DATASET_KEYS = ("ztf", "kepler", "simbad", "flares")  # which need no `datasets.NAME.` here


@dataclass(frozen=True)
class Record:
    """Settings go by dotted key. Those from config files yield to those set by name."""

    curves: list[str] = field(default_factory=list)
    labels: str | None = None
    from_files: dict[str, Any] = field(default_factory=dict)
    by_name: dict[str, Any] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        return self.from_files | self.by_name

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = dict(read_json(path))
            if "format_version" not in content:
                return cls._of_release_one(content)
            found = content.pop("format_version")
            record = cls(**content) if found == FORMAT_VERSION else cls()
        except (ValueError, LookupError, TypeError) as error:
            raise TwinlightError(f"{path} is damaged ({error}). Run with --reset.") from error
        require_format(found, FORMAT_VERSION, path)
        return record

    @classmethod
    def _of_release_one(cls, config: dict[str, Any]) -> Self:
        """Release 0.1.0 wrote the workflow's config."""
        dataset = config["datasets"].pop(config.pop("dataset"))
        own = {key: dataset[key] for key in DATASET_KEYS if key in dataset}
        settings = flattened({key: value for key, value in (config | own).items() if value != {}})
        settings = without(settings, ["pathvars", "ztf.targets", "kepler.targets"])
        curves = [dataset["curves"]] if "curves" in dataset else []
        return cls(curves, dataset.get("labels"), by_name=settings)

    def write(self, path: Path) -> None:
        write_json({"format_version": FORMAT_VERSION} | asdict(self), path)

    def after(self, earlier: Record, has_files: bool) -> Record:
        """With the `earlier` settings that this does not replace. A null forgets a setting.

        Config files replace all that earlier ones gave, so that a line taken out of one is gone.
        """
        from_files = self.from_files if has_files else earlier.from_files
        by_name = without(earlier.by_name, self.settings) | self.by_name
        forgotten = [key for key, value in by_name.items() if value is None]
        return Record(self.curves, self.labels, from_files, by_name).without(forgotten)

    def without(self, groups: Collection[str]) -> Record:
        layers = (without(own, groups) for own in (self.from_files, self.by_name))
        return Record(self.curves, self.labels, *layers)

    def differences(self, earlier: Record) -> Iterator[str]:
        old, new = (
            {"curves": " ".join(own.curves), "labels": own.labels or "none"} | own.settings
            for own in (earlier, self)
        )
        for key in dict.fromkeys([*old, *new]):
            if old.get(key) != new.get(key):
                yield f"{key} from {old.get(key, 'its default')} to {new.get(key, 'its default')}"
