"""`twinlight example`."""

from argparse import Namespace

from twinlight.api.example import write_example


def main(options: Namespace) -> int:
    write_example(options.folder)
    return 0
