"""Render a tool's JSON Schema as a compact function signature."""

import json
from collections.abc import Iterator, Mapping
from textwrap import indent

from doneness.core.messages import Json, ToolSpec

_SHOWN_ELSEWHERE = frozenset(
    {"type", "enum", "const", "anyOf", "oneOf", "items", "properties", "required", "$ref"}
    | {"description", "title", "default", "$defs", "definitions", "$schema"}
)
_BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}


def signature(tool: ToolSpec) -> str:
    reader = _Reader(tool.input_schema)
    fields = ", ".join(reader.fields(tool.input_schema, "", ()))
    lines = [tool.description.strip(), *reader.notes]
    about = indent("\n".join(filter(None, lines)), "    ")
    return f"{tool.name}({fields})\n{about}".rstrip()


def _shown(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


class _Reader:
    def __init__(self, root: Mapping[str, Json]) -> None:
        self._definitions = {**root.get("definitions", {}), **root.get("$defs", {})}
        self.notes: list[str] = []

    def fields(self, schema: Json, path: str, within: tuple[str, ...]) -> Iterator[str]:
        for name, part in schema.get("properties", {}).items():
            optional = "" if name in schema.get("required", ()) else "?"
            default = part.get("default") if isinstance(part, dict) else None
            kind = self._kind(part, f"{path}.{name}".lstrip("."), within)
            yield f"{name}{optional}: {kind}" + ("" if default is None else f" = {_shown(default)}")

    def _kind(self, schema: Json, path: str, within: tuple[str, ...]) -> str:
        if not isinstance(schema, dict):
            return "any" if schema is True else _shown(schema)
        if schema.get("description"):
            self.notes.append(f"{path}: {schema['description'].strip()}")
        rest = [
            f"{_BOUNDS.get(key, key)} {_shown(value)}"
            for key, value in schema.items()
            if key not in _SHOWN_ELSEWHERE and (key, value) != ("additionalProperties", False)
        ]
        return self._shape(schema, path, within) + (f" ({', '.join(rest)})" if rest else "")

    def _shape(self, schema: Json, path: str, within: tuple[str, ...]) -> str:
        if "$ref" in schema:
            name = str(schema["$ref"]).rpartition("/")[2]
            if name in within or name not in self._definitions:
                return name
            return self._kind(self._definitions[name], path, (*within, name))
        if "const" in schema:
            return _shown(schema["const"])
        if "enum" in schema:
            return "|".join(map(_shown, schema["enum"]))
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return "|".join(self._kind(option, path, within) for option in options)
        if "properties" in schema:
            return "{" + ", ".join(self.fields(schema, path, within)) + "}"
        if "items" in schema:
            return f"[{self._kind(schema['items'], path, within)}]"
        kind = schema.get("type", "any")
        return kind if isinstance(kind, str) else "|".join(kind)
