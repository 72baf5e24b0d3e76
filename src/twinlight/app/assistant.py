"""The explorer's operations as MCP tools, for a language-model assistant."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from twinlight.api.explorer import Answer, Explorer
from twinlight.core.errors import TwinlightError
from twinlight.io.inspection import inspect

Count = Annotated[int, Field(ge=1, le=1000)]


def create_server(explorer: Explorer) -> MCPServer:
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
                except TwinlightError as error:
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
    def analyse_file(path: str) -> Answer:
        return explorer.analyse(path, plots=False)

    @tool(explorer.kic)
    def analyse_kic(number: str) -> Answer:
        return explorer.kic(number, plots=False)

    return server
