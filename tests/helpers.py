import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from standin.server import closed_port

from twinlight.core.settings import merged
from twinlight.curves.cache import Shards, shard_masks
from twinlight.curves.container import Curves, concatenated
from twinlight.models.families import FAMILIES
from twinlight.models.folded.settings import FoldedSettings
from twinlight.models.machine import Machine
from twinlight.models.splithalf.settings import SplitHalfSettings
from twinlight.models.training.sample import Sample

ROOT = Path(__file__).parents[1]
# In a subprocess too, a deprecation that our own call causes is an error.
STRICT = {
    "PYTHONWARNINGS": ",".join(
        f"error::{kind}Warning:/twinlight.*/" for kind in ("Deprecation", "Future")
    )
}
TINY_MODEL = SplitHalfSettings(train={"epochs": 2, "batch_size": 24, "learning_rate": 1e-3})
TINY_BEST = FoldedSettings(train={"epochs": 3, "batch_size": 48})
TINY_CONFIG = {
    "datasets": {"simulated": {"simulate": {"sources": 112, "median_points": 110}}},
    "train": {"epochs": 1},
}


def train(curves, labels, settings, **machine):
    """The finished model of the family that has such settings, from clean curves or shards."""
    family = next(own for own in FAMILIES.values() if own.settings_type is type(settings))
    sample = Sample([curves] if isinstance(curves, Curves) else curves, labels)
    model = family.train(sample, settings, Machine(**machine))
    return model.finish(settings, sample, Machine(**machine))


def vectors(table):
    return np.stack(table["embedding"])


def in_shards(curves, points):
    return list(map(curves.select, shard_masks(curves, points)))


def read_cache(folder):
    return concatenated(list(Shards(folder)))


def run(*command, cwd=None, env=None, ok=True):
    """Run a program of this environment as a user would; return all that it printed."""
    program = Path(sys.executable).with_name(command[0])
    done = subprocess.run(
        [program, *map(str, command[1:])],
        cwd=cwd,
        env=os.environ | STRICT | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert (done.returncode == 0) == ok, done.stdout[-6000:]
    return done.stdout


@contextmanager
def serving(program, *words, cwd):
    """Yield the address of `twinlight serve`, on a free port."""
    command = [Path(sys.executable).with_name(program), *words, "--port", "0"]
    with subprocess.Popen(command, cwd=cwd, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (address := re.search(r"http://127.0.0.1:\d+", said)):
                said += (line := server.stderr.readline())
                assert line, said
            yield address[0]
        finally:
            server.terminate()
            print(server.stderr.read())


def share_compiled_code(copy):
    """Or each copy of the package would spend a minute on its kernels. An edit is still noticed."""
    for package in (ROOT / "src").rglob("__init__.py"):
        (cache := package.with_name("__pycache__")).mkdir(exist_ok=True)
        (copy / cache.relative_to(ROOT / "src")).symlink_to(cache)


class Checkout:
    """A throwaway copy of the project, whose code a test may edit."""

    def __init__(self, folder, config):
        self.folder, self.config = folder, merged({}, config)
        for name in ("src", "workflow", "config", "resources", "envs", "profiles"):
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        share_compiled_code(folder / "src")
        shutil.copy(ROOT / "Snakefile", folder)
        # So that a test whose addresses fail to apply still cannot reach for a real archive.
        addresses = folder / "config/archives.yaml"
        addresses.write_text(re.sub(r"https://[^/\s]+", closed_port(), addresses.read_text()))
        self.env = {"PYTHONPATH": str(folder / "src")}

    def command(self, *arguments, changes=None, base=()):
        (self.folder / "test.yaml").write_text(yaml.dump(merged(self.config, changes or {})))
        return ["snakemake", "--cores", "8", *arguments, "--configfile", *base, "test.yaml"]

    def snakemake(self, *arguments, ok=True, **options):
        return run(*self.command(*arguments, **options), cwd=self.folder, env=self.env, ok=ok)

    def start(self, *arguments, **options):
        """Snakemake in a process group of its own, to be killed."""
        program, *words = self.command(*arguments, **options)
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *words],
            cwd=self.folder,
            env=os.environ | self.env,
            start_new_session=True,
            stderr=subprocess.DEVNULL,
        )

    def planned(self, *targets, **options):
        """The rules that a run would execute, each with its number of jobs."""
        lines = self.snakemake("--dry-run", *targets, **options).splitlines()
        if "Job stats:" not in lines:
            return {}
        jobs = {}
        for line in lines[lines.index("Job stats:") + 3 :]:
            name, count = line.split()
            if name == "total":
                return jobs
            jobs[name] = int(count)

    def planned_after_editing(self, file, *targets):
        path = self.folder / file
        before, status = path.read_bytes(), path.stat()
        path.write_bytes(before + b"\nEDITED = True\n")
        try:
            return self.planned(*targets)
        finally:
            path.write_bytes(before)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


class Folder:
    """`twinlight run` on the fixture `stars`."""

    def __init__(self, stars, out="run"):
        self.stars, self.out = stars, stars / out

    def words(self, *more, curves="stars.parquet", labels="labels.csv", **settings):
        changes = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
        given = ["--labels", labels] if labels else []
        return ["twinlight", "run", curves, *more, *given, "--out", self.out, *changes]

    def run(self, *more, ok=True, **options):
        return run(*self.words(*more, **options), cwd=self.stars, ok=ok)

    def start(self, *more, **options):
        program, *words = self.words(*more, **options)
        command = [Path(sys.executable).with_name(program), *words]
        return subprocess.Popen(command, cwd=self.stars, stderr=subprocess.PIPE, text=True)

    def published(self):
        """Every file beside `results`, but for the record. A history is without its times."""
        files = {
            str(path.relative_to(self.out)): path.read_bytes()
            for top in self.out.glob("[!.]*")
            if top.name not in ("results", "twinlight-config.json")
            for path in (top.rglob("[!.]*") if top.is_dir() else [top])
        }
        if "history.csv" in files:
            history = pd.read_csv(self.out / "history.csv")
            files["history.csv"] = history.drop(columns="seconds").to_csv()
        return files


def read_until(process, text):
    """What a process has said, up to the first line that holds `text`; or all, if none does."""
    said = ""
    for line in process.stderr:
        said += line
        if text in line:
            break
    return said


def kill(process, number):
    """Signal this process alone, and return once it and all that it started are gone."""
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    process.wait(10)
    deadline = time.monotonic() + 10
    for member in family:
        with suppress(psutil.NoSuchProcess):
            while member.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, member.cmdline()
                time.sleep(0.02)
    with process.stderr:
        return process.stderr.read()
