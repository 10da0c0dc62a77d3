"""Convert messages and tools to and from the chat format that trainers use."""

import json
from collections.abc import Mapping, Sequence

from doneness.core.errors import InputError
from doneness.core.messages import Json, Message, ToolCall, ToolSpec, tokens_in
from doneness.episode.json_calls import tool_call, tool_call_from_text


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


def chat_messages(instructions: Sequence[str], transcript: Sequence[Message]) -> list[Json]:
    system = {"role": "system", "content": "\n\n".join(instructions)}
    return [system, *map(to_chat, _seen_by_agent(transcript))]


def chat_tokens(transcript: Sequence[Message]) -> list[Json]:
    """Token ids and log-probabilities, each with its `message`'s index in `chat_messages`."""
    numbered = enumerate(_seen_by_agent(transcript), start=1)
    return [{"message": index, **each.tokens} for index, each in numbered if each.tokens]


def _seen_by_agent(transcript: Sequence[Message]) -> list[Message]:
    """Without turns in which the user only called tools of their own."""
    return [message for message in transcript if message.text or not message.actions]


def to_chat(message: Message) -> dict[str, Json]:
    chat: dict[str, Json] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        chat["tool_call_id"] = message.call_id
    if message.reasoning:
        chat["reasoning_content"] = message.reasoning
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
        thoughts = (message.get(name) for name in ("reasoning_content", "reasoning"))
        reasoning = next((each for each in thoughts if each and isinstance(each, str)), "")
        if isinstance(text, str) and all(isinstance(call.name, str) for call in calls):
            return Message("assistant", text, calls, reasoning=reasoning, tokens=_tokens(message))
    except (AttributeError, LookupError, TypeError):
        pass
    raise InputError(
        'a step takes {"content": TEXT, "tool_calls": [{"function": {"name", "arguments"}}]}'
    )


def _tokens(message: Mapping[str, Json]) -> Json:
    """A copy, since a trainer goes on appending to its lists."""
    try:
        return json.loads(json.dumps(tokens_in(message)))
    except TypeError as error:
        raise InputError(f"token ids and logprobs must be plain lists or dicts: {error}") from None


def _call(entry: Json) -> ToolCall:
    name, arguments = entry["function"]["name"], entry["function"].get("arguments")
    read = tool_call_from_text if isinstance(arguments, str) else tool_call
    return read(name, arguments, str(entry.get("id") or ""))
