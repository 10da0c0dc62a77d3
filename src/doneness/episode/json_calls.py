"""Tools and calls as the plain JSON that outside agents read and write."""

import json
from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolCall, ToolSpec
from doneness.episode.machine import Episode
from doneness.mcp import OVER, ToolReply, read_json

_PASSED_ON = {"title": "title", "outputSchema": "output_schema", "annotations": "annotations"}


def plain_tools(tools: Sequence[ToolSpec]) -> list[dict[str, Json]]:
    return [
        {"name": t.name, "description": t.description, "input_schema": dict(t.input_schema)}
        | {ours: t.listed[key] for key, ours in _PASSED_ON.items() if t.listed and key in t.listed}
        for t in tools
    ]


def tool_call(name: str, arguments: Json, call_id: str = "") -> ToolCall:
    """Arguments that are no object make a call that is recorded and answered, but never run."""
    if isinstance(arguments, dict):
        return ToolCall(call_id, name, arguments)
    if arguments is None:
        return ToolCall(call_id, name)
    return ToolCall(call_id, name, problem="these are no object", raw=json.dumps(arguments))


def tool_call_from_text(name: str, text: str, call_id: str = "") -> ToolCall:
    try:
        return tool_call(name, read_json(text.strip() or "{}"), call_id)
    except (ValueError, TypeError) as error:
        return ToolCall(call_id, name, problem=str(error), raw=text)


def reply_among(added: Sequence[Message]) -> ToolReply:
    return ToolReply(added[0].text, added[0].error is not None, added[0].raw) if added else OVER


async def call_tool(episode: Episode, name: str, arguments: Json) -> ToolReply:
    message = Message("assistant", calls=(tool_call(name, arguments),))
    return reply_among(await episode.step(message))
