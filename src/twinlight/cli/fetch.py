"""`twinlight fetch`."""

import logging
from argparse import Namespace

from twinlight.api.fetching import REPORT_FILE, fetch

_LISTED = 10

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    given = options.targets, options.survey, options.out
    flags = {"dry_run": options.dry_run, "keep_flagged": options.keep_flagged}
    report = fetch(*given, config_files=options.configfile, **flags)
    for row in report.query("status not in ('found', 'understood')")[:_LISTED].itertuples():
        log.info("%s: %s (%s).", row.source_id, row.status, row.reason)
    if options.dry_run:
        return 0
    counts = report["status"].value_counts()
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    log.info("Targets: %s. %s lists them all.", tally, options.out / REPORT_FILE)
    if "failed" in counts:
        log.info("Run the same command again to ask for those that failed.")
    return int("failed" in counts or "found" not in counts)
