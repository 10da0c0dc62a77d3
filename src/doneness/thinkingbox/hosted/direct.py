"""Calling a benchmark server's tools as functions, and reading its database, without MCP.

This fits the servers built on the benchmark's `SandboxToolsSystem`. Every hash and diff still
comes from the server's own functions.
"""

import asyncio
import importlib
import inspect
import json
import logging
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from doneness.core.messages import Json
from doneness.thinkingbox.hosted.clock import Clock

_NEEDED = (
    "mcp",
    "sandbox_system",
    "initial_db_state",
    "calculate_database_hash",
    "calculate_deep_diff",
    "get_stable_database_state",
)


def _takes_raw_arguments(tool: Any) -> bool:
    """Whether FastMCP would hand the arguments over as they are, with nothing validated."""
    if not inspect.iscoroutinefunction(getattr(tool, "fn", None)):
        return False
    kinds = [parameter.kind for parameter in inspect.signature(tool.fn).parameters.values()]
    return tool.name.startswith("__reserved__") or kinds == [inspect.Parameter.VAR_KEYWORD]


def _describe_table(model: Any) -> Json:
    fields = model.model_fields
    identity = getattr(model, "get_id", None)
    return {
        "key": [name for name in identity.__code__.co_names if name in fields] if identity else [],
        "columns": list(fields),
        "unstable": [
            name
            for name, field in fields.items()
            if any(type(mark).__name__ == "UnstableField" for mark in field.metadata)
        ],
        "unstable_extras": getattr(model, "unstable_extra_fields", False) is True,
    }


class DirectServer:
    """Each public method answers the request of the same name."""

    clock: Clock
    loop: asyncio.AbstractEventLoop

    def __init__(self, module: ModuleType, tools: list[Any]) -> None:
        self._module = module
        self._functions: dict[str, Callable[..., Any]] = {tool.name: tool.fn for tool in tools}
        self._listed = [tool.to_mcp_tool().model_dump(mode="json") for tool in tools]
        self._start: Json = None

    @classmethod
    def load(cls, name: str) -> "DirectServer | None":
        """None for a server that turns out to be built some other way."""
        module = importlib.import_module(name)
        if not all(hasattr(module, needed) for needed in _NEEDED) or not module.sandbox_system:
            return None
        tools = list(asyncio.run(module.mcp.list_tools()))
        if not all(map(_takes_raw_arguments, tools)):
            return None
        server = cls(module, tools)
        # Python rewrites code as it warms up. Done here, that is not copied into every child.
        for _ in range(3):
            server._db.to_state_dict()
            server.hash()
        return server

    @property
    def _db(self) -> Any:
        return self._module.sandbox_system.db

    def describe(self) -> Json:
        tables = {stem: _describe_table(m) for m, stem in self._db._model_cls_to_stem.items()}
        return {"tools": self._listed, "tables": tables}

    def call(self, name: str, arguments: Json) -> Json:
        # A write puts a new list in the table's place. `moved` does not rely on that.
        before = list(self._db._store.values())
        reads = self.clock.reads
        text = self.loop.run_until_complete(self._functions[name](**arguments))
        after = self._db._store.values()
        wrote = list(map(id, before)) != list(map(id, after))
        return {"text": text, "wrote": wrote, "read_clock": self.clock.reads > reads}

    def mark(self) -> None:
        """Take the present records as the start, in place of those that the server noted."""
        self._start = self._db.to_state_dict()

    def state(self) -> Json:
        return self._db.to_state_dict()

    def moved(self) -> Json:
        """The rows before and after, for each table that is not as it was at the start."""
        start = self._start or self._module.initial_db_state
        state = self._db.to_state_dict()
        return {name: [start[name], rows] for name, rows in state.items() if rows != start[name]}

    def hash(self) -> Json:
        return self._module.calculate_database_hash(self._db)

    def stable(self) -> Json:
        return self._module.get_stable_database_state(self._db)

    def diff(self, golden: str) -> Json:
        return self._module.calculate_deep_diff(self.stable(), json.loads(golden))


def answer_requests(server: DirectServer | None, clock: Clock) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    # What a tool prints must not be taken for a reply.
    os.dup2(2, 1)
    # The servers log a formatted traceback for each refused call, which nobody would read.
    logging.disable(logging.CRITICAL)
    if server:
        server.clock = clock
        server.loop = asyncio.new_event_loop()
    for line in sys.stdin.buffer:
        method, *arguments = json.loads(line)
        reply = getattr(server, method)(*arguments) if server else None
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()
