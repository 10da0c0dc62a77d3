"""Calls that are almost right: the next choice, another amount, the record that looks alike."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, TypeAlias

from doneness.core.messages import Json, ToolSpec
from doneness.core.records import Baseline, Row
from doneness.core.task import Call
from doneness.state import as_number

Path: TypeAlias = tuple[str | int, ...]

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_RECORDS = 3
_MOST_ROWS_COMPARED = 2_000


@dataclass(frozen=True, slots=True)
class Mutation:
    """Values that could take the place of one argument, the likeliest first."""

    path: Path
    value: Json
    others: Sequence[Json]
    is_record: bool = False


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list | tuple):
        for place, item in enumerate(value):
            yield from leaves(item, (*path, place))
    else:
        yield path, value


def with_argument(call: Call, path: Path, value: Any) -> Call:
    return replace(call, arguments=_with(call.arguments, path, value))


def _with(container: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    copy: Any = dict(container) if isinstance(container, Mapping) else list(container)
    copy[path[0]] = _with(copy[path[0]], path[1:], value)
    return copy


def choices_of(tool: ToolSpec, path: Path) -> list[Json]:
    """The values that the tool's schema lists for this argument, if it lists any."""
    schemas: list[Json] = [tool.input_schema]
    for part in path:
        schemas = [
            form.get("items") if isinstance(part, int) else form.get("properties", {}).get(part)
            for schema in schemas
            for form in _forms(schema, tool.input_schema)
        ]
    forms = (form for schema in schemas for form in _forms(schema, tool.input_schema))
    return [choice for form in forms for choice in form.get("enum", ())]


def _forms(schema: Json, root: Json, depth: int = 8) -> Iterator[Mapping[str, Json]]:
    if not isinstance(schema, Mapping) or not depth:
        return
    yield schema
    inner = [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ())]
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        inner.append(root.get("$defs", root.get("definitions", {})).get(name))
    for part in inner:
        yield from _forms(part, root, depth - 1)


def mutations(call: Call, tool: ToolSpec, baseline: Baseline) -> Iterator[Mutation]:
    for path, value in leaves(call.arguments):
        if isinstance(value, bool):
            yield Mutation(path, value, [not value])
        elif not isinstance(value, str | int | float):
            continue
        elif choices := choices_of(tool, path):
            yield Mutation(path, value, [c for c in choices if c != value and c is not None])
        elif records := _look_alikes(_name(path), value, baseline):
            yield Mutation(path, value, records, is_record=True)
        elif others := _nudged(value) or _neighbours(_name(path), value, baseline):
            yield Mutation(path, value, others)


def _name(path: Path) -> str:
    return next((part for part in reversed(path) if isinstance(part, str)), "").lower()


def _look_alikes(name: str, value: Json, baseline: Baseline) -> list[Json]:
    """Keys of the rows most like the one that has this key."""
    words = set(re.findall(r"[a-z]+", name))
    # A small number is the key of some row in most tables, so the argument's name must agree.
    ambiguous = as_number(value) is not None
    found: list[tuple[bool, list[Json]]] = []
    for table_name, table in baseline.schema.items():
        if len(table.key) != 1:
            continue
        named = any(table_name.rpartition(".")[2].lower().startswith(word[:5]) for word in words)
        if named or not ambiguous or "id" in words:
            others = _most_alike(baseline.records.get(table_name, ()), table.key[0], value)
            found += [(named, others)] if others else []
    return max(found, key=lambda entry: entry[0], default=(False, []))[1]


def _neighbours(name: str, value: Json, baseline: Baseline) -> list[Json]:
    """What else a column that holds this value holds: another status, another mail address."""
    columns = [
        (table, column) for table, shape in baseline.schema.items() for column in shape.columns
    ]
    for table, column in sorted(columns, key=lambda entry: entry[1].lower() != name):
        rows = baseline.records.get(table, ())
        if others := _most_alike(rows, column, value, present=column.lower() != name):
            return others
    return []


def _most_alike(rows: Sequence[Row], column: str, value: Json, present: bool = True) -> list[Json]:
    own = next((row for row in rows if str(row.get(column)) == str(value)), None)
    if own is None and present:
        return []
    ranked = sorted(
        rows[:_MOST_ROWS_COMPARED],
        key=lambda row: -sum(row.get(name) == held for name, held in (own or {}).items()),
    )
    values = (row.get(column) for row in ranked)
    others = (v for v in values if isinstance(v, str | int) and str(v) != str(value))
    distinct = list(dict.fromkeys(others))[:_MOST_RECORDS]
    return [str(other) for other in distinct] if isinstance(value, str) else distinct


def _nudged(value: str | float) -> list[Json]:
    """Down first, as a tool that turns an amount away proves nothing about the check on it."""
    if isinstance(value, str) and (day := _DAY.match(value)):
        try:
            days = [date.fromisoformat(day[0]) + timedelta(step) for step in (1, -1)]
        except (ValueError, OverflowError):
            return []
        return [f"{other}{value[day.end() :]}" for other in days]
    number = as_number(value)
    if number is None:
        return []
    near = [number - 1, number + 1] if number > 1 else [number + 1]
    return [type(value)(other) for other in near]
