"""What the page, the JSON API and the MCP tools share. Each operation returns plain data."""
