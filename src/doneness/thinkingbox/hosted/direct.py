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
import re
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from pydantic import TypeAdapter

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
_WRITE = re.compile(r"\bdb\.(create|update|delete|bulk_)")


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
        self._db = module.sandbox_system.db
        self._models: dict[str, Any] = {n: m for m, n in self._db._model_cls_to_stem.items()}
        self._adapters = {name: TypeAdapter(list[m]) for name, m in self._models.items()}  # type: ignore[valid-type]
        self._start = self._dumps()
        self._remember_packaged_tables()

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

    def _dump(self, db: Any, table: str) -> bytes:
        rows = db.get_all(self._models[table])
        return self._adapters[table].dump_json(rows, warnings=False)

    def _dumps(self) -> dict[str, bytes]:
        """Tools can edit a row in place, so only its content tells whether a table has changed."""
        return {table: self._dump(self._db, table) for table in self._models}

    def _only(self, db: Any, table: str) -> Any:
        return SimpleNamespace(_model_cls_to_stem={self._models[table]: table}, get_all=db.get_all)

    def _remember_packaged_tables(self) -> None:
        """Spare the server from normalising, for each hash, the tables that are as shipped."""
        normalise = self._module.get_stable_database_state
        packaged, stable = self._start, normalise(self._db)

        def normalise_others(db: Any, exclude_unstable_fields: bool = True) -> Json:
            if not exclude_unstable_fields or list(db._model_cls_to_stem.values()) != [*packaged]:
                return normalise(db, exclude_unstable_fields)
            return {
                table: stable[table]
                if self._dump(db, table) == dump
                else normalise(self._only(db, table))[table]
                for table, dump in packaged.items()
            }

        self._normalise = normalise
        for names in (vars(self._module), self._module.calculate_database_hash.__globals__):
            if names.get("get_stable_database_state") is normalise:
                names["get_stable_database_state"] = normalise_others

    def describe(self) -> Json:
        tables = {name: _describe_table(model) for name, model in self._models.items()}
        read_only = {
            name: not _WRITE.search(inspect.getsource(sys.modules[type(tool).__module__]))
            for name, tool in self._module.sandbox_system._tool_map.items()
        }
        tools = [tool | {"read_only": read_only.get(tool["name"])} for tool in self._listed]
        return {"tools": tools, "tables": tables}

    def call(self, name: str, arguments: Json) -> Json:
        # A write puts a new list in the table's place. `moved` does not rely on that.
        before = list(self._db._store.values())
        reads = self.clock.reads
        text = self.loop.run_until_complete(self._functions[name](**arguments))
        after = self._db._store.values()
        wrote = list(map(id, before)) != list(map(id, after))
        if name == "__reserved__init":
            self._start = self._dumps()
        return {"text": text, "wrote": wrote, "read_clock": self.clock.reads > reads}

    def moved(self) -> Json:
        """The rows of each table that is not as the server's set-up left it."""
        return {
            table: [row.model_dump(mode="json") for row in self._db.get_all(self._models[table])]
            for table, dump in self._dumps().items()
            if dump != self._start[table]
        }

    def hash(self) -> Json:
        return self._module.calculate_database_hash(self._db)

    def stable(self) -> Json:
        return self._module.get_stable_database_state(self._db)

    def diff(self, golden: Json) -> Json:
        """Against these tables of the target, in the form that is hashed."""
        result = {table: self._normalise(self._only(self._db, table))[table] for table in golden}
        return self._module.calculate_deep_diff(result, golden)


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
