"""The tables of a MySQL or MariaDB database, read from its catalogue."""

import re
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from doneness.core.messages import Json
from doneness.core.records import Column, ColumnType, Table
from doneness.worlds.mysql.definitions import MysqlDefinition
from doneness.worlds.mysql.server import MysqlConnection, quoted

_CATALOGUE = [
    "SELECT table_name, column_name, data_type, column_type, column_default, extra "
    "FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY ordinal_position",
    "SELECT table_name, column_name, constraint_name = 'PRIMARY', referenced_table_name, "
    "referenced_column_name FROM information_schema.key_column_usage "
    "WHERE table_schema = DATABASE() ORDER BY ordinal_position",
]
INTEGERS = ("tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit")
_BINARY = re.compile(r"binary|blob|geom|point|linestring|polygon|vector")
_TYPES: Mapping[str, ColumnType] = {
    **dict.fromkeys((*INTEGERS, "decimal", "float", "double"), "number"),
    "date": "date",
    "datetime": "instant",
    "timestamp": "instant",
    "json": "json",
}
_DERIVED = re.compile(r"(?:VIRTUAL|STORED) GENERATED")
_LITERAL = re.compile(r"'(?P<text>(?:[^'\\]|''|\\.)*)'|[-+.\de]+|[bx]'\w*'|0x\w*", re.DOTALL)
_ESCAPES = {"''": "'", "\\n": "\n", "\\r": "\r", "\\0": "\0"}


@dataclass(frozen=True, slots=True)
class MysqlLayout:
    table: Table
    data_types: Mapping[str, str]
    """By column, the name of its type in SQL."""

    def as_text(self, column: str) -> str:
        """An expression for the column's exact value, as text that `reader` understands."""
        name, data_type = quoted(column), self.data_types[column]
        if self.table.columns[column].type == "blob":
            return f"LOWER(HEX({name}))"
        # The server would round a FLOAT to six digits.
        name += {"bit": " + 0", "float": " * 1e0"}.get(data_type, "")
        return f"CAST({name} AS CHAR)"

    def reader(self, column: str) -> Callable[[str], Json]:
        return _reader(self.data_types[column], self.table.columns[column].type)


def _reader(data_type: str, kind: ColumnType) -> Callable[[str], Json]:
    if kind == "boolean":
        return lambda text: {"0": False, "1": True}.get(text, int(text))
    if data_type in INTEGERS:
        return int
    readers: dict[str, Callable[[str], Json]] = {"double": float, "float": _single_precision}
    return readers.get(data_type, str)


def _single_precision(text: str) -> float:
    """The shortest number that is stored as this FLOAT, so 59.9 for 59.900001525878906."""
    stored = struct.pack("f", float(text))
    shorter = (float(f"{float(text):.{digits}g}") for digits in range(6, 10))
    return next(n for n in shorter if abs(n) < 3.4028236e38 and struct.pack("f", n) == stored)


def read_layouts(
    connection: MysqlConnection, definitions: Sequence[MysqlDefinition]
) -> dict[str, MysqlLayout]:
    columns, keys = connection.batch(_CATALOGUE)
    is_mariadb = "MariaDB" in connection.get_server_info()
    statements = {each.name: each.statement for each in definitions if each.kind == "table"}
    references = {(table, own): f"{to}.{other}" for table, own, _, to, other in keys if to}
    primary = [(table, column) for table, column, is_primary, *_ in keys if is_primary]
    described: dict[str, dict[str, Column]] = {name: {} for name in statements}
    data_types: dict[str, dict[str, str]] = {name: {} for name in statements}
    for table, name, data_type, declared, default, extra in columns:
        if table not in statements:
            continue
        kind = _TYPES.get(data_type, "blob" if _BINARY.search(data_type) else "text")
        if declared.startswith(("tinyint(1)", "bit(1)")):
            kind = "boolean"
        if f"json_valid({quoted(name)})" in statements[table]:  # MariaDB's JSON is checked text.
            kind = "json"
        constant, text = _default(default, extra, is_mariadb=is_mariadb)
        serial, derived = "auto_increment" in extra, bool(_DERIVED.search(extra))
        data_types[table][name] = data_type
        described[table][name] = Column(
            type=kind,
            default=None if text is None else _constant(text, data_type, kind),
            computed=serial or derived or not constant,
            generated=serial
            or (not constant and ((table, name) in primary or "nextval(" in default)),
            references=references.get((table, name)),
            ignored=derived,
        )
    return {
        name: MysqlLayout(
            # A system-versioned table has a hidden column in its key.
            Table(
                own, tuple(column for table, column in primary if table == name and column in own)
            ),
            data_types[name],
        )
        for name, own in described.items()
    }


def _default(default: str | None, extra: str, *, is_mariadb: bool) -> tuple[bool, str | None]:
    """Whether it is a constant, and its text. MySQL gives that bare, and MariaDB as SQL."""
    if default is None or (default == "NULL" and (is_mariadb or "DEFAULT_GENERATED" in extra)):
        return True, None
    if not is_mariadb:
        if "DEFAULT_GENERATED" not in extra and not default.startswith("CURRENT_TIMESTAMP"):
            return True, default
        # A TEXT or JSON column takes even a constant only as an expression.
        default = re.sub(r"\\(.)", r"\1", re.sub(r"^_\w+(?=\\')", "", default))
    literal = _LITERAL.fullmatch(default)
    if literal is None:
        return False, None
    if literal["text"] is None:
        return True, default
    return True, re.sub(r"''|\\.", lambda pair: _ESCAPES.get(pair[0], pair[0][1]), literal["text"])


def _constant(text: str, data_type: str, kind: ColumnType) -> Json:
    if data_type == "bit":
        text = str(int(text.strip("b'") or "0", 2))
    if kind == "blob":
        spelled = re.fullmatch(r"0x(\w*)|x'(\w*)'", text)
        return (spelled[1] or spelled[2] or "").lower() if spelled else text.encode().hex()
    return _reader(data_type, kind)(text)
