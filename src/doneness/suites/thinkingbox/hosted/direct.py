"""Calling a benchmark server's tools as functions, and reading its database, without MCP.

This fits the servers built on the benchmark's `SandboxToolsSystem`. Every hash and diff still
comes from the server's own functions.
"""

import asyncio
import importlib
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from types import ModuleType
from typing import Any

from doneness.core.messages import Json
from doneness.suites.thinkingbox.hosted.clock import Clock
from doneness.suites.thinkingbox.hosted.tables import Tables

_NEEDED = (
    "mcp",
    "sandbox_system",
    "initial_db_state",
    "calculate_database_hash",
    "calculate_deep_diff",
    "get_stable_database_state",
)
_INIT = "__reserved__init"
_LOOPS = re.compile(r"\b(asyncio|anyio)\b")
_WAITS = re.compile(r"\b(asyncio|anyio|await|async with|async for)\b")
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


def _source(thing: object) -> str:
    return Path(inspect.getfile(type(thing))).read_text(encoding="utf-8")


class DirectServer:
    """Each public method answers the request of the same name."""

    def __init__(self, module: ModuleType, tools: list[Any], clock: Clock) -> None:
        self._module, self._clock = module, clock
        self._system = system = module.sandbox_system
        self._functions: dict[str, Callable[..., Any]] = {tool.name: tool.fn for tool in tools}
        sources = {name: _source(tool) for name, tool in system._tool_map.items()}
        read_only = {name: not _WRITE.search(source) for name, source in sources.items()}
        self._listed = [
            tool.to_mcp_tool().model_dump(mode="json") | {"read_only": read_only.get(tool.name)}
            for tool in tools
        ]
        sources[_INIT] = inspect.getsource(self._functions[_INIT])
        self._never_wait = {name for name, source in sources.items() if not _WAITS.search(source)}
        if _LOOPS.search(inspect.getsource(module) + _source(system)):
            self._never_wait.clear()
        self._loop: asyncio.AbstractEventLoop | None = None
        normalise = module.get_stable_database_state
        self._tables = Tables(system.db, normalise)
        for names in (vars(module), module.calculate_database_hash.__globals__):
            if names.get("get_stable_database_state") is normalise:
                names["get_stable_database_state"] = self._tables.stable

    @classmethod
    def load(cls, name: str, clock: Clock) -> "DirectServer | None":
        """None for a server that turns out to be built some other way."""
        module = importlib.import_module(name)
        if not all(hasattr(module, needed) for needed in _NEEDED) or not module.sandbox_system:
            return None
        tools = list(asyncio.run(module.mcp.list_tools()))
        return cls(module, tools, clock) if all(map(_takes_raw_arguments, tools)) else None

    def describe(self) -> Json:
        tables = {name: _describe_table(model) for model, name in self._tables.names.items()}
        return {"tools": self._listed, "tables": tables}

    def call(self, name: str, arguments: Json) -> Json:
        writes, reads = self._tables.writes, self._clock.reads
        text = self._result(name, self._functions[name](**arguments))
        if name == _INIT:
            self._tables.mark()
        wrote = self._tables.writes > writes
        return {"text": text, "wrote": wrote, "read_clock": self._clock.reads > reads}

    def _result(self, name: str, work: Coroutine[Any, Any, str]) -> Json:
        """An event loop costs more than most tools do, so only one that may wait gets it."""
        if name not in self._never_wait:
            self._loop = self._loop or asyncio.new_event_loop()
            return self._loop.run_until_complete(work)
        try:
            work.send(None)
        except StopIteration as done:
            return done.value
        raise RuntimeError(f"{name} waited for something")

    def spare_first_state(self) -> None:
        """Its set-up copies every table, which only its own report of effects would read."""
        self._system.get_database_state = self._state_from_now_on

    def _state_from_now_on(self) -> Json:
        del self._system.get_database_state
        return {}

    def moved(self) -> Json:
        return self._tables.moved()

    def hash(self) -> Json:
        return self._module.calculate_database_hash(self._system.db)

    def stable(self) -> Json:
        return self._tables.stable(self._system.db)

    def diff(self, golden: Json) -> Json:
        """Against these tables of the target, in the form that is hashed."""
        models = {name: model for model, name in self._tables.names.items()}
        result = {name: self._tables.stable_table(self._system.db, models[name]) for name in golden}
        return self._module.calculate_deep_diff(result, golden)


def answer_requests(server: DirectServer | None) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    # What a tool prints must not be taken for a reply.
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        method, *arguments = json.loads(line)
        reply = getattr(server, method)(*arguments) if server else None
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()
