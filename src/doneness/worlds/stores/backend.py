"""Records that are in no database we can read: the team's own functions reset and show them."""

import asyncio
import copy
import inspect
import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from pydantic_core import to_jsonable_python

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Change, Column, Records, Row, Schema, Table
from doneness.state import diff, key_of
from doneness.system import finished, in_thread, load, place_of, source_of, to_completion, try_lock
from doneness.worlds.config import WorldConfig
from doneness.worlds.stores.schema_settings import configured

T = TypeVar("T")


class BackendStore:
    """Without `config.backend` there are no records, only what is captured."""

    def __init__(self, config: WorldConfig, captured: Schema, folder: Path, place: str) -> None:
        self._config, self._captured, self._folder, self._place = config, captured, folder, place
        self._backend = config.backend
        self._shared = self._backend is not None and not self._backend.isolated
        self._turn = asyncio.Lock()
        self._baselines: WeakKeyDictionary[Setup, Baseline] = WeakKeyDictionary()
        self._handles: list[Any] = []
        self.busy: list[object] = []
        """An entry for each of the team's functions that is running now."""

    async def baseline(self, setup: Setup) -> Baseline:
        if setup not in self._baselines:
            await (await self.copy(setup)).close()
        return self._baselines[setup]

    async def copy(self, setup: Setup) -> "BackendCopy":
        async with AsyncExitStack() as stack:
            if self._shared:
                await self._wait_for_turn(stack)
            handle = await to_completion(
                lambda: self._run("reset", copy.deepcopy(dict(setup.given))),
                lambda made: self._run("close", made),
            )
            stack.push_async_callback(to_completion, lambda: self._run("close", handle))
            if self._backend is not None and self._backend.isolated:
                self._claim(handle, stack)
            baseline = self._baseline(setup, await self.snapshot(handle))
            return BackendCopy(self, handle, baseline, stack.pop_all())

    async def close(self) -> None:
        """Each copy frees what its own reset made."""

    async def snapshot(self, handle: Any) -> Records:
        if self._backend is None:
            return {}
        place = str(source_of(self._backend.snapshot, self._folder))
        return await in_thread(lambda: _records(self._run("snapshot", handle), place))

    async def _wait_for_turn(self, stack: AsyncExitStack) -> None:
        assert self._backend is not None
        await stack.enter_async_context(self._turn)
        if self.busy:
            raise FatalError("a tool that ran out of time is still at work on the shared backend")
        # The one file that every process which uses this backend knows.
        while (lock := try_lock(source_of(self._backend.reset, self._folder))) is None:
            await asyncio.sleep(0.02)
        stack.enter_context(lock)

    def _claim(self, handle: Any, stack: AsyncExitStack) -> None:
        mark = handle if isinstance(handle, str | int | Path) else id(handle)
        if handle is None or mark in self._handles:
            raise FatalError(
                "world.backend is isolated, so reset must return a new handle for each attempt"
            )
        self._handles.append(mark)
        stack.callback(self._handles.remove, mark)

    def _run(self, role: str, argument: Any) -> Any:
        spec = getattr(self._backend, role, None)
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

    def _baseline(self, setup: Setup, records: Records) -> Baseline:
        records = {**records, **dict.fromkeys(self._captured, ())}
        first = self._baselines.get(setup)
        if first is None:
            first = self._baselines[setup] = Baseline(self._schema(setup, records), records)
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

    def _schema(self, setup: Setup, records: Records) -> Schema:
        declared = self._backend.columns if self._backend is not None else {}
        for name, rows in setup.given.items():
            if len(records.get(name, ())) < len(rows):
                raise InputError("the backend's reset did not add these rows", f"given.{name}")
        schema = {
            name: _table(declared.get(name, ()), records.get(name, ()))
            for name in dict.fromkeys([*records, *declared])
        }
        return configured({**schema, **self._captured}, self._config, self._place)


class BackendCopy:
    def __init__(
        self, source: BackendStore, handle: Any, baseline: Baseline, stack: AsyncExitStack
    ) -> None:
        self._source, self._handle, self._stack = source, handle, stack
        self.baseline = baseline
        self.placeholders = {"database": str(handle)} if isinstance(handle, str | Path) else {}
        self.strays: Mapping[str, Hashable] = {}

    def call(self, work: Callable[[Any], T]) -> T:
        self._source.busy.append(work)
        try:
            return work(self._handle)
        finally:
            self._source.busy.remove(work)

    async def changes(self) -> Sequence[Change]:
        now = await self._source.snapshot(self._handle)
        return diff(self.baseline.schema, self.baseline.records, now)

    async def close(self) -> None:
        await self._stack.aclose()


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
