"""Runs a script's statements under a role that is no superuser, on a server of any version.

A dump names the owners, grantees and settings of the server that it came from. Those that cannot
be had here are passed over. None of them decides which rows the database holds.
"""

import re

import psycopg
from psycopg import errors, sql

from doneness.worlds.postgres.script import Statement
from doneness.worlds.postgres.server import Connection

_FLAGS = re.IGNORECASE | re.DOTALL
_NAME = r'(?:"(?:[^"]|"")*"|[\w$]+)'
_Excuses = tuple[type[psycopg.Error], ...]
_NO_SUCH_ROLE_OR_RIGHT = (errors.InsufficientPrivilege, errors.UndefinedObject)
_MISSING = (
    errors.UndefinedTable,
    errors.UndefinedObject,
    errors.UndefinedFunction,
    errors.InvalidSchemaName,
)
_OPTIONAL: dict[str, _Excuses] = {
    rf'ALTER\s(?:"[^"]*"|[^,"(])*(?:\(.*\))?\s+OWNER\s+TO\s+{_NAME}\s*;?\Z': _NO_SUCH_ROLE_OR_RIGHT,
    r"(?:GRANT|REVOKE|ALTER\s+DEFAULT\s+PRIVILEGES|COMMENT\s+ON)\b": _NO_SUCH_ROLE_OR_RIGHT,
    r"(?:GRANT|REVOKE|ALTER\s+DEFAULT\s+PRIVILEGES)\b.*\bMAINTAIN\b": (errors.SyntaxError,),
    r"SET\s+SESSION\s+AUTHORIZATION\b": (*_NO_SUCH_ROLE_OR_RIGHT, errors.InvalidParameterValue),
    r"SET\s+(?:transaction_timeout|default_toast_compression)\b": (errors.UndefinedObject,),
    r"CREATE\s+POLICY\b.*\bTO\b": (errors.UndefinedObject,),
    r"(?:CREATE|ALTER)\s+EVENT\s+TRIGGER\b": _NO_SUCH_ROLE_OR_RIGHT,
    r'CREATE\s+SCHEMA\s+"?public"?\s*;': (errors.DuplicateSchema,),
    r'CREATE\s+(?:OR\s+REPLACE\s+)?(?:PROCEDURAL\s+)?LANGUAGE\s+"?plpgsql\b': (
        errors.InsufficientPrivilege,
        errors.DuplicateObject,
    ),
    r'CREATE\s+EXTENSION\s+IF\s+NOT\s+EXISTS\s+"?pg_stat_statements\b': (psycopg.DatabaseError,),
}
_PATTERNS = {re.compile(pattern, _FLAGS): excuses for pattern, excuses in _OPTIONAL.items()}
_CLEANING = re.compile(
    r"DROP\b|SELECT\s+pg_catalog\.lo_unlink\b|ALTER\s+TABLE\b.*\sDROP\s+(?:CONSTRAINT|DEFAULT)\b",
    _FLAGS,
)
_ALL_TRIGGERS = re.compile(
    rf"ALTER\s+TABLE\s+(?:ONLY\s+)?(?P<table>{_NAME}(?:\.{_NAME})?)\s+(?P<verb>DISABLE|ENABLE)"
    r"\s+TRIGGER\s+ALL\s*;?\Z",
    _FLAGS,
)
_FOREIGN_KEYS = """
    SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'f' AND conparentid = 0
    AND coalesce(pg_partition_root(%(table)s::regclass), %(table)s::regclass)
        IN (conrelid, confrelid)
"""


class Restore:
    def __init__(self, connection: Connection, *, is_dump: bool) -> None:
        self._connection, self._is_dump = connection, is_dump
        self._disabled: set[str] = set()
        self._dropped_keys: list[tuple[str, ...]] = []

    def run(self, statement: Statement) -> None:
        connection, text = self._connection, statement.text
        is_superuser = connection.info.parameter_status("is_superuser") == "on"
        if statement.data is not None:
            with connection.cursor().copy(text.encode()) as copy:
                copy.write(statement.data)
        elif not is_superuser and (switch := _ALL_TRIGGERS.match(text)):
            self._switch_triggers(switch["table"], switch["verb"].upper())
        elif excuses := self._excuses(text):
            self._try(text.encode(), excuses)
        else:
            connection.execute(text.encode())

    def restore_foreign_keys(self) -> None:
        while self._dropped_keys:
            table, name, definition = self._dropped_keys.pop()
            add = sql.SQL("ALTER TABLE {} ADD CONSTRAINT {} {}").format(
                sql.SQL(table), sql.Identifier(name), sql.SQL(definition)
            )
            # Rows that were written while triggers were off need not satisfy the key.
            if not self._try(add, (errors.ForeignKeyViolation,)):
                self._connection.execute(add + sql.SQL(" NOT VALID"))

    def _excuses(self, text: str) -> _Excuses:
        """The errors for which this statement is passed over."""
        if self._is_dump and _CLEANING.match(text):  # `pg_dump --clean`, on an empty database.
            return _MISSING
        return tuple(e for pattern, some in _PATTERNS.items() if pattern.match(text) for e in some)

    def _try(self, command: bytes | sql.Composed, excuses: _Excuses) -> bool:
        try:
            with self._connection.transaction():
                self._connection.execute(command)
        except excuses:
            return False
        return True

    def _switch_triggers(self, table: str, verb: str) -> None:
        """Only a superuser may switch off foreign keys, but an owner may drop and add them."""
        connection = self._connection
        connection.execute(f"ALTER TABLE {table} {verb} TRIGGER USER".encode())
        if verb == "ENABLE":
            self._disabled.discard(table)
            if not self._disabled:
                self.restore_foreign_keys()
            return
        self._disabled.add(table)
        for key in connection.execute(_FOREIGN_KEYS, {"table": table}).fetchall():
            drop = sql.SQL("ALTER TABLE {} DROP CONSTRAINT {}")
            connection.execute(drop.format(sql.SQL(key[0]), sql.Identifier(key[1])))
            self._dropped_keys.append(key)
