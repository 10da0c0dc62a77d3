"""Sends and serves whole HTTP messages, at little cost for each attempt and request."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import h11
from uvicorn import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from doneness.system import LOOPBACK
from doneness.worlds.services.messages import Headers, HttpRequest, HttpResponse, header

BODY_BYTES = 64 * 2**20
_HEAD_BYTES = 2**20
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
    connection = h11.Connection(h11.CLIENT, _HEAD_BYTES)
    reader, writer = await asyncio.open_connection(LOOPBACK, port)
    try:
        headers = _encoded(request.headers, *own)
        head = h11.Request(method=request.method, target=target, headers=headers)
        writer.write(connection.send(head) + request.body)
        body = bytearray()
        while not isinstance(event := connection.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.Response):
                status, received = event.status_code, _decoded(event.headers)
            elif isinstance(event, h11.Data):
                body += event.data
                if len(body) > BODY_BYTES:
                    raise OSError(f"the reply is longer than {BODY_BYTES:,} bytes")
            elif event is h11.NEED_DATA:
                connection.receive_data(await reader.read(2**16))
        return HttpResponse(status, received, bytes(body))
    except h11.ProtocolError:
        raise OSError("the connection ended without a whole HTTP reply") from None
    finally:
        writer.transport.abort()


@asynccontextmanager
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
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        h11_max_incomplete_event_size=_HEAD_BYTES,
    )
    state = ServerState()
    server = await asyncio.get_running_loop().create_server(
        lambda: H11Protocol(config, state, {}), host, port, backlog=1024
    )
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for connection in list(state.connections):
            connection.shutdown()
