"""A server of the benchmark's kind: it builds the target itself, and reports two hashes."""

import json

from fastmcp import FastMCP
from fastmcp.tools.function_tool import FunctionTool
from lending import actions, lookups
from lending.store import (
    Book,
    Database,
    calculate_database_hash,
    calculate_deep_diff,
    get_stable_database_state,
)


class SandboxToolsSystem:
    def __init__(self):
        self.db = Database()
        self._tool_map = {
            "search_policy": lookups.SearchPolicy(),
            "check_offer": lookups.CheckOffer(),
            "lend": actions.Lend(),
            "print_slip": actions.PrintSlip(),
            "scribble": actions.Scribble(),
        }

    def patch(self):
        for row in settings.get("data_patch", {}).get("books", ()):
            self.db.update(Book(**row))

    def call(self, name, arguments):
        try:
            return self._tool_map[name].run(self.db, **arguments)
        except Exception as error:
            return {"error": str(error), "tool": name}


mcp = FastMCP("lending")
sandbox_system = SandboxToolsSystem()
initial_db_state = None
settings = {}


@mcp.tool(name="__reserved__init")
async def init(config: dict):
    global initial_db_state
    settings.update(config)
    lookups.index_sources(config["sources"])
    sandbox_system.patch()
    initial_db_state = sandbox_system.db.to_state_dict()
    return "{}"


@mcp.tool(name="__reserved__geteffects")
async def effects():
    golden = SandboxToolsSystem()
    golden.patch()
    for step in settings["golden_test_case"]["tool_interactions"]:
        golden.call(step["tool"], step["parameters"])
    report = {"initial_db_state": initial_db_state}
    for side, db in (("result", sandbox_system.db), ("golden", golden.db)):
        report[f"{side}_db_state"] = db.to_state_dict()
        report[f"{side}_db_hash"] = calculate_database_hash(db)
    stable = [get_stable_database_state(system.db) for system in (sandbox_system, golden)]
    report["diff"] = calculate_deep_diff(*stable)
    return json.dumps(report | {"rubrics_yesno": settings.get("rubrics_yesno")})


@mcp.tool(name="__reserved__teardown")
async def teardown():
    lookups.index["client"].collections[lookups.index["name"]].delete()
    return "{}"


def register(name):
    async def tool(**arguments):
        return json.dumps(sandbox_system.call(name, arguments))

    mcp.add_tool(FunctionTool(fn=tool, name=name, description=name, parameters={"type": "object"}))


for tool_name in sandbox_system._tool_map:
    register(tool_name)

if __name__ == "__main__":
    mcp.run(show_banner=False)
