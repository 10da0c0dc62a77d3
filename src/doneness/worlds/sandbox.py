"""One attempt's records, servers and tools, and the signs that a verdict could not be trusted."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.core.records import Baseline, Change
from doneness.state import significant
from doneness.system import Secrets
from doneness.worlds.stores import STRUCTURE, Capture, StoreCopy
from doneness.worlds.tools import FunctionTool, call_tool

if TYPE_CHECKING:
    from doneness.mcp import McpClient

LINGER_SECONDS = 0.2
"""The least time that servers get between their last reply and the last look at the backend."""


class SuiteSandbox:
    def __init__(
        self, copy: StoreCopy, capture: Capture, placeholders: Mapping[str, str], settle: float
    ) -> None:
        self.placeholders = placeholders
        """What the servers were told: `database` is this attempt's path or URL."""
        self.tools: list[ToolSpec] = []
        self.resources = AsyncExitStack()
        self.servers = AsyncExitStack()
        self._copy, self._capture, self._settle = copy, capture, settle
        self._secrets = Secrets.among(placeholders.values())
        self._clients: list[McpClient] = []
        self._routes: dict[str, FunctionTool | tuple[McpClient, str]] = {}
        self._at_start: Sequence[Change] = ()
        self._seen: Sequence[Change] | None = None
        self._replied: float | None = None

    @property
    def baseline(self) -> Baseline:
        return self._copy.baseline

    def add_function(self, tool: FunctionTool, place: str) -> None:
        self._add(tool.spec, tool, place)

    def add_server(self, client: "McpClient", prefix: str, place: str) -> None:
        self._clients.append(client)
        for spec in client.tools:
            self._add(replace(spec, name=prefix + spec.name), (client, spec.name), place)

    def _add(self, spec: ToolSpec, route: "FunctionTool | tuple[McpClient, str]", at: str) -> None:
        if spec.name in self._routes:
            raise InputError(f"two tools are named {spec.name!r}; give a server a prefix", at)
        self._routes[spec.name] = route
        self.tools.append(spec)

    async def begin(self) -> None:
        """What servers did as they started is not the agent's doing."""
        if not self._clients:
            return
        await asyncio.sleep(self._settle)
        self._capture.changes.clear()
        self._at_start = await self._copy.changes()
        for change in significant(self.baseline.schema, self._at_start):
            altered = change.table == STRUCTURE and change.before and change.row["kind"] == "table"
            if altered or (change.table != STRUCTURE and change.table in self.baseline.schema):
                name = change.row["name"] if altered else change.table
                raise FatalError(
                    f"a server changed the table {name} as it started, so the task would not begin "
                    "as written. Make that change in the seed, or list it under world.ignore"
                )

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        route, strays, seen = self._routes[name], self._copy.strays, self._seen or []
        self._seen = None
        if isinstance(route, FunctionTool):
            try:
                result = await call_tool(route, arguments, self._copy, self.placeholders)
            except HarnessError as error:
                raise type(error)(self._secrets.hide(str(error))) from None
            result = replace(result, text=self._secrets.hide_in_reply(result.text))
        else:
            result = await route[0].call(route[1], arguments)
            self._replied = time.monotonic()
        await asyncio.sleep(self._settle)
        written = [path for path, mark in self._copy.strays.items() if strays.get(path) != mark]
        if written and await self.changes() == seen:
            raise FatalError(
                f"{written[0]} was written during a call to {name}, and the attempt's own copy was "
                "not. The tool must use the {database} that it is given, and nothing else may "
                "write to that file during a run"
            )
        return result

    async def changes(self) -> Sequence[Change]:
        changes = [*await self._copy.changes(), *self._capture.changes]
        for change in self._at_start:
            if change in changes:
                changes.remove(change)
        self._seen = changes
        return changes

    async def readings(self) -> Json:
        """Stops the servers, and refuses a verdict if they were dead or had writes left to make."""
        if self._replied is not None:
            await asyncio.sleep(self._replied + LINGER_SECONDS - time.monotonic())
        for client in self._clients:
            await client.check()
        seen, schema = self._seen, self.baseline.schema
        await self.servers.aclose()
        self._clients.clear()
        if self._replied is not None and seen is not None:
            before, after = significant(schema, seen), significant(schema, await self.changes())
            if before != after:
                late = [c for c in after + before if after.count(c) != before.count(c)]
                raise HarnessError(
                    f"a server wrote to {(late or after)[0].table} after its last reply. Set "
                    "world.settle_seconds to the time that its background work takes"
                )
        return None

    async def close(self) -> None:
        # Shielded: a second cancellation must not leave a server running or a backend locked.
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        async with self.resources, self.servers:
            pass
