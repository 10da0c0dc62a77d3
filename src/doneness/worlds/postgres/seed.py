"""Fills a PostgreSQL database of ours from scripts, CSV files and a task's rows."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

import psycopg
from psycopg import errors, sql

from doneness.core.errors import InputError
from doneness.core.records import Records, Row, Schema
from doneness.state import as_document
from doneness.worlds.postgres.restore import Restore
from doneness.worlds.postgres.schema import Relation, read_relations
from doneness.worlds.postgres.script import statements
from doneness.worlds.postgres.server import Connection, remedy_for
from doneness.worlds.seeds import RowPatch, as_json, csv_seed, is_csv, is_postgres_dump

_NEXTVAL = re.compile(r"nextval\('((?:[^']|'')+)'::regclass\)")


def apply_seed(connection: Connection, path: Path) -> None:
    if is_csv(path):
        _add_csv(connection, path)
        return
    restore = Restore(connection, is_dump=is_postgres_dump(path))
    for statement in statements(path, connection.info.dbname):
        try:
            restore.run(statement)
        except psycopg.Error as error:
            before = statement.text[: int(error.diag.statement_position or 0)]
            raise _refusal(error, f"{path}:{statement.line + before.count(chr(10))}") from None
    restore.restore_foreign_keys()
    if connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
        connection.commit()


def give(connection: Connection, schema: Schema, given: Records) -> None:
    relations = read_relations(connection)
    waiting = [(name, row) for name, rows in given.items() for row in rows]
    try:
        with connection.transaction():
            connection.execute("SET CONSTRAINTS ALL DEFERRED")
            while waiting:
                waiting = _place(connection, relations, schema, waiting)
    except psycopg.Error as error:
        raise _refusal(error, f"given.{error.diag.table_name or '*'}") from None
    advance_sequences(connection, relations)


def advance_sequences(connection: Connection, relations: Mapping[str, Relation]) -> None:
    """Move each sequence past the ids in its table, so that the next insert cannot collide."""
    for relation in relations.values():
        for column, field in relation.fields.items():
            serial = _NEXTVAL.fullmatch(field.default or "")
            if not (serial or field.identity) or field.base not in ("int2", "int4", "int8"):
                continue
            ((sequence, rising),) = connection.execute(
                "SELECT seqrelid::regclass::text, seqincrement > 0 FROM pg_sequence "
                "WHERE seqrelid = coalesce(%s::text, pg_get_serial_sequence(%s, %s))::regclass",
                [serial and serial[1].replace("''", "'"), relation.identifier.as_string(), column],
            )
            query = sql.SQL(
                "SELECT setval({}, top) FROM (SELECT max({}) AS top FROM {}) t, {} s "
                "WHERE top >= s.last_value"
            ).format(sequence, sql.Identifier(column), relation.identifier, sql.SQL(sequence))
            if rising:
                connection.execute(query)


def _place(
    connection: Connection,
    relations: Mapping[str, Relation],
    schema: Schema,
    rows: Sequence[tuple[str, Row]],
) -> list[tuple[str, Row]]:
    """Write the rows that can be written, and return those whose parents come later."""
    later, refusals = [], []
    for name, row in rows:
        relation, key = relations[name], schema[name].key
        try:
            with connection.transaction():
                if not _has_key(key, row):
                    advance_sequences(connection, {name: relation})
                if not (_has_key(key, row) and _replace(connection, relation, key, row)):
                    _insert(connection, relation, [row])
        except errors.ForeignKeyViolation as error:
            later.append((name, row))
            refusals.append(_refusal(error, f"given.{name}"))
        except (psycopg.Error, UnicodeError) as error:
            raise _refusal(error, f"given.{name}") from None
    if len(later) == len(rows):
        raise refusals[0]
    return later


def _add_csv(connection: Connection, path: Path) -> None:
    relations = read_relations(connection)
    name, rows = csv_seed(path, {name: relation.table for name, relation in relations.items()})
    for _, group in groupby(rows.items(), key=lambda item: list(item[1])):
        _add_lines(connection, relations[name], list(group), path)


def _add_lines(
    connection: Connection, relation: Relation, lines: Sequence[tuple[int, Row]], path: Path
) -> None:
    """All in one statement. If that fails, halving finds the line to blame."""
    try:
        _insert(connection, relation, [row for _, row in lines])
    except psycopg.Error as error:
        if len(lines) == 1:
            raise _refusal(error, f"{path}:{lines[0][0]}") from None
        _add_lines(connection, relation, lines[: len(lines) // 2], path)
        _add_lines(connection, relation, lines[len(lines) // 2 :], path)


def _has_key(key: Sequence[str], row: Row) -> bool:
    return bool(key) and all(column in row for column in key)


def _insert(connection: Connection, relation: Relation, rows: Sequence[Row]) -> None:
    if not rows[0]:
        connection.execute(sql.SQL("INSERT INTO {} DEFAULT VALUES").format(relation.identifier))
        return
    names = sql.SQL(", ").join(map(sql.Identifier, rows[0]))
    statement = sql.SQL("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT * FROM {}")
    connection.execute(statement.format(relation.identifier, names, _typed(relation, rows)))


def _replace(connection: Connection, relation: Relation, key: Sequence[str], row: Row) -> bool:
    """Update the row with this key. A delete would take the rows that point to this one with it."""

    def each(pattern: str, names: Sequence[str]) -> list[sql.Composable]:
        return [sql.SQL(pattern).format(sql.Identifier(name)) for name in names]

    # An identity cannot be updated: the row keeps its own, and must not give another.
    identities = [name for name, field in relation.fields.items() if field.identity]
    key = [*key, *(name for name in identities if name in row)]
    others = [name for name in relation.fields if name not in (*key, *identities)]
    settings = each("{0} = given.{0}", [name for name in others if name in row])
    if not isinstance(row, RowPatch):
        settings += each("{0} = DEFAULT", [name for name in others if name not in row])
    where = sql.SQL(" AND ").join([*each("own.{0} = given.{0}", key), relation.is_own])
    pattern = "UPDATE {0} own SET {1} FROM {2} WHERE {3}"
    statement = sql.SQL(pattern if settings else "SELECT FROM {0} own, {2} WHERE {3}").format(
        relation.source, sql.SQL(", ").join(settings), _typed(relation, [row]), where
    )
    return connection.execute(statement).rowcount > 0


def _typed(relation: Relation, rows: Sequence[Row]) -> sql.Composable:
    """The rows as a table named `given`. The server turns JSON into any type that it has."""
    columns = relation.table.columns
    plain = [
        {c: as_document(value) if columns[c].type == "json" else value for c, value in row.items()}
        for row in rows
    ]
    declared = sql.SQL(", ").join(
        sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(relation.fields[name].declared))
        for name in rows[0]
    )
    return sql.SQL("json_to_recordset({}) AS given({})").format(as_json(plain), declared)


def _refusal(error: Exception, place: str) -> InputError:
    if not isinstance(error, psycopg.Error) or not error.diag.message_primary:
        return InputError(str(error), place)
    detail = f" ({error.diag.message_detail})" if error.diag.message_detail else ""
    return InputError(error.diag.message_primary + detail + remedy_for(error), place)
