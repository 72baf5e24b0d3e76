"""`twinlight run`."""

from argparse import Namespace

from twinlight.workflow.launch import Request, launch


def main(options: Namespace) -> int:
    flags = {"keep_flagged": options.keep_flagged and "true", "start": options.start}
    return launch(
        Request(
            options.curves,
            options.out,
            labels=options.labels,
            changes=dict(options.set) | {key: own for key, own in flags.items() if own},
            columns=options.column,
            config_files=options.configfile,
            archive=options.archive,
            survey=options.survey,
            cores=options.cores,
            reset=options.reset,
            dry_run=options.dry_run,
        )
    )
