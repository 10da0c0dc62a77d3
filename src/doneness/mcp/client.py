"""A client for any MCP server, on `mcp` 1.x and 2.x.

The SDK's session must be entered and left by one task, so it lives in a task of its own, and any
other task may call and close the client.
"""

import asyncio
import contextlib
import json
import logging
from collections import deque
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

from mcp import ClientSession, types
from pydantic import BaseModel, ConfigDict

from doneness.core.errors import HarnessError
from doneness.core.messages import Json, ToolErrorKind, ToolResult, ToolSpec
from doneness.mcp.transports import over_http, over_stdio
from doneness.system import Secrets, ServerProcess, ended

T = TypeVar("T")

_CLOSING_SECONDS = 2.0
_ERROR_KINDS: Mapping[int, ToolErrorKind] = {
    types.INVALID_PARAMS: "invalid_args",
    types.METHOD_NOT_FOUND: "tool_not_found",
}
_SDK_ERRORS = ("Connection closed", "Session terminated", "Unexpected content type", "SSE stream")
"""How the errors start that the SDK makes up itself and passes off as the server's."""
_QUIET = logging.NullHandler()


class _RawResult(BaseModel):
    """A result in the protocol's own field names, which the SDK's versions spell differently."""

    model_config = ConfigDict(extra="allow")


class ServerRefusal(Exception):
    """The server answered a request with a JSON-RPC error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class McpClient:
    """Talks to a process over stdio, or to a URL. The caller starts and stops the process.

    Trouble with the server is `HarnessError`, with the end of its stderr. Nothing is sent twice.
    """

    def __init__(
        self,
        name: str,
        *,
        process: ServerProcess | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        secrets: Secrets | None = None,
    ) -> None:
        self.tools: Sequence[ToolSpec] = ()
        self.listing: Sequence[Mapping[str, Json]] = ()
        """The tools exactly as the server lists them."""
        self.instructions: str | None = None
        self._name = name
        self._process = process
        self._url = url
        self._headers = headers or {}
        self._secrets = secrets or Secrets.among([url or ""], self._headers)
        self._session: Any = None
        self._session_task: asyncio.Task[None] | None = None
        self._ready = asyncio.Event()
        self._closing = asyncio.Event()
        self._lost = asyncio.Event()
        self._why_lost = ""
        self._other_output: deque[str] = deque(maxlen=5)

    async def connect(self, seconds: float = 60) -> None:
        # We report each failure once ourselves; without a handler the SDK prints tracebacks.
        logging.getLogger("mcp").addHandler(_QUIET)
        try:
            async with asyncio.timeout(seconds):
                await self._while_alive(self._initialize(), "did not start")
        except TimeoutError:
            raise self._failure(f"did not start within {seconds:g} seconds") from None
        except ServerRefusal as refusal:
            raise self._failure(f"did not start: it answered {refusal}") from None

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        try:
            result = await self.call_raw(name, arguments)
        except ServerRefusal as refusal:
            kind = _ERROR_KINDS.get(refusal.code, "execution_error")
            return ToolResult(self._secrets.hide_in_reply(f"Error: {refusal}"), kind)
        text = self._secrets.hide_in_reply(text_of(result))
        # A read-only hint is only the server's word, so any call may have written.
        return ToolResult(text, "execution_error" if result.get("isError") else None)

    async def call_raw(self, name: str, arguments: Mapping[str, Json]) -> dict[str, Json]:
        """The result as the server sent it, or `ServerRefusal`."""
        try:
            json.dumps(dict(arguments), ensure_ascii=False, allow_nan=False).encode()
        except ValueError as error:
            raise ServerRefusal(types.INVALID_PARAMS, f"not valid JSON: {error}") from None
        params = types.CallToolRequestParams(name=name, arguments=dict(arguments))
        request = types.CallToolRequest(method="tools/call", params=params)
        return await self._while_alive(self._request(request), f"failed during a call to {name}")

    async def check(self) -> None:
        """Raise `HarnessError` if the server has gone since its last reply."""
        if self._lost.is_set() or (self._process is not None and self._process.exit_reason()):
            raise self._failure(f"stopped by itself: {await self._exit_reason()}")

    async def close(self) -> None:
        task, self._session_task = self._session_task, None
        if task is None:
            return
        self._closing.set()
        try:
            await asyncio.wait([task], timeout=_CLOSING_SECONDS)
        finally:
            task.cancel()

    async def _initialize(self) -> None:
        if self._url is not None and self._process is not None:
            await _listening(self._url)
        self._session_task = asyncio.create_task(self._run_session())
        await self._ready.wait()
        self.instructions = (await self._session.initialize()).instructions
        listing: list[Mapping[str, Json]] = []
        params = None
        while True:
            page = await self._request(types.ListToolsRequest(method="tools/list", params=params))
            listing += page["tools"]
            if not page.get("nextCursor"):
                break
            params = types.PaginatedRequestParams(cursor=page["nextCursor"])
        self.listing = listing
        self.tools = tuple(map(_spec, listing))

    async def _run_session(self) -> None:
        if self._url is not None:
            transport = over_http(self._url, self._headers, self._disconnected)
        else:
            assert self._process is not None
            transport = over_stdio(self._process, self._disconnected, self._other_output.append)
        try:
            async with transport as streams, ClientSession(*streams) as self._session:
                self._ready.set()
                await self._closing.wait()
        except Exception as error:
            self._disconnected(_cause(error))
        finally:
            self._disconnected("the connection is closed")

    async def _request(self, request: BaseModel) -> dict[str, Json]:
        result: _RawResult = await self._session.send_request(request, _RawResult)
        return result.model_extra or {}

    async def _while_alive(self, work: Awaitable[T], failure: str) -> T:
        job = asyncio.ensure_future(work)
        watches: list[asyncio.Future[Any]] = [asyncio.create_task(self._lost.wait())]
        if self._process is not None:
            watches.append(asyncio.create_task(ended(self._process)))
        try:
            if not self._lost.is_set():
                await asyncio.wait([job, *watches], return_when=asyncio.FIRST_COMPLETED)
        finally:
            finished = job.done() and not job.cancelled()
            for task in (job, *watches):
                task.cancel()
        if finished:
            error = job.exception()
            if error is None:
                return job.result()
            if not self._lost.is_set() and (refusal := _refusal(error)):
                raise refusal
            self._disconnected(_cause(error))
        raise self._failure(f"{failure}: {await self._exit_reason()}")

    async def _exit_reason(self) -> str:
        if self._process is None:
            return self._why_lost
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(ended(self._process, 0.01), 1)
        return self._process.exit_reason() or self._why_lost

    def _disconnected(self, why: str) -> None:
        self._why_lost = self._why_lost or why
        self._lost.set()

    def _failure(self, what: str) -> HarnessError:
        text = f"the MCP server {self._name!r} {what}"
        if self._process is not None and (stderr := self._process.stderr_tail()):
            text += f". Its stderr ends:\n{stderr}"
        if printed := self._secrets.hide("".join(self._other_output)).strip():
            text += f"\nIts stdout, which is for MCP messages alone, also had:\n{printed[-1000:]}"
        return HarnessError(self._secrets.hide(text))


def text_of(result: Mapping[str, Json]) -> str:
    """Every block of a tool's result. One that is not text is named, so that none goes unseen."""
    parts = []
    for block in result.get("content") or ():
        inner = block.get("resource") or block
        if isinstance(inner.get("text"), str):
            parts.append(inner["text"])
        else:
            parts.append(f"[{block.get('type')}: {inner.get('uri') or inner.get('mimeType')}]")
    if not parts and result.get("structuredContent") is not None:
        return json.dumps(result["structuredContent"], ensure_ascii=False)
    return "\n".join(parts)


def _spec(tool: Mapping[str, Json]) -> ToolSpec:
    return ToolSpec(
        name=tool["name"],
        description=tool.get("description") or "",
        input_schema=tool.get("inputSchema") or {"type": "object"},
        read_only=(tool.get("annotations") or {}).get("readOnlyHint"),
    )


def _refusal(error: BaseException) -> ServerRefusal | None:
    data = getattr(error, "error", None)
    if not isinstance(data, types.ErrorData) or data.code == types.PARSE_ERROR:
        return None
    if data.message.startswith(_SDK_ERRORS) or type(error).__name__ == "ConnectionClosedError":
        return None
    return ServerRefusal(data.code, data.message)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}".removesuffix(": ")


async def _listening(url: str) -> None:
    address = urlsplit(url)
    while True:
        try:
            _, writer = await asyncio.open_connection(address.hostname, address.port)
        except OSError:
            await asyncio.sleep(0.03)
        else:
            writer.close()
            return
