"""A database as a store: seeded once, prepared once a task, copied for each attempt."""

import asyncio
import json
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.records import Baseline, Change, Records, Row, Schema, Table
from doneness.state import key_of
from doneness.system import Workspace, to_completion
from doneness.worlds.config import WorldConfig
from doneness.worlds.seeds import fitted, is_patch, patches_of
from doneness.worlds.stores.contents import STRUCTURE, STRUCTURE_TABLE, Contents, changes_between
from doneness.worlds.stores.protocol import StoreCopy
from doneness.worlds.stores.schema_settings import configured


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class EngineSettings:
    """The one argument of an engine's constructor. Environment variables are already expanded."""

    location: Path | str
    """A server's URL. For an engine without a server, its file or the text of a script."""
    template: str | None
    seeds: Sequence[Path]
    folder: Path
    workspace: Workspace
    place: str


class Engine(Protocol):
    """Creates, reads and drops databases of one kind, each known by a name. Methods block."""

    def seed(self) -> str: ...

    def clone(self, name: str) -> str: ...

    def give(self, name: str, schema: Schema, given: Records) -> None:
        """Add the rows, each replacing any that has its key, or raise `InputError`.

        A `RowPatch` only sets the columns that it holds.
        """

    def read(self, name: str, start: Contents | None, last: Contents | None = None) -> Contents:
        """All that is committed, at one moment.

        `start` is of the database that this one was cloned from, and `last` an earlier reading.
        """

    def version(self, name: str) -> Hashable | None:
        """A value that every commit changes, or None if unknown. Unlike the rest, it is quick."""

    def placeholders(self, name: str) -> Mapping[str, str]: ...

    def watched_files(self) -> Mapping[str, Hashable]: ...

    def transaction(self, name: str) -> AbstractContextManager[Any]: ...

    def drop(self, name: str) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class _Start:
    name: str
    contents: Contents
    baseline: Baseline


class DatabaseStore:
    def __init__(self, engine: Engine, config: WorldConfig, place: str) -> None:
        self._engine, self._config, self._place = engine, config, place
        self._starts: dict[str, _Start] = {}
        self._preparing = asyncio.Lock()

    async def given_tables(self) -> Collection[str]:
        return (await self._start({})).contents.tables

    async def baseline(self, given: Records) -> Baseline:
        return (await self._start(given)).baseline

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        start = await self._start(given)
        name = await to_completion(lambda: self._engine.clone(start.name), self._engine.drop)
        stack.push_async_callback(to_completion, lambda: self._engine.drop(name))
        return _DatabaseCopy(self._engine, name, start)

    async def _start(self, given: Records) -> _Start:
        key = json.dumps(given, default=repr)
        if key not in self._starts:
            seed = await self._start({}) if given else None
            async with self._preparing:
                if key not in self._starts:
                    self._starts[key] = await to_completion(
                        lambda: self._given(seed, given) if seed else self._seeded()
                    )
        return self._starts[key]

    def _seeded(self) -> _Start:
        name = self._engine.seed()
        contents = self._engine.read(name, None)
        if not contents.tables:
            raise InputError("world.database: the seed makes no table", self._place)
        schema = {table: stored.table for table, stored in contents.tables.items()}
        if STRUCTURE in schema:
            cause = f"the database has a table {STRUCTURE!r}, and the harness needs that name"
            raise InputError(f"world.database: {cause}", self._place)
        schema[STRUCTURE] = STRUCTURE_TABLE
        schema = dict(configured(schema, self._config, self._place, partial=True))
        return _Start(name, contents, self._baseline(schema, contents, None))

    def _given(self, seed: _Start, given: Records) -> _Start:
        schema = seed.baseline.schema
        # As the database declares them: `world.types` says how to compare, not how to store.
        own = {
            name: replace(stored.table, key=schema[name].key)
            for name, stored in seed.contents.tables.items()
        }
        rows = {}
        for table in given:
            seeded = seed.contents.tables[table].rows
            try:
                rows[table] = list(_given_rows(table, own[table], given[table], seeded))
            except ValueError as error:
                raise InputError(str(error), f"given.{table}") from None
            # Numbered rows first, so that one left to take the next number cannot take theirs.
            rows[table].sort(key=lambda row: not row.keys() >= set(own[table].key))
        name = self._engine.clone(seed.name)
        try:
            self._engine.give(name, own, rows)
            contents = self._engine.read(name, seed.contents)
            return _Start(name, contents, self._baseline(schema, contents, seed.contents))
        except BaseException:
            self._engine.drop(name)
            raise

    def _baseline(self, schema: Schema, contents: Contents, checked: Contents | None) -> Baseline:
        for name, stored in contents.tables.items():
            table = schema[name]
            if not table.key or (checked is not None and checked.tables[name] is stored):
                continue
            if len({key_of(table, row) for row in stored.rows}) == len(stored.rows):
                continue
            if table.key != stored.table.key:
                cause = f"two rows of {name} have the same {', '.join(table.key)}"
                raise InputError(f"world.keys: {cause}", self._place)
            # SQLite lets any number of rows have NULL for a key, which then tells none apart.
            schema = {**schema, name: replace(table, key=())}
        records = {name: stored.rows for name, stored in contents.tables.items()}
        return Baseline(schema, {**records, STRUCTURE: contents.structure})


def _given_rows(
    name: str, table: Table, entries: Sequence[Row], seeded: Sequence[Row]
) -> Iterator[Row]:
    for entry in entries:
        if is_patch(entry, table):
            yield from patches_of(entry, table, seeded)
            continue
        for column in entry.keys() - table.columns.keys():
            raise InputError(unknown(f"column of {name}", column, table.columns), "given")
        yield fitted(table, entry)


class _DatabaseCopy(StoreCopy):
    def __init__(self, engine: Engine, name: str, start: _Start) -> None:
        self._engine, self._name, self._start = engine, name, start
        self.baseline = start.baseline
        self.placeholders = engine.placeholders(name)
        self._last = start.contents
        self._changes: Sequence[Change] = ()
        self._version: Hashable | None = None

    def watched_files(self) -> Mapping[str, Hashable]:
        return self._engine.watched_files()

    @contextmanager
    def transaction(self) -> Iterator[Mapping[str, Any]]:
        with self._engine.transaction(self._name) as connection:
            yield {"db": connection}

    async def changes(self) -> Sequence[Change]:
        version = self._engine.version(self._name)
        if version is None or version != self._version:
            await to_completion(self._read_changes)
            self._version = version
        return self._changes

    def _read_changes(self) -> None:
        now = self._engine.read(self._name, self._start.contents, self._last)
        if now is not self._last:
            self._changes = changes_between(self.baseline.schema, self._start.contents, now)
            self._last = now
