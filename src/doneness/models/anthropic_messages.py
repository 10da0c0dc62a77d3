"""Anthropic's Messages API."""

import re
from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolCall, ToolSpec
from doneness.models import protocol
from doneness.models.failures import RequestFailure
from doneness.models.reasoning import split_reasoning
from doneness.models.settings import ModelSettings
from doneness.models.tools import provider_name

_MAX_TOKENS = 64_000
"""Thinking counts against the limit, and current models think by default."""
_MODEST_MAX_TOKENS = 8192
_MOST_UNSTREAMED = 21_333
"""What Anthropic expects a model to write in ten minutes. Longer replies must be streamed."""
_MODELS_LIMIT = re.compile(r"max_tokens: \d+ > (\d+)")
_CACHED = {"cache_control": {"type": "ephemeral"}}


class AnthropicMessages:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        options = dict(settings.options)
        # The API requires a limit, and a thinking budget has to fit inside it.
        budget = protocol.count(options, "thinking", "budget_tokens")
        self._modest_limit = _MODEST_MAX_TOKENS + budget
        self._default_limit = max(_MAX_TOKENS, self._modest_limit)
        if options.setdefault("max_tokens", self._default_limit) is not None:
            options["stream"] = options["max_tokens"] > _MOST_UNSTREAMED or None
        effort = options.pop("reasoning_effort", None)
        if effort:
            options["output_config"] = {**(options.get("output_config") or {}), "effort": effort}
        self._options = options

    def tool(self, spec: ToolSpec) -> Json:
        schema = spec.input_schema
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

    def lower_limit(self, failure: RequestFailure) -> int | None:
        """A limit to try in place of our default, if that is what the server refused."""
        refused = failure.kind in ("rejected", "overflow", "fatal")
        named = refused and re.search(rf"max_tokens|\b{self._default_limit}\b", str(failure))
        if not named or "max_tokens" in self._settings.options:
            return None
        if models_limit := _MODELS_LIMIT.search(str(failure)):
            self._options["max_tokens"] = int(models_limit[1])
            return int(models_limit[1])
        return self._modest_limit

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

    def message(self, reply: Json, ids: protocol.CallIds) -> Message:
        blocks = reply.get("content")
        if not isinstance(blocks, list):
            raise RequestFailure("transient", "the reply has no content")
        stop = reply.get("stop_reason")
        if stop == "model_context_window_exceeded":
            raise RequestFailure("overflow", "the reply ran into the end of the context window")
        if stop == "refusal":
            why = (reply.get("stop_details") or {}).get("explanation") or "no explanation"
            raise RequestFailure("filtered", f"the reply is a refusal: {why}")
        if stop == "schema_enforcement_failed":
            raise RequestFailure("transient", f"the provider broke off the reply ({stop})")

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
                block = block | _encode_call(calls[-1])
            echo.append({name: value for name, value in block.items() if value is not None})
        while echo and echo[-1]["type"] in ("thinking", "redacted_thinking"):
            echo.pop()  # A message may not end in thinking.
        reasoning, text = split_reasoning("".join(texts), *thoughts)
        return Message(
            "assistant",
            text,
            tuple(calls),
            reasoning=reasoning,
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
    name = provider_name(call.name)
    return {"type": "tool_use", "id": _safe_id(call.id), "name": name, "input": call.arguments}


def _safe_id(call_id: str) -> str:
    """Ids in a task's history can come from other providers, whose alphabet is wider."""
    return re.sub(r"[^a-zA-Z0-9_-]", lambda found: f"-{ord(found[0]):x}-", call_id)
