"""An operation turns a request into a call's arguments, and a tool call into a request."""

import contextlib
import json
import re
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self, TypeAlias
from urllib.parse import quote, urlencode

from doneness.core.messages import Json, ToolSpec
from doneness.state import BOOLEANS
from doneness.worlds.forms import form_of
from doneness.worlds.services.config import OperationEntry
from doneness.worlds.services.messages import HttpRequest, header, parsed_body
from doneness.worlds.services.routes import PARAMETER, Route
from doneness.worlds.tools import BadArguments

Location: TypeAlias = Literal["path", "query", "header", "body", "whole body"]
Encoding: TypeAlias = Literal["json", "form", "multipart"]
ID_SCHEMA = {"type": ["string", "integer"]}


@dataclass(frozen=True, slots=True)
class Parameter:
    location: Location
    name: str
    schema: Mapping[str, Json]
    required: bool = False


@dataclass(frozen=True)
class Operation:
    name: str
    route: Route
    description: str = ""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """By argument, which is `LOCATION_NAME` where an earlier parameter has the name."""
    encoding: Encoding = "json"
    is_open: bool = True
    """It takes further arguments."""

    @classmethod
    def of(cls, name: str, entry: OperationEntry) -> Self:
        route = Route.parse(entry.request)
        given = {n: {"type": s} if isinstance(s, str) else s for n, s in entry.arguments.items()}
        listed = [Parameter("path", n, given.pop(n, ID_SCHEMA), True) for n in route.parameters]
        listed += [Parameter(_usual_location(route), n, schema) for n, schema in given.items()]
        return cls(name, route, entry.description, by_argument(listed), entry.body, not given)

    @cached_property
    def spec(self) -> ToolSpec:
        schema = {
            "type": "object",
            "properties": {name: dict(one.schema) for name, one in self.parameters.items()},
            "required": [name for name, one in self.parameters.items() if one.required],
            "additionalProperties": self.is_open,
        }
        reads = self.route.method in ("GET", "HEAD", "OPTIONS")
        return ToolSpec(self.name, self.description or str(self.route), schema, reads)

    def arguments_of(self, request: HttpRequest, in_path: Mapping[str, str]) -> dict[str, Json]:
        """The fields of the path, the body and the query, as one object."""
        declared = {(one.location, one.name): name for name, one in self.parameters.items()}
        arguments: dict[str, Json] = {}
        for location, name, value, is_text in self._fields(request, in_path):
            argument = declared.get((location, name), name)
            if is_text and (one := self.parameters.get(argument)):
                value = _typed(value, one.schema)
            if arguments.setdefault(argument, value) != value:
                arguments[f"{location}_{name}"] = value
        return arguments

    def _fields(
        self, request: HttpRequest, in_path: Mapping[str, str]
    ) -> Iterator[tuple[Location, str, Json, bool]]:
        yield from (("path", name, value, True) for name, value in in_path.items())
        kind = header(request.headers, "content-type")
        body = parsed_body(request.body, kind) if request.body else None
        if isinstance(body, dict):
            yield from (("body", name, value, "form" in kind) for name, value in body.items())
        elif body is not None:
            yield "whole body", "body", body, False
        for name, value in form_of(request.query).items():
            if (name, value) not in self.route.query:
                yield "query", name, value, True
        for one in self.parameters.values():
            if one.location == "header" and (value := header(request.headers, one.name.lower())):
                yield "header", one.name, value, True

    def request_for(self, arguments: Mapping[str, Json]) -> HttpRequest:
        """Raises `BadArguments`."""
        parts: dict[Location, dict[str, Json]] = {
            location: {} for location in ("path", "query", "header", "body", "whole body")
        }
        for name, value in arguments.items():
            if name not in self.parameters and not self.is_open:
                raise BadArguments(f"Error: invalid arguments. There is no argument {name}.")
            one = self.parameters.get(name) or Parameter(_usual_location(self.route), name, {})
            parts[one.location][one.name] = value
        path = PARAMETER.sub(lambda slot: _segment(slot[1], parts["path"]), self.route.path)
        query = urlencode([*self.route.query, *_pairs(parts["query"])], errors="replace")
        headers = [(name.lower(), text) for name, text in _pairs(parts["header"])]
        if not all(re.fullmatch(r"[!-~]([ -~]*[!-~])?", text) for _, text in headers):
            raise BadArguments("Error: invalid arguments. A header is one line of ASCII text.")
        body = b""
        if parts["body"] or parts["whole body"] or _usual_location(self.route) == "body":
            kind, body = self._encoded(parts["whole body"].get("body", parts["body"]))
            headers.append(("content-type", kind))
        return HttpRequest(self.route.method, quote(path, "/%:@!$&'()+,;="), query, headers, body)

    def _encoded(self, body: Json) -> tuple[str, bytes]:
        if self.encoding == "json" or not isinstance(body, dict):
            return "application/json", json.dumps(body).encode()
        if self.encoding == "form":
            text = urlencode(list(_pairs(body)), errors="replace")
            return "application/x-www-form-urlencoded", text.encode()
        boundary = secrets.token_hex(16)
        files = {one.name for one in self.parameters.values() if _is_file(one.schema)}
        text = "".join(
            f'--{boundary}\r\nContent-Disposition: form-data; name="{quote(name, "[]")}"'
            + f'; filename="{quote(name)}.txt"' * (name in files)
            + f"\r\n\r\n{value}\r\n"
            for name, value in _pairs(body)
        )
        data = f"{text}--{boundary}--\r\n".encode(errors="replace")
        return f"multipart/form-data; boundary={boundary}", data


def by_argument(parameters: list[Parameter]) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for one in parameters:
        found[f"{one.location}_{one.name}" if one.name in found else one.name] = one
    return found


def _usual_location(route: Route) -> Location:
    return "body" if route.method in ("POST", "PUT", "PATCH") else "query"


def variants_of(schema: Json) -> Iterator[Mapping[str, Json]]:
    """The schema and its alternatives, as an optional parameter has in OpenAPI 3.1."""
    if isinstance(schema, Mapping):
        yield schema
        for parts in (schema.get(key) for key in ("allOf", "anyOf", "oneOf")):
            for part in parts if isinstance(parts, list) else ():
                yield from variants_of(part)


def kinds_of(schema: Json) -> list[Json]:
    named = (one.get("type") for one in variants_of(schema))
    kinds = (kind for each in named for kind in (each if isinstance(each, list) else [each]))
    return [kind for kind in kinds if kind not in (None, "null")]


def _is_file(schema: Json) -> bool:
    return any(
        one.get("format") == "binary" or "contentMediaType" in one or _is_file(one.get("items"))
        for one in variants_of(schema)
    )


def _typed(text: Json, schema: Json) -> Json:
    """Paths and forms hold only text, and a rule compares what a tool call would have passed."""
    kinds = kinds_of(schema)
    if kinds == ["array"]:
        items: Json = next((one["items"] for one in variants_of(schema) if "items" in one), {})
        return [_typed(each, items) for each in (text if isinstance(text, list) else [text])]
    if kinds == ["boolean"] and isinstance(text, str):
        return BOOLEANS.get(text.lower(), text)
    names = {bool: ("boolean",), int: ("integer", "number"), float: ("number",)}
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        value = json.loads(text, parse_constant=str)
        if any(name in kinds for name in names.get(type(value), ())):
            return value
    return text


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _segment(name: str, given: Mapping[str, Json]) -> str:
    # Any of these would send the request to another operation's path.
    if given.get(name) is None or _text(given[name]) in ("", ".", ".."):
        raise BadArguments(f"Error: invalid arguments. {name} is required.")
    return quote(_text(given[name]), safe="", errors="replace")


def _pairs(fields: Mapping[str, Json]) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _pairs({f"{name}[{key}]": item for key, item in value.items()})
        elif value is not None:
            items = value if isinstance(value, list) else [value]
            yield from ((name, _text(item)) for item in items)
