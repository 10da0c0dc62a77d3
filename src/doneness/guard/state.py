"""Read the backend, and check a tool's promises (postconditions) against it."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from doneness.core.errors import HarnessError
from doneness.core.messages import Json, ToolResult
from doneness.core.records import Row
from doneness.core.target import OneOf, Unordered
from doneness.guard.arguments import ABSENT, Undecided, agrees, found_at
from doneness.guard.policy import Arg, Promise, Read
from doneness.state import show_fields
from doneness.suites.yaml import call_to

Snapshot: TypeAlias = list[list[Row]]
"""The rows of each read, in order."""

_ROWS_QUOTED = 3


@dataclass(frozen=True, slots=True)
class Backend:
    query: Callable[[str, Mapping[str, Json]], Awaitable[Sequence[Row]]]
    call: Callable[[str, Mapping[str, Json]], Awaitable[ToolResult]]

    async def read(self, reads: Sequence[Read], arguments: Mapping[str, Json]) -> Snapshot:
        try:
            return [await self._rows(read, arguments) for read in reads]
        except HarnessError as error:
            raise Undecided(f"it cannot read the records: {error}") from None

    async def _rows(self, read: Read, arguments: Mapping[str, Json]) -> list[Row]:
        if read.query is not None:
            return list(await self.query(read.query, arguments))
        wanted = call_to(read.tool or {})
        reply = await self.call(wanted.tool, _filled(wanted.arguments, arguments))
        if reply.error:
            raise HarnessError(f"{wanted.tool} answered: {reply.text}")
        rows: list[Row] = []
        for document in _documents(reply, wanted.tool):
            found = document if read.at is None else _field(document, read.at)
            items = found if isinstance(found, list) else [] if found is None else [found]
            if not all(isinstance(item, dict) for item in items):
                raise HarnessError(f"the reply of {wanted.tool} holds no objects where expected")
            rows += items
        return rows


def _field(record: Json, name: str) -> Json:
    """A column's name may hold a dot. An argument's may not, or it could hide a nested one."""
    named = isinstance(record, Mapping) and name in record
    return record[name] if named else found_at(record, name)


def _documents(reply: ToolResult, tool: str) -> list[Json]:
    """Some servers send a list as one content block for each item."""
    documents, text = [], reply.text
    while text := text.lstrip():
        try:
            document, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            if reply.raw and "structuredContent" in reply.raw:
                return [reply.raw["structuredContent"]]
            raise HarnessError(f"the reply of {tool} is not JSON") from None
        documents.append(document)
        text = text[end:]
    return documents


def _filled(value: Any, arguments: Mapping[str, Json]) -> Any:
    match value:
        case Arg(name):
            if (found := found_at(arguments, name)) is ABSENT:
                raise Undecided(f"{name} is missing, and it needs that to check the records")
            return found
        case OneOf(options):
            return replace(value, options=tuple(_filled(options, arguments)))
        case Unordered(items):
            return replace(value, items=tuple(_filled(items, arguments)))
        case Mapping():
            return {key: _filled(item, arguments) for key, item in value.items()}
        case list() | tuple():
            return [_filled(item, arguments) for item in value]
    return value


def broken(
    promises: Sequence[Promise], arguments: Mapping[str, Json], before: Snapshot, after: Snapshot
) -> list[str]:
    """Describe each promise that was not kept. Empty if all were."""
    if len(before) != len(promises):
        raise Undecided("the promises have been edited since the earlier call")
    found = map(_broken, promises, [arguments] * len(promises), before, after)
    return [problem for problem in found if problem]


def _broken(
    promise: Promise, arguments: Mapping[str, Json], before: list[Row], after: list[Row]
) -> str | None:
    fields = _filled(promise.created or promise.set or {}, arguments)

    def fitting(rows: list[Row]) -> int:
        return sum(all(agrees(v, _field(r, k)) for k, v in fields.items()) for r in rows)

    for row in after:
        if missing := [name for name in fields if _field(row, name) is ABSENT]:
            raise Undecided(f"a promise names {missing[0]}, which the records read do not have")
    shown = "; ".join(map(show_fields, after[-_ROWS_QUOTED:])) or "no row"
    if promise.deleted:
        return f"the record should be gone, but there is: {shown}" if after else None
    if promise.set is not None:
        kept = after and fitting(after) == len(after)
        return None if kept else f"there should be {show_fields(fields)}, but there is: {shown}"
    new = fitting(after) - fitting(before)
    wanted = f"one new record with {show_fields(fields)}" if fields else "one new record"
    return None if new == 1 else f"there should be {wanted}, but there are {new} (found: {shown})"
