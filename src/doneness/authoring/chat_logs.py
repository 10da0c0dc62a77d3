"""Reads logged conversations in Chat Completions form, from JSON or JSON Lines."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from doneness.core.errors import InputError
from doneness.core.messages import Json, Message, ToolCall
from doneness.system import read_text

_FORM = 'a log holds Chat Completions messages, as [{"role": ...}, ...] or {"messages": [...]}'


@dataclass(frozen=True, slots=True)
class LoggedConversation:
    place: str
    messages: list[Message]
    """Without system messages. Call ids are unique."""


class _Function(BaseModel):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(BaseModel):
    id: str | None = None
    function: _Function


class _Part(BaseModel):
    type: str
    text: str | None = None
    refusal: str | None = None


class _Message(BaseModel):
    role: str
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None
    tool_call_id: str | None = None


def read_log(path: Path) -> list[LoggedConversation]:
    values = list(_values(path))
    if len(values) == 1 and isinstance(items := values[0][1], list):
        values = [(f"{path}, conversation {n}", item) for n, item in enumerate(items, start=1)]
    if not values:
        raise InputError(f"this holds no conversation; {_FORM}", str(path))
    if all(isinstance(value, dict) and "role" in value for _, value in values):
        values = [(str(path), [value for _, value in values])]
    return [
        LoggedConversation(place, list(_messages(_entries(value, place), place)))
        for place, value in values
    ]


def _values(path: Path) -> Iterator[tuple[str, Json]]:
    text, decoder, end, line = read_text(path), json.JSONDecoder(), 0, 1
    while (start := json.decoder.WHITESPACE.match(text, end).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", end, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"this is not JSON: {error.msg}", f"{path}:{error.lineno}") from None
        except RecursionError:
            raise InputError("this JSON is nested too deep", f"{path}:{line}") from None
        yield f"{path}:{line}", value
        line += text.count("\n", start, end)


def _entries(value: Json, place: str) -> list[Json]:
    """The messages of a list, of a request, or of a request logged with its response."""
    try:
        if isinstance(value, list):
            return value
        choices = (value.get("response") or value).get("choices") or []
        return [*(value.get("request") or value)["messages"], *(c["message"] for c in choices[:1])]
    except (AttributeError, LookupError, TypeError):
        raise InputError(_FORM, place) from None


def _messages(entries: list[Json], place: str) -> Iterator[Message]:
    waiting: list[tuple[str | None, str]] = []  # Logs repeat call ids, and leave them out.
    for number, entry in enumerate(entries, start=1):
        at = f"{place}, message {number}"
        try:
            logged = _Message.model_validate(entry)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = f"{next(iter(fault['loc']), 'it')}: {fault['msg'].lower()}; {_FORM}"
            raise InputError(cause, at) from None
        if logged.role in ("system", "developer"):
            continue
        text = _text(logged.content, at)
        if logged.role == "user":
            yield Message("user", text)
        elif logged.role == "assistant":
            made = logged.tool_calls or []
            made += [_Call(function=logged.function_call)] if logged.function_call else []
            waiting = [(call.id, f"call_{number}_{n}") for n, call in enumerate(made)]
            calls = (_call(call.function, w[1]) for call, w in zip(made, waiting, strict=True))
            yield Message("assistant", text, tuple(calls))
        elif logged.role in ("tool", "function"):
            answered = [w for w in waiting if logged.tool_call_id in (None, w[0]) or not w[0]]
            if not answered:
                raise InputError("this reply answers no call of the message before it", at)
            waiting.remove(answered[0])
            yield Message("tool", text, call_id=answered[0][1])
        else:
            raise InputError(f"there is no role {logged.role!r}; {_FORM}", at)


def _text(content: str | list[_Part] | None, place: str) -> str:
    if not isinstance(content, list):
        return (content or "").strip()
    for part in content:
        if part.type not in ("text", "refusal"):
            raise InputError(f"a part of type {part.type!r} cannot be replayed; {_FORM}", place)
    return "\n".join(part.text or part.refusal or "" for part in content).strip()


def _call(function: _Function, call_id: str) -> ToolCall:
    arguments = function.arguments or {}
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        arguments = ""
    if not isinstance(arguments, dict):
        return ToolCall(call_id, function.name, problem="the arguments are no JSON object")
    return ToolCall(call_id, function.name, arguments)
