"""The part of the JSON API that takes new light curves, and tables of sources."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from twinlight.api.explore.explorer import Explorer
from twinlight.api.explore.star import Answer
from twinlight.api.explore.uploads import Upload, Uploads
from twinlight.app.guard import MOST_BYTES, TooLarge
from twinlight.app.wording import for_the_page
from twinlight.archives.watch import Watch
from twinlight.core.errors import TwinlightError
from twinlight.io.catalog import read_catalog
from twinlight.io.limits import unpacks_past

Pairs = Annotated[list[str] | None, Query(description="ROLE=NAME, such as time=when")]


def _columns(pairs: list[str] | None) -> dict[str, str]:
    if bad := [own for own in pairs or () if "=" not in own]:
        raise TwinlightError(f"column={bad[0][:40]} is not of the form column=ROLE=NAME.")
    return dict(own.split("=", 1) for own in pairs or ())


def _unpacks_too_far(path: Path) -> bool:
    # Anything that is not whole gzip is the reader's to judge.
    with suppress(OSError, EOFError, zlib.error):
        return unpacks_past(path, MOST_BYTES)
    return False


async def _receive(request: Request, upload: Upload) -> Path:
    assert upload.file
    with upload.file.open("wb") as file:
        async for piece in request.stream():
            if file.tell() + len(piece) > MOST_BYTES:
                raise TooLarge
            file.write(piece)
    if await run_in_threadpool(_unpacks_too_far, upload.file):
        raise TooLarge
    return upload.file


def _described(upload: Upload) -> Answer:
    """How it was read, and a line on each source."""
    answer = {name: own for name, own in upload.answer.items() if name != "placed"}
    answer["sources"] = [
        own["source"] | {"class": own.get("falco", own.get("model", {})).get("class")}
        for own in answer.get("sources", ())
    ]
    if "error" in answer:
        answer["error"] = for_the_page(answer["error"])
    return answer | {"upload": upload.key, "name": upload.name}


def upload_routes(explorer: Explorer, uploads: Uploads) -> APIRouter:
    api, watches = APIRouter(), dict[str, Watch]()

    @api.post("/upload")
    async def upload(
        request: Request,
        name: str = "upload",
        plots: bool = True,
        column: Pairs = None,
        keep_flagged: bool = False,
        keep: bool = False,
    ) -> Response:
        """The body is the file itself. With `keep` the reply is as in /api/uploads."""
        own = uploads.new(name)
        try:
            await _receive(request, own)
            await run_in_threadpool(explorer.read, own, _columns(column), keep_flagged)
            if keep:
                uploads.keep(own)
                return JSONResponse(_described(own))
            return JSONResponse(await run_in_threadpool(explorer.uploaded, own, None, plots))
        finally:
            if own.key not in uploads.kept:
                uploads.remove(own)

    @api.get("/uploads")
    def kept() -> Answer:
        return {"uploads": list(map(_described, list(uploads.kept.values())))}

    @api.get("/uploads/{key}")
    def uploaded(key: str, source_id: str | None = None, plots: bool = True) -> Response:
        answer = explorer.uploaded(uploads[key], source_id, plots)
        return JSONResponse({name: own for name, own in answer.items() if name != "sources"})

    @api.post("/uploads/{key}")
    def read_again(key: str, column: Pairs = None, keep_flagged: bool = False) -> Answer:
        if uploads[key].file:
            explorer.read(uploads[key], _columns(column), keep_flagged)
        return _described(uploads[key])

    @api.delete("/uploads/{key}")
    def remove(key: str) -> Answer:
        uploads.remove(uploads[key])
        return {}

    @api.post("/table")
    async def table(request: Request, name: str = "table") -> Answer:
        """The ids in any table of sources, for a queue."""
        own = uploads.new(name)
        try:
            listed = await run_in_threadpool(read_catalog, await _receive(request, own))
        except TooLarge:
            raise
        except TwinlightError as error:
            raise TwinlightError(str(error).replace(str(own.file), own.name)) from error
        finally:
            uploads.remove(own)
        return {"ids": listed["source_id"].unique().tolist()}

    @api.post("/kic")  # not GET, as it may download
    def kic(number: str, plots: bool = True, keep: bool = False) -> Response:
        watches[number] = watch = Watch()
        try:
            own = explorer.fetched(number, watch)
        finally:
            watches.pop(number, None)
        if keep:
            uploads.keep(own)
        return JSONResponse(_described(own) if keep else explorer.uploaded(own, None, plots))

    @api.get("/kic/progress")
    def progress(number: str) -> Answer:
        watch = watches.get(number, Watch())
        return {"done": watch.done, "total": watch.total}

    @api.delete("/kic")
    def cancel(number: str) -> Answer:
        watches.get(number, Watch()).is_cancelled = True
        return {}

    return api
