"""Sends and serves whole HTTP messages.

It parses with httptools, since h11 takes a quarter more CPU for a proxied request.
"""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import httptools
from uvicorn import Config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.server import ServerState

from doneness.system import LOOPBACK
from doneness.worlds.services.messages import Headers, HttpRequest, HttpResponse, header

BODY_BYTES = 64 * 2**20
# Longer than any client keeps an idle connection, so that no request is lost to one being closed.
_KEEP_ALIVE_SECONDS = 900
_FRAMING = frozenset(
    {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"}
    | {"content-length", "accept-encoding"}
)
"""Headers that concern one connection. Without `accept-encoding`, a reply can be recorded."""


def _decoded(headers: Any) -> Headers:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def _encoded(headers: Headers, *own: tuple[str, str]) -> list[tuple[bytes, bytes]]:
    kept = [*(pair for pair in headers if pair[0] not in _FRAMING), *own]
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in kept]


async def send(port: int, request: HttpRequest) -> HttpResponse:
    """Send it once, on a new connection to the loopback address. Raises `OSError`."""
    own = [("connection", "close"), ("accept-encoding", "identity")]
    if request.body or not request.is_read:
        own.append(("content-length", str(len(request.body))))
    if not header(request.headers, "host"):
        own.append(("host", f"{LOOPBACK}:{port}"))
    target = request.path + (f"?{request.query}" if request.query else "")
    lines = [f"{request.method} {target} HTTP/1.1".encode("latin-1")]
    lines += map(b": ".join, _encoded(request.headers, *own))
    loop, reply = asyncio.get_running_loop(), _ResponseReader(request.method)
    with socket.socket() as connection:
        connection.setblocking(False)
        await loop.sock_connect(connection, (LOOPBACK, port))
        # A server may refuse an upload and hang up before it has read all of it.
        with contextlib.suppress(ConnectionError):
            await loop.sock_sendall(connection, b"\r\n".join([*lines, b"", request.body]))
        while not reply.is_whole:
            reply.feed(await loop.sock_recv(connection, 2**16))
    return HttpResponse(reply.status, reply.headers, bytes(reply.body))


class _ResponseReader:
    """Its `on_` methods are the parser's callbacks."""

    def __init__(self, method: str) -> None:
        self._parser, self._method, self._size = httptools.HttpResponseParser(self), method, 0
        self.status, self.body, self.is_whole = 0, bytearray(), False
        self.headers: list[tuple[str, str]] = []

    def feed(self, data: bytes) -> None:
        """No data means that the connection has ended, which ends a body of no stated length."""
        self._size += len(data)
        if self._size > BODY_BYTES:
            raise OSError(f"the reply is longer than {BODY_BYTES:,} bytes")
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            if not self.is_whole:
                raise OSError(f"the reply is not HTTP ({error})") from None
        if not data:
            framed = any(key in ("content-length", "transfer-encoding") for key, _ in self.headers)
            if framed or self.status < 200:
                raise OSError("the connection ended without a whole HTTP reply")
            self.is_whole = True

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # Else it is a trailer.
            self.headers.append((name.decode("latin-1").lower(), value.decode("latin-1").strip()))

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()
        self.is_whole = self._method == "HEAD" and self.status >= 200

    def on_body(self, data: bytes) -> None:
        self.body += data

    def on_message_complete(self) -> None:
        self.is_whole = self.status >= 200
        if not self.is_whole:
            self.status, self.headers = 0, []


@contextlib.asynccontextmanager
async def serving(
    respond: Callable[[HttpRequest], Awaitable[HttpResponse]], host: str, port: int
) -> AsyncIterator[int]:
    """Give the port. `uvicorn.Server` is left out, because it takes 0.2 s to stop."""

    async def app(scope: Any, receive: Any, reply: Any) -> None:
        body, more = bytearray(), True
        while more and len(body) <= BODY_BYTES:
            if (message := await receive())["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
        path, query = scope["raw_path"].decode("latin-1"), scope["query_string"].decode("latin-1")
        request = HttpRequest(scope["method"], path, query, _decoded(scope["headers"]), bytes(body))
        if more:
            response = HttpResponse.of(413, {"error": f"A body may hold {BODY_BYTES:,} bytes."})
        else:
            response = await respond(request)
        is_empty = response.status in (204, 304)
        length = header(response.headers, "content-length") if request.method == "HEAD" else ""
        own = [] if is_empty else [("content-length", length or str(len(response.body)))]
        headers = _encoded(response.headers, *own)
        await reply({"type": "http.response.start", "status": response.status, "headers": headers})
        await reply({"type": "http.response.body", "body": b"" if is_empty else response.body})

    config = Config(
        app,
        interface="asgi3",
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    state = ServerState()
    server = await asyncio.get_running_loop().create_server(
        lambda: HttpToolsProtocol(config, state, {}), host, port, backlog=1024
    )
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for connection in list(state.connections):
            connection.shutdown()
