"""The `twinlight` command. Each subcommand's module is imported only when it runs."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from twinlight.core.errors import TwinlightError

_SUMMARIES = {
    "fetch": "Download the light curves of some names, numbers or positions.",
    "inspect": "Say what is read from some files: columns, rows, and what is dropped.",
    "embed": "Embed light curves with a trained model.",
    "classify": "Make a catalogue: whether each source varies, its class, its period and flags.",
    "flares": "List the flares in Kepler, K2 or TESS light curves.",
    "similar": "List the nearest neighbours of a source or of a new light curve.",
    "find": "Rank sources by how like a few examples they are.",
    "outliers": "Rank sources by how odd they are, and say why.",
    "audit": "List sources whose label disagrees with their neighbours'.",
    "suggest": "List the sources whose labels would teach a classifier most.",
    "plot": "Draw sheets of light curves with their folds, classes and flags.",
    "serve": "Explore light curves on a map in your browser, and vet their classes.",
    "run": "Train on your light curves, embed them and, with labels, score them.",
    "example": "Write a folder of simulated light curves to try the other commands on.",
    "doctor": "Send each archive a few tiny requests, and say which assumption fails.",
}
_QUERIES = ("embed", "classify", "similar", "find", "outliers", "audit", "suggest", "flares")
_MODULES = dict.fromkeys(_QUERIES, "cli.queries") | {"serve": "app.serve"}


def _key_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key.strip(), value.strip()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def _chance(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return float(text)


def _add_pairs(command: argparse.ArgumentParser, flag: str, form: str, summary: str) -> None:
    command.add_argument(
        flag,
        type=_key_value,
        action="append",
        default=[],
        metavar=form,
        help=f"{summary}; may be repeated",
    )


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(prog="twinlight", description="Light curves to embeddings.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _SUMMARIES.items():
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(command=name, module=_MODULES.get(name, f"cli.{name}"))
    named = commands.choices

    def add(names: Sequence[str], *flags: str, **options: Any) -> None:
        for name in names:
            named[name].add_argument(*flags, **options)

    curves, searches = "light curves: files, folders or quoted patterns", _QUERIES[1:-1]
    add(["inspect", "embed", "flares"], "curves", nargs="+", help=curves)
    add(searches, "curves", nargs="+", help=f"{curves}; or embeddings, or a run's folder")
    add(["plot"], "curves", nargs="+", help=f"{curves}; or a run's folder")
    add(["serve"], "curves", nargs="*", help=f"{curves}; or a run's folder")
    add(["run"], "curves", nargs="+", help=f"{curves}; then any targets, such as table2.csv")
    add(["fetch"], "targets", nargs="+", help="names, numbers or positions in quotes; or tables")
    add(["fetch"], "--survey", required=True, help="ztf, kepler (with K2) or tess")
    add(["run"], "--survey", help="take CURVES as a list of targets, and fetch them from this")
    add(["fetch"], "--out", type=Path, metavar="DIR", help="the folder for the light curves")
    add(["fetch"], "--dry-run", "-n", action="store_true", help="only say what it would take")
    add(["fetch"], "--keep-flagged", action="store_true", help="skip the survey's quality cut")
    add(["classify"], "--crossmatch", action="store_true", help="ask SIMBAD and VSX, online")
    add(["example"], "folder", type=Path, help="a new folder")
    add(["inspect"], "--json", action="store_true", help="print JSON")
    add(
        [*_QUERIES, "plot", "serve"],
        "--model",
        help="a model's folder, or the bundled sky, kepler or catalina (default: a run's own; or "
        "kepler for space photometry; or else sky)",
    )
    labels: dict[str, Any] = {
        "type": Path,
        "metavar": "FILE",
        "help": "a table of source_id and class",
    }
    add(["run", "classify", "outliers", "suggest", "serve"], "--labels", **labels)
    add(["audit"], "--labels", required=True, **labels)
    examples: dict[str, Any] = {"action": "extend", "nargs": "+", "metavar": "ID_OR_FILE"}
    add(
        ["similar"],
        "--to",
        required=True,
        action="append",
        metavar="ID_OR_FILE",
        help="a source, or new curves; may be repeated",
    )
    add(["find"], "--like", required=True, help="a few examples", **examples)
    add(["find"], "--unlike", default=[], help="counter-examples", **examples)
    add(["similar"], "--count", type=_positive, default=10, help="neighbours of each (default: 10)")
    add(["find", "outliers", "plot"], "--count", type=_positive, help="keep only this many")
    add(["suggest"], "--count", type=_positive, default=20, help="how many (default: 20)")
    add(["outliers"], "--within", metavar="CLASS", help="compare within this class, or `each`")
    file: dict[str, Any] = {"type": Path, "metavar": "FILE"}
    joined = "your own table, whose columns are joined by id"
    add(["classify", "serve"], "--catalog", help=joined, **file)
    add(["classify"], "--verdicts", help="those of twinlight serve, to apply", **file)
    add(["serve"], "--verdicts", help="where to keep them (default: NAME.verdicts.csv)", **file)
    add(
        ["embed", "classify", "plot"],
        "--periods",
        help="a table of source_id and period, to use instead of a search",
        **file,
    )
    add(["classify"], "--save", type=Path, metavar="DIR", help="keep the model fitted to --labels")
    add(["plot"], "--ids", "--id", action="extend", nargs="+", metavar="ID", help="these sources")
    add(["plot"], "--class", dest="of_class", metavar="CLASS", help="the sources of this class")
    add(
        ["plot"],
        "--table",
        help="the sources of any result, in its order and at its periods",
        **file,
    )
    add(["plot"], "--out", required=True, help="a .pdf or .png file", **file)
    formats = "a .csv, .ecsv, .fits, .vot or .parquet file"
    add(["embed"], "--out", required=True, help=formats, **file)
    least: dict[str, Any] = {"type": _chance, "metavar": "P", "help": "a flare's least probability"}
    add(["flares"], "--threshold", **least)
    add(["classify"], "--flare-threshold", **least)
    add([*searches, "flares"], "--out", help=f"{formats} (default: print)", **file)
    add(["run"], "--out", type=Path, required=True, metavar="DIR", help="the folder to work in")
    add(
        [*_QUERIES, "plot", "serve"],
        "--band",
        help="the one band to use (default: all, unless the model is of one band)",
    )
    for name in ("inspect", *_QUERIES, "plot", "serve", "run"):
        _add_pairs(named[name], "--column", "ROLE=NAME", "name a column, such as time=when")
        add([name], "--keep-flagged", action="store_true", help="skip the survey's quality cut")
    _add_pairs(named["run"], "--set", "KEY=VALUE", "change a setting, such as train.epochs=5")
    add(
        [*_QUERIES, "plot", "serve", "run"],
        "--cores",
        type=_positive,
        help="threads to use (default: all)",
    )
    add(
        ["run"],
        "--archive",
        choices=["ztf", "kepler"],
        help="take CURVES as a list of positions, ZTF oids or KICs, and download the curves",
    )
    add(["run"], "--from", dest="start", metavar="MODEL", help="adapt this model, such as sky")
    add(["run"], "--reset", action="store_true", help="forget the settings of earlier runs")
    add(["run"], "--dry-run", "-n", action="store_true", help="list the jobs, and run none")
    add(
        ["serve"], "--falco", metavar="DIR", help="the model for space photometry (default: kepler)"
    )
    add(["serve"], "--port", type=int, default=8765, help="on 127.0.0.1 (default: 8765; 0: any)")
    add(["serve"], "--mcp", action="store_true", help="serve MCP tools on standard input instead")
    add(
        ["run", "serve", "doctor", "fetch", "classify"],
        "--configfile",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a YAML file of settings; may be repeated",
    )
    return parser, named


def main(arguments: Sequence[str] | None = None) -> int:
    parser, commands = _parsers()
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = (
        parser.parse_args(words[:1]).command if not words or words[0] not in commands else words[0]
    )
    options = commands[name].parse_intermixed_args(words[1:])  # targets may follow the options
    if "column" in options:
        ignored = ",".join(own for role, own in options.column if role == "ignore")
        options.column = dict(options.column) | ({"ignore": ignored} if ignored else {})
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log = logging.getLogger("twinlight")
    log.setLevel(logging.INFO)
    log.addHandler(handler := logging.StreamHandler())
    try:
        return int(import_module(f"twinlight.{options.module}").main(options))
    except (TwinlightError, OSError) as error:
        log.error("Error: %s", error)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
