"""Calls that an injected fault struck, and whether the agent made them good."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from typing import TypeAlias

from doneness.core.attempt import Attempt, Reason
from doneness.core.messages import Json, ToolCall, ToolSpec

FAULT = "fault:"
LOST_REPLY = "fault:lost-reply"
_WORD = re.compile(r"\w(?:[\w@.-]*\w)?")

Write: TypeAlias = tuple[str, bool]
"""A table, and whether the row is a new one."""


class Writers:
    """What each tool was seen to write in a run, to trace a missing change to a struck call."""

    def __init__(self) -> None:
        self._writes: dict[str, set[Write]] = {}

    def learn(self, attempt: Attempt) -> None:
        tools = {call.id: call.name for message in attempt.transcript for call in message.calls}
        for reply in attempt.transcript:
            if reply.call_id in tools and not reply.error:
                self._writes.setdefault(tools[reply.call_id], set())
        for change in attempt.changes:
            for place, call in enumerate(change.calls):
                write = change.table, change.before is None and not place
                self._writes.setdefault(tools.get(call, ""), set()).add(write)

    def learn_read_only(self, tools: Iterable[ToolSpec]) -> None:
        for tool in tools:
            if tool.read_only:
                self._writes.setdefault(tool.name, set())

    def among(self, tools: Iterable[str], write: Write) -> set[str]:
        """The tools seen to make this write. If no tool was, those that never got through."""
        if any(write in writes for writes in self._writes.values()):
            return {tool for tool in tools if write in self._writes.get(tool, ())}
        return {tool for tool in tools if tool not in self._writes}

    def would_have_made(self, reason: Reason, struck: Sequence[ToolCall]) -> list[str]:
        """The ids of the struck calls that would have made the change that this reason misses."""
        if not struck or (write := missing_write(reason)) is None:
            return []
        tools = self.among((call.name for call in struck), write)
        calls = [call for call in struck if call.name in tools]
        named = [_values_named(call, reason) for call in calls]
        return [call.id for call, n in zip(calls, named, strict=True) if n == max(named)]


def missing_write(reason: Reason) -> Write | None:
    return (reason.table, not reason.record) if reason.cause == "missing" and reason.table else None


def _values_named(call: ToolCall, reason: Reason) -> int:
    words = set(_WORD.findall(reason.message))
    return sum(str(value) in words for value in call.arguments.values())


def met_fault(attempt: Attempt) -> bool:
    return any(note.startswith(FAULT) for one in attempt.transcript for note in one.notes)


def unrecovered(attempt: Attempt) -> list[ToolCall]:
    """The struck calls that were never made good.

    A call is made good if the same request got through, before or after. One that changed the
    records and lost only its reply needs nothing more.
    """
    if not met_fault(attempt):
        return []
    wrote = {call for change in (*attempt.changes, *attempt.undone) for call in change.calls}
    calls = {call.id: call for message in attempt.transcript for call in message.calls}
    struck: list[ToolCall] = []
    through: list[ToolCall] = []
    for reply in attempt.transcript:
        if call := calls.get(reply.call_id or ""):
            failed = reply.error and any(note.startswith(FAULT) for note in reply.notes)
            (struck if failed and call.id not in wrote else through).append(call)
    return [call for call in struck if not any(_same_request(call, other) for other in through)]


def _same_request(one: ToolCall, other: ToolCall) -> bool:
    """A model that tries again rewords its free text, and may add or drop optional arguments."""
    shared = one.arguments.keys() & other.arguments.keys()
    return (
        one.name == other.name
        and (bool(shared) or not one.arguments or not other.arguments)
        and all(_alike(one.arguments[name], other.arguments[name]) for name in shared)
    )


def _alike(one: Json, other: Json) -> bool:
    if one == other or all(isinstance(v, str) and len(v.split()) > 2 for v in (one, other)):
        return True
    try:
        return Decimal(str(one)) == Decimal(str(other))
    except InvalidOperation:
        return False
