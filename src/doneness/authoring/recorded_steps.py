"""Convert an attempt's transcript to the steps of a solution."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from doneness.agents import Path, leaves
from doneness.core.attempt import Attempt
from doneness.core.messages import DONE, Json, Message, ToolCall, ToolSpec, is_error
from doneness.core.records import Schema
from doneness.core.task import Call, Got, Say, Step, Task, UserCall
from doneness.state import as_document, table_of


def steps_of(task: Task, attempt: Attempt, tools: Sequence[ToolSpec], schema: Schema) -> list[Step]:
    """Return the steps. Failed calls that changed nothing are dropped; new ids become `Got`."""
    messages = attempt.transcript[len(task.history) :]
    replies = {message.call_id: message for message in messages if message.call_id}
    wrote = {call_id for change in attempt.changes for call_id in change.calls}
    certain = {f"fault:{fault.kind}" for fault in task.faults if fault.rate == 1}
    schemas = {tool.name: tool.input_schema for tool in tools}
    steps: list[Step] = []
    new_ids: dict[tuple[str, str], Got] = {}
    for message in messages:
        text = message.text.replace(DONE, "").strip()
        if message.role == "assistant" and text and not message.calls:
            steps.append(Say(text))
        if by_user := list(_user_calls(message.actions)):
            # A step with `by: user` stands for the request as well, or the call is made twice.
            steps[len(steps) - (bool(steps) and isinstance(steps[-1], Say)) :] = by_user
        for call in (call for call in message.calls if call.id in replies):
            reply = replies[call.id]
            failed = reply.error is not None or is_error(reply.text)
            struck = {note for note in reply.notes if note.startswith("fault:")}
            if failed and call.id not in wrote and not struck & certain:
                continue
            arguments = followed(known_arguments(call, schemas[call.name]), new_ids)
            name = f"step_{len(steps) + 1}"
            steps.append(Call(call.name, arguments, name, failed and struck <= certain))
            for key, path in _new_ids(reply, attempt, schema):
                new_ids.setdefault(key, Got(name, path))
    return without_unused_names(steps)


def _user_calls(actions: Sequence[Message]) -> Iterator[Step]:
    failed = {m.call_id for m in actions if m.call_id and (m.error or is_error(m.text))}
    calls = (call for message in actions for call in message.calls if call.id not in failed)
    return (UserCall(call.name, call.arguments) for call in calls)


def without_unused_names(steps: Sequence[Step]) -> list[Step]:
    used = repr(steps)
    return [
        replace(s, name=None) if isinstance(s, Call) and f"step={s.name!r}" not in used else s
        for s in steps
    ]


def known_arguments(call: ToolCall, schema: Mapping[str, Json]) -> dict[str, Json]:
    if schema.get("additionalProperties") or "properties" not in schema:
        return dict(call.arguments)
    return {name: value for name, value in call.arguments.items() if name in schema["properties"]}


def _new_ids(
    reply: Message, attempt: Attempt, schema: Schema
) -> Iterator[tuple[tuple[str, str], Path]]:
    """By table and value, where the reply holds the key of a row that its call created."""
    for change in attempt.changes:
        key = table_of(schema, change.table).key
        if change.before is None and change.calls[:1] == (reply.call_id,) and len(key) == 1:
            value = change.row.get(key[0])
            paths = [path for path, leaf in leaves(as_document(reply.text)) if leaf == value]
            paths.sort(key=lambda path: not (path and str(path[-1]).endswith(key[0])))
            yield from (((change.table, str(value)), path) for path in paths[:1])


def followed(value: Json, new_ids: Mapping[tuple[str, str], Got], name: str = "") -> Any:
    """The arguments, with `Got` for each id of a new row. `new_ids` is by table and id."""
    if isinstance(value, dict):
        return {key: followed(item, new_ids, key) for key, item in value.items()}
    if isinstance(value, list):
        return [followed(item, new_ids, name) for item in value]
    for (table, key), got in new_ids.items():
        # A quantity of 1 is not the new row's id 1, so a number counts only under the table's name.
        stem = re.sub(r".*\.|(ie|e)?s$", "", table.lower())
        if str(value) == key and (not key.isdigit() or stem in name.lower()):
            return got
    return value
