"""Read-only queries with `:named` parameters on a live SQLite or PostgreSQL database."""

import contextlib
import datetime
import json
import re
import sqlite3
import time
from collections.abc import Mapping
from pathlib import Path

from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import Json
from doneness.core.records import Row
from doneness.system import in_thread
from doneness.worlds.config import engine_class

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|--[^\n]*|/\*.*?\*/|(\$\w*\$).*?\1|::|%"""
    r"|:(?P<name>[A-Za-z_]\w*)",
    re.DOTALL,
)
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)


def parameters_in(query: str) -> list[str]:
    return list(dict.fromkeys(token["name"] for token in _TOKEN.finditer(query) if token["name"]))


class ReadOnlyDatabase:
    """A path is a SQLite file, and text is a PostgreSQL URL. Each query sees the latest commit."""

    def __init__(self, location: Path | str, place: str, seconds: float = 10) -> None:
        self._seconds = seconds
        self._location = location
        if isinstance(location, str):
            engine_class("postgres", place)  # Refuses if the driver is missing.
            from doneness.worlds.postgres import PostgresUrl

            self._address = PostgresUrl(location, place)
        elif not location.is_file():
            raise InputError(f"there is no database file {location}", place)

    async def query(self, query: str, parameters: Mapping[str, Json]) -> list[Row]:
        """Any failure, an attempt to write among them, is `HarnessError`."""
        bound = {}
        for name in parameters_in(query):
            if name not in parameters:
                raise HarnessError(f"the query needs a value for :{name}")
            value = parameters[name]
            bound[name] = json.dumps(value) if isinstance(value, dict | list) else value
        run = self._on_postgres if isinstance(self._location, str) else self._on_sqlite
        try:
            names, rows = await in_thread(lambda: run(query, bound))
        except (sqlite3.Error, OverflowError, UnicodeError) as error:
            raise HarnessError(f"the query failed: {error}") from None
        return [dict(zip(names, map(_plain, row), strict=True)) for row in rows]

    def _on_sqlite(self, query: str, bound: Mapping[str, Json]) -> tuple[list[str], list[Json]]:
        uri = f"{Path(self._location).absolute().as_uri()}?mode=ro"
        deadline = time.monotonic() + self._seconds
        with contextlib.closing(sqlite3.connect(uri, self._seconds, uri=True)) as connection:
            # Read-only mode alone would still let ATTACH and VACUUM INTO make files.
            connection.set_authorizer(_authorise)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            cursor = connection.execute(query, bound)
            return [column[0] for column in cursor.description or ()], cursor.fetchall()

    def _on_postgres(self, query: str, bound: Mapping[str, Json]) -> tuple[list[str], list[Json]]:
        def rewrite(token: re.Match[str]) -> str:
            return f"%({token['name']})s" if token["name"] else token[0].replace("%", "%%")

        # Sent as text of no type, so that a value takes the type of the column it meets.
        texts = {name: None if value is None else str(value) for name, value in bound.items()}
        address = self._address
        with address.blamed("running a query"), address.connect(address.database) as connection:
            connection.execute(f"SET statement_timeout = {int(self._seconds * 1000)}")
            connection.execute("BEGIN READ ONLY")
            # A pipeline takes one statement at a time, so a COMMIT cannot lead to a write.
            with connection.pipeline():
                cursor = connection.execute(_TOKEN.sub(rewrite, query), texts)
                rows = cursor.fetchall()
            return [column.name for column in cursor.description or ()], rows


def _authorise(action: int, subject: str | None, *_: str | None) -> int:
    # Older versions ask to update the catalogue when they first set up json_each.
    setting_up = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    return sqlite3.SQLITE_OK if action in _READING or setting_up else sqlite3.SQLITE_DENY


def _plain(value: object) -> Json:
    if value is None or isinstance(value, str | int | float | dict):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)
