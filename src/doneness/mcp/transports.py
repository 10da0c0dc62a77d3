"""How a client's messages reach an MCP server: standard input and output, or streamable HTTP."""

import asyncio
import contextlib
import json
import re
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from typing import TYPE_CHECKING, Protocol, TypeAlias

from doneness.core.messages import Json
from doneness.mcp.wire import SESSION_HEADER, id_of
from doneness.system import LINE_LIMIT, ServerProcess

if TYPE_CHECKING:
    import httpx2

Receive: TypeAlias = Callable[[dict[str, Json], Json], None]
"""Takes a message, and the id of the request on whose stream it came, if the transport has one."""

_MESSAGE_START = re.compile(r'\{\s*"(?:jsonrpc|id|result|error)"')
_RECONNECT_SECONDS = 1.0
_MOST_REDIRECTS = 3


class TransportError(Exception):
    """No reply will come. The message completes a sentence about the server."""


class HttpStatusError(TransportError):
    def __init__(self, status: int) -> None:
        super().__init__(f"it answered with HTTP status {status}")
        self.status = status


class ClientTransport(Protocol):
    async def send(self, message: Json, headers: Mapping[str, str]) -> None: ...

    async def listen(self, headers: Mapping[str, str]) -> None:
        """Receive what the server sends outside any request, until cancelled."""

    async def close(self, headers: Mapping[str, str]) -> None: ...


def _is_message(value: Json) -> bool:
    if not isinstance(value, dict) or value.get("jsonrpc") != "2.0":
        return False
    return isinstance(value.get("method"), str) or "result" in value or "error" in value


class StdioTransport:
    def __init__(self, process: ServerProcess, receive: Receive, other_output: deque[str]) -> None:
        self._reader, self._writer = process.pipes
        self._receive, self._other_output = receive, other_output

    async def send(self, message: Json, headers: Mapping[str, str]) -> None:
        try:
            self._writer.write(json.dumps(message, ensure_ascii=False).encode() + b"\n")
            await self._writer.drain()
        except (OSError, RuntimeError):
            raise TransportError("it closed its input") from None

    async def listen(self, headers: Mapping[str, str]) -> None:
        try:
            while line := await self._reader.readline():
                self._take(line.decode("utf-8-sig", errors="replace"))
        except ValueError:
            cause = f"it sent a message of more than {LINE_LIMIT // 2**20} MB"
            raise TransportError(cause) from None
        raise TransportError("it closed its output")

    def _take(self, line: str) -> None:
        with contextlib.suppress(ValueError, RecursionError):
            if _is_message(message := json.loads(line)):
                self._receive(message, None)
                return
        for start in _MESSAGE_START.finditer(line):
            with contextlib.suppress(ValueError, RecursionError):
                message = json.loads(line[start.start() :])
                if _is_message(message) and "id" in message:
                    self._other_output.append(line[: start.start()])
                    raise TransportError(
                        "it printed text with no newline in front of a message, which no MCP "
                        "client can then read. Print to stderr instead"
                    )
        self._other_output.append(line)

    async def close(self, headers: Mapping[str, str]) -> None:
        """Whoever started the process stops it."""


class HttpTransport:
    def __init__(self, url: str, headers: Mapping[str, str], receive: Receive) -> None:
        import httpx2

        self._url, self._receive = url, receive
        self._session: dict[str, str] = {}
        self._client = httpx2.AsyncClient(
            headers={"accept": "application/json, text/event-stream", **headers},
            timeout=httpx2.Timeout(30, read=None),
            limits=httpx2.Limits(max_connections=None),
        )

    async def send(self, message: Json, headers: Mapping[str, str]) -> None:
        """Return once a request's response has been received."""
        wanted = id_of(message) if "method" in message else None
        stream = _Stream(self._receive, wanted)
        async with self._exchange("POST", headers, message) as response:
            if SESSION_HEADER in response.headers and message.get("method") == "initialize":
                self._session = {SESSION_HEADER: response.headers[SESSION_HEADER]}
            if wanted is None:
                return
            await stream.read(response)
        # A server may close a stream that it has numbered, and answer on the next.
        while not stream.answered and stream.resume:
            await asyncio.sleep(stream.retry_seconds)
            async with self._exchange("GET", {**headers, **stream.resume}) as response:
                await stream.read(response)
        if not stream.answered:
            raise TransportError("its HTTP response held no reply")

    async def listen(self, headers: Mapping[str, str]) -> None:
        stream = _Stream(self._receive, None)
        with contextlib.suppress(HttpStatusError):  # The stream is optional.
            while True:
                try:
                    async with self._exchange("GET", {**headers, **stream.resume}) as response:
                        if not _is_event_stream(response):
                            return
                        await stream.read(response)
                except HttpStatusError:
                    raise
                except TransportError:
                    pass  # Gateways cut idle streams. A call will show whether the server is gone.
                await asyncio.sleep(stream.retry_seconds)

    async def close(self, headers: Mapping[str, str]) -> None:
        try:
            if self._session:
                with contextlib.suppress(TransportError, TimeoutError):
                    async with asyncio.timeout(2), self._exchange("DELETE", headers):
                        pass
        finally:
            await self._client.aclose()

    @contextlib.asynccontextmanager
    async def _exchange(
        self, verb: str, headers: Mapping[str, str], body: Json = None
    ) -> AsyncIterator["httpx2.Response"]:
        import httpx2

        try:
            sent = {**headers, **self._session}
            request = self._client.build_request(verb, self._url, headers=sent, json=body)
            for _ in range(_MOST_REDIRECTS):
                async with contextlib.aclosing(
                    await self._client.send(request, stream=True)
                ) as response:
                    onward = response.next_request
                    # The headers may hold a key, which is for this host alone.
                    if not onward or (onward.method, onward.url.host) != (verb, request.url.host):
                        yield response
                        return
                request = onward
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise TransportError(f"{type(error).__name__}: {error}".removesuffix(": ")) from None
        raise TransportError("it redirects too often")


def _is_event_stream(response: "httpx2.Response") -> bool:
    return response.is_success and "text/event-stream" in response.headers.get("content-type", "")


class _Stream:
    """The messages that answer one HTTP request, over any number of reconnections."""

    def __init__(self, receive: Receive, wanted: Json) -> None:
        self._receive, self._wanted = receive, wanted
        self.answered = False
        self.resume: dict[str, str] = {}
        self.retry_seconds = _RECONNECT_SECONDS

    async def read(self, response: "httpx2.Response") -> None:
        import httpx2

        if _is_event_stream(response):
            async for event in httpx2.EventSource(response, LINE_LIMIT):
                self.resume = {"last-event-id": event.id} if event.id else self.resume
                self.retry_seconds = event.retry / 1000 if event.retry else self.retry_seconds
                self._take(event.data)
                if self.answered:
                    return
            return
        # Any other status is trouble with the server, even if its body is a JSON-RPC error.
        stateless = "mcp-method" in response.request.headers
        if response.is_success or response.status_code in ((400, 404) if stateless else (400,)):
            self._take(await response.aread())
        if not self.answered and not response.is_success:
            raise HttpStatusError(response.status_code)

    def _take(self, data: str | bytes) -> None:
        try:
            message = json.loads(data)
        except (ValueError, RecursionError):
            return
        if _is_message(message) and ("method" in message or id_of(message) is not None):
            self.answered |= "method" not in message and message["id"] == self._wanted
            self._receive(message, self._wanted)
