"""The page, and the part of its JSON API that looks and vets."""

from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Body, FastAPI, Query, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field

from twinlight.api.explore.bench import Bench
from twinlight.api.explore.explorer import Explorer
from twinlight.api.explore.queues import Queue
from twinlight.api.explore.star import Answer
from twinlight.api.explore.uploads import Uploads
from twinlight.app.guard import MOST_BYTES, guard
from twinlight.app.uploading import upload_routes
from twinlight.io.writing import csv_text

Count = Annotated[int, Query(ge=1, le=10_000)]
Ids = Annotated[list[str], Body()]


class Judgement(BaseModel):
    """A field that is left out stays as it is, and an empty one is cleared."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    source_id: str
    verdict: Literal["accepted", "relabelled", "rejected", ""] | None = None
    label: str | None = Field(None, alias="class")
    period: str | None = None
    note: str | None = None
    seen: dict[str, str] | None = Field(None, description="The verdict as last seen; {} for none")


def _looking(explorer: Explorer) -> APIRouter:
    api = APIRouter()

    @api.get("/summary")
    def summary() -> Answer:
        return explorer.summary() | {"upload_bytes": MOST_BYTES}

    @api.get("/map")
    def whole_map() -> Response:
        return JSONResponse(explorer.map())  # FastAPI's own encoder would visit every number

    @api.get("/search")
    def search(text: str, count: Count = 20) -> Answer:
        return explorer.search(text, count)

    @api.get("/left_out")
    def left_out(text: str = "") -> Answer:
        return {"left_out": explorer.left_out(text)}

    @api.get("/source")
    def source(source_id: str, plots: bool = True) -> Response:
        return JSONResponse(explorer.source(source_id, plots))

    @api.get("/similar")
    def similar(source_id: str, count: Count = 10) -> Answer:
        return explorer.similar(source_id, count)

    @api.get("/outliers")
    def outliers(count: Count = 20) -> Answer:
        return explorer.outliers(count)

    @api.get("/audit")
    def audit(count: Count = 20) -> Answer:
        return explorer.audit(count)

    @api.post("/rows")
    def rows(ids: Annotated[list[str], Body(max_length=1000)], folds: bool = False) -> Response:
        return JSONResponse(explorer.rows(ids, folds))

    return api


def _vetting(bench: Bench) -> APIRouter:
    api = APIRouter()

    @api.post("/queue")
    def queue(wanted: Queue) -> Response:
        return JSONResponse(bench.queue(wanted))

    @api.get("/verdicts")
    def verdicts() -> Response:
        return JSONResponse(bench.listed())

    @api.post("/verdict")
    def verdict(given: Judgement) -> Answer:
        fields = given.model_dump(by_alias=True, exclude_none=True, exclude={"source_id", "seen"})
        return bench.judge(given.source_id, fields, given.seen)

    @api.post("/undo")
    def undo(source_id: str | None = None, time: str | None = None) -> Answer:
        return bench.undo(source_id, time)

    @api.post("/refit")
    def refit(forget: bool = False) -> Answer:
        return bench.refit(forget)

    @api.post("/export")
    def export(source_ids: Ids) -> Response:
        return Response(csv_text(bench.selection(source_ids)), media_type="text/csv")

    @api.post("/catalogue")
    def catalogue(
        source_ids: Annotated[list[str] | None, Body()] = None,
        format: Literal["csv", "ecsv", "fits", "vot", "parquet"] = "csv",
    ) -> Response:
        with TemporaryDirectory() as folder:
            bench.export(file := Path(folder, f"catalogue.{format}"), source_ids)
            return Response(file.read_bytes(), media_type="application/octet-stream")

    return api


def create_app(bench: Bench, scratch: Path) -> FastAPI:
    # The interactive documentation would load its scripts from the internet.
    app = FastAPI(title="twinlight", version=version("twinlight"), docs_url=None, redoc_url=None)
    guard(app)
    explorer = bench.explorer
    for routes in (_looking(explorer), _vetting(bench), upload_routes(explorer, Uploads(scratch))):
        app.include_router(routes, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
