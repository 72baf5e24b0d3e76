"""The explorer's operations as MCP tools, for a language-model assistant."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from twinlight.api.explore.bench import Bench
from twinlight.api.explore.queues import Queue
from twinlight.api.explore.star import Answer
from twinlight.archives.watch import Watch
from twinlight.core.errors import TwinlightError
from twinlight.io.exports import format_of
from twinlight.io.inspection import inspect

Count = Annotated[int, Field(ge=1, le=1000)]


def create_server(bench: Bench) -> MCPServer:
    explorer = bench.explorer
    server = MCPServer(
        "twinlight",
        instructions="Embeddings of astronomical light curves. Periods are in days. Where an "
        "answer has simulated: true, tell the user that the model was trained on simulated data.",
    )

    def tool(described_by: Callable[..., Any]) -> Callable[[Callable[..., Answer]], None]:
        def add(function: Callable[..., Answer]) -> None:
            @wraps(function)
            def call(**arguments: Any) -> Answer:
                try:
                    return function(**arguments)
                except (TwinlightError, OSError) as error:
                    raise ToolError(str(error)) from error

            server.add_tool(call, description=str(described_by.__doc__).splitlines()[0])

        return add

    @tool(explorer.summary)
    def summary() -> Answer:
        return explorer.summary()

    @tool(explorer.search)
    def search(text: str, count: Count = 20) -> Answer:
        return explorer.search(text, count)

    @tool(explorer.source)
    def source(source_id: str) -> Answer:
        return explorer.source(source_id, plots=False)

    @tool(explorer.similar)
    def similar(source_id: str, count: Count = 10) -> Answer:
        return explorer.similar(source_id, count)

    @tool(explorer.outliers)
    def outliers(count: Count = 20) -> Answer:
        return explorer.outliers(count)

    @tool(explorer.audit)
    def audit(count: Count = 20) -> Answer:
        return explorer.audit(count)

    @tool(inspect)
    def inspect_file(path: str) -> Answer:
        return inspect(path)

    @tool(explorer.analyse)
    def analyse_file(path: str, columns: dict[str, str] | None = None) -> Answer:
        return explorer.analyse(path, False, columns)

    @tool(explorer.fetched)
    def analyse_kic(number: str) -> Answer:
        return explorer.uploaded(explorer.fetched(number, Watch()), plots=False)

    @tool(bench.queue)
    def queue(wanted: Queue, count: Count = 50) -> Answer:
        return bench.queue(wanted, count)

    @tool(bench.listed)
    def verdicts() -> Answer:
        return bench.listed()

    @tool(bench.judge)
    def give_verdict(
        source_id: str,
        verdict: Literal["accepted", "relabelled", "rejected", ""] | None = None,
        label: str | None = None,
        period: float | None = None,
        note: str | None = None,
    ) -> Answer:
        given = {"verdict": verdict, "class": label, "period": period, "note": note}
        return bench.judge(source_id, {k: str(own) for k, own in given.items() if own is not None})

    @tool(bench.undo)
    def undo(source_id: str | None = None) -> Answer:
        return bench.undo(source_id)

    @tool(bench.refit)
    def refit(forget: bool = False) -> Answer:
        return bench.refit(forget)

    @tool(bench.export)
    def export_catalogue(path: str, source_ids: list[str] | None = None) -> Answer:
        if format_of(out := Path(path)) and out.exists():
            raise TwinlightError(f"{path} exists. Name a new file.")
        return bench.export(out, source_ids)

    return server
