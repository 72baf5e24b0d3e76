"""`twinlight serve`."""

import logging
import re
import signal
import socket
from argparse import Namespace
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from twinlight.api.explore.bench import Bench
from twinlight.api.explore.catalogue import open_catalogue
from twinlight.api.explore.explorer import Explorer
from twinlight.api.explore.star import space_model
from twinlight.api.source import Source
from twinlight.app.web import create_app
from twinlight.archives.connect import Archives
from twinlight.archives.settings import Patience
from twinlight.core.digests import digest
from twinlight.core.errors import TwinlightError
from twinlight.io.verdicts import Verdicts
from twinlight.workflow.config import load_config
lazy from twinlight.app.assistant import create_server

_HOST = "127.0.0.1"
_SOMEONE_IS_WAITING = Patience(attempts=2, read_seconds=20, first_wait_seconds=1)

log = logging.getLogger(__name__)


def _verdicts_file(options: Namespace) -> Path:
    """By default in the working folder, and named so that other curves get another file."""
    if options.verdicts:
        return Path(options.verdicts)
    places = [Path(own).expanduser().resolve() for own in options.curves] or [Path("uploads")]
    name = re.sub(r"[^\w-]", "", places[0].stem)[:40]
    return Path(f"{name}-{digest(*map(str, sorted(places)))[:6]}.verdicts.csv")


def _bench(options: Namespace, stack: ExitStack) -> Bench:
    verdicts = Verdicts(_verdicts_file(options).absolute())
    source = Source(options.curves, options.model, options.column, options.keep_flagged)
    config, model = load_config(options.configfile), source.model
    archives = Archives(
        config.archives.model_copy(update={"patience": _SOMEONE_IS_WAITING}), config.cache_dir
    )
    threshold = config.falco.model_dump(exclude_unset=True).get("flare_threshold")
    from_space = space_model(options.falco, model)
    explorer = Explorer(model, None, from_space, archives, options.band, threshold)
    if options.curves:
        reading = options.labels, options.catalog, options.band, options.cores
        explorer.catalogue = open_catalogue(source, stack, *reading)
        explorer.source(explorer.mapped.lookalikes.ids[0])  # so that the first click is quick too
        log.info("Verdicts are kept in %s.", verdicts.path)
    return Bench(explorer, verdicts)


def main(options: Namespace) -> int:
    with ExitStack() as stack:
        if options.mcp:
            if not find_spec("mcp"):
                raise TwinlightError("--mcp needs the MCP library: pip install 'mcp>=2'.")
            create_server(_bench(options, stack)).run()
            return 0
        try:  # now, and not after minutes of embedding
            listener = stack.enter_context(socket.create_server((_HOST, options.port)))
        except (OSError, OverflowError) as error:
            raise TwinlightError(
                f"Port {options.port} cannot be used ({error}). Try --port 0."
            ) from error
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="twinlight-")))
        app = create_app(_bench(options, stack), scratch)
        log.info("Open http://%s:%d in a browser. Ctrl-C stops.", *listener.getsockname())
        # uvicorn passes a termination on once it has stopped; this lets the scratch folder go too.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
    return 0
