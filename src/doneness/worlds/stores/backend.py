"""A store that the suite's own Python functions reset and read."""

import asyncio
import copy
import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.records import Baseline, Change, Column, Records, Row, Schema, Table
from doneness.state import diff, key_of
from doneness.system import finished, in_thread, load, place_of, source_of, to_completion, try_lock
from doneness.worlds.config import WorldConfig
from doneness.worlds.seeds import is_patch
from doneness.worlds.stores.protocol import StoreCopy
from doneness.worlds.stores.schema_settings import configured


class BackendStore:
    def __init__(self, config: WorldConfig, folder: Path, place: str) -> None:
        assert config.backend is not None
        self._config, self._backend, self._folder, self._place = (
            config,
            config.backend,
            folder,
            place,
        )
        self._turn = asyncio.Lock()
        self._baselines: dict[str, Baseline] = {}
        self._handles: list[Any] = []
        self.parameter = config.backend_parameter
        self.running_tools: list[object] = []

    async def given_tables(self) -> None:
        return None

    async def baseline(self, given: Records) -> Baseline:
        async with AsyncExitStack() as stack:
            known = self._baselines.get(json.dumps(given, default=repr))
            return known or (await self.copy(given, stack)).baseline

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        for name, rows in given.items():
            if any(row.keys() == {"where", "set"} and is_patch(row, Table({})) for row in rows):
                cause = "only a database's rows can be patched; a backend's reset takes whole rows"
                raise InputError(cause, f"given.{name}")
        if not self._backend.isolated:
            await self._wait_for_turn(stack)
        handle = await to_completion(
            lambda: self._run("reset", copy.deepcopy(dict(given))),
            lambda made: self._run("close", made),
        )
        stack.push_async_callback(to_completion, lambda: self._run("close", handle))
        if self._backend.isolated:
            self._claim(handle, stack)
        return _BackendCopy(self, handle, self._baseline(given, await self.snapshot(handle)))

    async def snapshot(self, handle: Any) -> Records:
        place = str(source_of(self._backend.snapshot, self._folder))
        return await in_thread(lambda: _records(self._run("snapshot", handle), place))

    async def _wait_for_turn(self, stack: AsyncExitStack) -> None:
        await stack.enter_async_context(self._turn)
        if self.running_tools:
            raise FatalError("a tool that ran out of time is still at work on the shared backend")
        # The one file that every process which uses this backend knows.
        while (lock := try_lock(source_of(self._backend.reset, self._folder))) is None:
            await asyncio.sleep(0.02)
        stack.enter_context(lock)

    def _claim(self, handle: Any, stack: AsyncExitStack) -> None:
        identity = handle if isinstance(handle, str | int | Path) else id(handle)
        if handle is None or identity in self._handles:
            raise FatalError(
                "world.backend is isolated, so reset must return a new handle for each attempt"
            )
        self._handles.append(identity)
        stack.callback(self._handles.remove, identity)

    def _run(self, role: str, argument: Any) -> Any:
        spec = getattr(self._backend, role)
        if spec is None:
            return None
        function = load(spec, self._folder)
        if not callable(function):
            raise InputError(f"world.backend.{role}: write it as file.py:function", self._place)
        takes_one = bool(inspect.signature(function).parameters)
        if role == "reset" and argument and not takes_one:
            raise InputError("reset takes no argument, so it cannot be given rows", self._place)
        try:
            return finished(function(argument) if takes_one else function())
        except Exception as error:
            place = place_of(error, source_of(spec, self._folder))
            raise HarnessError(f"the backend's {role} failed at {place}: {error!r}") from error

    def _baseline(self, given: Records, records: Records) -> Baseline:
        key = json.dumps(given, default=repr)
        if key not in self._baselines:
            self._baselines[key] = Baseline(self._schema(given, records), records)
        first = self._baselines[key]
        if first.records == records:
            return first
        # Ids and times may differ from one reset to the next. More or fewer rows are left-overs.
        for name in dict.fromkeys([*first.records, *records]):
            counts = len(first.records.get(name, ())), len(records.get(name, ()))
            if counts[0] != counts[1] and not first.schema.get(name, Table({})).ignored:
                raise FatalError(
                    f"the backend's reset does not restore {name}: it had {counts[0]} rows after "
                    f"one reset and {counts[1]} after another"
                )
        return Baseline(first.schema, records)

    def _schema(self, given: Records, records: Records) -> Schema:
        declared = self._backend.columns
        for name, rows in given.items():
            if len(records.get(name, ())) < len(rows):
                raise InputError("the backend's reset did not add these rows", f"given.{name}")
        schema = {
            name: _table(declared.get(name, ()), records.get(name, ()))
            for name in dict.fromkeys([*records, *declared])
        }
        return configured(schema, self._config, self._place, partial=True)


class _BackendCopy(StoreCopy):
    def __init__(self, store: BackendStore, handle: Any, baseline: Baseline) -> None:
        self._store, self._handle, self.baseline = store, handle, baseline
        name = "database" if store.parameter == "db" else "backend"
        self.placeholders = {name: str(handle)} if isinstance(handle, str | Path) else {}

    @contextmanager
    def transaction(self) -> Iterator[Mapping[str, Any]]:
        self._store.running_tools.append(self)
        try:
            yield {self._store.parameter: self._handle}
        finally:
            self._store.running_tools.remove(self)

    async def changes(self) -> Sequence[Change]:
        now = await self._store.snapshot(self._handle)
        return diff(self.baseline.schema, self.baseline.records, now)


def _table(declared: Sequence[str], rows: Sequence[Row]) -> Table:
    names = dict.fromkeys([*declared, *(name for row in rows for name in row)])
    columns = dict.fromkeys(names, Column())
    for key in names.keys() & {"id"} or names.keys() & {"_id"}:
        table = Table(columns, (key,))
        if len({key_of(table, row) for row in rows if row.get(key) is not None}) == len(rows):
            return table
    return Table(columns)


def _records(snapshot: Any, place: str) -> Records:
    """A deep copy as plain JSON, so that an edit in place cannot also alter the past."""
    try:
        plain = to_jsonable_python(snapshot, bytes_mode="hex", inf_nan_mode="strings")
        records = json.loads(json.dumps(plain), parse_constant=str)
    except ValueError as error:
        raise FatalError(f"{place}: snapshot must return JSON values ({error})") from None
    if not isinstance(records, dict) or not all(
        isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
        for rows in records.values()
    ):
        raise FatalError(f"{place}: snapshot must return {{table: [row, ...]}}, each row a dict")
    return records
