"""The official SDK's client, on either major version, with results as they are on the wire."""

from contextlib import asynccontextmanager

import mcp
from mcp.client.streamable_http import streamable_http_client


def wire(result):
    return result.model_dump(by_alias=True, mode="json")


class Session:
    def __init__(self, client, instructions):
        self._client, self.instructions = client, instructions

    async def tools(self):
        return {tool["name"]: tool for tool in wire(await self._client.list_tools())["tools"]}

    async def call(self, name, arguments=None):
        """The reply's text, and whether it is an error."""
        result = wire(await self._client.call_tool(name, arguments or {}))
        return result["content"][0]["text"], result["isError"]


@asynccontextmanager
async def connected(url):
    if hasattr(mcp, "Client"):  # 2.x, which tries the stateless protocol before the handshake.
        async with mcp.Client(url) as client:
            yield Session(client, client.instructions)
    else:
        async with streamable_http_client(url) as streams, mcp.ClientSession(*streams[:2]) as old:
            yield Session(old, (await old.initialize()).instructions)
