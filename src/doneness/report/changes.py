"""A change as people read it: which record, and the fields that differ."""

import json
from collections.abc import Iterator

from doneness.core.messages import Json
from doneness.core.records import Change, Schema


def shown(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def record_name(change: Change, schema: Schema) -> str:
    """Such as `id=1042`. Empty for a row without a key."""
    table = schema.get(change.table)
    key = table.key if table else ("id",)
    return ", ".join(f"{name}={change.row[name]}" for name in key if name in change.row)


def differing(change: Change) -> Iterator[tuple[str, str | None, str | None]]:
    """Each field with its text before and after. None stands for a row that was not there."""
    before, after = change.before, change.after
    for name in {**(before or {}), **(after or {})}:
        was = None if before is None else shown(before.get(name))
        now = None if after is None else shown(after.get(name))
        if was != now and {was, now} != {None, "null"}:
            yield name, was, now


def change_line(change: Change, schema: Schema) -> str:
    record = f"{change.kind} {change.table} {record_name(change, schema)}".rstrip()
    key = schema[change.table].key if change.table in schema else ()
    fields = [
        f"{name} {was} -> {now}" if was and now else f"{name} {was or now}"
        for name, was, now in differing(change)
        if name not in key
    ]
    return f"{record}: {', '.join(fields)}" if fields else record
