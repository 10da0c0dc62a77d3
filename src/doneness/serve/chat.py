"""Convert messages and tools to and from the chat format that trainers use."""

import json
from collections.abc import Mapping, Sequence

from doneness.core.errors import InputError
from doneness.core.messages import Json, Message, ToolCall, ToolSpec
from doneness.episode import tool_call, tool_call_from_text


def chat_tools(tools: Sequence[ToolSpec]) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": dict(tool.input_schema),
            },
        }
        for tool in tools
    ]


def to_chat(message: Message) -> dict[str, Json]:
    chat: dict[str, Json] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        chat["tool_call_id"] = message.call_id
    if message.calls:
        chat["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": call.raw or json.dumps(dict(call.arguments), ensure_ascii=False),
                },
            }
            for call in message.calls
        ]
    return chat


def from_chat(message: Mapping[str, Json]) -> Message:
    """Parse a chat message. Bad arguments become a tool error; a bad shape is `InputError`."""
    try:
        text = message.get("content") or ""
        calls = tuple(map(_call, message.get("tool_calls") or ()))
        if isinstance(text, str) and all(isinstance(call.name, str) for call in calls):
            return Message("assistant", text, calls)
    except (AttributeError, LookupError, TypeError):
        pass
    raise InputError(
        'a step takes {"content": TEXT, "tool_calls": [{"function": {"name", "arguments"}}]}'
    )


def _call(entry: Json) -> ToolCall:
    name, arguments = entry["function"]["name"], entry["function"].get("arguments")
    read = tool_call_from_text if isinstance(arguments, str) else tool_call
    return read(name, arguments, str(entry.get("id") or ""))
