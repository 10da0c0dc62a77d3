"""The connection to the real MCP server behind the guard."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.guard.policy import Policy
from doneness.mcp import LIST_CHANGES, McpClient
from doneness.system import Workspace
from doneness.worlds import Server


class Upstream:
    latest: McpClient
    """The last connection made, which may have gone since."""

    def __init__(self, policy: Policy) -> None:
        config, place = policy.file.server, policy.document.place("server")
        if config is None:
            raise InputError("name the server to stand in front of, under `server`", place)
        self.watchers: list[Callable[[str | None], None]] = []
        """Each is told the kind of list that has changed."""
        self._policy = policy
        self._server = Server("server", config, policy.folder, place)
        self._workspace = Workspace()
        self._stack = AsyncExitStack()
        self._connected = False
        self._connecting = asyncio.Lock()
        self._offers: dict[str, Json] = {}
        self._in_use = 0
        self._checked: dict[str, ToolSpec] = {}
        """Every tool that the guard file is known to suit, as it was last listed."""

    async def start(self) -> None:
        client = await self._client()
        self._policy.check(client.tools)
        self._checked = {tool.name: tool for tool in client.tools}

    async def _client(self) -> McpClient:
        """Return the client, reconnecting if the server has gone. No call is ever resent."""
        async with self._connecting:
            try:
                if self._connected:
                    await self.latest.check()
                    return self.latest
            except HarnessError:
                self._connected = False
            await self._stack.aclose()
            client = await self._server.connect(
                {}, self._workspace, self._stack, offers=self._offers
            )
            changed = bool(self._checked) and client.listing != self.latest.listing
            self.latest, self._connected, client.on_notice = client, True, self._noticed
            client.subscribe()
            if changed:
                self._noticed("notifications/tools/list_changed", {})
            return client

    def _noticed(self, method: str, params: Json) -> None:
        for changed in self.watchers if method in LIST_CHANGES else ():
            changed(LIST_CHANGES[method])

    def offer(self, capabilities: Mapping[str, Json]) -> None:
        """Let the server ask what a client can answer. That takes a new handshake.

        Offering it unasked would make a server put questions to clients that cannot answer.
        """
        new = capabilities.keys() - self._offers.keys()
        if new and not self.latest.stateless and not self._in_use:
            self._offers |= capabilities
            self._connected = False

    @asynccontextmanager
    async def using(self, what: str) -> AsyncIterator[tuple[McpClient, asyncio.Timeout]]:
        """The client, and the limit on its use."""
        seconds = self._policy.file.call_seconds
        self._in_use += 1
        try:
            client = await self._client()
            async with asyncio.timeout(seconds) as limit:
                yield client, limit
        except TimeoutError:
            raise HarnessError(f"{what} did not reply in {seconds:g} s") from None
        finally:
            self._in_use -= 1

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        async with self.using(name) as (client, _):
            return await client.call(name, arguments)

    async def refresh_tools(self, *, always: bool) -> None:
        """A server that is down keeps its last list."""
        try:
            async with self.using("tools/list") as (client, _):
                await client.refresh_tools(always=always)
        except HarnessError as error:
            print(error, file=sys.stderr)

    def suits_policy(self, tool: ToolSpec) -> bool:
        """A tool that is new or has changed gets the checks that the others got at the start."""
        if self._checked.get(tool.name) != tool:
            try:
                self._policy.check(list({**self._checked, tool.name: tool}.values()))
            except InputError as error:
                print(f"The tool {tool.name!r} has changed: {error}", file=sys.stderr)
                return False
            self._checked[tool.name] = tool
        return True

    async def close(self) -> None:
        await self._stack.aclose()
        await self._server.close()
        self._workspace.close()
