"""The proxy's transports: standard input and output, or streamable HTTP on loopback."""

import asyncio
import json
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from doneness.core.messages import Json
from doneness.guard.proxy import Proxy
from doneness.mcp import PARSE_ERROR, AccessControl, listening, mcp_response, read_json, rpc_error
from doneness.system import start_thread

_SESSION = "mcp-session-id"


@contextmanager
def own_streams() -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Reserve standard input and output for the protocol.

    A hook that prints must not corrupt it, and one that reads must not take the agent's next
    message for a person's answer.
    """
    incoming = os.fdopen(os.dup(0), "rb")  # Left open: a thread may be blocked on it at exit.
    with os.fdopen(os.dup(1), "wb") as outgoing, open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        yield incoming, outgoing


async def over_stdio(proxy: Proxy, incoming: BinaryIO, outgoing: BinaryIO) -> None:
    """Serve the proxy until the input ends."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()
    running: dict[asyncio.Task[None], Json] = {}

    def read() -> None:
        with suppress(RuntimeError):  # The loop has ended.
            for line in incoming:
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    def write(reply: Json) -> None:
        if reply is not None:
            with suppress(BrokenPipeError):
                outgoing.write(json.dumps(reply).encode() + b"\n")
                outgoing.flush()

    async def serve(request: Json) -> None:
        write(await proxy.handle(request))

    start_thread(read)
    try:
        while line := await lines.get():
            try:
                request = read_json(line)
            except ValueError as error:
                write(rpc_error(None, PARSE_ERROR, f"This is not JSON: {error}"))
                continue
            match request:
                case {"method": "notifications/cancelled", "params": {"requestId": wanted}}:
                    for job in [job for job, number in running.items() if number == wanted]:
                        job.cancel()
                case _:
                    job = asyncio.create_task(serve(request))
                    running[job] = request.get("id") if isinstance(request, dict) else None
                    job.add_done_callback(running.pop)
    finally:
        for job in running:
            job.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def over_http(proxy: Proxy, port: int, token: str | None) -> None:
    """Serve the proxy until cancelled. Sessions keep clients' request ids apart."""
    running: dict[asyncio.Task[Json], tuple[str | None, Json]] = {}

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        incoming = Request(scope, receive)
        session = incoming.headers.get(_SESSION)
        headers = {}

        async def while_connected(request: Json) -> Json:
            match request:
                case {"method": "notifications/cancelled", "params": {"requestId": wanted}}:
                    for job in [job for job, name in running.items() if name == (session, wanted)]:
                        job.cancel()
                    return None
                case {"method": "initialize"}:
                    headers[_SESSION] = secrets.token_hex(16)
            job = asyncio.create_task(proxy.handle(request))
            running[job] = session, request.get("id") if isinstance(request, dict) else None
            job.add_done_callback(running.pop)
            gone = asyncio.ensure_future(receive())
            try:
                await asyncio.wait([job, gone], return_when=asyncio.FIRST_COMPLETED)
            finally:
                gone.cancel()
                job.cancel()
            await asyncio.wait([job])
            return None if job.cancelled() else job.result()

        response = await mcp_response(incoming, while_connected)
        response.headers.update(headers)
        await response(scope, receive, send)

    async with listening(AccessControl(app, token=token), port=port) as address:
        print(f"Guarding at {address}/mcp", file=sys.stderr, flush=True)
        await asyncio.Event().wait()
