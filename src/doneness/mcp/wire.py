"""What client and server share: versions, JSON-RPC messages and errors, and mirrored headers."""

import base64
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version

from pydantic_core import from_json

from doneness.core.messages import Json

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
INTERNAL_ERROR, NO_SUCH_RESOURCE = -32603, -32002
HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION = -32020, -32021, -32022

META = "io.modelcontextprotocol/"
SESSION_HEADER, VERSION_HEADER = "mcp-session-id", "mcp-protocol-version"
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
"""Each method that lists something, with the key of the list in its result."""
LIST_CHANGES = {
    f"notifications/{kind}/list_changed": kind for kind in ("tools", "prompts", "resources")
}

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_ENCODED = re.compile(r"=\?base64\?(.*)\?=", re.DOTALL)
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class RpcError(Exception):
    """A JSON-RPC error, sent or received."""

    def __init__(self, code: int, message: str, data: Json = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data


def read_json(data: str | bytes) -> Json:
    """Strict JSON of bounded depth, or `ValueError`."""
    return from_json(data, allow_inf_nan=False, cache_strings="keys")


def rpc_message(**fields: Json) -> dict[str, Json]:
    return {"jsonrpc": "2.0", **{key: value for key, value in fields.items() if value is not None}}


def rpc_error(request: Json, code: int, message: str, data: Json = None) -> Json:
    error = {"code": code, "message": message, **({} if data is None else {"data": data})}
    return {"jsonrpc": "2.0", "id": id_of(request), "error": error}


def id_of(message: Json) -> str | int | None:
    given = message.get("id") if isinstance(message, dict) else None
    return given if isinstance(given, str | int) and not isinstance(given, bool) else None


def result_of(response: Mapping[str, Json]) -> dict[str, Json]:
    """A response's result, or its error as `RpcError`."""
    match response:
        case {"error": {"code": int(code), "message": str(text)} as error}:
            raise RpcError(code, text, error.get("data"))
        case {"result": dict(result)}:
            return result
    raise ValueError("it sent a response with neither a result nor an error")


def object_at(value: Json, key: str) -> dict[str, Json]:
    """The object under a key. Anything else counts as an empty one."""
    found = value.get(key) if isinstance(value, Mapping) else None
    return found if isinstance(found, dict) else {}


@cache
def identity() -> Json:
    return {"name": "doneness", "version": version("doneness")}


def mirrored(method: str, params: Mapping[str, Json], input_schema: Json) -> dict[str, Json]:
    """The values that a stateless request repeats in HTTP headers. None is for no header."""
    values = {"mcp-method": method}
    if method in _NAMED_BY:
        values["mcp-name"] = params.get(_NAMED_BY[method], "")
    return values | dict(_marked(input_schema, params.get("arguments")))


def _marked(schema: Json, value: Json) -> Iterator[tuple[str, Json]]:
    for name, part in object_at(schema, "properties").items():
        inner = value.get(name) if isinstance(value, Mapping) else None
        header = part.get("x-mcp-header") if isinstance(part, dict) else None
        if isinstance(header, str) and _TOKEN.fullmatch(header):
            yield f"mcp-param-{header.lower()}", None if isinstance(inner, list | dict) else inner
        yield from _marked(part, inner)


def header_text(value: Json) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    plain = text.isascii() and text.isprintable() and text == text.strip()
    if plain and not _ENCODED.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def header_agrees(header: str | None, value: Json) -> bool:
    if header is None or value is None:
        return header is None and value is None
    try:
        if encoded := _ENCODED.fullmatch(header := header.strip(" \t")):
            header = base64.b64decode(encoded[1], validate=True).decode()
        elif not header.isascii():
            return False
        if isinstance(value, bool):
            return header == str(value).lower()
        return bool((read_json(header) if isinstance(value, int | float) else header) == value)
    except ValueError:
        return False
