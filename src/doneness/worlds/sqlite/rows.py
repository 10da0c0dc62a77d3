"""Reads a SQLite database, leaving it to SQLite to find what differs from an earlier copy."""

import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path

from doneness.core.records import Row, Table
from doneness.worlds.sqlite.schema import as_rows, quoted, read_schema, select_all
from doneness.worlds.stores import Contents, TableRows

_CHUNK_BITS = 8


def read_structure(connection: sqlite3.Connection) -> list[Row]:
    rows = connection.execute(
        "SELECT type, name, sql FROM main.sqlite_master WHERE name NOT LIKE 'sqlite!_%' "
        "ESCAPE '!' ORDER BY 1, 2"
    )
    return [{"kind": kind, "name": name, "definition": text} for kind, name, text in rows]


def read_contents(connection: sqlite3.Connection, name: str, start: Contents | None) -> Contents:
    # SQLite stores text that is not UTF-8 without complaint.
    connection.text_factory = lambda data: data.decode(errors="backslashreplace")
    if start is not None:
        connection.execute("ATTACH ? AS start", [f"{Path(start.name).as_uri()}?immutable=1"])
    connection.execute("BEGIN")
    structure = read_structure(connection)
    known = start.tables if start is not None and start.structure == structure else {}
    schema = {table: stored.table for table, stored in known.items()} or read_schema(connection)
    virtual = {row["name"] for row in structure if row["definition"].startswith("CREATE VIRTUAL")}
    tables = {}
    for table, declared in schema.items():
        if table in known and not known[table].rows and _is_empty(connection, table):
            tables[table] = known[table]
        elif table not in virtual and _has_rowid(connection, table, declared):
            tables[table] = _in_chunks(connection, table, declared, known.get(table))
        else:
            rows = as_rows(declared, connection.execute(select_all(table, declared)))
            same = table in known and known[table].rows == rows
            tables[table] = known[table] if same else TableRows(declared, {None: rows})
    return Contents(name, tables, structure)


def _is_empty(connection: sqlite3.Connection, name: str) -> bool:
    return not connection.execute(f"SELECT 1 FROM main.{quoted(name)} LIMIT 1").fetchone()


def _has_rowid(connection: sqlite3.Connection, name: str, table: Table) -> bool:
    try:
        connection.execute(f"SELECT _rowid_ FROM main.{quoted(name)} LIMIT 0")
    except sqlite3.OperationalError:
        return False
    return "_rowid_" not in map(str.lower, table.columns)


def _in_chunks(
    connection: sqlite3.Connection, name: str, table: Table, old: TableRows | None
) -> TableRows:
    query = f"SELECT _rowid_ >> {_CHUNK_BITS}, {select_all(name, table).removeprefix('SELECT ')}"
    found: dict[Hashable, list[Sequence[object]]] = defaultdict(list)
    if old is None:
        for values in connection.execute(query):
            found[values[0]].append(values[1:])
        return TableRows(table, {key: as_rows(table, rows) for key, rows in found.items()})
    for key in _written_chunks(connection, name, table):
        bounds = key << _CHUNK_BITS, (key + 1 << _CHUNK_BITS) - 1
        rows = connection.execute(f"{query} WHERE _rowid_ BETWEEN ? AND ?", bounds)
        found[key] = [values[1:] for values in rows]
    fresh = {key: as_rows(table, rows) for key, rows in found.items()}
    return TableRows(table, {**old.chunks, **fresh}) if fresh else old


def _written_chunks(connection: sqlite3.Connection, name: str, table: Table) -> list[int]:
    now, then = f"main.{quoted(name)}", f"start.{quoted(name)}"
    # A column's own collation might call 'a' and 'A' the same.
    left, right = (
        ", ".join(f"{side}.{column} COLLATE BINARY" for column in map(quoted, table.columns))
        for side in "ab"
    )
    query = f"""
        SELECT a._rowid_ >> {_CHUNK_BITS} FROM {now} a LEFT JOIN {then} b ON b._rowid_ = a._rowid_
        WHERE b._rowid_ IS NULL OR ({left}) IS NOT ({right})
        UNION
        SELECT b._rowid_ >> {_CHUNK_BITS} FROM {then} b LEFT JOIN {now} a ON a._rowid_ = b._rowid_
        WHERE a._rowid_ IS NULL
    """
    return [key for (key,) in connection.execute(query)]
