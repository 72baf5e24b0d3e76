"""`twinlight serve`: one set of operations, as a web page, a JSON API and MCP tools."""
