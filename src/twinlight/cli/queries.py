"""The commands that give a table, such as `embed` and `classify`."""

import logging
from argparse import Namespace
from typing import Any

import twinlight
from twinlight.api.outputs import protect, write_result
from twinlight.io.exports import format_of

_PRINTED_ROWS = 30
_FILES = ("labels", "catalog", "verdicts", "periods", "table", "to", "like", "unlike")
_OTHERS = (
    *("count", "within", "save", "ids", "of_class", "model", "band", "keep_flagged"),
    *("threshold", "flare_threshold", "crossmatch"),
)
_PRINTED = (
    "source_id",
    "class",
    "probability",
    "nearest_class",
    "variability",
    "period",
    "period_error",
    "amplitude",
    "logg",
    "flares",
    "flags",
)

log = logging.getLogger(__name__)


def arguments(options: Namespace) -> dict[str, Any]:
    """For the function of the command's name, once it is sure that `--out` replaces no input."""
    own = {name: getattr(options, name) for name in (*_FILES, *_OTHERS) if name in options}
    if options.out:
        files = [own.get(name) for name in _FILES]
        inputs = [
            item for given in files for item in (given if isinstance(given, list) else [given])
        ]
        protect(options.out, [*options.curves, *inputs], options.model)
    own |= {"config_files": options.configfile} if "configfile" in options else {}
    return own | {"curves": options.curves, "columns": options.column, "threads": options.cores}


def main(options: Namespace) -> int:
    if options.out:
        format_of(options.out)
    own = arguments(options)
    table = getattr(twinlight, options.command)(**own)
    trained_on = table.attrs.get("trained_on", {})
    origin = (
        "SIMULATED data" if trained_on.get("simulated") else trained_on.get("name", "unknown data")
    )
    if not trained_on and "model" in table:  # each source went to its own
        origin = " and ".join(own.split()[0] for own in table["model"].unique())
    if options.out:
        write_result(table, options.out)
        log.info(
            "Wrote %d rows to %s, from a model trained on %s.", len(table), options.out, origin
        )
    else:
        shown = table.filter(_PRINTED) if options.command == "classify" else table
        print(
            shown[: None if own.get("count") else _PRINTED_ROWS].to_string(index=False, na_rep="")
        )
        log.info(
            "%d rows in all, from a model trained on %s. --out saves every column.",
            len(table),
            origin,
        )
    return 0
