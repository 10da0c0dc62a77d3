"""The two ways to talk to one running server: by MCP, or by calling its functions."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from doneness.core.messages import Json, ToolResult
from doneness.suites.thinkingbox.messages import error_kind
from doneness.system import Child

if TYPE_CHECKING:
    from doneness.mcp import McpClient


class DirectLink:
    """To a `hosted.direct.DirectServer`."""

    def __init__(self, child: Child, description: Json) -> None:
        self._child = child
        self.listing: Sequence[Mapping[str, Json]] = description["tools"]
        self.tables: Mapping[str, Json] = description["tables"]
        self.read_clock = False
        """The last call looked at the clock."""

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        reply = await self.ask("call", name, dict(arguments))
        self.read_clock = reply["read_clock"]
        return ToolResult(reply["text"], error_kind(reply["text"]), reply["wrote"])

    async def ask(self, *request: Json) -> Json:
        return await ask(self._child, *request)

    async def close(self) -> None:
        await self._child.close()


async def ask(child: Child, *request: Json) -> Json:
    child.send(request)
    try:
        return json.loads(await child.read_line())
    except asyncio.CancelledError:
        # The late reply would be taken for the answer to the next request.
        await child.close()
        raise


@dataclass(frozen=True, slots=True)
class ChildProcess:
    """A forked child, as the MCP client wants a process."""

    child: Child

    @property
    def pipes(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        return self.child.reader, self.child.writer

    def exit_reason(self) -> str | None:
        return "it stopped" if self.child.reader.at_eof() else None

    def stderr_tail(self) -> str:
        return self.child.stderr()

    async def stop(self) -> None:
        await self.child.close()


class McpLink:
    def __init__(self, client: "McpClient", child: Child | None = None) -> None:
        self._client = client
        self._child = child

    @property
    def listing(self) -> Sequence[Mapping[str, Json]]:
        return self._client.listing

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        result = await self._client.call(name, arguments)
        # Reading effects can take megabytes, and the format promises a server one such call.
        return ToolResult(result.text, result.error or error_kind(result.text), False)

    async def close(self) -> None:
        try:
            await self._client.close()
        finally:
            if self._child:
                await self._child.close()


Link = DirectLink | McpLink
