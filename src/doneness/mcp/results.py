"""A server's results as text, for transcripts and for agents that do not speak MCP."""

import json
from collections.abc import Mapping

from doneness.core.messages import Json, ToolSpec
from doneness.mcp.wire import object_at
from doneness.system import Secrets


def text_of(result: Mapping[str, Json]) -> str:
    """Every block of a tool's or a resource's result. One that is not text is named."""
    parts = _parts(result)
    if not parts and result.get("structuredContent") is not None:
        return json.dumps(result["structuredContent"], ensure_ascii=False)
    return "\n".join(parts)


def full_text_of(result: Mapping[str, Json]) -> str:
    """`text_of`, followed by `structuredContent` where the text is not a form of it."""
    parts, value = _parts(result), result.get("structuredContent")
    read = [_parsed(part) for part in parts]
    # SDKs wrap a value that is no object under one key, and send a list as a block for each item.
    inner = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
    repeats = any(form in (parts, read) for form in (inner, [inner]))
    is_json = all(isinstance(document, list | dict) for document in read)
    if value is None or value == {} or repeats or is_json:
        return text_of(result)
    return "\n".join([*parts, json.dumps(value, ensure_ascii=False)])


def _parts(result: Mapping[str, Json]) -> list[str]:
    parts = []
    for block in result.get("content") or result.get("contents") or ():
        inner = object_at(block, "resource") or block
        if isinstance(inner.get("text"), str):
            parts.append(inner["text"])
        else:
            kind = block.get("type", "resource")
            parts.append(f"[{kind}: {inner.get('uri') or inner.get('mimeType')}]")
    return parts


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def spec_of(tool: Mapping[str, Json]) -> ToolSpec:
    return ToolSpec(
        name=tool["name"],
        description=tool.get("description") or "",
        input_schema=tool.get("inputSchema") or {"type": "object"},
        read_only=object_at(tool, "annotations").get("readOnlyHint"),
        listed=tool,
    )


def listing_of(tool: ToolSpec) -> dict[str, Json]:
    entry = {"name": tool.name, "inputSchema": {"type": "object", **tool.input_schema}}
    if tool.listed is not None:
        return {**tool.listed, **entry}
    hints = {} if tool.read_only is None else {"annotations": {"readOnlyHint": tool.read_only}}
    return {**entry, "description": tool.description, **hints}


def without_secrets(value: Json, secrets: Secrets) -> Json:
    if not secrets.values:
        return value
    if isinstance(value, str):
        return secrets.hide_in_reply(value)
    if isinstance(value, Mapping):
        return {without_secrets(k, secrets): without_secrets(v, secrets) for k, v in value.items()}
    if isinstance(value, list):
        return [without_secrets(item, secrets) for item in value]
    return value
