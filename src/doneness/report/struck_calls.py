"""Calls that an injected fault struck, and whether the agent made them good."""

from decimal import Decimal, InvalidOperation

from doneness.core.attempt import Attempt
from doneness.core.messages import Json, ToolCall

FAULT = "fault:"
LOST_REPLY = "fault:lost-reply"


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
