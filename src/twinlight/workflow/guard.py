"""One run at a time in a folder, and no job that outlives its run."""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import psutil
from filelock import FileLock, Timeout

from twinlight.core.errors import TwinlightError

_OWNER = "TWINLIGHT_RUN"  # the host and process of the run, which its jobs inherit
_WATCH_SECONDS = 0.1


@cache
def hold(lock: Path) -> FileLock:
    """Take a folder for as long as this process lives. `lock` is an absolute path."""
    try:
        (held := FileLock(lock)).acquire(timeout=0)
    except Timeout:
        raise TwinlightError(
            f"Another run is working in {lock.parent}. Wait for it, or stop it."
        ) from None
    os.environ[_OWNER] = f"{socket.gethostname()} {os.getpid()}"
    return held


def _die_with_children(status: int) -> NoReturn:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(status)


def stop_on_signals(has_remote_jobs: bool) -> None:
    """In place of Snakemake's own handler, which waits for the jobs and can wait for good."""

    def stop(number: int, _: Any) -> None:
        message = f"Error: stopped by {signal.Signals(number).name}. The same command goes on.\n"
        with suppress(OSError):
            os.write(sys.stderr.fileno(), message.encode())
        _die_with_children(128 + number)

    for number in (signal.SIGTERM, signal.SIGINT):
        # On an interrupt Snakemake cancels a cluster's jobs.
        signal.signal(number, signal.default_int_handler if has_remote_jobs else stop)


def die_with_the_run() -> None:
    """For a job. One on another host cannot tell, but its result is stored under its own key."""
    host, _, pid = os.environ.get(_OWNER, "").rpartition(" ")

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            owner = psutil.Process(int(pid))
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        _die_with_children(1)

    if host == socket.gethostname():
        threading.Thread(target=watch, daemon=True).start()
