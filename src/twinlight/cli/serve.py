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

from twinlight.app.catalogue import open_catalogue
from twinlight.app.explorer import Explorer
from twinlight.app.web import create_app
from twinlight.archives.connect import Archives
from twinlight.archives.settings import Patience
from twinlight.errors import TwinlightError
from twinlight.explore.embeddings import model_for
from twinlight.falco.model import FalcoModel
from twinlight.models import Model, load
from twinlight.pipeline.config import load_config

_HOST = "127.0.0.1"
_SOMEONE_IS_WAITING = Patience(attempts=2, read_seconds=60, first_wait_seconds=1)

log = logging.getLogger(__name__)


def _falco(named: str | None, model: Model) -> FalcoModel | None:
    """The one named, or the map's own model, or one that the same run trained."""
    beside = Path(model.folder or "").parent / "falco/model"
    found = load(named) if named else load(beside) if beside.is_dir() else model
    if named and not isinstance(found, FalcoModel):
        raise TwinlightError(f"--falco {named} is not a FALCO model. Give results/falco/model.")
    return found if isinstance(found, FalcoModel) else None


def _explorer(options: Namespace, scratch: Path) -> Explorer:
    source = options.curves[0] if len(options.curves) == 1 else options.curves
    model, config = model_for(source, options.model), load_config(options.configfile)
    archives = Archives(
        config.archives.model_copy(update={"patience": _SOMEONE_IS_WAITING}), config.cache_dir
    )
    explorer = Explorer(model, None, _falco(options.falco, model), archives, options.band)
    if source:
        reading = options.band, dict(options.column), options.cores
        explorer.catalogue = open_catalogue(source, model, scratch, options.labels, *reading)
    return explorer


def main(options: Namespace) -> int:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="twinlight-")))
        if options.mcp:
            if not find_spec("mcp"):
                raise TwinlightError("--mcp needs the MCP library: pip install 'mcp>=2'.")
            from twinlight.app.assistant import create_server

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
