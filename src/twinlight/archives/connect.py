"""The services, built from the config."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twinlight.archives.service import Service
from twinlight.archives.settings import CACHE_DIR, ArchiveSettings, LabelTable, ServiceSettings
from twinlight.archives.watch import Watch
from twinlight.core.files import AnyPath
from twinlight.core.project import PROJECT
from twinlight.core.settings import checked, merged, read_settings

_NAMES = {
    "alerce": "ALeRCE",
    "supernovae": "ZTF SN Ia DR2",
    "irsa": "IRSA",
    "simbad": "SIMBAD",
    "vizier": "VizieR",
    "mast": "MAST",
    "portal": "MAST",
    "names": "SIMBAD",
}


class Archives:
    def __init__(
        self, settings: ArchiveSettings, cache_dir: AnyPath, watch: Watch | None = None
    ) -> None:
        self.settings, self.cache_dir, self.watch = settings, cache_dir, watch

    def under(self, watch: Watch) -> Archives:
        return Archives(self.settings, self.cache_dir, watch)

    def service(self, key: str) -> Service:
        own = getattr(self.settings, key)
        return Service(_NAMES[key], key, own, self.settings.patience, self.cache_dir, self.watch)

    def host_of(self, table: LabelTable) -> Service:
        """Where a label table is downloaded from."""
        if table.vizier or not table.url:
            return self.service("vizier")
        own = ServiceSettings(url=table.url)
        return Service(table.url, "label_tables", own, self.settings.patience, self.cache_dir)


def archives_of(config: Mapping[str, Any]) -> Archives:
    """From a job's `site`. Patience, caps and routes are in no key, as they change no result."""
    return Archives(ArchiveSettings(**config["archives"]), config["cache_dir"])


def load_archives(
    files: Sequence[AnyPath] = (), changes: Mapping[str, Any] | None = None
) -> Archives:
    """Outside the workflow. Of the files' settings, only `archives` and `cache_dir` count."""
    given = read_settings([PROJECT / "config/archives.yaml", *map(Path, files)])
    given = merged(given, changes or {})
    settings = checked(ArchiveSettings, given["archives"], "archives")
    return Archives(settings, Path(given.get("cache_dir", CACHE_DIR)).expanduser())
