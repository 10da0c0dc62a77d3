"""The statements that make a MySQL database's tables, views, routines and triggers again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.records import Row
from doneness.worlds.mysql.script import renamed, with_definer
from doneness.worlds.mysql.server import MysqlConnection, quoted

_NAMES = [
    "SHOW FULL TABLES",
    "SELECT LOWER(routine_type), routine_name FROM information_schema.routines "
    "WHERE routine_schema = DATABASE() ORDER BY 1, 2",
    "SELECT 'event', event_name FROM information_schema.events "
    "WHERE event_schema = DATABASE() ORDER BY 2",
    "SELECT event_object_table, trigger_name FROM information_schema.triggers "
    "WHERE trigger_schema = DATABASE() ORDER BY event_object_table, action_order, trigger_name",
]
_KINDS = {"VIEW": "view", "SEQUENCE": "sequence"}
_ORDER = ("sequence", "table", "function", "procedure", "view", "trigger", "event")
_NEXT_ID = re.compile(r"(?m)^(\) .*?) AUTO_INCREMENT=\d+")


@dataclass(frozen=True, slots=True)
class MysqlDefinition:
    kind: str
    name: str
    statement: str
    sql_mode: str = ""

    @property
    def row(self) -> Row:
        """As a row of the table `_schema`, which an insert or another owner does not change."""
        text = _NEXT_ID.sub(r"\1", with_definer(self.statement, ""))
        return {"kind": self.kind, "name": self.name, "definition": text}


def read_definitions(connection: MysqlConnection) -> list[MysqlDefinition]:
    """Those of the connection's database, in an order in which all but views can be made."""
    tables, routines, events, triggers = connection.batch(_NAMES)
    found = [(_KINDS.get(kind, "table"), name, name) for name, kind in tables]
    found += [(kind, name, name) for kind, name in routines + events if kind in _ORDER]
    found += [("trigger", name, f"{table}.{name}") for table, name in triggers]
    found.sort(key=lambda item: _ORDER.index(item[0]))
    shown = connection.batch(
        [f"SHOW CREATE {kind.replace('sequence', 'table')} {quoted(n)}" for kind, n, _ in found]
    )
    return [
        MysqlDefinition(kind, name, row[1])
        if kind in ("sequence", "table", "view")
        else MysqlDefinition(kind, name, row[3 if kind == "event" else 2], sql_mode=row[1])
        for (kind, _, name), (row,) in zip(found, shown, strict=True)
    ]


def for_copy(
    definitions: Sequence[MysqlDefinition], source: str, copy: str, account: str
) -> list[MysqlDefinition]:
    """They then name the copy, and run with the rights of its account."""
    tables = {each.name for each in definitions}
    moved = []
    for each in definitions:
        text = renamed(each.statement, source, copy, tables)
        text = text if each.kind == "table" else with_definer(text, account)
        moved.append(MysqlDefinition(each.kind, each.name, text, each.sql_mode))
    return moved
