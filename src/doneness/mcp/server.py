"""An episode's tools as a standard MCP server: the protocol, apart from any transport.

The SDK's server is not used. Its 1.x and 2.x lines share no interface, and it keeps tasks and
streams for each session, where one process here serves thousands of episodes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Protocol

from pydantic_core import from_json

from doneness.core.messages import Json, ToolSpec

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
INTERNAL_ERROR, _UNSUPPORTED_VERSION = -32603, -32022

_META = "io.modelcontextprotocol/"
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


@dataclass(frozen=True, slots=True)
class ToolReply:
    text: str
    is_error: bool = False

    def json(self) -> Json:
        return from_json(self.text)


OVER = ToolReply("Error: the episode is over.", is_error=True)


class Toolbox(Protocol):
    @property
    def instructions(self) -> str: ...

    @property
    def tools(self) -> Sequence[ToolSpec]: ...

    async def call(self, name: str, arguments: Json) -> ToolReply:
        """`arguments` are as the agent sent them, so not always an object."""


def read_json(data: str | bytes) -> Json:
    """Strict JSON of bounded depth, or `ValueError`."""
    return from_json(data, allow_inf_nan=False, cache_strings="keys")


def rpc_error(request: Json, code: int, message: str, **data: Json) -> Json:
    error = {"code": code, "message": message, **({"data": data} if data else {})}
    return {"jsonrpc": "2.0", "id": _id_of(request), "error": error}


def _id_of(request: Json) -> str | int | None:
    given = request.get("id") if isinstance(request, dict) else None
    return given if isinstance(given, str | int) else None


async def answer(request: Json, toolbox: Toolbox) -> Json:
    """The reply to a JSON-RPC message or batch, or None where none is due."""
    if isinstance(request, list) and request:
        replies = [await _answer_one(one, toolbox) for one in request]
        return [reply for reply in replies if reply is not None] or None
    return await _answer_one(request, toolbox)


async def _answer_one(request: Json, toolbox: Toolbox) -> Json:
    if not isinstance(request, dict) or not isinstance(request.get("method"), str):
        return rpc_error(request, INVALID_REQUEST, "This is not a JSON-RPC request.")
    if "id" not in request:
        return None
    method, params = request["method"], request.get("params") or {}
    if not isinstance(params, dict):
        return rpc_error(request, INVALID_PARAMS, "`params` must be an object.")
    meta = params.get("_meta")
    stateless = meta.get(f"{_META}protocolVersion") if isinstance(meta, dict) else None
    if stateless not in (None, STATELESS_VERSION):
        supported = [*HANDSHAKE_VERSIONS, STATELESS_VERSION]
        cause = "Unsupported protocol version."
        return rpc_error(
            request, _UNSUPPORTED_VERSION, cause, supported=supported, requested=stateless
        )
    result: dict[str, Json] | None
    if method == "tools/call":
        if not isinstance(params.get("name"), str):
            return rpc_error(request, INVALID_PARAMS, "A call needs the tool's `name`.")
        reply = await toolbox.call(params["name"], params.get("arguments"))
        result = {"content": [{"type": "text", "text": reply.text}], "isError": reply.is_error}
    elif (result := _described(method, params, toolbox)) is None:
        return rpc_error(request, UNKNOWN_METHOD, f"There is no method {method!r}.")
    elif stateless:
        result |= {"ttlMs": 0, "cacheScope": "private"}
    if stateless:
        result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _identity()}}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def _described(method: str, params: Mapping[str, Json], toolbox: Toolbox) -> dict[str, Json] | None:
    if method == "tools/list":
        return {"tools": [_listed(tool) for tool in toolbox.tools]}
    if method in _EMPTY_LISTS:
        return {_EMPTY_LISTS[method]: []}
    if method == "ping":
        return {}
    if method not in ("initialize", "server/discover"):
        return None
    about: dict[str, Json] = {"capabilities": {"tools": {}}}
    if instructions := toolbox.instructions:
        about["instructions"] = instructions
    if method == "server/discover":
        return {**about, "supportedVersions": [*HANDSHAKE_VERSIONS, STATELESS_VERSION]}
    asked = params.get("protocolVersion")
    agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
    return {**about, "protocolVersion": agreed, "serverInfo": _identity()}


def _listed(tool: ToolSpec) -> Json:
    schema = {"type": "object", **tool.input_schema}
    hints = {} if tool.read_only is None else {"annotations": {"readOnlyHint": tool.read_only}}
    return {"name": tool.name, "description": tool.description, "inputSchema": schema, **hints}


@cache
def _identity() -> Json:
    return {"name": "doneness", "version": version("doneness")}
