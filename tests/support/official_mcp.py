"""The official SDK's client, on either major version, with results as they are on the wire."""

from contextlib import asynccontextmanager

import mcp
from mcp.client.streamable_http import streamable_http_client

SPEAKS_STATELESS = hasattr(mcp, "Client")  # 2.x, which tries that before the handshake.


def wire(result):
    return result.model_dump(by_alias=True, mode="json")


class Session:
    def __init__(self, client, instructions):
        self.client, self.instructions = client, instructions

    async def tools(self):
        return {tool["name"]: tool for tool in wire(await self.client.list_tools())["tools"]}

    async def call(self, name, arguments=None, **more):
        """The reply's text, and whether it is an error."""
        result = wire(await self.client.call_tool(name, arguments or {}, **more))
        return result["content"][0]["text"], result["isError"]


@asynccontextmanager
async def connected(url, *, handshake=False, **callbacks):
    if SPEAKS_STATELESS and not handshake:
        async with mcp.Client(url, **callbacks) as client:
            yield Session(client, client.instructions)
    else:
        async with (
            streamable_http_client(url) as streams,
            mcp.ClientSession(*streams[:2], **callbacks) as old,
        ):
            yield Session(old, (await old.initialize()).instructions)
