"""The tools that an agent sees, in the order and shape that the original gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from doneness.core.errors import InputError
from doneness.core.messages import Json, ToolSpec
from doneness.core.names import unknown
from doneness.suites.thinkingbox.dataset import Builtin, ToolEntry


@dataclass(frozen=True, slots=True)
class ToolCatalog:
    specs: tuple[ToolSpec, ...]
    server_of: Mapping[str, str]
    """Builtin tools have none."""


def toolbox(
    builtins: Sequence[Builtin],
    entries: Sequence[ToolEntry],
    listings: Mapping[str, Sequence[Mapping[str, Json]]],
    place: str,
) -> ToolCatalog:
    # Where two servers share a name, the later one wins and the earlier one's position stays.
    offered = {tool["name"]: (s, tool) for s, tools in listings.items() for tool in tools}
    wanted = {entry.name: entry for entry in entries}
    for name in wanted:
        if name not in offered:
            visible = [other for other in offered if not other.startswith("__reserved__")]
            raise InputError(f"the scenario's tools: {unknown('tool', name, visible)}", place)
    specs = [ToolSpec(b.name, b.description, _closed(b.input_schema), True) for b in builtins]
    specs += [_spec(tool, wanted[n], place) for n, (_, tool) in offered.items() if n in wanted]
    return ToolCatalog(tuple(specs), {name: offered[name][0] for name in wanted})


def _spec(tool: Mapping[str, Json], entry: ToolEntry, place: str) -> ToolSpec:
    try:
        schema = _inlined(tool["inputSchema"], tool["inputSchema"])
    except (RecursionError, LookupError, TypeError):
        cause = f"the schema of {entry.name} has a $ref that is circular or leads nowhere"
        raise InputError(cause, place) from None
    schema.pop("$defs", None)
    schema.pop("title", None)
    properties = schema.get("properties") or {}
    for parameter in properties.values():
        if isinstance(parameter, dict):
            parameter.pop("title", None)
    for name, text in (entry.override_arg_description or {}).items():
        if name in properties:
            properties[name]["description"] = text
    description = entry.override_description
    if description is None:
        description = tool.get("description") or ""
    read_only = tool.get("read_only", (tool.get("annotations") or {}).get("readOnlyHint"))
    return ToolSpec(entry.name, description, _closed(schema), read_only)


def _closed(schema: Mapping[str, Json]) -> Mapping[str, Json]:
    return {**schema, "additionalProperties": False}


def _inlined(node: Json, root: Json) -> Json:
    if isinstance(node, list):
        return [_inlined(item, root) for item in node]
    if not isinstance(node, dict):
        return node
    if not isinstance(node.get("$ref"), str):
        return {key: _inlined(value, root) for key, value in node.items()}
    target = root
    for part in node["$ref"].removeprefix("#/").split("/"):
        target = target[part.replace("~1", "/").replace("~0", "~")]
    return _inlined(target, root)
