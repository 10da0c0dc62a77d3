"""OpenAI's Chat Completions API, and compatible servers."""

from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolCall, ToolSpec, tokens_in
from doneness.models import protocol
from doneness.models.failures import RequestFailure, failure_in
from doneness.models.reasoning import split_reasoning
from doneness.models.settings import ModelSettings
from doneness.models.tools import provider_name

_OUTPUT_ONLY = frozenset({"annotations", "audio", "function_call", "refusal", "tool_calls"})
_AT_THE_LIMIT = ("length", "max_tokens", "model_length")
_NO_REPLY = "(no reply)"
"""Stands for an empty message. Servers refuse that, and many templates refuse a gap in turns."""


class ChatCompletions:
    def __init__(self, settings: ModelSettings, vendor: str | None) -> None:
        self._settings = settings
        self._options = dict(settings.options)
        # OpenAI's reasoning models reject `max_tokens`, and some other servers know nothing else.
        hosted = vendor in ("openai", "azure") or settings.on_azure
        if hosted and "max_tokens" in self._options:
            self._options["max_completion_tokens"] = self._options.pop("max_tokens")
        if settings.cache and vendor == "openrouter" and settings.name.startswith("anthropic/"):
            self._options.setdefault("cache_control", {"type": "ephemeral"})

    def tool(self, spec: ToolSpec) -> Json:
        function = {
            "name": spec.name,
            "description": spec.description,
            "parameters": protocol.parameters(self._settings, spec),
        }
        return {"type": "function", "function": function}

    def request(
        self, instructions: Sequence[str], messages: Sequence[Message], *, tools: bool
    ) -> dict[str, Json]:
        history = protocol.system_messages(self._settings, instructions)
        history += [_encode(message) for message in messages]
        body: dict[str, Json] = {"model": self._settings.name, "messages": history}
        if tools:
            body["parallel_tool_calls"] = self._settings.parallel_tool_calls
        return body | self._options

    def tokens(self, usage: Json) -> protocol.Tokens:
        prompt = protocol.count(usage, "prompt_tokens")
        # Gemini leaves its reasoning out of `completion_tokens`, but not out of the total.
        output = max(
            protocol.count(usage, "completion_tokens"),
            protocol.count(usage, "total_tokens") - prompt,
        )
        cost = usage.get("cost")
        return protocol.Tokens(
            input=prompt,
            output=output,
            cached=protocol.count(usage, "prompt_tokens_details", "cached_tokens"),
            cache_write=protocol.count(usage, "prompt_tokens_details", "cache_write_tokens"),
            reasoning=protocol.count(usage, "completion_tokens_details", "reasoning_tokens"),
            billed=cost if protocol.is_figure(cost) else None,
        )

    def message(self, reply: Json, ids: protocol.CallIds) -> Message:
        if not reply.get("choices"):
            raise RequestFailure("transient", "the reply has no choices")
        choice = reply["choices"][0]
        finish = str(choice.get("finish_reason")).lower()
        if choice.get("error"):
            raise failure_in(choice)
        if finish in ("error", "abort", "insufficient_system_resource"):
            raise RequestFailure("transient", f"the provider broke off the reply ({finish})")
        # Gemini adds its own reason after a colon, and leaves the message out.
        if finish.startswith(("content_filter", "refusal")):
            raise RequestFailure("filtered", f"the provider withheld the reply ({finish})")
        if "malformed_function_call" in finish:
            raise RequestFailure("malformed", f"the model's call could not be read ({finish})")
        sent = choice["message"]
        if sent.get("refusal"):
            raise RequestFailure("filtered", f"the reply is a refusal: {sent['refusal']}")

        cut_off = finish in _AT_THE_LIMIT
        calls, echoes = _read_calls(sent.get("tool_calls") or [], ids, cut_off)
        content = sent.get("content") or ""
        reasoning, text = split_reasoning(
            _text_of(content),
            sent.get("reasoning_content") or sent.get("reasoning"),
            *_thoughts_in(content),
        )

        echo = {k: v for k, v in sent.items() if v is not None and k not in _OUTPUT_ONLY}
        echo |= {"role": "assistant", "content": content or None}
        if calls:
            echo["tool_calls"] = echoes
        elif not text.strip():
            echo["content"] = _NO_REPLY
        return Message(
            "assistant",
            text,
            calls,
            reasoning=reasoning,
            notes=(protocol.CUT_OFF,) if cut_off else (),
            native={"chat": echo},
            tokens=tokens_in(reply, choice),
        )


def _read_calls(
    entries: Sequence[Json], ids: protocol.CallIds, cut_off: bool
) -> tuple[tuple[ToolCall, ...], list[Json]]:
    calls, echoes = [], []
    for entry in entries:
        function = entry.get("function") or {}
        arguments = function.get("arguments")
        call = protocol.read_call(ids.claim(entry.get("id")), function.get("name"), arguments)
        if cut_off and (not arguments or (call.problem and entry is entries[-1])):
            call = protocol.read_call(call.id, call.name, arguments, cut_off=True)
        calls.append(call)
        # Whatever else the provider put on the call, such as Gemini's signature, goes back.
        extras = {k: v for k, v in entry.items() if v is not None and k != "index"}
        echoes.append(extras | _encode_call(call, arguments))
    return tuple(calls), echoes


def _text_of(content: Json) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


def _thoughts_in(content: Json) -> list[str]:
    """Mistral sends reasoning as parts of the content."""
    parts = [] if isinstance(content, str) else content
    return [_text_of(part["thinking"]) for part in parts if part["type"] == "thinking"]


def _encode(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    echo = protocol.native(message, "chat")
    if echo is not None:
        return echo
    if not message.calls:
        silent = message.role == "assistant" and not message.text.strip()
        return {"role": message.role, "content": _NO_REPLY if silent else message.text}
    calls = [_encode_call(call) for call in message.calls]
    return {"role": "assistant", "content": message.text or None, "tool_calls": calls}


def _encode_call(call: ToolCall, original: Json = None) -> dict[str, Json]:
    function = {
        "name": provider_name(call.name),
        "arguments": protocol.argument_text(call, original),
    }
    return {"id": call.id, "type": "function", "function": function}
