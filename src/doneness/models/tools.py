"""Fits tool names and schemas that MCP allows to what providers accept."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from doneness.core.messages import Json, Message, ToolSpec

_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_LONGEST_NAME = 64
_REFUSED_AT_THE_ROOT = ("$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const")


def provider_name(name: str) -> str:
    """The name itself if providers take it, or else an alias that ends in its checksum.

    An alias depends on no other tool, so it keeps its meaning when the list of tools changes.
    """
    if len(name) <= _LONGEST_NAME and not _NOT_IN_A_NAME.search(name):
        return name
    suffix = f"_{zlib.crc32(name.encode(errors='replace')):08x}"
    return _NOT_IN_A_NAME.sub("_", name)[: _LONGEST_NAME - len(suffix)] + suffix


def with_real_names(
    reply: Message, tools: Sequence[ToolSpec], history: Sequence[Message]
) -> Message:
    """Turn the aliases in a reply's calls back into the names of their tools."""
    offered = [tool.name for tool in tools]
    if all(call.name in offered for call in reply.calls):
        return reply
    called = [call.name for message in history for call in message.calls]
    real = {provider_name(name): name for name in (*called, *offered)}
    calls = (replace(call, name=real.get(call.name, call.name)) for call in reply.calls)
    return replace(reply, calls=tuple(calls))


def provider_tool(spec: ToolSpec) -> ToolSpec:
    """The tool with an accepted name, and a plain object at the root of its schema.

    Constraints that have to leave the root go into the description, so the model still has them.
    """
    schema, description = dict(spec.input_schema), spec.description
    moved = {name: schema.pop(name) for name in _REFUSED_AT_THE_ROOT if name in schema}
    if moved:
        properties, required = _fields(spec.input_schema, spec.input_schema, ())
        schema |= {"properties": properties} | ({"required": required} if required else {})
        rule = json.dumps(moved, default=dict, ensure_ascii=False)
        description = f"{description}\n\nThe arguments must also match this JSON Schema: {rule}"
        description = description.lstrip()
    schema["type"] = "object"
    schema.setdefault("properties", {})
    return replace(
        spec, name=provider_name(spec.name), description=description, input_schema=schema
    )


def _fields(schema: Json, root: Json, followed: Sequence[str]) -> tuple[dict[str, Json], list[str]]:
    """Every property that the schema or a branch of it names, and those that are always needed."""
    if not isinstance(schema, Mapping):
        return {}, []
    properties = dict(schema.get("properties") or {})
    required = list(schema.get("required") or ())
    for more, needed in _parts(schema, root, followed):
        # A property that is already described keeps that form: a branch can only narrow it.
        properties |= {n: form for n, form in more.items() if properties.get(n) in (None, {}, True)}
        required += needed
    return properties, list(dict.fromkeys(required))


def _parts(
    schema: Json, root: Json, followed: Sequence[str]
) -> Iterator[tuple[dict[str, Json], list[str]]]:
    """The fields of each part that the arguments must match. A set of alternatives is one part."""
    reference = schema.get("$ref")
    if isinstance(reference, str) and reference not in followed:
        yield _fields(_resolved(reference, root), root, (*followed, reference))
    for part in schema.get("allOf") or ():
        yield _fields(part, root, followed)
    for keyword in ("anyOf", "oneOf"):
        branches = [_fields(branch, root, followed) for branch in schema.get(keyword) or ()]
        forms: dict[str, list[Json]] = {}
        for properties, _ in branches:
            for name, form in properties.items():
                if form not in forms.setdefault(name, []):
                    forms[name].append(form)
        yield (
            {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()},
            [n for _, names in branches for n in names if all(n in other for _, other in branches)],
        )


def _resolved(reference: str, root: Json) -> Json:
    """What a JSON pointer into this schema names, or None."""
    document, *steps = reference.split("/")
    found = root if document == "#" else None
    for step in steps:
        name = step.replace("~1", "/").replace("~0", "~")
        found = found.get(name) if isinstance(found, Mapping) else None
    return found
