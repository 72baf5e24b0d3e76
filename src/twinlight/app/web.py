"""The page and its JSON API."""

import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from twinlight.api.explorer import Answer, Explorer
from twinlight.core.errors import TwinlightError
from twinlight.io.limits import unpacks_past
from twinlight.io.writing import csv_text

MOST_BYTES = 200_000_000
_TOO_LARGE = f"The limit on an upload is {MOST_BYTES // 10**6} MB. Use twinlight embed or classify."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
Count = Annotated[int, Query(ge=1, le=10_000)]


def _refusal(message: str, status: int) -> JSONResponse:
    return JSONResponse({"error": message}, status)


def _unpacks_too_far(path: Path) -> bool:
    # Anything that is not whole gzip is the reader's to judge.
    with suppress(OSError, EOFError, zlib.error):
        return unpacks_past(path, MOST_BYTES)
    return False


def create_app(explorer: Explorer) -> FastAPI:
    # The interactive documentation would load its scripts from the internet.
    app = FastAPI(title="twinlight", version=version("twinlight"), docs_url=None, redoc_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        own = f"http://{request.headers.get('host')}"
        if request.headers.get("origin", own) != own:  # another site, open in the same browser
            return _refusal("Only twinlight's own page may call this server.", 403)
        if int(request.headers.get("content-length", 0)) > MOST_BYTES:
            return _refusal(_TOO_LARGE, 413)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(TwinlightError)
    def refuse(_: Request, error: TwinlightError) -> Response:
        return _refusal(str(error), 400)

    @app.get("/api/summary")
    def summary() -> Answer:
        return explorer.summary() | {"upload_bytes": MOST_BYTES}

    @app.get("/api/map")
    def whole_map() -> Response:
        return JSONResponse(explorer.map())  # FastAPI's own encoder would visit every number

    @app.get("/api/search")
    def search(text: str, count: Count = 20) -> Answer:
        return explorer.search(text, count)

    @app.get("/api/source")
    def source(source_id: str, plots: bool = True) -> Response:
        return JSONResponse(explorer.source(source_id, plots))

    @app.get("/api/similar")
    def similar(source_id: str, count: Count = 10) -> Answer:
        return explorer.similar(source_id, count)

    @app.get("/api/outliers")
    def outliers(count: Count = 20) -> Answer:
        return explorer.outliers(count)

    @app.get("/api/audit")
    def audit(count: Count = 20) -> Answer:
        return explorer.audit(count)

    @app.post("/api/export")
    def export(source_ids: Annotated[list[str], Body()]) -> Response:
        return Response(csv_text(explorer.export(source_ids)), media_type="text/csv")

    @app.post("/api/kic")  # not GET, as it may download
    def kic(number: str, plots: bool = True) -> Response:
        return JSONResponse(explorer.kic(number, plots))

    @app.post("/api/upload")
    async def upload(request: Request, name: str = "upload", plots: bool = True) -> Response:
        """The body is the file itself."""
        with TemporaryDirectory() as folder:
            safe = "".join(filter(str.isprintable, Path(name).name))[-60:].lstrip(".")
            with (path := Path(folder, safe or "upload")).open("wb") as file:
                async for piece in request.stream():
                    if file.tell() + len(piece) > MOST_BYTES:
                        return _refusal(_TOO_LARGE, 413)
                    file.write(piece)
            if await run_in_threadpool(_unpacks_too_far, path):
                return _refusal(_TOO_LARGE, 413)
            try:
                return JSONResponse(await run_in_threadpool(explorer.analyse, path, plots))
            except TwinlightError as error:
                return _refusal(str(error).replace(f"{folder}/", ""), 400)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
