"""Fills a MySQL database of ours from scripts, CSV files and a task's rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path

import pymysql
from pymysql.constants import ER

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.records import Records, Row, Schema, Table
from doneness.state import as_instant
from doneness.worlds.mysql.schema import MysqlLayout
from doneness.worlds.mysql.script import MysqlStatement
from doneness.worlds.mysql.server import DENIED, MysqlConnection, message_of, quoted
from doneness.worlds.seeds import RowPatch, as_json, csv_seed

# A value that does not fit its column must be refused, not cut short.
_STRICT = "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+00:00'"


def run_script(
    connection: MysqlConnection,
    path: Path,
    statements: Iterable[MysqlStatement],
    as_administrator: Callable[[str, str], None],
) -> None:
    """`as_administrator` runs a statement under an SQL mode."""
    for statement in statements:
        with _refusing(f"{path}:{statement.line}"):
            if statement.privileged:
                connection.commit()
                as_administrator(statement.text, connection.rows("SELECT @@sql_mode")[0][0])
            else:
                connection.execute(statement.text.encode(errors="surrogateescape")).close()
    connection.commit()


def add_csv(connection: MysqlConnection, path: Path, layouts: Mapping[str, MysqlLayout]) -> None:
    name, rows = csv_seed(path, {name: layout.table for name, layout in layouts.items()})
    connection.execute(_STRICT)
    connection.begin()
    for line, row in rows.items():
        with _refusing(f"{path}:{line}"):
            _insert(connection, name, layouts[name].table, row)
    connection.commit()


def give(connection: MysqlConnection, schema: Schema, given: Records) -> None:
    connection.execute(_STRICT)
    connection.begin()
    waiting = [(name, row) for name, rows in given.items() for row in rows]
    while waiting:  # A row's parent may come later.
        later, orphaned = [], None
        for name, row in waiting:
            with _refusing(f"given.{name}"):
                try:
                    if not _replace(connection, name, schema[name], row):
                        _insert(connection, name, schema[name], row)
                except pymysql.IntegrityError as error:
                    if error.args[0] != ER.NO_REFERENCED_ROW_2:
                        raise
                    later.append((name, row))
                    orphaned = orphaned or InputError(message_of(error), f"given.{name}")
        if orphaned and len(later) == len(waiting):
            raise orphaned
        waiting = later
    connection.commit()


def _literal(connection: MysqlConnection, table: Table, column: str, value: Json) -> str:
    kind = table.columns[column].type
    if isinstance(value, list | dict) or (kind == "json" and isinstance(value, int | float)):
        value = as_json(value)
    elif kind == "instant" and (moment := as_instant(value)):
        value = moment.astimezone(UTC).replace(tzinfo=None)
    elif kind == "number" and isinstance(value, str) and value.isascii() and value.isdigit():
        value = int(value)  # A BIT column would take the bytes of the text.
    return str(connection.escape(value))


def _settings(connection: MysqlConnection, table: Table, row: Row) -> dict[str, str]:
    return {c: f"{quoted(c)} = {_literal(connection, table, c, value)}" for c, value in row.items()}


def _insert(connection: MysqlConnection, name: str, table: Table, row: Row) -> None:
    values = f"SET {', '.join(_settings(connection, table, row).values())}" if row else "VALUES ()"
    connection.execute(f"INSERT INTO {quoted(name)} {values}")


def _replace(connection: MysqlConnection, name: str, table: Table, row: Row) -> bool:
    """Update the row with this key. A delete would take the rows that point to it along."""
    if not table.key or any(column not in row for column in table.key):
        return False
    own = _settings(connection, table, row)
    where = " AND ".join(own[column] for column in table.key)
    if not connection.rows(f"SELECT 1 FROM {quoted(name)} WHERE {where}"):
        return False
    rest = () if isinstance(row, RowPatch) else (c for c in table.columns if c not in row)
    settings = [*own.values(), *(f"{quoted(column)} = DEFAULT" for column in rest)]
    connection.execute(f"UPDATE {quoted(name)} SET {', '.join(settings)} WHERE {where}")
    return True


@contextmanager
def _refusing(place: str) -> Iterator[None]:
    try:
        yield
    except (pymysql.Error, UnicodeError) as error:
        cause = message_of(error)
        if error.args and error.args[0] in DENIED:
            cause = f"a seed may touch only its own database, which USE names ({cause})"
        raise InputError(cause, place) from None
