"""A client for any MCP server, of the handshake revisions or the stateless one.

The SDK's client is not used: its 1.x line does not speak revision 2026-07-28, and both lines pass
off failures of their own as the server's answer.
"""

import asyncio
import contextlib
import json
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

from doneness.core.errors import HarnessError
from doneness.core.messages import Json, ToolErrorKind, ToolResult, ToolSpec, nesting_problem
from doneness.mcp import wire
from doneness.mcp.results import spec_of, text_of, without_secrets
from doneness.mcp.session import Caller, RpcSession
from doneness.mcp.transports import (
    ClientTransport,
    HttpStatusError,
    HttpTransport,
    Receive,
    StdioTransport,
    TransportError,
)
from doneness.mcp.wire import META, STATELESS_VERSION, RpcError, object_at
from doneness.system import Secrets, ServerProcess, ended

T = TypeVar("T")

_ERROR_KINDS: Mapping[int, ToolErrorKind] = {
    wire.INVALID_PARAMS: "invalid_args",
    wire.UNKNOWN_METHOD: "tool_not_found",
}
_MOST_ROUNDS = 100
_PAUSE_SECONDS = 0.2


class McpClient:
    """Talks to a process over stdio, or to a URL. The caller starts and stops the process.

    Trouble with the server is `HarnessError`, with the end of its stderr. Nothing is sent twice,
    and the server's secrets are hidden in all that it sends.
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
        self.capabilities: Mapping[str, Json] = {}
        self.stateless = False
        self.secrets = secrets or Secrets.among([url or ""], headers)
        self.on_notice: Callable[[str, Json], None] = lambda method, params: None
        """Takes the notifications that belong to no request."""
        self._name, self._process, self._url, self._headers = name, process, url, headers or {}
        self._other_output: deque[str] = deque(maxlen=5)
        self._session = RpcSession(self._transport, self._noticed, self._hidden)
        self._stale = False

    def _transport(self, receive: Receive) -> ClientTransport:
        if self._url is not None:
            return HttpTransport(self._url, self._headers, receive)
        assert self._process is not None
        return StdioTransport(self._process, receive, self._other_output)

    async def connect(self, seconds: float = 60, offers: Mapping[str, Json] | None = None) -> None:
        """`offers` are the client's capabilities in a handshake."""
        try:
            async with asyncio.timeout(seconds):
                await self._while_alive(self._start(offers or {}), "did not start")
        except TimeoutError:
            raise self._failure(f"did not start within {seconds:g} seconds") from None
        except RpcError as error:
            raise self._failure(f"did not start: it answered {error}") from None

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        return await self.result_of("tools/call", {"name": name, "arguments": dict(arguments)})

    async def result_of(self, method: str, params: Mapping[str, Json]) -> ToolResult:
        try:
            raw = await self.request(method, params)
        except RpcError as error:
            return ToolResult(f"Error: {error}", _ERROR_KINDS.get(error.code, "execution_error"))
        # A read-only hint is only the server's word, so any call may have written.
        return ToolResult(text_of(raw), "execution_error" if raw.get("isError") else None, raw=raw)

    async def request(
        self, method: str, params: Mapping[str, Json], caller: Caller | None = None
    ) -> dict[str, Json]:
        """The result as the server sent it, or `RpcError`."""
        if problem := nesting_problem(params.get("arguments")):
            raise RpcError(wire.INVALID_PARAMS, problem)
        try:
            json.dumps(params, ensure_ascii=False, allow_nan=False).encode()
        except ValueError as error:
            raise RpcError(wire.INVALID_PARAMS, f"not valid JSON: {error}") from None
        what = f"a call to {params.get('name')}" if method == "tools/call" else method
        return await self._while_alive(
            self._completed(method, params, caller), f"failed during {what}"
        )

    async def all_of(self, method: str) -> list[Json]:
        """Every page of a list, or `RpcError`."""
        return await self._while_alive(self._pages(method), f"failed during {method}")

    async def refresh_tools(self, *, always: bool) -> None:
        """List the tools again, at least if the server has said that they changed."""
        if self._stale or always:
            try:
                await self._while_alive(self._list_tools(), "failed during tools/list")
            except RpcError as error:
                raise self._failure(f"answered tools/list with: {error}") from None

    def subscribe(self) -> None:
        """Ask a stateless server for notice of changed lists. Others send it unasked."""
        kinds = wire.LIST_CHANGES.values()
        changing = [kind for kind in kinds if object_at(self.capabilities, kind).get("listChanged")]

        async def listen() -> None:
            wanted = {"notifications": {f"{kind}ListChanged": True for kind in changing}}
            with contextlib.suppress(RpcError):
                while True:
                    with contextlib.suppress(TransportError):
                        await self._exchange("subscriptions/listen", wanted)
                    await asyncio.sleep(1)

        if self.stateless and changing:
            self._session.in_background(listen())

    async def check(self) -> None:
        """Raise `HarnessError` if the server has gone since its last reply."""
        if self._session.lost.is_set() or (self._process and self._process.exit_reason()):
            raise self._failure(f"stopped by itself: {await self._exit_reason()}")

    async def close(self) -> None:
        await self._session.close()

    async def _start(self, offers: Mapping[str, Json]) -> None:
        session = self._session
        if self._url is None:
            session.in_background(session.transport.listen({}))
        elif self._process is not None:
            await _listening(self._url)
        # The handshake goes first: a hand-written server may never answer an unknown method.
        newest = wire.HANDSHAKE_VERSIONS[-1]
        hello = {"protocolVersion": newest, "capabilities": offers, "clientInfo": wire.identity()}
        try:
            about = await self._completed("initialize", hello)
        except (RpcError, HttpStatusError) as refusal:
            about = await self._discover(refusal)
        else:
            if (agreed := about.get("protocolVersion")) not in wire.HANDSHAKE_VERSIONS:
                raise TransportError(f"it speaks the unknown revision {agreed!r}")
            session.headers[wire.VERSION_HEADER] = agreed
            ready = wire.rpc_message(method="notifications/initialized")
            await session.transport.send(ready, session.headers)
            if self._url is not None:
                session.in_background(session.transport.listen(session.headers))
        self.capabilities = object_at(about, "capabilities")
        self.instructions = str(about.get("instructions") or "") or None
        try:
            await self._list_tools()
        except RpcError:
            if "tools" in self.capabilities:
                raise

    async def _discover(self, refusal: RpcError | HttpStatusError) -> dict[str, Json]:
        if isinstance(refusal, HttpStatusError) and refusal.status not in (400, 404):
            raise refusal
        self.stateless = True
        self._session.headers[wire.VERSION_HEADER] = STATELESS_VERSION
        try:
            about = await self._completed("server/discover", {})
        except (RpcError, HttpStatusError):
            about = {}
        if "supportedVersions" not in about:
            # A server must answer it. As clients need not ask, one that does not may go unnoticed.
            data = refusal.data if isinstance(refusal, RpcError) else None
            supported = data.get("supported") if isinstance(data, dict) else None
            if not isinstance(supported, list) or STATELESS_VERSION not in supported:
                raise refusal
            return {"capabilities": {"tools": {"listChanged": True}}}
        if STATELESS_VERSION not in (about["supportedVersions"] or ()):
            raise TransportError(
                f"its answer to server/discover lacks {STATELESS_VERSION} in `supportedVersions`"
            )
        return about

    async def _list_tools(self) -> None:
        self._stale = False
        listing = await self._pages("tools/list")
        if not all(isinstance(tool.get("name"), str) for tool in listing):
            raise TransportError("it lists a tool without a name")
        if listing != self.listing:
            self.listing, self.tools = listing, tuple(map(spec_of, listing))

    async def _pages(self, method: str) -> list[Json]:
        page = await self._completed(method, {})
        items, cursors = _objects(page, wire.LISTS[method]), []
        while cursor := page.get("nextCursor"):
            if cursor in cursors:
                raise TransportError(f"the pages of its {method} never end")
            cursors.append(cursor)
            page = await self._completed(method, {"cursor": cursor})
            items += _objects(page, wire.LISTS[method])
        return items

    async def _completed(
        self, method: str, params: Mapping[str, Json], caller: Caller | None = None
    ) -> dict[str, Json]:
        """A stateless server may first ask for input, and is then sent the request with it."""
        more: dict[str, Json] = {}
        for _ in range(_MOST_ROUNDS):
            result = await self._exchange(method, {**params, **more}, caller)
            if result.pop("resultType", None) != "input_required":
                for key in ("content", "contents"):
                    _objects(result, key)
                hidden: dict[str, Json] = self._hidden(result)
                return {"content": [], **hidden} if method == "tools/call" else hidden
            more = {"requestState": result["requestState"]} if "requestState" in result else {}
            if not (questions := object_at(result, "inputRequests")):
                await asyncio.sleep(_PAUSE_SECONDS)
            elif caller is None:
                raise RpcError(wire.MISSING_CAPABILITY, "the server asks for input from a person")
            else:
                more["inputResponses"] = await caller.ask(self._hidden(questions))
        raise TransportError(f"it still asked for input after {_MOST_ROUNDS} rounds")

    async def _exchange(
        self, method: str, params: Mapping[str, Json], caller: Caller | None = None
    ) -> dict[str, Json]:
        headers = {}
        if self.stateless:
            meta = {
                **object_at(params, "_meta"),
                f"{META}protocolVersion": STATELESS_VERSION,
                f"{META}clientInfo": wire.identity(),
                f"{META}clientCapabilities": caller.capabilities if caller else {},
            }
            params = {**params, "_meta": meta}
            name = params.get("name") if method == "tools/call" else None
            schema = next((tool.input_schema for tool in self.tools if tool.name == name), None)
            values = wire.mirrored(method, params, schema).items()
            headers = {key: wire.header_text(value) for key, value in values if value is not None}
        return await self._session.request(method, params, headers, caller)

    def _noticed(self, method: str, params: Json) -> None:
        self._stale |= wire.LIST_CHANGES.get(method) == "tools"
        self.on_notice(method, params)

    def _hidden(self, value: Json) -> Json:
        return without_secrets(value, self.secrets)

    async def _while_alive(self, work: Awaitable[T], failure: str) -> T:
        job, lost = asyncio.ensure_future(work), self._session.lost
        watches: list[asyncio.Future[Any]] = [asyncio.create_task(lost.wait())]
        if self._process is not None:
            watches.append(asyncio.create_task(ended(self._process)))
        try:
            if not lost.is_set():
                await asyncio.wait([job, *watches], return_when=asyncio.FIRST_COMPLETED)
        finally:
            finished = job.done() and not job.cancelled()
            for task in (job, *watches):
                task.cancel()
        if finished:
            try:
                return job.result()
            except RpcError as error:
                text, data = self._hidden([str(error), error.data])
                raise RpcError(error.code, text, data) from None
            except (TransportError, ValueError, RecursionError) as error:
                self._session.disconnect(str(error))
        raise self._failure(f"{failure}: {await self._exit_reason()}")

    async def _exit_reason(self) -> str:
        if self._process is None:
            return self._session.why_lost
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(ended(self._process, 0.01), 1)
        return self._process.exit_reason() or self._session.why_lost

    def _failure(self, what: str) -> HarnessError:
        text = f"the MCP server {self._name!r} {what}"
        if self._process is not None and (stderr := self._process.stderr_tail()):
            text += f". Its stderr ends:\n{stderr}"
        if printed := self.secrets.hide("".join(self._other_output)).strip():
            text += f"\nIts stdout, which is for MCP messages alone, also had:\n{printed[-1000:]}"
        return HarnessError(self.secrets.hide(text))


def _objects(result: Mapping[str, Json], key: str) -> list[Json]:
    found = result.get(key) or []
    if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
        raise TransportError(f"it sent a result whose `{key}` is not a list of objects")
    return found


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
