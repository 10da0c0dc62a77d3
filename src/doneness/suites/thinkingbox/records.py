"""A server's effects as tables of records, and what can be known about their columns."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from doneness.core.messages import Json
from doneness.core.records import Change, Column, Records, Row, Schema, Table

STATE = "result_db_state"
"""Where a server of the benchmark's kind puts its tables."""

_KEY = "_key"
_IDENTIFIER = re.compile(r"(^|_)(id|ids|key|number|reference)$")
_PEOPLE = ("requester", "assignee", "author", "submitter")
_PLAIN = Column()


def records_in(effects: Mapping[str, Json]) -> Records:
    """Effects of any other shape are read as well as they can be, one table for each key."""
    if isinstance(effects.get(STATE), dict):
        tables: Records = effects[STATE]
        return tables
    return {name: _rows(value) for name, value in effects.items()}


def _rows(value: Json) -> list[Row]:
    if isinstance(value, dict):
        return [{_KEY: key, **_row(item)} for key, item in value.items()]
    return [_row(item) for item in (value if isinstance(value, list) else [value])]


def _row(value: Json) -> Row:
    return value if isinstance(value, dict) else {"value": value}


def guessed_schema(effects: Mapping[str, Json]) -> Schema:
    schema = {}
    for name, rows in records_in(effects).items():
        has_ids = bool(rows) and all("id" in row for row in rows)
        key = (_KEY,) if isinstance(effects.get(name), dict) else ("id",) if has_ids else ()
        columns = [*key, *(column for row in rows for column in row)]
        schema[name] = Table(dict.fromkeys(columns, _PLAIN), key)
    return schema


def declared_schema(tables: Mapping[str, Json]) -> Schema:
    """From the server's own models. What its hash leaves out is `ignored`."""
    return {
        name: Table(
            {
                column: Column(
                    ignored=column in table["unstable"] and column not in table["key"],
                    generated=[column] == table["key"],
                )
                for column in table["columns"]
            },
            tuple(table["key"]),
        )
        for name, table in tables.items()
    }


def with_ids(
    schema: Schema, start: Records, steps: Sequence[tuple[Json, Sequence[Change]]]
) -> Schema:
    """The schema, with what the solution shows: which values are made up, and who refers to them.

    Each step is a call's arguments and the changes that it made.
    """
    marked = dict(schema)
    made: dict[str, list[str]] = {}
    given: set[str] = set()

    def mark(table: str, column: str, **facts: Json) -> None:
        known = marked[table].columns
        columns = {**known, column: replace(known.get(column, _PLAIN), **facts)}
        marked[table] = replace(marked[table], columns=columns)

    for arguments, changes in steps:
        supplied = dict(_leaves(arguments))
        given |= supplied.keys()
        for change in (c for c in changes if c.kind == "created"):
            key = schema[change.table].key
            for column, value in change.row.items():
                text = str(value)
                if (column,) == key:
                    # A serial number may equal some unrelated argument by chance.
                    fresh = text not in supplied or (text.isdecimal() and supplied[text] != column)
                else:
                    fresh = _looks_made_up(column, text) and text not in given and text not in made
                    fresh = fresh and not _is_key(text, changes, schema) and not _held(text, start)
                if fresh or (column,) == key:
                    mark(change.table, column, generated=fresh)
                if fresh:
                    made.setdefault(text, []).append(f"{change.table}.{column}")
        for change in changes:
            for column, value in change.row.items():
                own = f"{change.table}.{column}"
                if change.before is not None and change.before.get(column) == value:
                    continue
                if own not in made.get(str(value), ()) and (to := _referent(column, value, made)):
                    mark(change.table, column, references=to)
    return marked


def _leaves(value: Json, name: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value as text, with the key that it stands under."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    elif value is not None:
        yield str(value), name


def _looks_made_up(column: str, text: str) -> bool:
    return bool(_IDENTIFIER.search(column) and re.fullmatch(r"[A-Za-z][\w-]*\d{4,}", text))


def _is_key(text: str, changes: Sequence[Change], schema: Schema) -> bool:
    return any(str(c.row.get(name)) == text for c in changes for name in schema[c.table].key)


def _held(text: str, records: Records) -> bool:
    return any(text in row.values() for rows in records.values() for row in rows)


def _referent(column: str, value: Json, made: Mapping[str, Sequence[str]]) -> str | None:
    text = value if isinstance(value, str) else json.dumps(value)
    for made_up, sources in made.items():
        if not made_up.isdecimal():
            if re.search(rf"(?<!\w){re.escape(made_up)}(?!\w)", text):
                return sources[0]
        elif text == made_up and _IDENTIFIER.search(column):
            # Many tables count from 1, so here the column's name has to point to the table too.
            words = ["user" if word in _PEOPLE else word for word in column.split("_")[:-1]]
            for source in sources:
                if source.split(".")[0].rpartition("_")[2].removesuffix("s") in words:
                    return source
    return None
