"""`twinlight inspect`."""

import json
from argparse import Namespace

from twinlight.io.inspection import inspect

_LISTED = 20


def main(options: Namespace) -> int:
    found = inspect(options.curves, options.column, keep_flagged=options.keep_flagged)
    if options.json:
        print(json.dumps(found, indent=1))
    else:
        for name, value in found.items():
            if isinstance(value, dict):
                lines = [f"{key or '(none)'}: {own}" for key, own in list(value.items())[:_LISTED]]
                lines += [f"and {len(value) - _LISTED} more"] * (len(value) > _LISTED)
                value = f"\n{'':20}".join(lines) or "none"
            print(f"{name.replace('_', ' '):20}{value}")
    return int(len(found["unreadable"]) >= found["files"] and not found["rows"])
