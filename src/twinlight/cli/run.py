"""`twinlight run`."""

from argparse import Namespace

from twinlight.workflow.launch import Request, launch


def main(options: Namespace) -> int:
    return launch(
        Request(
            options.curves,
            options.out,
            labels=options.labels,
            changes=dict(options.set) | ({"keep_flagged": "true"} if options.keep_flagged else {}),
            columns=options.column,
            config_files=options.configfile,
            archive=options.archive,
            cores=options.cores,
            reset=options.reset,
            dry_run=options.dry_run,
        )
    )
