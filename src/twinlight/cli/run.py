"""`twinlight run`: the Snakemake workflow on a user's files, in a folder of their choice."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NoReturn

import yaml

from twinlight.curves.listing import RUN_RECORD, list_files
from twinlight.errors import TwinlightError
from twinlight.files import write_json
from twinlight.parallel import usable_cores
from twinlight.pipeline.config import (
    RESERVED_NAMES,
    is_labelled,
    load_config,
    merged,
    read_config_files,
)
from twinlight.pipeline.project import PROJECT

# What a run writes, and Snakemake would replace without asking.
_OUTPUTS = (
    "model",
    "embeddings.parquet",
    "dropped.csv",
    "history.csv",
    "table*.csv",
    "figure*",
    "falco",
    "training_curves.*",
    "numbers.csv",
    "baselines.csv",
    "ablation.csv",
    "comparison.csv",
    "report.html",
    "results",
)


def _dataset_name(curves: Path) -> str:
    stem = curves.parent.name if curves.stem == "curves" or "*" in curves.name else curves.stem
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_") or "curves"
    return f"{name}_file" if name in (*load_config().datasets, *RESERVED_NAMES) else name


def _value(text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text


def _config(options: Namespace) -> dict[str, Any]:
    files = {"curves": options.curves, "labels": options.labels}
    changes = merged(
        read_config_files(options.configfile),
        {key: _value(text) for key, text in options.set}
        | {f"columns.{role}": name for role, name in options.column},
    )
    name = str(changes.pop("dataset", _dataset_name(options.curves.absolute())))
    for key in ("hierarchy", "cache_dir", "flares"):  # the workflow runs in another folder
        if changes.get(key):
            changes[key] = str(Path(str(changes[key])).resolve())
    for path in filter(None, [options.labels, changes.get("hierarchy"), changes.get("flares")]):
        if not Path(path).is_file():
            raise TwinlightError(f"{path} is not a file. Check the path.")
    dataset: dict[str, Any] = {role: str(path.resolve()) for role, path in files.items() if path}
    if options.archive:
        dataset[options.archive] = {"targets": dataset.pop("curves")}
        dataset["defaults"] = {"recipe": "best"}
    # The dataset's own keys need no `datasets.NAME.` here.
    own = [key for key in ("ztf", "kepler", "simbad", "flares") if key in changes]
    dataset = merged(dataset, {key: changes.pop(key) for key in own})
    config = {"dataset": name, "datasets": {name: dataset}, "pathvars": {"published": ""}}
    return merged(config, changes)


def _protect(out: Path, inputs: list[Path]) -> None:
    """Refuse a folder in which the run would replace an input, or a file that it did not write."""
    present = [path for pattern in _OUTPUTS for path in out.glob(pattern)]
    inside = [file for file in map(Path.resolve, inputs) if file.is_relative_to(out)]
    for path in present:
        if any(file.is_relative_to(path.resolve()) for file in inside):
            raise TwinlightError(f"The run would replace {path}, an input. Choose another --out.")
    if present and not (out / RUN_RECORD).exists():
        raise TwinlightError(
            f"The run would replace {present[0]}, which it did not write. Choose another --out."
        )


def main(options: Namespace) -> NoReturn:
    config, out = _config(options), options.out.resolve()
    checked = load_config(changes=config)
    if out == options.curves.resolve():
        raise TwinlightError(f"--out {options.out} is the folder of curves. Choose another.")
    _protect(out, [*list_files(options.curves), *filter(None, [options.labels])])
    record = out / (f".dry-run-{RUN_RECORD}" if options.dry_run else RUN_RECORD)
    write_json(config, record)
    if not (options.dry_run or is_labelled(checked.datasets[checked.dataset])):
        for name in ("table2.csv", "model/classifier.safetensors"):  # of an earlier model
            (out / name).unlink(missing_ok=True)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    command += ["--directory", str(out), "--configfile", str(record)]
    command += ["--workflow-profile", str(PROJECT / "profiles" / "default")]
    command += ["--cores", str(options.cores or usable_cores())]
    command += ["--dry-run"] if options.dry_run else ["--quiet", "rules", "host"]
    targets = [re.sub(r"^results/(?=(falco/)?[^/]+$)", "", target) for target in options.targets]
    # Snakemake takes this process's place, so that a signal reaches it and its jobs.
    os.execv(sys.executable, [*command, "--", *targets])
