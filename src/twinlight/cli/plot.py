"""`twinlight plot`."""

import logging
from argparse import Namespace

from twinlight.api.sheets import plot
from twinlight.cli.queries import arguments

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    plot(out=options.out, **arguments(options))
    log.info("Wrote %s.", options.out)
    return 0
