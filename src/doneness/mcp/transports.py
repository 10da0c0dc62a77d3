"""How messages reach an MCP server, in terms that `mcp` 1.x and 2.x share."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import anyio
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCMessage
from pydantic import TypeAdapter

from doneness.system import LINE_LIMIT, ServerProcess

Streams = tuple[Any, Any]
OnDisconnect = Callable[[str], None]
"""Told why no more answers will come. Left alone, the SDK may wait for one for ever."""

_MESSAGE: TypeAdapter[JSONRPCMessage] = TypeAdapter(JSONRPCMessage)


@contextlib.asynccontextmanager
async def over_stdio(
    process: ServerProcess, disconnected: OnDisconnect, on_other_output: Callable[[str], None]
) -> AsyncIterator[Streams]:
    """The SDK's own stdio client starts the process itself, and gives no hold on it."""
    reader, writer = process.pipes
    to_session, incoming = anyio.create_memory_object_stream[Any]()
    outgoing, from_session = anyio.create_memory_object_stream[SessionMessage]()
    calls: list[Any] = []

    async def read() -> None:
        try:
            while line := await reader.readline():
                text = line.decode("utf-8-sig", errors="replace")
                try:
                    message = _MESSAGE.validate_python(_with_content(json.loads(text), calls))
                except (ValueError, RecursionError):
                    on_other_output(text)
                else:
                    await to_session.send(SessionMessage(message))
        except ValueError:
            disconnected(f"it sent a message of more than {LINE_LIMIT // 2**20} MB")
        finally:
            disconnected("it closed its output")

    async def write() -> None:
        try:
            async for sent in from_session:
                text = sent.message.model_dump_json(by_alias=True, exclude_unset=True)
                request: Any = getattr(sent.message, "root", sent.message)
                if getattr(request, "method", None) == "tools/call":
                    calls.append(request.id)
                writer.write(text.encode() + b"\n")
                await writer.drain()
        finally:
            disconnected("it closed its input")

    pumps = [asyncio.create_task(read()), asyncio.create_task(write())]
    with to_session, incoming, outgoing, from_session:
        try:
            yield incoming, outgoing
        finally:
            for pump in pumps:
                pump.cancel()
            await asyncio.gather(*pumps, return_exceptions=True)


def _with_content(message: Any, calls: list[Any]) -> Any:
    """A hand-written server may leave out `content` when it has none, which `mcp` 2.x refuses."""
    if isinstance(message, dict) and "method" not in message and message.get("id") in calls:
        calls.remove(message["id"])
        if isinstance(message.get("result"), dict):
            message["result"].setdefault("content", [])
    return message


@contextlib.asynccontextmanager
async def over_http(
    url: str, headers: Mapping[str, str], disconnected: OnDisconnect
) -> AsyncIterator[Streams]:
    async def check(response: Any) -> None:
        # The SDK would dress these up as the server's answer, and the agent would be blamed.
        if response.request.method == "POST" and response.status_code > 400:
            disconnected(f"it answered with HTTP status {response.status_code}")

    # The two versions of the SDK use different HTTP libraries; this gives the one that it wants.
    client = create_mcp_http_client(dict(headers))
    client.event_hooks["response"].append(check)
    async with client, streamable_http_client(url, http_client=client) as streams:
        yield streams[0], streams[1]
