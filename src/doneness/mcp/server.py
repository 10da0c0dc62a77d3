"""The server's side of MCP, in every revision, apart from any transport.

The SDK's server is not used. Its 1.x and 2.x lines share no interface, and it keeps tasks and
streams for each session, where one process here serves thousands of episodes.
"""

import asyncio
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from pydantic_core import from_json

from doneness.core.messages import Json, ToolSpec
from doneness.mcp import wire
from doneness.mcp.wire import META, STATELESS_VERSION, RpcError, object_at, rpc_message

Send: TypeAlias = Callable[[Json], None]
"""Takes a message that goes to the client ahead of a response."""

_VERSIONS = (STATELESS_VERSION, *reversed(wire.HANDSHAKE_VERSIONS))
_HANDSHAKE_ONLY = ("initialize", "ping", "logging/setLevel")
_CACHEABLE = (*wire.LISTS, "server/discover", "resources/read")


@dataclass(frozen=True, slots=True)
class ToolReply:
    text: str
    is_error: bool = False
    raw: Mapping[str, Json] | None = field(default=None, repr=False, compare=False)
    """The result as an MCP server sent it, with `structuredContent`, images and the like."""

    def json(self) -> Json:
        return from_json(self.text)

    def as_result(self) -> dict[str, Json]:
        own = {"content": [{"type": "text", "text": self.text}]}
        return {**own, **(self.raw or {}), "isError": self.is_error}


OVER = ToolReply("Error: the episode is over.", is_error=True)


@dataclass(slots=True, eq=False)
class ClientState:
    """What is kept of one client between its messages: a pipe, or an HTTP session."""

    capabilities: Mapping[str, Json] = field(default_factory=dict)
    initialized: bool = False
    running: dict[Json, asyncio.Task[Any]] = field(default_factory=dict)
    asked: dict[Json, asyncio.Future[Json]] = field(default_factory=dict)

    def hang_up(self) -> None:
        """The client has gone, so no question to it will be answered."""
        gone = wire.rpc_error(None, wire.INTERNAL_ERROR, "The client has gone.")
        for question in self.asked.values():
            if not question.done():
                question.set_result(gone)


@dataclass(frozen=True, slots=True, kw_only=True)
class RpcRequest:
    id: str | int
    method: str
    params: Mapping[str, Json]
    stateless: bool
    connection: ClientState
    send: Send

    @property
    def meta(self) -> Mapping[str, Json]:
        return object_at(self.params, "_meta")

    @property
    def capabilities(self) -> Mapping[str, Json]:
        """The client's."""
        if self.stateless:
            return object_at(self.meta, f"{META}clientCapabilities")
        return self.connection.capabilities

    def text(self, name: str) -> str:
        if not isinstance(value := self.params.get(name), str):
            raise RpcError(wire.INVALID_PARAMS, f"{self.method} needs `{name}`, as text.")
        return value

    def notify(self, method: str, params: Mapping[str, Json] | None = None) -> None:
        self.send(rpc_message(method=method, params=params))

    async def ask(self, question: Mapping[str, Json]) -> dict[str, Json]:
        """Send the client a request, as only the handshake revisions allow."""
        key, asked = uuid.uuid4().hex, self.connection.asked
        asked[key] = asyncio.get_running_loop().create_future()
        try:
            self.send(rpc_message(id=key, method=question["method"], params=question.get("params")))
            return wire.result_of(await asked[key])
        except ValueError:
            raise RpcError(wire.INVALID_REQUEST, "The client's answer is malformed.") from None
        finally:
            del asked[key]

    def nothing_to_list(self) -> dict[str, Json]:
        """For what is not offered. Clients with a handshake often ask for every list regardless."""
        if self.stateless or self.method not in wire.LISTS:
            raise self.unknown()
        return {wire.LISTS[self.method]: []}

    def unknown(self) -> RpcError:
        return RpcError(wire.UNKNOWN_METHOD, f"There is no method {self.method!r}.")


class McpService(Protocol):
    """What a server offers."""

    @property
    def instructions(self) -> str: ...

    @property
    def capabilities(self) -> Mapping[str, Json]: ...

    @property
    def tools(self) -> Sequence[ToolSpec]: ...

    async def greet(self, request: RpcRequest) -> None:
        """Prepare for a client that opens with a handshake."""
        return

    async def respond(self, request: RpcRequest) -> dict[str, Json]:
        """The result of any request but the protocol's own, or `RpcError`."""

    def watching(self, changed: Callable[[str | None], None]) -> AbstractContextManager[None]:
        """Report each changed list, such as `tools`, and None if there will be no more."""


async def answer(
    message: Json,
    service: McpService,
    *,
    connection: ClientState | None = None,
    send: Send | None = None,
    headers: Mapping[str, str] | None = None,
) -> Json:
    """The reply to a JSON-RPC message or batch, or None where none is due.

    `headers` are those of HTTP. A client's cancellation cancels the task that awaits this.
    """
    connection = connection or ClientState()
    if isinstance(message, list) and message:
        replies = [await _answer_one(one, service, connection, send, headers) for one in message]
        return [reply for reply in replies if reply is not None] or None
    return await _answer_one(message, service, connection, send, headers)


async def _answer_one(
    message: Json,
    service: McpService,
    connection: ClientState,
    send: Send | None,
    headers: Mapping[str, str] | None,
) -> Json:
    number = wire.id_of(message)
    match message:
        case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as key}}:
            if key in connection.running:
                connection.running[key].cancel()
            return None
        case {"method": str()} if "id" not in message:
            return None
        case {"method": str(method)} if number is not None:
            pass
        case {"result": _} | {"error": _}:
            with suppress(KeyError, asyncio.InvalidStateError):
                connection.asked[number].set_result(message)
            return None
        case _:
            return wire.rpc_error(message, wire.INVALID_REQUEST, "This is not a JSON-RPC request.")
    assert number is not None
    if task := asyncio.current_task():
        connection.running[number] = task
    try:
        if not isinstance(params := message.get("params") or {}, dict):
            raise RpcError(wire.INVALID_PARAMS, "`params` must be an object.")
        request = RpcRequest(
            id=number,
            method=method,
            params=params,
            stateless=is_stateless(message, headers),
            connection=connection,
            send=send or (lambda message: None),
        )
        if request.stateless:
            _validate(request, service, headers)
        if method == "subscriptions/listen" and send is None:
            raise request.unknown()
        return rpc_message(id=number, result=_in_revision(request, await _result(request, service)))
    except RpcError as error:
        return wire.rpc_error(message, error.code, str(error), error.data)
    finally:
        connection.running.pop(number, None)


def is_stateless(message: Json, headers: Mapping[str, str] | None) -> bool:
    meta = object_at(object_at(message, "params"), "_meta")
    method = message.get("method") if isinstance(message, dict) else None
    if f"{META}protocolVersion" in meta or method == "server/discover":
        return True
    header = (headers or {}).get(wire.VERSION_HEADER)
    return method != "initialize" and header not in (None, *wire.HANDSHAKE_VERSIONS)


def _validate(request: RpcRequest, service: McpService, headers: Mapping[str, str] | None) -> None:
    for key, kind in ((f"{META}protocolVersion", str), (f"{META}clientCapabilities", dict)):
        if not isinstance(request.meta.get(key), kind):
            raise RpcError(wire.INVALID_PARAMS, f"`_meta` needs `{key}`.")
    version = request.meta[f"{META}protocolVersion"]
    if headers is not None:
        name = request.params.get("name") if request.method == "tools/call" else None
        schema = next((tool.input_schema for tool in service.tools if tool.name == name), None)
        wanted = {wire.VERSION_HEADER: version}
        if version == STATELESS_VERSION:
            wanted |= wire.mirrored(request.method, request.params, schema)
        for header, value in wanted.items():
            if not wire.header_agrees(headers.get(header), value):
                cause = f"The header {header} is missing, or does not match the body."
                raise RpcError(wire.HEADER_MISMATCH, cause)
    if version != STATELESS_VERSION:
        data = {"supported": list(_VERSIONS), "requested": version}
        raise RpcError(wire.UNSUPPORTED_VERSION, "Unsupported protocol version.", data)
    if request.method in _HANDSHAKE_ONLY:
        raise request.unknown()


async def _result(request: RpcRequest, service: McpService) -> dict[str, Json]:
    match request.method:
        case "ping":
            return {}
        case "subscriptions/listen" if request.stateless:
            return await _listen(request, service)
        case "server/discover":
            about: dict[str, Json] = {"supportedVersions": list(_VERSIONS)}
        case "initialize":
            request.connection.capabilities = object_at(request.params, "capabilities")
            await service.greet(request)
            request.connection.initialized = True
            asked, known = request.params.get("protocolVersion"), wire.HANDSHAKE_VERSIONS
            agreed = asked if asked in known else known[-1]
            about = {"protocolVersion": agreed, "serverInfo": wire.identity()}
        case _:
            return await service.respond(request)
    if instructions := service.instructions:
        about["instructions"] = instructions
    return {**about, "capabilities": service.capabilities}


async def _listen(request: RpcRequest, service: McpService) -> dict[str, Json]:
    wanted, tag = object_at(request.params, "notifications"), {f"{META}subscriptionId": request.id}
    kinds = [
        kind
        for kind in wire.LIST_CHANGES.values()
        if wanted.get(f"{kind}ListChanged")
        and object_at(service.capabilities, kind).get("listChanged")
    ]
    over = asyncio.Event()

    def changed(kind: str | None) -> None:
        if kind is None:
            over.set()
        elif kind in kinds:
            request.notify(f"notifications/{kind}/list_changed", {"_meta": tag})

    agreed = {f"{kind}ListChanged": True for kind in kinds}
    request.notify(
        "notifications/subscriptions/acknowledged", {"_meta": tag, "notifications": agreed}
    )
    with service.watching(changed):
        await over.wait()
    return {"_meta": tag}


def _in_revision(request: RpcRequest, result: dict[str, Json]) -> dict[str, Json]:
    """A result may come from a server of another revision than the client's."""
    if request.stateless:
        complete = "resultType" not in result
        fresh = {"ttlMs": 0, "cacheScope": "private"} if request.method in _CACHEABLE else {}
        meta = {**object_at(result, "_meta"), f"{META}serverInfo": wire.identity()}
        return {"resultType": "complete", **result, **(fresh if complete else {}), "_meta": meta}
    # Before 2026-07-28, structured content and its schema had to be objects.
    if not isinstance(result.get("structuredContent", {}), dict):
        return {key: value for key, value in result.items() if key != "structuredContent"}
    if request.method == "tools/list":
        for tool in result["tools"]:
            if object_at(tool, "outputSchema").get("type") != "object":
                tool.pop("outputSchema", None)
    return result
