"""The proxy's transports: standard input and output, or streamable HTTP on loopback."""

import asyncio
import json
import os
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from doneness.core.messages import Json
from doneness.guard.proxy import Proxy
from doneness.mcp import (
    INVALID_REQUEST,
    PARSE_ERROR,
    SESSION_HEADER,
    AccessControl,
    BadBody,
    ClientState,
    Exchange,
    answer,
    is_stateless,
    json_response,
    listening,
    posted,
    read_json,
    response_to,
    rpc_error,
    rpc_message,
)
from doneness.system import start_thread

_MOST_SESSIONS = 10_000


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
    running: set[asyncio.Task[None]] = set()
    connection = ClientState()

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
        write(await answer(request, proxy, connection=connection, send=write))

    def changed(kind: str | None) -> None:
        if kind and connection.initialized:
            write(_list_changed(kind))

    start_thread(read)
    try:
        with proxy.watching(changed):
            while line := await lines.get():
                try:
                    running.add(job := asyncio.create_task(serve(read_json(line))))
                    job.add_done_callback(running.discard)
                except ValueError as error:
                    write(rpc_error(None, PARSE_ERROR, f"This is not JSON: {error}"))
    finally:
        connection.hang_up()
        for job in running:
            job.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def _list_changed(kind: str) -> Json:
    return rpc_message(method=f"notifications/{kind}/list_changed")


async def over_http(proxy: Proxy, port: int, token: str | None) -> None:
    """Serve the proxy until cancelled."""
    sessions = _HttpSessions(proxy)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await sessions.response(Request(scope, receive))
        except BadBody as error:
            response = error.as_rpc_error()
        await response(scope, receive, send)

    async with listening(AccessControl(app, token=token), port=port) as address:
        print(f"Guarding at {address}/mcp", file=sys.stderr, flush=True)
        try:
            await asyncio.Event().wait()
        finally:
            proxy.end_streams()


class _HttpSessions:
    """Sessions keep clients' request ids apart. An unknown one may be from before a restart."""

    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self._sessions: dict[str, ClientState | None] = {}
        """The most recently used comes last. None is one that its client has ended."""

    async def response(self, request: Request) -> Response:
        key = request.headers.get(SESSION_HEADER)
        if key and request.method in ("GET", "DELETE"):
            message = None
        elif is_stateless(message := await posted(request), request.headers):
            return response_to(message, request, self._proxy)
        if opens := isinstance(message, dict) and message.get("method") == "initialize":
            key = secrets.token_hex(16)
        if (connection := self._connection(key or "")) is None:
            return json_response(rpc_error(message, INVALID_REQUEST, "The session is over."), 404)
        if request.method == "GET":
            return Exchange(self._announce_changes)
        if key and request.method == "DELETE":
            connection.hang_up()
            self._sessions[key] = None
            return Response(status_code=204)
        response = response_to(message, request, self._proxy, connection)
        if key and opens:
            response.headers[SESSION_HEADER] = key
        return response

    def _connection(self, key: str) -> ClientState | None:
        self._sessions[key] = self._sessions.pop(key, ClientState())
        if len(self._sessions) > _MOST_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        return self._sessions[key]

    async def _announce_changes(self, send: Callable[[Json], None] | None) -> None:
        assert send is not None
        over, write = asyncio.Event(), send
        with self._proxy.watching(lambda kind: write(_list_changed(kind)) if kind else over.set()):
            send(None)
            await over.wait()
