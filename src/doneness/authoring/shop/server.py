"""The shop's MCP server. It knows nothing of Doneness, as yours need not."""

import json
import os
import sqlite3
from contextlib import closing, contextmanager
from datetime import date

try:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError:  # mcp 1.x
    from mcp.server.fastmcp import FastMCP as MCPServer
    from mcp.server.fastmcp.exceptions import ToolError

server = MCPServer("shop", log_level="WARNING")


@contextmanager
def transaction():
    """Yields a function that runs one statement and returns its rows."""
    address = os.environ["SHOP_DB"]
    if address.startswith("postgres"):
        import psycopg

        connection, mark = psycopg.connect(address), "%s"
    else:
        connection, mark = sqlite3.connect(address), "?"

    def sql(statement, *values):
        cursor = connection.execute(statement.replace("?", mark), values)
        names = [column[0] for column in cursor.description or ()]
        return [dict(zip(names, row, strict=True)) for row in cursor] if names else []

    with closing(connection), connection:
        yield sql


def one(sql, table, key):
    rows = sql(f"SELECT * FROM {table} WHERE id = ?", key)
    if not rows:
        raise ToolError(f"{key} is not among the {table}.")
    return rows[0]


@server.tool(annotations={"readOnlyHint": True})
def get_order(order_id: int) -> str:
    """An order, with its customer's name and the days since its delivery."""
    with transaction() as sql:
        order = one(sql, "orders", order_id)
        order["customer_name"] = one(sql, "customers", order["customer_id"])["name"]
    if order["delivered_on"]:
        today = date.fromisoformat(os.environ.get("SHOP_NOW", str(date.today()))[:10])
        order["days_since_delivery"] = (today - date.fromisoformat(str(order["delivered_on"]))).days
    return json.dumps(order, default=str)


@server.tool(annotations={"readOnlyHint": True})
def find_tickets(customer_name: str) -> str:
    """The open tickets of customers with this name."""
    with transaction() as sql:
        tickets = sql(
            "SELECT tickets.* FROM tickets JOIN customers ON customers.id = customer_id "
            "WHERE name = ? AND status = 'open' ORDER BY tickets.id",
            customer_name,
        )
    return json.dumps(tickets)


@server.tool()
def refund_order(order_id: int, customer_id: int, amount: float, reason: str) -> str:
    """Pay an amount into a customer's account, and mark the order as refunded."""
    with transaction() as sql:
        one(sql, "customers", customer_id)
        if (status := one(sql, "orders", order_id)["status"]) != "delivered":
            raise ToolError(f"Order {order_id} is {status}, so it cannot be refunded.")
        sql("UPDATE orders SET status = 'refunded' WHERE id = ?", order_id)
        (refund,) = sql(
            "INSERT INTO refunds (order_id, customer_id, amount, reason) VALUES (?, ?, ?, ?) "
            "RETURNING id, amount",
            *(order_id, customer_id, f"{amount:.2f}", reason),
        )
    return json.dumps(refund, default=str)


@server.tool()
def cancel_order(order_id: int) -> str:
    """Cancel an order that is still processing."""
    with transaction() as sql:
        if (status := one(sql, "orders", order_id)["status"]) != "processing":
            raise ToolError(f"Order {order_id} is {status}, so it cannot be cancelled.")
        sql("UPDATE orders SET status = 'cancelled' WHERE id = ?", order_id)
    return f"Order {order_id} is cancelled."


@server.tool()
def close_ticket(ticket_id: int) -> str:
    """Close a support ticket."""
    with transaction() as sql:
        one(sql, "tickets", ticket_id)
        sql("UPDATE tickets SET status = 'closed' WHERE id = ?", ticket_id)
    return f"Ticket {ticket_id} is closed."


if __name__ == "__main__":
    server.run()
