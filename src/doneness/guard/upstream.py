"""The connection to the real MCP server behind the guard."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack

from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import Json, ToolResult
from doneness.guard.policy import Policy
from doneness.mcp import McpClient, ServerRefusal, text_of
from doneness.system import Workspace
from doneness.worlds import Server


class Upstream:
    def __init__(self, policy: Policy) -> None:
        config, place = policy.file.server, policy.document.place("server")
        if config is None:
            raise InputError("name the server to stand in front of, under `server`", place)
        self._server = Server("server", config, policy.folder, place)
        self._seconds = policy.file.call_seconds
        self._workspace = Workspace()
        self._stack = AsyncExitStack()
        self._client: McpClient | None = None
        self._connecting = asyncio.Lock()

    async def client(self) -> McpClient:
        """Return the client, reconnecting if the server has gone. No call is ever resent."""
        async with self._connecting:
            try:
                if self._client is not None:
                    await self._client.check()
                    return self._client
            except HarnessError:
                self._client = None
            await self._stack.aclose()
            self._client = await self._server.connect({}, self._workspace, self._stack)
            return self._client

    async def call_raw(self, name: str, arguments: Mapping[str, Json]) -> dict[str, Json]:
        try:
            async with asyncio.timeout(self._seconds):
                return await (await self.client()).call_raw(name, arguments)
        except TimeoutError:
            raise HarnessError(f"{name} did not reply in {self._seconds:g} s") from None
        except ServerRefusal as refusal:
            return {"content": [{"type": "text", "text": f"Error: {refusal}"}], "isError": True}

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        return as_result(await self.call_raw(name, arguments))

    async def close(self) -> None:
        await self._stack.aclose()
        await self._server.close()
        self._workspace.close()


def as_result(raw: Mapping[str, Json]) -> ToolResult:
    return ToolResult(text_of(raw), "execution_error" if raw.get("isError") else None)
