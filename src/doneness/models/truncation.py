"""Detects, from reported token counts, that a server silently dropped part of a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from doneness.core.messages import Json, Message
from doneness.models import protocol

_SMALLEST_WINDOW = 256
"""A lower count is a gateway's placeholder, and not what is left of a prompt."""
_SMALLEST_FULL_WINDOW = 1024
_BYTES_PER_TOKEN = 5
"""A request with fewer bytes for each reported token is not worth counting."""
_MARGIN = 0.9
_KEY = "prompt"


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: Sequence[str]
    messages: Sequence[Message]
    tools: bytes
    """Their definitions, as sent."""


def with_prompt_check(
    reply: Message, prompt: Prompt, tokens: protocol.Tokens, request_bytes: int
) -> Message:
    """Note `PROMPT_CUT` where it applies, and keep what the next turn's check needs."""
    earlier = (protocol.native(message, _KEY) for message in reversed(prompt.messages))
    last: Json = next(filter(None, earlier), None) or {
        "tokens": 0,
        "tools": None,
        "reasoned": False,
    }
    # Templates drop earlier reasoning once the user speaks, which rightly shortens the prompt.
    must_grow = last["tools"] == hash(prompt.tools) and (
        not last["reasoned"] or prompt.messages[-1].role == "tool"
    )
    cut = (must_grow and _SMALLEST_FULL_WINDOW <= tokens.input <= last["tokens"]) or (
        _SMALLEST_WINDOW <= tokens.input < request_bytes / _BYTES_PER_TOKEN
        and tokens.input < _MARGIN * _fewest_tokens(prompt)
    )
    reasoned = bool(last["reasoned"] or reply.reasoning or tokens.reasoning)
    kept = {"tokens": tokens.input, "tools": hash(prompt.tools), "reasoned": reasoned}
    notes = (*reply.notes, protocol.PROMPT_CUT) if cut else reply.notes
    return replace(reply, notes=notes, native=reply.native | {_KEY: kept})


def _fewest_tokens(prompt: Prompt) -> int:
    """A lower bound for any tokenizer: a token for each word and each comma."""
    texts = [*prompt.instructions, *(m.text for m in prompt.messages), prompt.tools.decode()]
    return sum(len(text.split()) + text.count(",") for text in texts)
