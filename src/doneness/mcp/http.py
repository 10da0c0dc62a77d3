"""A web server that runs inside the caller's loop, and the episodes' MCP endpoints on it."""

import asyncio
import hmac
import ipaddress
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from doneness.core.errors import InputError
from doneness.mcp.server import McpService
from doneness.mcp.streamable import json_response, mcp_response
from doneness.mcp.wire import INVALID_REQUEST, rpc_error
from doneness.system import LOOPBACK as LOOPBACK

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
        http="h11",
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

    def __init__(self, address: str, services: dict[str, McpService]) -> None:
        self._address, self._services = address, services

    @classmethod
    @asynccontextmanager
    async def open(cls, host: str = LOOPBACK) -> AsyncIterator[Self]:
        services: dict[str, McpService] = {}
        gate = AccessControl(_router(services), frozenset({host.lower()}))
        async with listening(gate, host) as address:
            yield cls(address, services)

    @contextmanager
    def serving(self, service: McpService) -> Iterator[str]:
        path = f"/{new_secret()}/mcp"
        self._services[path] = service
        try:
            yield self._address + path
        finally:
            del self._services[path]


def _router(services: Mapping[str, McpService]) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if (service := services.get(scope["path"].rstrip("/"))) is None:
            response = no_such_episode()
        else:
            response = await mcp_response(Request(scope, receive), service)
        await response(scope, receive, send)

    return app
