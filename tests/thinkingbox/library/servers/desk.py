"""An ordinary MCP server with module-level state."""

import json
import os

from mcp.server.fastmcp import FastMCP
from pydantic import BaseModel

mcp = FastMCP("desk")
state = {"rooms": {}, "notes": []}


class Slot(BaseModel):
    hour: int


@mcp.tool(name="__reserved__init")
def init(config: dict, session_id: str) -> str:
    if "rooms" not in config:
        return json.dumps({"status": "error", "message": "rooms are missing"})
    state["rooms"] = {room: {"hour": None} for room in config["rooms"]}
    return json.dumps({"status": "ok", "rooms": len(state["rooms"])})


@mcp.tool(name="__reserved__geteffects")
def effects() -> str:
    return json.dumps(state)


@mcp.tool()
def book_room(room: str, slot: Slot) -> str:
    """Book a study room."""
    state["rooms"][room]["hour"] = slot.hour
    state["notes"].append({"booked": room})
    return "Booked."


@mcp.tool()
def hours() -> str:
    """When the library is open."""
    return json.dumps({"hours": os.environ["DESK_HOURS"]})


@mcp.tool(structured_output=False)
def notices(count: int) -> list[str]:
    """The first notices on the board."""
    return ["Quiet, please.", "No food."][:count]


@mcp.tool()
def power_cut() -> str:
    """Never returns."""
    os._exit(1)


@mcp.tool()
def staff_only() -> str:
    """No scenario lists this."""
    return "secret"


if __name__ == "__main__":
    mcp.run()
