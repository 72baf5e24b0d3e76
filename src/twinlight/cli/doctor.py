"""`twinlight doctor`."""

from argparse import Namespace

from twinlight.archives.doctor import examine
from twinlight.archives.settings import ZtfSettings
from twinlight.workflow.config import load_config


def main(options: Namespace) -> int:
    config = load_config(options.configfile)
    lines = examine(config.archives, config.datasets[config.dataset].ztf or ZtfSettings())
    failures = sum(line.startswith("FAIL") for line in lines)
    print(*lines, f"{len(lines) - failures} of {len(lines)} assumptions hold.", sep="\n")
    return int(failures > 0)
