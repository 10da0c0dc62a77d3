"""Serve an environment over OpenEnv and MCP from one process."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from doneness.core.errors import InputError
from doneness.mcp import AccessControl, is_loopback, listening
from doneness.serve.environment import Environment
from doneness.serve.routes import address_of, http_app
from doneness.serve.sessions import ServerLimits, Sessions
from doneness.serve.tool_clients import ToolClients
from doneness.serve.websocket import Connection
from doneness.system import LOOPBACK, make_room_for

TOKEN = "DONENESS_TOKEN"
_SHORTEST_TOKEN = 16


def check_exposure(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise InputError(f"any address but loopback needs a token; set {TOKEN}", f"--host {host}")
    if token is not None and (len(token) < _SHORTEST_TOKEN or not token.isascii()):
        raise InputError(f"a token needs at least {_SHORTEST_TOKEN} ASCII characters", TOKEN)


@asynccontextmanager
async def serving(
    environment: Environment,
    host: str = LOOPBACK,
    port: int = 0,
    *,
    token: str | None = None,
    names: Collection[str] = (),
    bounds: ServerLimits = ServerLimits(),  # noqa: B008 (frozen)
) -> AsyncIterator[str]:
    """Serve an open environment, and yield its address. `names` are extra allowed hosts."""
    check_exposure(host, token)
    make_room_for(bounds.episodes)
    sessions = Sessions(environment, bounds)
    hosts = frozenset(name.lower() for name in (host, *names))
    app = AccessControl(_app(sessions), hosts, token, _needs_no_token)
    sweeping = asyncio.create_task(sessions.sweep())
    try:
        async with listening(
            app,
            host,
            port,
            ws="websockets-sansio",
            ws_max_size=bounds.message_bytes,
            # Compression costs more than it saves here, and zlib's buffers would dwarf an episode.
            ws_per_message_deflate=False,
            # A trainer that is busy with a batch answers no ping. The idle limit covers it.
            ws_ping_interval=None,
        ) as address:
            yield address
    finally:
        sweeping.cancel()


def _needs_no_token(path: str) -> bool:
    """An episode's own URL is its key, so an agent never has to hold the server's token."""
    return path == "/health" or path.startswith("/mcp/")


def _app(sessions: Sessions) -> ASGIApp:
    tool_clients = ToolClients(sessions)
    http = http_app(sessions, tool_clients)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await http(scope, receive, send)
            return
        request = HTTPConnection(scope)
        key = request.query_params.get("session_id", "")
        if scope["path"] != "/ws" or (key and not tool_clients.awaits(key)):
            await send({"type": "websocket.close", "code": 1008})
            return
        with tool_clients.connected(key) as client:
            await Connection(sessions, address_of(request), client).serve(receive, send)

    return app
