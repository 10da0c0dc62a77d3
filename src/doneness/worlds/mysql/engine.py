"""MySQL and MariaDB databases, each with an account that reaches no other."""

import contextlib
import json
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pymysql
from pymysql.cursors import DictCursor

from doneness.core.errors import InputError, Refusal
from doneness.core.records import Records, Row, Schema
from doneness.worlds.mysql import seed as mysql_seed, server as mysql_server
from doneness.worlds.mysql.copying import CopyPlan, fill_copy, plan_copy
from doneness.worlds.mysql.definitions import read_definitions
from doneness.worlds.mysql.rows import read_tables
from doneness.worlds.mysql.schema import MysqlLayout, read_layouts
from doneness.worlds.mysql.script import ScriptReader, defined_by
from doneness.worlds.mysql.server import MysqlConnection, MysqlServer, MysqlUrl, message_of
from doneness.worlds.seeds import is_csv
from doneness.worlds.stores import Contents, EngineSettings

# Values and definitions must read the same on every server.
_SESSION = [
    "SET time_zone = '+00:00', sql_mode = '', sql_quote_show_create = 1, sql_big_selects = 1, "
    "sql_select_limit = 18446744073709551615, lock_wait_timeout = 10",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
]
_REFUSED_VALUES = (1292, 1364, 1644, 3140, 3819, 4025)
"""A bad date, a missing value, SIGNAL, bad JSON and CHECK, which PyMySQL calls operational."""


@dataclass(frozen=True, slots=True)
class _Details:
    structure: Sequence[Row]
    """As this database words it."""
    layouts: Mapping[str, MysqlLayout]


class MysqlEngine:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._address = MysqlUrl(str(settings.location), settings.place)
        self._connected: MysqlServer | None = None
        self._plans: dict[str, CopyPlan] = {}
        self._copied: dict[str, list[Row]] = {}
        """By database, its structure when it had just been copied."""

    @property
    def _server(self) -> MysqlServer:
        if self._connected is None:
            self._connected = MysqlServer(self._address)
            command = [sys.executable, "-P", "-m", mysql_server.__name__]
            cleanup_input = json.dumps([self._settings.location, self._connected.token])
            self._settings.workspace.after_a_crash(command, cleanup_input)
        return self._connected

    def seed(self) -> str:
        template = self._settings.template
        if template:
            with self._session(None, "connecting") as connection:
                if (template,) not in connection.rows("SHOW DATABASES"):
                    raise InputError(f"there is no database {template}", self._settings.place)
        name = self.clone(template) if template else self._server.create()
        reader = ScriptReader(name)
        for path in self._settings.seeds:
            with self._address.blamed("seeding"), self._as_owner(name, several=True) as connection:
                if is_csv(path):
                    layouts = read_layouts(connection, read_definitions(connection))
                    mysql_seed.add_csv(connection, path, layouts)
                else:
                    privileged = partial(self._as_administrator, name)
                    mysql_seed.run_script(connection, path, reader.statements(path), privileged)
        return name

    def clone(self, name: str) -> str:
        copy = self._server.create()
        try:
            with self._session(name, "copying the database") as connection:
                if name not in self._plans:  # Only a database that is finished is ever copied.
                    self._plans[name] = plan_copy(connection)
                fill_copy(connection, self._plans[name], copy, self._server.account(copy))
                connection.batch(_SESSION)
                self._copied[copy] = [each.row for each in read_definitions(connection)]
        except BaseException:
            self.drop(copy)
            raise
        return copy

    def give(self, name: str, schema: Schema, given: Records) -> None:
        with self._address.blamed("adding the task's rows"), self._as_owner(name) as connection:
            mysql_seed.give(connection, schema, given)

    def read(self, name: str, start: Contents | None, last: Contents | None = None) -> Contents:
        # No connection is kept between reads: a server allows only 150 or so.
        with self._session(name, "reading the attempt's database") as connection:
            connection.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
            definitions = read_definitions(connection)
            own, last = [each.row for each in definitions], last or start
            if last and own == (self._copied[name] if last is start else last.details.structure):
                layouts, known = last.details.layouts, last.tables
            else:
                layouts, known = read_layouts(connection, definitions), {}
            tables = read_tables(connection, layouts, known)
        structure = own if start is None else _worded_as(start.structure, self._copied[name], own)
        return Contents(name, tables, structure, _Details(own, layouts))

    def version(self, name: str) -> None:
        """Only a reading can tell."""

    def placeholders(self, name: str) -> Mapping[str, str]:
        password = self._server.passwords[name]
        return {
            "database": self._address.url(name, password),
            "database_name": name,
            "database_host": str(self._address.host),
            "database_port": str(self._address.port),
            "database_user": name,
            "database_password": password,
        }

    def watched_files(self) -> Mapping[str, Hashable]:
        return {}

    @contextlib.contextmanager
    def transaction(self, name: str) -> Iterator[Any]:
        with self._address.blamed("connecting"):
            connection = self._as_owner(name, cursor=DictCursor)
        with connection:
            connection.autocommit(False)
            try:
                yield connection
            except pymysql.OperationalError as error:
                if error.args[0] in _REFUSED_VALUES:
                    raise Refusal(message_of(error)) from None
                raise
            connection.commit()

    def drop(self, name: str) -> None:
        self._copied.pop(name, None)
        self._server.drop(name)

    def close(self) -> None:
        if self._connected is not None:
            self._connected.close()

    def _as_owner(self, name: str, **options: Any) -> MysqlConnection:
        return self._address.connect(name, (name, self._server.passwords[name]), **options)

    def _as_administrator(self, name: str, statement: str, sql_mode: str) -> None:
        with self._address.connect(name) as connection:
            connection.execute("SET sql_mode = %s, lock_wait_timeout = 10", [sql_mode])
            owned = defined_by(statement, self._server.account(name))
            connection.execute(owned.encode(errors="surrogateescape"))

    @contextlib.contextmanager
    def _session(self, name: str | None, doing: str) -> Iterator[MysqlConnection]:
        with self._address.blamed(doing), self._address.connect(name, several=True) as connection:
            connection.batch(_SESSION)
            yield connection


def _worded_as(source: Sequence[Row], copied: Sequence[Row], now: Sequence[Row]) -> list[Row]:
    """A copy's definitions differ in wording from its source's. Give the source's if unchanged."""
    originals = {(row["kind"], row["name"]): row for row in source}
    unchanged = {tuple(row.values()) for row in copied}
    return [
        originals[row["kind"], row["name"]] if tuple(row.values()) in unchanged else row
        for row in now
    ]
