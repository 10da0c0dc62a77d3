"""A database as a world's records: seeded once, prepared once a task, copied for each attempt."""

import asyncio
import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from doneness.core.errors import InputError
from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Change, Records, Schema
from doneness.state import key_of
from doneness.system import to_completion
from doneness.worlds.config import WorldConfig
from doneness.worlds.seeds import fitted
from doneness.worlds.stores.contents import STRUCTURE, STRUCTURE_TABLE, Contents, changes_between
from doneness.worlds.stores.schema_settings import check_rows, configured

T = TypeVar("T")


class Engine(Protocol):
    """Blocking operations on databases of our own making, each known by a name."""

    def seed(self) -> str: ...

    def clone(self, name: str) -> str: ...

    def give(self, name: str, schema: Schema, given: Records) -> None:
        """Add the rows, each replacing any that has its key, or raise `InputError`."""

    def read(self, name: str, start: Contents | None, last: Contents | None = None) -> Contents:
        """All that is committed, at one moment.

        `start` is of the database that this one was cloned from, and `last` an earlier reading.
        """

    def placeholders(self, name: str) -> Mapping[str, str]: ...

    def strays(self) -> Mapping[str, Hashable]: ...

    def transaction(self, name: str) -> AbstractContextManager[Any]: ...

    def drop(self, name: str) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class _Start:
    name: str
    contents: Contents
    baseline: Baseline


class DatabaseStore:
    def __init__(self, engine: Engine, config: WorldConfig, captured: Schema, place: str) -> None:
        self._engine, self._config, self._captured, self._place = engine, config, captured, place
        self._seed: _Start | None = None
        self._starts: dict[str, _Start] = {}
        self._preparing = asyncio.Lock()

    async def baseline(self, setup: Setup) -> Baseline:
        return (await self._start(setup)).baseline

    async def copy(self, setup: Setup) -> "DatabaseCopy":
        start = await self._start(setup)
        name = await to_completion(lambda: self._engine.clone(start.name), self._engine.drop)
        return DatabaseCopy(self._engine, name, start)

    async def close(self) -> None:
        await to_completion(self._engine.close)

    async def _start(self, setup: Setup) -> _Start:
        key = json.dumps(setup.given, default=repr)
        if key not in self._starts:
            async with self._preparing:
                if self._seed is None:
                    self._seed = self._starts["{}"] = await to_completion(self._seeded)
                seed = self._seed
                if key not in self._starts:
                    self._starts[key] = await to_completion(lambda: self._given(seed, setup.given))
        return self._starts[key]

    def _seeded(self) -> _Start:
        name = self._engine.seed()
        contents = self._engine.read(name, None)
        if not contents.tables:
            raise InputError("world.database: the seed makes no table", self._place)
        schema = {table: stored.table for table, stored in contents.tables.items()}
        added = {STRUCTURE: STRUCTURE_TABLE, **self._captured}
        for table in schema.keys() & added.keys():
            cause = f"the database has a table {table!r}, and the harness needs that name"
            raise InputError(f"world.database: {cause}", self._place)
        schema = dict(configured(schema | added, self._config, self._place))
        return _Start(name, contents, self._baseline(schema, contents, None))

    def _given(self, seed: _Start, given: Records) -> _Start:
        schema = seed.baseline.schema
        # As the database declares them: `world.types` says how to compare, not how to store.
        own = {
            name: replace(stored.table, key=schema[name].key)
            for name, stored in seed.contents.tables.items()
        }
        check_rows(own, given, "given")
        rows = {}
        for table in given:
            try:
                rows[table] = [fitted(own[table], row) for row in given[table]]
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
        records: dict[str, Any] = {name: stored.rows for name, stored in contents.tables.items()}
        records |= {STRUCTURE: contents.structure, **dict.fromkeys(self._captured, ())}
        return Baseline(schema, records)


class DatabaseCopy:
    def __init__(self, engine: Engine, name: str, start: _Start) -> None:
        self._engine, self._name, self._start = engine, name, start
        self.baseline = start.baseline
        self.placeholders = engine.placeholders(name)
        self._last = start.contents
        self._changes: Sequence[Change] = ()

    @property
    def strays(self) -> Mapping[str, Hashable]:
        return self._engine.strays()

    def call(self, work: Callable[[Any], T]) -> T:
        with self._engine.transaction(self._name) as connection:
            return work(connection)

    async def changes(self) -> Sequence[Change]:
        return await to_completion(self._look)

    def _look(self) -> Sequence[Change]:
        now = self._engine.read(self._name, self._start.contents, self._last)
        if now is not self._last:
            self._changes = changes_between(self.baseline.schema, self._start.contents, now)
            self._last = now
        return self._changes

    async def close(self) -> None:
        await to_completion(lambda: self._engine.drop(self._name))
