"""The schema and rows of a SQLite database."""

import json
import math
import re
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from doneness.core.messages import Json
from doneness.core.records import Column, ColumnType, Records, Row, Schema, Table

# SQLite keeps a declared type as free text, so its words are all there is to go by.
_TYPES: Sequence[tuple[str, ColumnType]] = (
    ("BOOL", "boolean"),
    ("JSON", "json"),
    ("MONEY", "money"),
    ("DATETIME|TIMESTAMP|INSTANT", "instant"),
    ("DATE", "date"),
    ("CHAR|CLOB|TEXT|UUID", "text"),
    ("(?<!PO)INT(?!ERVAL)|REAL|FLOA|DOUB|NUM|DEC", "number"),
    ("BLOB", "blob"),
)
_LITERAL = re.compile(r"""[-+]?[\d.]+(e[-+]?\d+)?|x?'([^']|'')*'|null|true|false""", re.IGNORECASE)
_MIRROR = re.compile(
    r"CREATE VIRTUAL TABLE.*\bUSING\s+fts\d.*\bcontent\s*=\s*['\"]?\w", re.I | re.S
)
"""A search index over another table, whose rows it would show a second time."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_schema(connection: sqlite3.Connection) -> dict[str, Table]:
    tables = connection.execute(
        "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite!_%' "
        "ESCAPE '!' ORDER BY name"
    ).fetchall()
    # A search index keeps its workings in shadow tables, whose bytes depend on the order of writes.
    shadows = {row[1] for row in connection.execute("PRAGMA main.table_list") if row[2] == "shadow"}
    schema = {}
    for name, definition in tables:
        if name in shadows or _MIRROR.match(definition):
            continue
        try:
            schema[name] = _read_table(connection, name)
        except sqlite3.OperationalError as error:
            # Without its extension, a virtual table's rows still show in the tables behind it.
            if "no such module" not in str(error):
                raise
    return _spelled_as_declared(schema)


def _spelled_as_declared(schema: dict[str, Table]) -> dict[str, Table]:
    """A foreign key may name its parent in any case, or name one that does not exist."""
    names = {f"{t}.{c}".lower(): f"{t}.{c}" for t, table in schema.items() for c in table.columns}
    for name, table in schema.items():
        columns = {
            c: replace(column, references=names.get((column.references or "").lower()))
            for c, column in table.columns.items()
        }
        schema[name] = replace(table, columns=columns)
    return schema


def _key(connection: sqlite3.Connection, table: str) -> tuple[str, ...]:
    query = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
    return tuple(name for (name,) in connection.execute(query, (table,)))


def _read_table(connection: sqlite3.Connection, table: str) -> Table:
    key = _key(connection, table)
    references = {
        source: f"{parent}.{target or _key(connection, parent)[place]}"
        for source, parent, target, place in connection.execute(
            'SELECT "from", "table", "to", seq FROM pragma_foreign_key_list(?)', (table,)
        ).fetchall()
        if target or place < len(_key(connection, parent))
    }
    columns = {}
    for name, declared, default in connection.execute(
        "SELECT name, type, dflt_value FROM pragma_table_info(?)", (table,)
    ).fetchall():
        literal = default is None or _LITERAL.fullmatch(default) is not None
        serial = key == (name,) and declared.upper() == "INTEGER" and name not in references
        columns[name] = Column(
            type=next(
                (kind for words, kind in _TYPES if re.search(words, declared.upper())), "any"
            ),
            default=_evaluated(connection, default) if literal and default else None,
            computed=not literal,
            generated=serial or (name in key and not literal),
            references=references.get(name),
        )
    return Table(columns, key)


def _evaluated(connection: sqlite3.Connection, literal: str) -> Json:
    return _plain(connection.execute(f"SELECT {literal}").fetchone()[0])


def _plain(value: Any) -> Json:
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value.hex() if isinstance(value, bytes) else value


def select_all(name: str, table: Table) -> str:
    return f"SELECT {', '.join(map(quoted, table.columns))} FROM {quoted(name)}"


def as_rows(table: Table, tuples: Iterable[Sequence[Any]]) -> list[Row]:
    return [dict(zip(table.columns, map(_plain, values), strict=True)) for values in tuples]


def upsert(connection: sqlite3.Connection, schema: Schema, given: Records) -> None:
    """Add the rows, each replacing any that has its key."""
    for name, rows in given.items():
        for row in rows:
            names, slots = ", ".join(map(quoted, row)), ", ".join("?" * len(row))
            values = [json.dumps(v) if isinstance(v, list | dict) else v for v in row.values()]
            key = schema[name].key
            if key and all(column in row for column in key):
                where = " AND ".join(f"{quoted(column)} = ?" for column in key)
                connection.execute(
                    f"DELETE FROM {quoted(name)} WHERE {where}", [row[c] for c in key]
                )
            connection.execute(f"INSERT INTO {quoted(name)} ({names}) VALUES ({slots})", values)
