"""The interface of provider protocols, and the helpers that they share."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import pydantic_core

from doneness.core.messages import Json, Message, ToolCall, ToolSpec
from doneness.models.settings import ModelSettings

CUT_OFF = "cut_off"
"""The note on a reply that ran into the limit on output tokens."""
PROMPT_CUT = "prompt_cut"
"""The note on a reply whose token count shows that the server dropped part of the prompt."""

_LARGEST_FIGURE = 10**9


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int
    """All of them, whether read from the cache, written to it or neither."""
    output: int
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0
    billed: float | None = None
    """Dollars, where the provider says what it charged."""


class ProviderProtocol(Protocol):
    """Encodes requests and decodes replies for one provider's API."""

    def tool(self, spec: ToolSpec) -> Json: ...

    def request(
        self, instructions: Sequence[str], messages: Sequence[Message], *, tools: bool
    ) -> dict[str, Json]:
        """Build the request body, except for the tool definitions."""

    def tokens(self, usage: Json) -> Tokens: ...

    def message(self, reply: Json, ids: "CallIds") -> Message:
        """Decode the assistant's message, or raise `RequestFailure`."""


class CallIds:
    """Assigns unique call ids, since some servers omit or reuse them."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._used = {call.id for message in messages for call in message.calls}

    def claim(self, given: Json) -> str:
        chosen = given if isinstance(given, str) else ""
        number = len(self._used)
        while not chosen or chosen in self._used:
            number += 1
            chosen = f"call{number:05}"  # Mistral's templates insist on nine letters and digits.
        self._used.add(chosen)
        return chosen


def read_call(call_id: str, name: Json, arguments: Json, *, cut_off: bool = False) -> ToolCall:
    """Build a call from arguments given as JSON text or already parsed."""
    name = name if isinstance(name, str) and name else "unnamed"
    raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
    if cut_off:
        return ToolCall(call_id, name, problem="the reply was cut off", raw=raw)
    if arguments is None or not raw.strip():
        return ToolCall(call_id, name)
    try:
        value = json.loads(raw)
        # NaN and half a surrogate pair parse in Python, but no backend or provider takes them.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        return ToolCall(call_id, name, problem=str(error), raw=raw)
    if not isinstance(value, dict):
        return ToolCall(call_id, name, problem="this is JSON, but not an object", raw=raw)
    return ToolCall(call_id, name, value)


def argument_text(call: ToolCall, original: Json = None) -> str:
    """Encode the arguments as a JSON object, since servers reject anything else."""
    if call.arguments and isinstance(original, str):
        return original
    return json.dumps(call.arguments, default=dict, ensure_ascii=False)


def system_messages(settings: ModelSettings, instructions: Sequence[str]) -> list[Json]:
    texts = [text for text in instructions if text]
    if settings.join_system and texts:
        texts = ["\n".join(texts)]
    return [{"role": settings.system_role, "content": text} for text in texts]


def parameters(settings: ModelSettings, spec: ToolSpec) -> Mapping[str, Json]:
    if settings.closed_schemas:
        return {**spec.input_schema, "additionalProperties": False}
    return spec.input_schema


def native(message: Message, protocol: str) -> Json:
    """The message as this protocol's server sent it, or None if it came from elsewhere."""
    return message.native.get(protocol) if isinstance(message.native, dict) else None


def count(usage: Json, *path: str) -> int:
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if is_figure(usage) else 0


def is_figure(value: Json) -> bool:
    """Whether it can be a count or a cost. NaN fails the comparison."""
    return type(value) in (int, float) and 0 <= value < _LARGEST_FIGURE


def is_sound(usage: Json, tokens: Tokens) -> bool:
    """Whether a cost can rest on these figures: none is missing, impossible or contradictory."""
    groups = [usage, *(value for value in usage.values() if isinstance(value, dict))]
    figures = [
        value
        for group in groups
        for name, value in group.items()
        if name.endswith("_tokens") and value is not None and not isinstance(value, dict)
    ]
    if isinstance(usage.get("cost"), int | float):
        figures.append(usage["cost"])
    outputs = (usage.get(name) for name in ("completion_tokens", "output_tokens", "total_tokens"))
    return (
        all(map(is_figure, figures))
        and any(count is not None for count in outputs)
        and max(1, tokens.cached + tokens.cache_write) <= tokens.input
    )


def to_json(value: Json) -> bytes:
    try:
        return pydantic_core.to_json(value, fallback=dict)
    except pydantic_core.PydanticSerializationError:
        return _mended(value)


def from_json(body: bytes) -> Json:
    try:
        return pydantic_core.from_json(body)
    except ValueError:
        return json.loads(_mended(json.loads(body.decode("utf-8-sig", "replace"))))


def _mended(value: Json) -> bytes:
    """Half a surrogate pair, as a cut through an emoji leaves it, becomes a question mark."""
    return json.dumps(value, default=dict, ensure_ascii=False).encode("utf-8", "replace")
