"""Converts messages between ThinkingBox's format and ours."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from doneness.core.messages import DONE, Json, Message, ToolCall, ToolErrorKind

DIRECT = "direct"
"""The note on an assistant message that a tool's template wrote, not the agent."""


def error_kind(reply: str) -> ToolErrorKind | None:
    """Their tools report failures as ordinary replies, in one of these shapes."""
    if reply.startswith("Error: function '"):
        return "tool_not_found"
    if reply.startswith('{"error": '):
        return "invalid_args" if "Input validation failed" in reply else "execution_error"
    return "execution_error" if reply.startswith(("Error!", "Error: ")) else None


def unreadable(call: ToolCall) -> str:
    """The reply to a call whose arguments could not be read."""
    try:
        json.loads(call.raw or "{}")
    except (ValueError, RecursionError) as error:
        return f"Error: {error}"
    return f"Error: {call.problem}"


def _kind(message: Json) -> str:
    """Hand-written histories may leave the discriminator out."""
    shapes = {"role": "Text", "tool_calls": "ParallelToolCall", "arguments": "ToolCall"}
    guess = next((kind for key, kind in shapes.items() if key in message), "ToolResponse")
    return str(message.get("T", guess))


def from_theirs(messages: Sequence[Json]) -> tuple[Message, ...]:
    """System messages are left out. A malformed message raises `ValueError`."""
    transcript: list[Message] = []
    unanswered: list[tuple[Json, ToolCall]] = []
    used: set[str] = set()

    def call(theirs: Json) -> ToolCall:
        name = str(theirs.get("id") or "call")
        while name in used:
            name += f"_{len(used)}"
        used.add(name)
        error = (theirs.get("metadata") or {}).get("error")
        problem = str(error).removeprefix("Error: ") if error else None
        ours = ToolCall(name, _text(theirs["name"]), dict(theirs["arguments"]), problem)
        unanswered.append((theirs.get("id"), ours))
        return ours

    def answered(theirs: Json) -> str | None:
        if not unanswered:
            return None
        ids = [their_id for their_id, _ in unanswered]
        return unanswered.pop(ids.index(theirs.get("id")) if theirs.get("id") in ids else 0)[1].id

    for number, message in enumerate(messages, 1):
        try:
            kind = _kind(message)
            if kind == "Text":
                _add_text(transcript, message)
            elif kind in ("ToolCall", "ParallelToolCall"):
                calls = tuple(map(call, message.get("tool_calls", [message])))
                _add_assistant(transcript, calls=calls)
            elif kind == "ToolResponse":
                text = _text(message["content"])
                reply = Message("tool", text, call_id=answered(message), error=error_kind(text))
                transcript.append(reply)
            else:
                raise ValueError(f"unknown kind {kind!r}")
        except KeyError as error:
            raise ValueError(f"message {number} lacks {error}") from None
        except (AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"message {number} is malformed: {error}") from None
    return tuple(transcript)


def _text(value: Json) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text, not {value!r}")
    return value


def _add_text(transcript: list[Message], message: Json) -> None:
    tag = (message.get("metadata") or {}).get("tag", "text")
    role, text = message["role"], _text(message["content"])
    if role == "user":
        transcript.append(Message("user", text))
    elif role == "assistant" and tag == DIRECT:
        transcript.append(Message("assistant", text, notes=(DIRECT,)))
    elif role == "assistant" and tag == "think":
        transcript.append(Message("assistant", reasoning=text))
    elif role == "assistant":
        _add_assistant(transcript, text=text)
    elif role != "system":
        raise ValueError(f"unknown role {role!r}")


def _add_assistant(
    transcript: list[Message], *, text: str = "", calls: tuple[ToolCall, ...] = ()
) -> None:
    """One completion is several of their messages, and one of ours."""
    last = transcript[-1] if transcript else None
    if last and last.role == "assistant" and not last.notes and not (text and last.text):
        transcript[-1] = replace(last, text=last.text or text, calls=last.calls + calls)
    else:
        transcript.append(Message("assistant", text, calls))


def to_theirs(transcript: Sequence[Message], end_turn: Collection[str] = ()) -> list[Json]:
    names = {call.id: call.name for message in transcript for call in message.calls}
    theirs: list[Json] = []

    def add(kind: str, metadata: Json, **fields: Json) -> None:
        theirs.append({"T": kind, "metadata": metadata, **fields})

    for message in transcript:
        if message.role == "tool":
            call_id = message.call_id or ""
            add("ToolResponse", {}, name=names.get(call_id, ""), content=message.text, id=call_id)
            continue
        if message.role == "user":
            add("Text", {}, role="user", content=message.text)
            continue
        if message.reasoning:
            add("Text", {"tag": "think"}, role="assistant", content=message.reasoning)
        if message.text:
            metadata: Json = {"tag": DIRECT if DIRECT in message.notes else "text"}
            if message.text.rstrip().endswith(DONE):
                metadata["is_done"] = True
            add("Text", metadata, role="assistant", content=message.text)
        if message.calls:
            calls = [_their_call(call, call.name in end_turn) for call in message.calls]
            ends = any(call.name in end_turn for call in message.calls)
            add("ParallelToolCall", {"is_end_turn_tool": True} if ends else {}, tool_calls=calls)
    return theirs


def _their_call(call: ToolCall, ends_turn: bool) -> Json:
    metadata: Json = {"error": unreadable(call) if call.problem else None}
    if ends_turn:
        metadata["is_end_turn_tool"] = True
    fields = {"name": call.name, "arguments": dict(call.arguments), "id": call.id}
    return {"T": "ToolCall", "metadata": metadata, **fields}
