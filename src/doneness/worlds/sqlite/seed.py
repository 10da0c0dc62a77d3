"""Fills a SQLite database of ours from scripts, CSV files and a task's rows."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from doneness.core.errors import InputError
from doneness.core.records import Records, Row, Schema
from doneness.system import read_text
from doneness.worlds.config import ENGINES
from doneness.worlds.seeds import RowPatch, as_json, csv_seed, is_csv, server_needed_by
from doneness.worlds.sqlite.schema import quoted, read_schema

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|;""", re.DOTALL)
_COMMENTS = re.compile(r"(?:\s+|--[^\n]*|/\*.*?\*/)*", re.DOTALL)
_REFUSED = (sqlite3.Error, OverflowError, UnicodeError)


def apply_seed(connection: sqlite3.Connection, path: Path | str) -> None:
    """Apply a CSV file, a script file or, given a `str`, that SQL."""
    if isinstance(path, str):
        _run_script(connection, path, "<sql>")
    elif is_csv(path):
        name, rows = csv_seed(path, read_schema(connection))
        connection.execute("BEGIN")
        for line, row in rows.items():
            try:
                _insert(connection, name, row)
            except _REFUSED as error:
                raise InputError(str(error), f"{path}:{line}") from None
    else:
        try:
            _run_script(connection, read_text(path), str(path))
        except InputError:
            if not (engine := server_needed_by(path)):
                raise
            cause = f"this is a {ENGINES[engine].title} dump, which SQLite cannot run; write "
            cause += f'database: {{{engine}: "${{TEST_DATABASE_URL}}", seed: {path.name}}}'
            raise InputError(cause, str(path)) from None
    connection.commit()


def give(connection: sqlite3.Connection, schema: Schema, given: Records) -> None:
    dangling = _dangling(connection)
    connection.execute("BEGIN")
    for name, rows in given.items():
        for row in rows:
            try:
                if not _replace(connection, name, schema[name].key, row):
                    _insert(connection, name, row)
            except _REFUSED as error:
                raise InputError(str(error), f"given.{name}") from None
    for child, parent in _dangling(connection) - dangling:
        raise InputError(f"a row points to no row of {parent}", f"given.{child}")
    connection.commit()


def _run_script(connection: sqlite3.Connection, text: str, name: str) -> None:
    # ATTACH and VACUUM INTO would write to files that are not ours.
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 1)
    connection.set_authorizer(
        lambda action, file, *_: int(action == sqlite3.SQLITE_ATTACH and file != "")
    )
    for start, end in _statements(text):
        try:
            connection.execute(text[start:end]).fetchall()
        except _REFUSED as error:
            leading = _COMMENTS.match(text, start)
            line = text.count("\n", 0, leading.end() if leading else start) + 1
            cause = str(error)
            if "authoriz" in cause:
                cause = "a seed may not open another database file"
            raise InputError(cause, f"{name}:{line}") from None


def _statements(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for token in _TOKEN.finditer(text):
        if token[0] == ";" and sqlite3.complete_statement(text[start : token.end()]):
            yield start, token.end()
            start = token.end()
    yield start, len(text)


def _values(row: Row) -> list[object]:
    return [as_json(value) if isinstance(value, list | dict) else value for value in row.values()]


def _insert(connection: sqlite3.Connection, name: str, row: Row) -> None:
    columns, slots = ", ".join(map(quoted, row)), ", ".join("?" * len(row))
    values = f"({columns}) VALUES ({slots})" if row else "DEFAULT VALUES"
    connection.execute(f"INSERT INTO {quoted(name)} {values}", _values(row))


def _replace(connection: sqlite3.Connection, name: str, key: tuple[str, ...], row: Row) -> bool:
    """Update the row with this key. A delete would fire triggers and break foreign keys."""
    if not key or any(column not in row for column in key):
        return False
    defaults = connection.execute(
        "SELECT name, dflt_value FROM pragma_table_info(?)", [name]
    ).fetchall()
    settings = [f"{quoted(column)} = ?" for column in row]
    if not isinstance(row, RowPatch):
        settings += [f"{quoted(c)} = ({value or 'NULL'})" for c, value in defaults if c not in row]
    where = " AND ".join(f"{quoted(column)} = ?" for column in key)
    statement = f"UPDATE {quoted(name)} SET {', '.join(settings)} WHERE {where}"
    return connection.execute(statement, _values(row) + [row[c] for c in key]).rowcount > 0


def _dangling(connection: sqlite3.Connection) -> Counter[tuple[str, str]]:
    try:
        return Counter((row[0], row[2]) for row in connection.execute("PRAGMA foreign_key_check"))
    except sqlite3.OperationalError:  # A key that SQLite itself cannot enforce.
        return Counter()
