"""Reads the operations of an OpenAPI 3 or Swagger 2 file."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.system import read_text
from doneness.worlds.services.operations import (
    ID_SCHEMA,
    Encoding,
    Location,
    Operation,
    Parameter,
    by_argument,
    kinds_of,
    variants_of,
)
from doneness.worlds.services.routes import METHODS, PARAMETER, Route

_DEEPEST_REFERENCE = 3
"""Models that refer to each other would otherwise grow without end."""
_ENCODINGS: dict[str, Encoding] = {"json": "json", "urlencoded": "form", "form-data": "multipart"}
_LOCATIONS: dict[str, Location] = {"query": "query", "header": "header", "formData": "body"}
_SCHEMA_KEYS = ("type", "format", "items", "enum", "default", "description")


class OpenApiFile:
    def __init__(self, path: Path) -> None:
        self._place = str(path)
        self._document = _load(path)
        if not isinstance(self._document, dict) or not self._document.get("paths"):
            raise InputError("this is no OpenAPI or Swagger file with paths", self._place)
        self.operations: list[Operation] = []
        where = "securitySchemes"
        try:
            schemes = self._document.get("components", {}).get(where, {})
            schemes = {**schemes, **self._document.get("securityDefinitions", {})}
            self.credentials = [one["name"] for one in schemes.values() if "name" in one]
            """The names of the headers and parameters that it declares as keys."""
            where = "paths"
            for template, item in self._document["paths"].items():
                item = self._followed(item) if template.startswith("/") else {}
                for method in (each for each in METHODS if each.lower() in item):
                    where = f"{method} {template}"
                    self.operations.append(self._operation(method, template, item))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{where} is not written as OpenAPI says", self._place) from None
        # Generators repeat an id, as FastAPI does for a function that serves two methods.
        uses = Counter(one.name for one in self.operations)
        self.operations = [
            replace(one, name=_name(f"{one.route.method.lower()} {one.route.path}"))
            if uses[one.name] > 1
            else one
            for one in self.operations
        ]

    def _base(self) -> str:
        server = (self._document.get("servers") or [{}])[0]
        values = server.get("variables", {})
        url = PARAMETER.sub(
            lambda slot: str(values.get(slot[1], {}).get("default", "")), server.get("url", "")
        )
        path = (self._document.get("basePath") or urlsplit(url).path).strip("./")
        return f"/{path}" if path else ""

    def _operation(self, method: str, template: str, item: Json) -> Operation:
        entry, route = item[method.lower()], Route(method, self._base() + template)
        written = map(self._followed, [*item.get("parameters", ()), *entry.get("parameters", ())])
        given = {(one["in"], one["name"]): one for one in written}
        parameters = [
            Parameter("path", name, self._schema(given.get(("path", name), {})) or ID_SCHEMA, True)
            for name in route.parameters
        ]
        others = [
            Parameter(_LOCATIONS[location], name, self._schema(one), bool(one.get("required")))
            for (location, name), one in given.items()
            if location in _LOCATIONS
        ]
        content = self._followed(entry.get("requestBody", {})).get("content", {})
        for one in (one for (location, _), one in given.items() if location == "body"):
            content = {"json": one}
        encoding: Encoding = "json"
        if any(location == "formData" for location, _ in given):
            consumed = entry.get("consumes", self._document.get("consumes", ()))
            has_file = any(one.get("type") == "file" for one in given.values())
            encoding = "multipart" if has_file or consumed == ["multipart/form-data"] else "form"
        body: list[Parameter] = []
        for word, kind in ((w, k) for w in _ENCODINGS for k in content if w in k):
            encoding = _ENCODINGS[word]
            body = list(_body_parameters(self._inlined((content[kind] or {}).get("schema", {}))))
            break
        texts = (str(entry.get(key) or "").strip() for key in ("summary", "description"))
        return Operation(
            _name(str(entry.get("operationId", ""))) or _name(f"{method.lower()} {template}"),
            route,
            "\n".join(filter(None, texts)),
            by_argument(parameters + body + others),
            encoding,
            is_open=not body and bool(content or method in ("POST", "PUT", "PATCH")),
        )

    def _schema(self, parameter: Json) -> Json:
        own = {key: parameter[key] for key in _SCHEMA_KEYS if key in parameter}
        if own.get("type") == "file":
            own |= {"type": "string", "format": "binary"}
        return self._inlined(parameter.get("schema", {})) | self._inlined(own)

    def _followed(self, value: Json) -> Json:
        for _ in range(20):
            if not isinstance(reference := value.get("$ref"), str):
                break
            if not reference.startswith("#/"):
                cause = f"{reference} is in another file; bundle the files into one"
                raise InputError(cause, self._place)
            target = self._document
            for part in reference.split("/")[1:]:
                part = unquote(part).replace("~1", "/").replace("~0", "~")
                try:
                    target = target[int(part) if isinstance(target, list) else part]
                except (LookupError, ValueError, TypeError):
                    raise InputError(f"there is no {reference}", self._place) from None
            value = target | {key: item for key, item in value.items() if key != "$ref"}
        return value

    def _inlined(self, value: Json, depth: int = 0) -> Json:
        if isinstance(value, list):
            return [self._inlined(item, depth) for item in value]
        if not isinstance(value, dict):
            return value
        if isinstance(value.get("$ref"), str):
            if depth == _DEEPEST_REFERENCE:
                return {}
            value, depth = self._followed(value), depth + 1
        return {key: self._inlined(item, depth) for key, item in value.items()}


def _name(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9_-]+", text))[:64]


def _body_parameters(schema: Json) -> Iterator[Parameter]:
    kinds = kinds_of(schema)
    if kinds and "object" not in kinds and not any("properties" in s for s in variants_of(schema)):
        yield Parameter("whole body", "body", schema, True)
        return
    properties, required = _merged(schema)
    for name, one in properties.items():
        one = one if isinstance(one, dict) else {}
        if not one.get("readOnly"):
            yield Parameter("body", name, one, name in required)


def _merged(schema: Json) -> tuple[dict[str, Json], list[str]]:
    """The properties of an object and of all its variants, and those that it always needs."""
    required = schema.get("required")
    properties = dict(schema.get("properties", {}))
    required = list(required) if isinstance(required, list) else []
    for key in ("allOf", "anyOf", "oneOf"):
        for more, needed in map(_merged, schema.get(key, ())):
            properties |= more
            required += needed if key == "allOf" else ()
    return properties, required


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """OpenAPI uses YAML 1.2, in which `no`, `on`, `=` and dates are text."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        is_word = tag.endswith(":bool") and value.lower() not in ("true", "false")
        return self.DEFAULT_SCALAR_TAG if is_word or tag.endswith((":value", ":timestamp")) else tag


def _load(path: Path) -> Json:
    text = read_text(path)
    try:
        if path.suffix.lower() == ".json":
            return json.loads(text)
        # Through JSON, since YAML also has numbers as keys.
        return json.loads(json.dumps(yaml.load(text, _Loader), default=str))
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", f"{path}:{error.lineno}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"this is not YAML: {error.problem}", f"{path}:{line}") from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"cannot read it: {error}", str(path)) from None
