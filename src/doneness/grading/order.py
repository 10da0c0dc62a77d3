"""Order rules: the one place where the path to an outcome counts."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from doneness.core.attempt import Reason
from doneness.core.messages import CONSENT, Json, Message, ToolCall, is_error
from doneness.core.records import Change, ColumnType, Schema
from doneness.core.target import CallTo, Consent, Expected, IdentityCheck, OneOf, Order
from doneness.state import matches, show_fields, significant


def call_fits(pattern: CallTo, call: ToolCall) -> bool:
    return fnmatchcase(call.name, pattern.tool) and all(
        matches(expected, call.arguments.get(name), _kind(expected, call.arguments.get(name)))
        for name, expected in pattern.arguments.items()
    )


def _kind(expected: Expected, actual: Json) -> ColumnType:
    """Servers take 1042 for "1042", so an agent must not slip past a rule by quoting a number."""
    options = expected.options if isinstance(expected, OneOf) else (expected,)
    numeric = any(
        isinstance(v, int | float) and not isinstance(v, bool) for v in (*options, actual)
    )
    return "number" if numeric else "any"


def out_of_order(
    rules: Sequence[Order], transcript: Sequence[Message], changes: Sequence[Change], schema: Schema
) -> Iterator[Reason]:
    if not rules:
        return
    calls = {call.id: call for message in transcript for call in message.calls}
    # A call that wrote has happened, even if its reply was lost or was an error.
    wrote = {call_id for change in significant(schema, changes) for call_id in change.calls}
    # Each call that happened and whether it was refused, and None for each consent.
    events: list[tuple[ToolCall, bool] | None] = []
    for message in transcript:
        if CONSENT in message.notes:
            events.append(None)
        elif call := calls.get(message.call_id or ""):
            failed = message.error is not None or is_error(message.text)
            if not failed or call.id in wrote:
                # A refusal may write too, as a wrong PIN raises a count of tries.
                events.append((call, failed and "fault:lost-reply" not in message.notes))
    for rule in rules:
        for event in events:
            if event is None:
                if isinstance(rule.first, Consent):
                    break
                continue
            call, refused = event
            if isinstance(rule.first, CallTo) and not refused and call_fits(rule.first, call):
                break
            if call_fits(rule.then, call):
                text = f"{call.name} was called before {_in_words(rule.first)}."
                yield Reason("order", text, calls=(call.id,))


def _in_words(first: CallTo | IdentityCheck | Consent) -> str:
    if isinstance(first, IdentityCheck):
        first = first.call
    if isinstance(first, Consent):
        return "the user agreed"
    arguments = f" with {show_fields(first.arguments)}" if first.arguments else ""
    return f"a successful {first.tool}{arguments}"
