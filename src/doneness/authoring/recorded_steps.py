"""Convert an attempt's transcript to the steps of a solution."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from doneness.agents import Path, leaves
from doneness.core.attempt import Attempt
from doneness.core.messages import DONE, Json, Message, ToolCall, ToolSpec, is_error
from doneness.core.records import Schema
from doneness.core.task import Call, Got, Say, Step, Task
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
        for call in (call for call in message.calls if call.id in replies):
            reply = replies[call.id]
            failed = reply.error is not None or is_error(reply.text)
            struck = {note for note in reply.notes if note.startswith("fault:")}
            if failed and call.id not in wrote and not struck & certain:
                continue
            arguments = _followed(_known(call, schemas[call.name]), "", new_ids)
            name = f"step_{len(steps) + 1}"
            steps.append(Call(call.name, arguments, name, failed and struck <= certain))
            for key, path in _new_ids(reply, attempt, schema):
                new_ids.setdefault(key, Got(name, path))
    used = repr(steps)
    return [
        replace(s, name=None) if isinstance(s, Call) and f"step={s.name!r}" not in used else s
        for s in steps
    ]


def _known(call: ToolCall, schema: Mapping[str, Json]) -> dict[str, Json]:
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


def _followed(value: Json, name: str, new_ids: Mapping[tuple[str, str], Got]) -> Any:
    if isinstance(value, dict):
        return {key: _followed(item, key, new_ids) for key, item in value.items()}
    if isinstance(value, list):
        return [_followed(item, name, new_ids) for item in value]
    for (table, key), got in new_ids.items():
        # A quantity of 1 is not the new row's id 1, so a number counts only under the table's name.
        stem = re.sub(r".*\.|(ie|e)?s$", "", table.lower())
        if str(value) == key and (not key.isdigit() or stem in name.lower()):
            return got
    return value
