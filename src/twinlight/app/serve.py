"""`twinlight serve`."""

import logging
import signal
import socket
from argparse import Namespace
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from twinlight.api.catalogue import open_catalogue
from twinlight.api.explorer import Explorer, kepler_model
from twinlight.api.source import Source
from twinlight.app.web import create_app
from twinlight.archives.connect import Archives
from twinlight.archives.settings import Patience
from twinlight.core.errors import TwinlightError
from twinlight.workflow.config import load_config
lazy from twinlight.app.assistant import create_server

_HOST = "127.0.0.1"
_SOMEONE_IS_WAITING = Patience(attempts=2, read_seconds=60, first_wait_seconds=1)

log = logging.getLogger(__name__)


def _explorer(options: Namespace, scratch: Path) -> Explorer:
    source = Source(options.curves, options.model, options.column, options.keep_flagged)
    config, model = load_config(options.configfile), source.model
    archives = Archives(
        config.archives.model_copy(update={"patience": _SOMEONE_IS_WAITING}), config.cache_dir
    )
    explorer = Explorer(model, None, kepler_model(options.falco, model), archives, options.band)
    if options.curves:
        reading = options.labels, options.band, options.cores
        explorer.catalogue = open_catalogue(source, scratch, *reading)
    return explorer


def main(options: Namespace) -> int:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="twinlight-")))
        if options.mcp:
            if not find_spec("mcp"):
                raise TwinlightError("--mcp needs the MCP library: pip install 'mcp>=2'.")
            create_server(_explorer(options, scratch)).run()
            return 0
        try:  # now, and not after minutes of embedding
            listener = stack.enter_context(socket.create_server((_HOST, options.port)))
        except (OSError, OverflowError) as error:
            raise TwinlightError(
                f"Port {options.port} cannot be used ({error}). Try --port 0."
            ) from error
        app = create_app(_explorer(options, scratch))
        log.info("Open http://%s:%d in a browser. Ctrl-C stops.", *listener.getsockname())
        # uvicorn passes a termination on once it has stopped; this lets the scratch folder go too.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
    return 0
