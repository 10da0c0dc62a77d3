"""OpenAI's Responses API, used statelessly."""

from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolCall, ToolSpec, tokens_in
from doneness.models import protocol
from doneness.models.failures import RequestFailure
from doneness.models.reasoning import split_reasoning
from doneness.models.settings import ModelSettings
from doneness.models.tools import provider_name


class Responses:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        # With nothing stored, reasoning reaches the next turn only in its encrypted form.
        options: dict[str, Json] = {"store": False, "include": ["reasoning.encrypted_content"]}
        options |= settings.options
        for name in ("max_completion_tokens", "max_tokens"):
            if name in options:
                options["max_output_tokens"] = options.pop(name)
        effort = options.pop("reasoning_effort", None)
        if effort:
            options["reasoning"] = {**(options.get("reasoning") or {}), "effort": effort}
        self._options = options

    def tool(self, spec: ToolSpec) -> Json:
        # Left to itself this API makes schemas strict, which turns optional arguments required.
        return {
            "type": "function",
            "name": spec.name,
            "description": spec.description,
            "parameters": protocol.parameters(self._settings, spec),
            "strict": False,
        }

    def request(
        self, instructions: Sequence[str], messages: Sequence[Message], *, tools: bool
    ) -> dict[str, Json]:
        items = protocol.system_messages(self._settings, instructions)
        for message in messages:
            items += _encode(message)
        body: dict[str, Json] = {"model": self._settings.name, "input": items}
        if tools:
            body["parallel_tool_calls"] = self._settings.parallel_tool_calls
        return body | self._options

    def tokens(self, usage: Json) -> protocol.Tokens:
        return protocol.Tokens(
            input=protocol.count(usage, "input_tokens"),
            output=protocol.count(usage, "output_tokens"),
            cached=protocol.count(usage, "input_tokens_details", "cached_tokens"),
            cache_write=protocol.count(usage, "input_tokens_details", "cache_write_tokens"),
            reasoning=protocol.count(usage, "output_tokens_details", "reasoning_tokens"),
        )

    def message(self, reply: Json, ids: protocol.CallIds) -> Message:
        status = reply.get("status") or "completed"
        why = (reply.get("incomplete_details") or {}).get("reason")
        cut_off = status == "incomplete" and why in (None, "max_output_tokens", "max_messages")
        if why == "content_filter":
            raise RequestFailure("filtered", f"the provider withheld the reply ({why})")
        if status != "completed" and not cut_off:
            raise RequestFailure("transient", f"the provider broke off the reply ({why or status})")
        # llama.cpp calls a reply completed even when the limit ended it.
        written = protocol.count(reply, "usage", "output_tokens")
        cut_off = cut_off or written == self._options.get("max_output_tokens")
        if not isinstance(reply.get("output"), list):
            raise RequestFailure("transient", "the reply has no output")

        texts, thoughts, calls, echo, logprobs = [], [], [], [], []
        for item in reply["output"]:
            if item["type"] == "message":
                parts = item.get("content") or []
                if refusals := [p["refusal"] for p in parts if p.get("refusal")]:
                    raise RequestFailure("filtered", f"the reply is a refusal: {refusals[0]}")
                texts.append("".join(p.get("text") or "" for p in parts))
                logprobs += [token for p in parts for token in p.get("logprobs") or ()]
                if not texts[-1].strip():
                    continue  # Servers do not take an empty message back.
            elif item["type"] == "reasoning":
                thoughts += [p["text"] for p in item.get("summary") or item.get("content") or []]
            elif item["type"] == "function_call":
                call = protocol.read_call(
                    ids.claim(item.get("call_id")),
                    item.get("name"),
                    item.get("arguments"),
                    cut_off=item.get("status") == "incomplete",
                )
                calls.append(call)
                item = item | _encode_call(call, item.get("arguments"))
            echo.append({name: value for name, value in item.items() if value is not None})
        # The API rejects a reasoning item that nothing follows.
        while echo and echo[-1]["type"] == "reasoning":
            echo.pop()
        reasoning, text = split_reasoning("\n\n".join(filter(None, texts)), *thoughts)
        return Message(
            "assistant",
            text,
            tuple(calls),
            reasoning=reasoning,
            notes=(protocol.CUT_OFF,) if cut_off else (),
            native={"responses": echo},
            tokens=tokens_in({"logprobs": logprobs and {"content": logprobs}}),
        )


def _encode(message: Message) -> list[Json]:
    if message.role == "tool":
        result = {"call_id": message.call_id, "output": message.text}
        return [{"type": "function_call_output", **result}]
    echo = protocol.native(message, "responses")
    if echo is not None:
        return list(echo)
    items: list[Json] = [_encode_call(call) for call in message.calls]
    if message.text.strip() or message.role == "user":
        # OpenAI infers the type, but llama.cpp rejects an assistant's message without one.
        kind = {"type": "message"} if message.role == "assistant" else {}
        items.insert(0, {**kind, "role": message.role, "content": message.text})
    return items


def _encode_call(call: ToolCall, original: Json = None) -> dict[str, Json]:
    return {
        "type": "function_call",
        "call_id": call.id,
        "name": provider_name(call.name),
        "arguments": protocol.argument_text(call, original),
    }
