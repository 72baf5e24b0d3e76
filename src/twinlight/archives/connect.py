"""The services, built from the config."""

from collections.abc import Mapping
from typing import Any

from twinlight.archives.service import Service
from twinlight.archives.settings import ArchiveSettings, LabelTable, ServiceSettings
from twinlight.core.files import AnyPath

_NAMES = {
    "alerce": "ALeRCE",
    "supernovae": "ZTF SN Ia DR2",
    "irsa": "IRSA",
    "simbad": "SIMBAD",
    "vizier": "VizieR",
    "mast": "MAST",
}


class Archives:
    def __init__(self, settings: ArchiveSettings, cache_dir: AnyPath) -> None:
        self.settings, self.cache_dir = settings, cache_dir

    def service(self, key: str) -> Service:
        own = getattr(self.settings, key)
        return Service(_NAMES[key], key, own, self.settings.patience, self.cache_dir)

    def host_of(self, table: LabelTable) -> Service:
        """Where a label table is downloaded from."""
        if table.vizier or not table.url:
            return self.service("vizier")
        own = ServiceSettings(url=table.url)
        return Service(table.url, "label_tables", own, self.settings.patience, self.cache_dir)


def archives_of(config: Mapping[str, Any]) -> Archives:
    """From a job's `site`. Patience, caps and routes are in no key, as they change no result."""
    return Archives(ArchiveSettings(**config["archives"]), config["cache_dir"])
