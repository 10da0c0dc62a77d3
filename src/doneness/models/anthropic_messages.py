"""Anthropic's Messages API."""

import re
from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolCall, ToolSpec
from doneness.models import protocol
from doneness.models.failures import RequestFailure
from doneness.models.settings import ModelSettings

_MAX_TOKENS = 8192
_CACHED = {"cache_control": {"type": "ephemeral"}}


class AnthropicMessages:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        options = dict(settings.options)
        # The API requires a limit, and a thinking budget has to fit inside it.
        budget = protocol.count(options, "thinking", "budget_tokens")
        options.setdefault("max_tokens", _MAX_TOKENS + budget)
        effort = options.pop("reasoning_effort", None)
        if effort:
            options["output_config"] = {**(options.get("output_config") or {}), "effort": effort}
        self._options = options

    def tool(self, spec: ToolSpec) -> Json:
        schema = spec.input_schema
        if "type" not in schema:
            schema = {"type": "object", **schema}
        return {"name": spec.name, "description": spec.description, "input_schema": schema}

    def request(
        self, instructions: Sequence[str], messages: Sequence[Message], *, tools: bool
    ) -> dict[str, Json]:
        turns = _turns(messages)
        body: dict[str, Json] = {"model": self._settings.name, "messages": turns}
        cached = _CACHED if self._settings.cache else {}
        system = "\n".join(text for text in instructions if text)
        if system.strip():
            # This mark serves every attempt at the task, and the next one this attempt's next turn.
            body["system"] = [{"type": "text", "text": system, **cached}]
        if tools:
            last = turns[-1]["content"]
            last[-1] = last[-1] | cached
            if self._settings.parallel_tool_calls is False:
                body["tool_choice"] = {"type": "auto", "disable_parallel_tool_use": True}
        return body | self._options

    def tokens(self, usage: Json) -> protocol.Tokens:
        cached = protocol.count(usage, "cache_read_input_tokens")
        written = protocol.count(usage, "cache_creation_input_tokens")
        return protocol.Tokens(
            input=protocol.count(usage, "input_tokens") + cached + written,
            output=protocol.count(usage, "output_tokens"),
            cached=cached,
            cache_write=written,
            reasoning=protocol.count(usage, "output_tokens_details", "thinking_tokens"),
        )

    def message(self, reply: Json, ids: protocol.CallIds, tools: Sequence[ToolSpec]) -> Message:
        blocks = reply.get("content")
        if not isinstance(blocks, list):
            raise RequestFailure("transient", "the reply has no content")
        stop = reply.get("stop_reason")
        if stop == "model_context_window_exceeded":
            raise RequestFailure("overflow", "the reply ran into the end of the context window")

        texts, thoughts, calls, echo = [], [], [], []
        for block in blocks:
            if block["type"] == "text":
                texts.append(block["text"])
                if not block["text"].strip():
                    continue  # The API sends blank text blocks but does not take them back.
            elif block["type"] == "thinking":
                thoughts.append(block["thinking"])
            elif block["type"] == "tool_use":
                # A call that was cut off still arrives as an object, with arguments missing.
                cut_off = stop == "max_tokens" and block is blocks[-1]
                call_id = ids.claim(block.get("id"))
                name, arguments = block.get("name"), block.get("input")
                calls.append(protocol.read_call(call_id, name, arguments, cut_off=cut_off))
                block = block | _encode_call(protocol.for_history(calls[-1], tools))
            echo.append({name: value for name, value in block.items() if value is not None})
        while echo and echo[-1]["type"] in ("thinking", "redacted_thinking"):
            echo.pop()  # A message may not end in thinking.
        thought, text = protocol.split_thought("".join(texts))
        return Message(
            "assistant",
            text,
            tuple(calls),
            reasoning="\n\n".join(thoughts) or thought,
            notes=(protocol.CUT_OFF,) if stop == "max_tokens" else (),
            native={"anthropic": echo},
        )


def _turns(messages: Sequence[Message]) -> list[Json]:
    """Alternating turns that start and end with the user, none of them empty."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _blocks(message)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    if not turns or turns[0]["role"] != "user":
        turns.insert(0, {"role": "user", "content": [{"type": "text", "text": "(start)"}]})
    if turns[-1]["role"] != "user":
        turns.append({"role": "user", "content": [{"type": "text", "text": "(continue)"}]})
    return turns


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        result: dict[str, Json] = {
            "type": "tool_result",
            "tool_use_id": _safe_id(message.call_id or ""),
            "content": message.text,
        }
        if message.error and message.text:
            result["is_error"] = True
        return [result]
    echo = protocol.native(message, "anthropic")
    if echo is not None:
        return list(echo)
    blocks: list[Json] = [_encode_call(call) for call in message.calls]
    if message.text.strip():
        blocks.insert(0, {"type": "text", "text": message.text})
    return blocks


def _encode_call(call: ToolCall) -> dict[str, Json]:
    return {"type": "tool_use", "id": _safe_id(call.id), "name": call.name, "input": call.arguments}


def _safe_id(call_id: str) -> str:
    """Ids in a task's history can come from other providers, whose alphabet is wider."""
    return re.sub(r"[^a-zA-Z0-9_-]", lambda found: f"-{ord(found[0]):x}-", call_id)
