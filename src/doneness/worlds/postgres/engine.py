"""PostgreSQL databases, each copied from the one before by the server itself."""

import contextlib
import json
import sys
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from psycopg.rows import dict_row

from doneness.core.records import Records, Schema
from doneness.worlds.postgres import seed as postgres_seed, server as postgres_server
from doneness.worlds.postgres.rows import read_tables
from doneness.worlds.postgres.schema import read_relations, read_structure
from doneness.worlds.postgres.server import Connection, PostgresServer, PostgresUrl
from doneness.worlds.stores import Contents, EngineSettings

# Values must read the same on every server, and a row policy must raise instead of hiding rows.
_READING = """
    SET TimeZone = 'UTC'; SET DateStyle = ISO; SET IntervalStyle = iso_8601;
    SET extra_float_digits = 3; SET bytea_output = hex; SET row_security = off; SET jit = off;
    SET statement_timeout = 0; SET lock_timeout = '10s'; SET synchronize_seqscans = off;
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY
"""
_WRITING = "SET TimeZone = 'UTC'; SET statement_timeout = 0; SET synchronous_commit = off"


class PostgresEngine:
    def __init__(self, settings: EngineSettings) -> None:
        self._url, self._place = str(settings.location), settings.place
        self._address = PostgresUrl(self._url, self._place)
        self._template, self._seeds = settings.template, settings.seeds
        self._workspace = settings.workspace
        self._server: PostgresServer | None = None

    def seed(self) -> str:
        if self._server is None:
            self._server = PostgresServer(self._address, self._template, self._place)
            command = [sys.executable, "-P", "-m", postgres_server.__name__]
            cleanup_input = json.dumps([self._url, self._server.home, self._server.token])
            self._workspace.after_a_crash(command, cleanup_input)
        name = self.clone(self._template or "template0")
        # A connection each: a dump leaves its session without a search path.
        for seed in self._seeds:
            with self._session(name, _WRITING, "seeding") as connection:
                postgres_seed.apply_seed(connection, seed)
                connection.execute("RESET ALL")
                postgres_seed.advance_sequences(connection, read_relations(connection))
        return name

    def clone(self, name: str) -> str:
        assert self._server is not None
        return self._server.create(name)

    def give(self, name: str, schema: Schema, given: Records) -> None:
        with self._session(name, _WRITING, "adding the task's rows") as connection:
            postgres_seed.give(connection, schema, given)

    def read(self, name: str, start: Contents | None, last: Contents | None = None) -> Contents:
        # No connection is kept between reads: a server allows only a hundred or so.
        with self._session(name, _READING, "reading the attempt's database") as connection:
            structure = read_structure(connection)
            last = last or start
            if last is None or last.structure != structure:
                last = Contents(name, {}, structure, read_relations(connection))
            tables = read_tables(connection, last.details, last.tables)
        return Contents(name, tables, structure, last.details)

    def version(self, name: str) -> None:
        """Only a reading can tell."""

    def placeholders(self, name: str) -> Mapping[str, str]:
        return {"database": self._address.url(name), "database_name": name}

    def watched_files(self) -> Mapping[str, Hashable]:
        return {}

    @contextlib.contextmanager
    def transaction(self, name: str) -> Iterator[Any]:
        with self._address.blamed("connecting"):
            connection: Any = self._address.connect(name)
        with connection:
            connection.autocommit, connection.row_factory = False, dict_row
            yield connection

    def drop(self, name: str) -> None:
        assert self._server is not None
        self._server.drop(name)

    def close(self) -> None:
        if self._server is not None:
            self._server.close()

    @contextlib.contextmanager
    def _session(self, name: str, settings: str, doing: str) -> Iterator[Connection]:
        with self._address.blamed(doing), self._address.connect(name) as connection:
            connection.execute(settings)
            yield connection
