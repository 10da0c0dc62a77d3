"""A server on the official SDK, in either major version. With a port, it speaks HTTP."""

import os
import sqlite3
import sys

import uvicorn

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer

DATABASE = os.environ["DB"]
server = MCPServer("shop")
calls = []


@server.tool()
def set_status(order: int, status: str) -> str:
    """Change an order's status."""
    with sqlite3.connect(DATABASE) as connection:
        connection.execute("UPDATE orders SET status = ? WHERE id = ?", (status, order))
    calls.append(order)
    if status == "fatal":
        print("the disk is on fire", file=sys.stderr, flush=True)
        os._exit(1)
    return f"call {len(calls)}"


@server.tool()
def nothing() -> list[str]:
    return []


if len(sys.argv) > 1:
    uvicorn.run(server.streamable_http_app(), port=int(sys.argv[1]), log_level="warning")
else:
    server.run()
