"""The commands that give a table: `embed`, `classify`, `similar`, `outliers` and `audit`."""

import logging
from argparse import Namespace

from twinlight.api import queries
from twinlight.api.outputs import protect, write_result

_PRINTED_ROWS = 30

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    own = {name: getattr(options, name) for name in ("labels", "to", "count") if name in options}
    if options.out:
        protect(options.out, [*options.curves, own.get("labels"), own.get("to")], options.model)
    table = getattr(queries, options.command)(
        options.curves,
        model=options.model,
        band=options.band,
        columns=options.column,
        keep_flagged=options.keep_flagged,
        threads=options.cores,
        **own,
    )
    trained_on = table.attrs.get("trained_on", {})
    origin = (
        "SIMULATED data" if trained_on.get("simulated") else trained_on.get("name", "unknown data")
    )
    if options.out:
        write_result(table, options.out)
        log.info(
            "Wrote %d rows to %s, from a model trained on %s.", len(table), options.out, origin
        )
    else:
        print(table[: own.get("count") or _PRINTED_ROWS].to_string(index=False))
        log.info(
            "%d rows in all, from a model trained on %s. --out saves them.", len(table), origin
        )
    return 0
