"""Decorators for tools, and the context that gives them the records and the time."""

import json
import sqlite3
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from doneness.core.errors import Refusal
from doneness.core.records import Schema
from doneness.domains.kit.values import Record, plain
from doneness.worlds import FunctionTool

FREE_TEXT = object()
FIRST_NEW_NUMBER = 90001
"""Ids that tools make start here; those in starting records stay below."""

Prose = Annotated[str, FREE_TEXT]
"""An argument in the agent's own words. It goes into a `PROSE TEXT` column, or nowhere."""

Money = Annotated[
    Decimal,
    Field(ge=0, le=10_000_000, decimal_places=2),
    WithJsonSchema({"type": "number", "minimum": 0}),
]


def reads(function: Callable[..., Any]) -> FunctionTool:
    """Declare a read-only tool. Its first parameter is `ctx`."""
    return FunctionTool.of(function, supplied=("ctx",), read_only=True)


def writes(function: Callable[..., Any]) -> FunctionTool:
    return FunctionTool.of(function, supplied=("ctx",), read_only=False)


def positive(amount: Decimal) -> Decimal:
    if not amount:
        raise Refusal("the amount must be more than zero.")
    return amount


class ToolContext:
    """Record access for tools. Agents' values only ever reach SQL as parameters.

    Rows come back as they go into replies: money, dates and instants as text.
    """

    def __init__(self, connection: sqlite3.Connection, schema: Schema, now: str) -> None:
        self._connection, self._schema = connection, schema
        self.now = datetime.fromisoformat(now)

    @property
    def today(self) -> date:
        return self.now.date()

    def get(self, table: str, row_id: str) -> Record:
        """Return the row with exactly this id, or raise `Refusal`."""
        if rows := self._select(table, "id = ?", [row_id]):
            return rows[0]
        raise Refusal(f"there is no {row_id!r} in {table}.")

    def find(self, table: str, /, **where: Any) -> list[Record]:
        """The rows that have these values, in any letter case."""
        tests = " AND ".join(f'"{name}" IS ? COLLATE NOCASE' for name in where)
        return self._select(table, tests or "1", _stored(where))

    def search(self, table: str, column: str, words: str) -> list[Record]:
        """The rows whose column holds each of the words."""
        parts = words.casefold().split()
        rows = self.find(table) if parts else []
        return [row for row in rows if all(part in str(row[column]).casefold() for part in parts)]

    def exists(self, row_id: str) -> bool:
        """Whether any table has a row with this id."""
        tables = (name for name, table in self._schema.items() if table.key == ("id",))
        return any(self._select(name, "id = ?", [row_id]) for name in tables)

    def insert(self, table: str, prefix: str, /, **values: Any) -> Record:
        """Insert a row with an id such as `RF-90001`, and `created_at` if the table has it."""
        number = FIRST_NEW_NUMBER
        while self._select(table, "id = ?", [f"{prefix}-{number}"]):
            number += 1
        values = {"id": f"{prefix}-{number}", **values}
        if "created_at" in self._schema[table].columns:
            values["created_at"] = self.now
        names, marks = ", ".join(f'"{name}"' for name in values), ", ".join("?" * len(values))
        self._connection.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", _stored(values))
        return self.get(table, values["id"])

    def update(self, table: str, row_id: str, /, **values: Any) -> Record:
        """Update a row and return it, or raise `Refusal` if there is none."""
        if values:
            names = ", ".join(f'"{name}" = ?' for name in values)
            query = f"UPDATE {table} SET {names} WHERE id = ?"
            self._connection.execute(query, [*_stored(values), row_id])
        return self.get(table, row_id)

    def delete(self, table: str, row_id: str) -> Record:
        row = self.get(table, row_id)
        self._connection.execute(f"DELETE FROM {table} WHERE id = ?", [row_id])
        return row

    def _select(self, table: str, condition: str, values: list[Any]) -> list[Record]:
        columns = self._schema[table].columns
        query = f"SELECT * FROM {table} WHERE {condition} ORDER BY rowid"
        found = self._connection.execute(query, values)
        rows = [dict(zip(columns, row, strict=True)) for row in found]
        for name, column in columns.items() if rows else ():
            if column.type in ("boolean", "json", "unordered"):
                for row in rows:
                    row[name] = _read(row[name], column.type)
        return rows


def _stored(values: Record) -> list[Any]:
    return [json.dumps(v) if isinstance(v, list | dict) else v for v in plain(values).values()]


def _read(value: Any, kind: str) -> Any:
    if value is not None and kind == "boolean":
        return bool(value)
    return json.loads(value) if isinstance(value, str) and kind in ("json", "unordered") else value
