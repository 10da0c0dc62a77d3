"""Streamable HTTP for the MCP endpoint, and a web server that runs inside the caller's loop."""

import asyncio
import hmac
import ipaddress
import json
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.mcp.server import INVALID_REQUEST, PARSE_ERROR, Toolbox, answer, read_json, rpc_error
from doneness.system import LOOPBACK as LOOPBACK

MESSAGE_BYTES = 2**20
_SECONDS_TO_DRAIN = 5
# Longer than any client keeps an idle connection, so that no call is lost to one being closed.
_KEEP_ALIVE_SECONDS = 900


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def new_secret() -> str:
    return secrets.token_urlsafe(24)


def json_response(body: Json, status: int = 200, **headers: str) -> Response:
    return Response(json.dumps(body), status, headers, "application/json")


class BadBody(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


async def json_body(request: Request, most_bytes: int) -> Json:
    """Read a request's JSON body. An empty body is an empty object."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise BadBody(413, f"A message may hold at most {most_bytes:,} bytes.")
        return read_json(bytes(body) or b"{}")
    except (ValueError, ClientDisconnect) as error:
        raise BadBody(400, f"This is not JSON: {error}") from None


async def mcp_response(
    request: Request, handle: Callable[[Json], Awaitable[Json]], most_bytes: int = MESSAGE_BYTES
) -> Response:
    """Every reply is one JSON body. The server has nothing to push, so it offers no stream."""
    if request.method != "POST":
        return json_response(rpc_error(None, INVALID_REQUEST, "Use POST."), 405, allow="POST")
    try:
        message = await json_body(request, most_bytes)
    except BadBody as error:
        return json_response(rpc_error(None, PARSE_ERROR, str(error)), error.status)
    reply = await handle(message)
    return Response(status_code=202) if reply is None else json_response(reply)


def no_such_episode() -> Response:
    return json_response(rpc_error(None, INVALID_REQUEST, "There is no such episode."), 404)


@dataclass(frozen=True, slots=True)
class AccessControl:
    """ASGI middleware that refuses requests from web pages, and those without the token."""

    app: ASGIApp
    hosts: frozenset[str] = frozenset()
    """Names that the server answers to besides loopback and bare IP addresses."""
    token: str | None = None
    needs_no_token: Callable[[str], bool] = lambda path: False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), scope["path"])
        if refusal is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            status, cause = refusal
            headers = {"www-authenticate": "Bearer"} if status == 401 else {}
            await json_response({"error": cause}, status, **headers)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if not self._is_ours(host):
            return 421, "The Host header does not name this server."
        origin = headers.get("origin")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return 403, "Requests from web pages are refused."
        if self.token is not None and not self.needs_no_token(path):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            right = hmac.compare_digest(given.encode(), self.token.encode())
            if scheme.lower() != "bearer" or not right:
                return 401, "Send the header `Authorization: Bearer TOKEN`."
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name != "localhost" and name not in self.hosts:
                ipaddress.ip_address(name)  # Only a name can be rebound to us by a stranger.
        except ValueError:
            return False
        return True


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Ctrl-C belongs to the program that this server is a part of.


def _bound(host: str, port: int) -> socket.socket:
    listener = None
    try:
        family, kind, proto, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        # asyncio turns off Nagle's delay only on sockets that name their protocol.
        listener = socket.socket(family, kind, proto)
        if hasattr(socket, "SO_REUSEPORT"):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(4096)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    return listener


@asynccontextmanager
async def listening(
    app: ASGIApp, host: str = LOOPBACK, port: int = 0, **settings: Any
) -> AsyncIterator[str]:
    """Serve the app, and give its address."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=4096,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_TO_DRAIN,
        **{"ws": "none", **settings},
    )
    server = _Server(config)
    with _bound(host, port) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await serving


class Endpoints:
    """One server for all the episodes of a process. The path of each is its only key."""

    def __init__(self, address: str, toolboxes: dict[str, Toolbox]) -> None:
        self._address, self._toolboxes = address, toolboxes

    @classmethod
    @asynccontextmanager
    async def open(cls, host: str = LOOPBACK) -> AsyncIterator[Self]:
        toolboxes: dict[str, Toolbox] = {}
        gate = AccessControl(_router(toolboxes), frozenset({host.lower()}))
        async with listening(gate, host) as address:
            yield cls(address, toolboxes)

    @contextmanager
    def serving(self, toolbox: Toolbox) -> Iterator[str]:
        path = f"/{new_secret()}/mcp"
        self._toolboxes[path] = toolbox
        try:
            yield self._address + path
        finally:
            del self._toolboxes[path]


def _router(toolboxes: Mapping[str, Toolbox]) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if (toolbox := toolboxes.get(scope["path"].rstrip("/"))) is None:
            response = no_such_episode()
        else:
            response = await mcp_response(Request(scope, receive), lambda m: answer(m, toolbox))
        await response(scope, receive, send)

    return app
