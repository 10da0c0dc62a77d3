"""Link a wrong field to the calls that changed it, in runs that stored only each row's calls."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from doneness.core.attempt import Attempt, Reason
from doneness.core.messages import Json
from doneness.core.records import Change, Schema, Table
from doneness.report.diagnostics import shown_messages
from doneness.state import changed_columns, label, parts_of, table_of


def narrowed_reasons(attempt: Attempt, schema: Schema) -> list[Reason]:
    """The verdict's reasons, without calls that the transcript shows left their field alone."""
    reasons = attempt.verdict.reasons
    if not any(reason.field and len(reason.calls) > 1 for reason in reasons):
        return list(reasons)
    unrecorded = {
        label(schema, change.table, change.row): change
        for change in attempt.changes
        if len(change.calls) > 1 and not change.field_calls
    }
    return [
        replace(reason, calls=_calls_to(reason.field, change, attempt, schema) or reason.calls)
        if reason.field and reason.calls and (change := unrecorded.get(reason.record or ""))
        else reason
        for reason in reasons
    ]


def _calls_to(name: str, change: Change, attempt: Attempt, schema: Schema) -> tuple[str, ...]:
    """A reply that quotes the row shows the field's value. Failing that, an argument may."""
    table, messages = table_of(schema, change.table), list(shown_messages(attempt))
    replies = {message.call_id: message.text for message in messages if message.call_id}
    given = {call.id: call.arguments for message in messages for call in message.calls}
    rows = [next(_quoted(replies.get(c, ""), change, table, name), None) for c in change.calls]
    suspects, last = [], change.before
    for call, row in zip(change.calls, rows, strict=True):
        if row is None or last is None or not _agree(table, row, last, name):
            suspects.append(call)
        last = row
    if all(rows):
        return tuple(suspects)
    asked = [call for call in suspects if _agree(table, given.get(call, {}), change.row, name)]
    return tuple(asked or suspects)


def _quoted(reply: str, change: Change, table: Table, name: str) -> Iterator[Mapping[str, Json]]:
    """The objects in a reply that have the row's key, and this field."""
    try:
        parts = list(parts_of(json.loads(reply)))
    except (ValueError, RecursionError):
        return
    for part in parts if table.key else ():
        if (
            isinstance(part, Mapping)
            and name in part
            and all(_agree(table, part, change.row, key) for key in table.key)
        ):
            yield part


def _agree(table: Table, one: Mapping[str, Json], row: Mapping[str, Json], name: str) -> bool:
    return name in one and not changed_columns(table, {name: one[name]}, {name: row.get(name)})
