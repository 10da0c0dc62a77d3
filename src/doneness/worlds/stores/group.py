"""Presents all of a world's stores as one set of tables."""

import json
import operator
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.records import Baseline, Change, Records
from doneness.worlds.config import WorldConfig
from doneness.worlds.stores.protocol import Store, StoreCopy
from doneness.worlds.stores.schema_settings import configured


class StoreGroup:
    """`stores` are keyed by their setting. Given rows go to the first that takes their table."""

    def __init__(self, stores: Mapping[str, Store], config: WorldConfig, place: str) -> None:
        self._stores, self._config, self._place = stores, config, place
        self._merged: dict[str, tuple[list[Baseline], Baseline]] = {}

    async def baseline(self, given: Records) -> Baseline:
        parts = [await store.baseline(rows) for store, rows in await self._split(given)]
        return self._merge(given, parts)

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        copies = [await store.copy(rows, stack) for store, rows in await self._split(given)]
        return _GroupCopy(copies, self._merge(given, [copy.baseline for copy in copies]))

    async def _split(self, given: Records) -> list[tuple[Store, Records]]:
        left, known = dict(given), list[str]()
        shares: list[tuple[Store, Records]] = []
        for store in self._stores.values():
            tables = await store.given_tables()
            names = [name for name in left if tables is None or name in tables]
            shares.append((store, {name: left.pop(name) for name in names}))
            known += tables or ()
        for name in left:
            raise InputError(unknown("table", name, known), "given")
        return shares

    def _merge(self, given: Records, parts: list[Baseline]) -> Baseline:
        key = json.dumps(given, default=repr)
        if key in self._merged and all(map(operator.is_, parts, self._merged[key][0])):
            return self._merged[key][1]
        owners: dict[str, str] = {}
        for store, part in zip(self._stores, parts, strict=True):
            for name in part.schema:
                if owners.setdefault(name, store) != store:
                    cause = f"world.{owners[name]} and world.{store} both have a table {name!r}"
                    raise InputError(f"{cause}; a world's table names must differ", self._place)
        tables = {name: table for part in parts for name, table in part.schema.items()}
        # Each store has settled its own keys, and has compared its rows by them.
        schema = {
            name: replace(table, key=tables[name].key)
            for name, table in configured(tables, self._config, self._place).items()
        }
        records = {name: rows for part in parts for name, rows in part.records.items()}
        self._merged[key] = parts, Baseline(schema, records)
        return self._merged[key][1]


class _GroupCopy(StoreCopy):
    def __init__(self, copies: Sequence[StoreCopy], baseline: Baseline) -> None:
        self._copies, self.baseline = copies, baseline
        self.placeholders = {k: v for copy in copies for k, v in copy.placeholders.items()}

    async def changes(self) -> Sequence[Change]:
        return [change for copy in self._copies for change in await copy.changes()]

    @contextmanager
    def transaction(self) -> Iterator[Mapping[str, Any]]:
        with ExitStack() as stack:
            arguments = [stack.enter_context(copy.transaction()) for copy in self._copies]
            yield {name: value for one in arguments for name, value in one.items()}

    def watched_files(self) -> Mapping[str, Hashable]:
        return {k: v for copy in self._copies for k, v in copy.watched_files().items()}

    def servers_started(self) -> None:
        for copy in self._copies:
            copy.servers_started()
