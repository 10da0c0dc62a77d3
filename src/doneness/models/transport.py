"""Posts request bodies to a model's server, with any number of them in flight."""

import asyncio
import socket
import ssl
from dataclasses import dataclass
from typing import Any

import httpx2

from doneness.core.errors import FatalError
from doneness.models.address import Address
from doneness.models.failures import RequestFailure, failure_of
from doneness.system import allow_open_files, without_passwords

_LANES = 8
"""Connections per HTTP client. A pool scans all that it holds on every request, so one pool of a
thousand would cost more than everything else together."""
_CONNECT_SECONDS = 20.0
_OPEN_FILES = 10_240
_LARGEST_REPLY = 32 * 2**20
_LONGEST_STREAM = 3600.0
_KEEPALIVE_SECONDS = 60
_HEADERS = {
    "accept": "application/json",
    "content-type": "application/json",
    "user-agent": "doneness",
}


@dataclass(frozen=True, slots=True)
class ReplyBody:
    content: bytes
    streamed: bool
    """Whether the content is server-sent events."""


class Transport:
    """Belongs to the event loop on which it is first used."""

    def __init__(self, address: Address, timeout: float) -> None:
        self._address = address
        self._timeout = timeout
        # Loading the certificates is slow, so it is done once, and not at all for local HTTP.
        plain = address.local and address.url.startswith("http:")
        self._tls = (
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else httpx2.create_ssl_context()
        )
        self._clients: list[httpx2.AsyncClient] = []
        self._free: list[httpx2.AsyncClient] = []

    async def post(self, url: str, body: bytes) -> ReplyBody:
        """The body of a successful reply, or `RequestFailure`."""
        if not self._free:
            self._grow()
        client = self._free.pop()
        try:
            # The client would time each read, so a reply that trickles would never time out.
            async with (
                asyncio.timeout(self._timeout) as deadline,
                client.stream(
                    "POST", url, content=body, extensions={"trace": _keep_alive}
                ) as response,
            ):
                reply = await self._read(response, deadline)
        except TimeoutError:
            detail = f"no reply in {self._timeout:g} s (--request-timeout allows longer)"
            raise RequestFailure("transient", detail) from None
        except (httpx2.HTTPError, OSError) as error:
            refused = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            detail = f"{type(error).__name__}: {error}"
            raise RequestFailure("unreachable" if refused else "transient", detail) from None
        finally:
            self._free.append(client)
        if not response.is_success:
            text = reply.content.decode(errors="replace")
            raise failure_of(response.status_code, text, response.headers)
        return reply

    async def close(self) -> None:
        for client in self._clients:
            await client.aclose()

    async def _read(self, response: httpx2.Response, deadline: asyncio.Timeout) -> ReplyBody:
        streamed = response.headers.get("content-type", "").startswith("text/event-stream")
        now = asyncio.get_running_loop().time
        latest = now() + max(self._timeout, _LONGEST_STREAM)
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > _LARGEST_REPLY:
                detail = f"the reply is larger than {_LARGEST_REPLY // 2**20} MiB"
                raise RequestFailure("transient", detail)
            if streamed and not deadline.expired():
                deadline.reschedule(min(now() + self._timeout, latest))
        return ReplyBody(bytes(content), streamed)

    def _grow(self) -> None:
        if len(self._clients) == _LANES:
            allow_open_files(_OPEN_FILES)
        try:
            client = httpx2.AsyncClient(
                headers=_HEADERS | dict(self._address.headers),
                params=dict(self._address.query),
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                verify=self._tls,
                limits=httpx2.Limits(max_connections=None, keepalive_expiry=30),
                trust_env=not self._address.local,
                follow_redirects=False,  # A redirect would take the key along.
            )
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            raise FatalError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used: "
                + without_passwords(str(error))
            ) from None
        self._clients.append(client)
        self._free += [client] * _LANES


async def _keep_alive(event: str, details: dict[str, Any]) -> None:
    """Turn on TCP keepalive, since routers drop a connection that is silent while a model thinks.

    It is a trace hook because a transport with socket options makes the client ignore proxies.
    """
    if event.endswith(".connect_tcp.complete"):
        connection = details["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # The second is macOS's.
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEPALIVE_SECONDS)
