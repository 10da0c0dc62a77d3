"""An MCP server on PostgreSQL whose refund misbehaves as its `reason` tells it to."""

import json
import os
import sys
import time

import psycopg

try:
    from mcp.server.mcpserver import MCPServer

    server, settings = MCPServer("till", log_level="ERROR"), {"port": int(sys.argv[1])}
except ImportError:
    from mcp.server.fastmcp import FastMCP

    server, settings = FastMCP("till", log_level="ERROR", port=int(sys.argv[1])), {}


def sql(statement, *values):
    with psycopg.connect(os.environ["TILL_DB"]) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else None


@server.tool(annotations={"readOnlyHint": True})
def count_refunds(order: str) -> dict[str, int]:
    return {"count": sql("SELECT count(*) FROM refunds WHERE order_id = %s", order)[0][0]}


@server.tool()
def refund(order: str, amount: float, reason: str = "") -> str:
    sql("INSERT INTO arrivals VALUES (%s)", order)
    if reason == "decline":
        raise ValueError("the card has expired")
    if reason == "linger":
        time.sleep(1)
    if reason != "lie":
        paid = amount + 1 if reason == "overpay" else amount
        sql("INSERT INTO refunds (order_id, amount) VALUES (%s, %s)", order, paid)
    if reason == "die":
        os._exit(1)
    return json.dumps({"status": "ok"})


@server.tool()
def wipe() -> str:
    sql("DELETE FROM refunds")
    return "wiped"


server.run(
    "streamable-http" if int(sys.argv[1]) else "stdio", **settings if int(sys.argv[1]) else {}
)
