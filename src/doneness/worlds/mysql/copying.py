"""Copies a MySQL database table by table, since the server has no command for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pymysql

from doneness.core.errors import InputError
from doneness.worlds.mysql.definitions import MysqlDefinition, for_copy, read_definitions
from doneness.worlds.mysql.schema import read_layouts
from doneness.worlds.mysql.server import MysqlConnection, quoted

# Rows must arrive as they are, whichever mode let them in. Reading them must take no locks.
_COPYING = [
    "SET foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'",
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
]
_HELD_ELSEWHERE = re.compile(r"(?im)^\) ENGINE=(FEDERATED|CONNECT|SPIDER|MRG_MyISAM)\b")


@dataclass(frozen=True, slots=True)
class CopyPlan:
    source: str
    collation: str
    definitions: Sequence[MysqlDefinition]
    columns: Mapping[str, str]
    """By table, the list of the columns that can be written."""


def plan_copy(connection: MysqlConnection) -> CopyPlan:
    """For the connection's database."""
    ((source, collation),) = connection.rows("SELECT DATABASE(), @@collation_database")
    # An event would write unasked.
    definitions = [each for each in read_definitions(connection) if each.kind != "event"]
    for each in definitions:
        if engine := _HELD_ELSEWHERE.search(each.statement):
            cause = f"the table {each.name} has the engine {engine[1]}, whose rows are held "
            raise InputError(f"{cause}elsewhere, so no attempt can have its own copy of them")
    columns = {
        name: ", ".join(
            quoted(c) for c, column in layout.table.columns.items() if not column.ignored
        )
        for name, layout in read_layouts(connection, definitions).items()
    }
    return CopyPlan(source, collation, definitions, columns)


def fill_copy(connection: MysqlConnection, plan: CopyPlan, copy: str, account: str) -> None:
    """Fill the empty database `copy`. Triggers come last, so that none fires."""
    definitions = for_copy(plan.definitions, plan.source, copy, account)
    batch = [*_COPYING, f"ALTER DATABASE {copy} COLLATE {plan.collation}", f"USE {copy}"]
    stored = [each for each in definitions if each.kind in ("sequence", "table")]
    batch += [*(each.statement for each in stored), "START TRANSACTION"]
    for each in stored:
        name, listed = quoted(each.name), plan.columns.get(each.name)
        into = f"{name} ({listed})" if listed else name
        batch.append(f"INSERT INTO {into} SELECT {listed or '*'} FROM {quoted(plan.source)}.{name}")
    connection.batch([*batch, "COMMIT"])
    waiting = [each for each in definitions if each not in stored]
    while waiting:  # A view may select from one that comes later.
        failed = {}
        for each in waiting:
            try:
                connection.execute("SET sql_mode = %s", [each.sql_mode])
                connection.execute(each.statement)
            except pymysql.Error as error:
                if each.kind != "view":
                    raise
                failed[each] = error
        if len(failed) == len(waiting):
            raise failed[waiting[0]]
        waiting = list(failed)
