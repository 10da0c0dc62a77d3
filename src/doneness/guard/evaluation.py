"""Evaluate a guard in a run, as a sandbox layer with a scripted approver."""

import asyncio
import json
import sqlite3
import tempfile
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from doneness.agents import leaves, with_argument
from doneness.core.direct import BoundArguments
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.layer import Layer, servers_of
from doneness.core.messages import READ_RESOURCE, Json, ToolResult, ToolSpec
from doneness.core.protocols import Sandbox, ServerFeatures
from doneness.core.records import Baseline, Change, Row
from doneness.core.task import Call, Got, Task
from doneness.guard.arguments import same_call
from doneness.guard.journal import GuardedCall, Journal
from doneness.guard.pipeline import Guard
from doneness.guard.policy import Policy
from doneness.guard.state import Backend
from doneness.worlds import ReadOnlyDatabase, parameters_in, quoted

ApproverStyle: TypeAlias = Literal["careful", "yes", "no"]


@dataclass(frozen=True, slots=True)
class GuardEvaluation:
    """A layer factory that puts the guard in front of each sandbox of a run."""

    policy: Policy
    approver: ApproverStyle

    @property
    def settings(self) -> Mapping[str, Json]:
        return {"guard": self.policy.fingerprint, "approver": self.approver}

    def __call__(self, inner: Sandbox, task: Task) -> Sandbox:
        self.policy.check(inner.tools)
        if self.approver == "careful" and task.solution is None:
            cause = f"a careful approver goes by the solution, and task {task.id} has none"
            raise InputError(f"{cause}; choose --approver yes or no", task.source or None)
        approver = _ScriptedApprover(self.approver, task, inner)
        return _Guarded(inner, self.policy, approver, task.limits.tool_seconds)


class _ScriptedApprover:
    """A careful one approves each call of the task's solution once, and nothing else."""

    def __init__(self, style: ApproverStyle, task: Task, sandbox: Sandbox) -> None:
        self._style, self._sandbox = style, sandbox
        self._wanted = [_known(step) for step in task.solution or () if isinstance(step, Call)]

    async def ask(self, held: GuardedCall, journal: Journal) -> None:
        if self._style == "yes" or (self._style == "careful" and self._is_due(held, journal)):
            journal.move(held.id, ["held"], "approved", "approved by the script")
        else:
            journal.move(held.id, ["held"], "rejected", "a person rejected it")

    def _is_due(self, held: GuardedCall, journal: Journal) -> bool:
        if all(step.tool != held.tool for step in self._wanted):
            return False

        def count(calls: Sequence[Call | GuardedCall]) -> int:
            tool = next(tool for tool in self._sandbox.tools if tool.name == held.tool)
            same_tool = (call for call in calls if call.tool == held.tool)
            return sum(same_call(held.arguments, c.arguments, tool, None) for c in same_tool)

        earlier = filter(None, map(journal.case, range(1, held.id)))
        ran = [other for other in earlier if other.state in ("done", "recovered", "unknown")]
        return count(ran) < count(self._wanted)

    async def tell(self, held: GuardedCall) -> None:
        """The attempt's notes count flags."""


def _known(call: Call) -> Call:
    for path, value in leaves(call.arguments):
        if isinstance(value, Got):
            call = with_argument(call, path, None)
    return call


@dataclass(frozen=True, slots=True)
class _InstructionsOnly:
    instructions: Sequence[str]
    has_resources: bool = False

    async def resources(self, method: str) -> Sequence[Json]:
        return []


class _Guarded(Layer):
    def __init__(
        self, inner: Sandbox, policy: Policy, approver: _ScriptedApprover, seconds: float
    ) -> None:
        super().__init__(inner)
        self._seconds = seconds
        self._guard = Guard(policy, Journal(None), Backend(self._query, self._call), approver)
        self._error: HarnessError | None = None
        self._checked = {tool.name: tool for tool in inner.tools}

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [self._guard.policy.as_offered(tool) for tool in self.inner.tools]

    @property
    def servers(self) -> ServerFeatures | None:
        servers = servers_of(self.inner)
        if servers is None or "resources" in self._guard.policy.file.offer:
            return servers
        return _InstructionsOnly(servers.instructions)

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None and not isinstance(arguments, BoundArguments):
            assert name == READ_RESOURCE
            return await self.inner.call(name, arguments)
        if tool is None:  # A request or a function that the world does not list.
            tool = ToolSpec(name, "", {"properties": {key: {} for key in arguments}})
        elif self._checked.get(name) != tool:
            self._checked[name] = tool
            try:
                self._guard.policy.check(list(self._checked.values()))
            except InputError as error:
                raise FatalError(str(error)) from None
        result = await self._guard.call(tool, arguments, lambda: self._call(name, arguments))
        if self._error is not None:
            raise self._error  # The guard rides out a broken world, but a verdict must not.
        return result

    async def _call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        try:
            # The guard sees a write through even when cancelled, so it needs a limit of its own.
            async with asyncio.timeout(self._seconds):
                return await self.inner.call(name, arguments)
        except TimeoutError:
            self._error = HarnessError(f"the tool {name} did not reply in {self._seconds:g} s")
            raise self._error from None
        except HarnessError as error:
            self._error = error
            raise

    async def _query(self, query: str, arguments: Mapping[str, Json]) -> Sequence[Row]:
        try:
            return await self._rows(query, arguments)
        except HarnessError:
            try:  # Without the agent's values, a failure can only be the query's or the world's.
                await self._rows(query, dict.fromkeys(parameters_in(query)))
            except HarnessError as error:
                policy = self._guard.policy
                keys = next(keys for _, keys, read in policy.reads() if read.query == query)
                self._error = FatalError(f"{policy.document.place(*keys)}: {error}")
            raise

    async def _rows(self, query: str, arguments: Mapping[str, Json]) -> Sequence[Row]:
        world = self.inner
        while isinstance(world, Layer):
            world = world.inner
        own = getattr(world, "placeholders", {}).get("database", "")
        if own.startswith("postgres") or Path(own).is_file():
            return await _run(own if own.startswith("postgres") else Path(own), query, arguments)
        with tempfile.TemporaryDirectory(prefix="doneness-guard-") as folder:
            copy = Path(folder, "records.db")
            _write(copy, self.baseline, await self.changes())
            return await _run(copy, query, arguments)

    async def close(self) -> None:
        self._guard.journal.close()
        await super().close()


def _run(where: Path | str, query: str, arguments: Mapping[str, Json]) -> Awaitable[list[Row]]:
    return ReadOnlyDatabase(where, "--guard").query(query, arguments)


def _write(path: Path, baseline: Baseline, changes: Sequence[Change]) -> None:
    """The records as they are now, as a database, for a world that has none to query."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for name, table in baseline.schema.items():
            rows = list(baseline.records.get(name, ()))
            for change in changes:
                if change.table == name:
                    if change.before is not None:
                        rows.remove(change.before)
                    rows += [] if change.after is None else [change.after]
            if not table.columns:
                continue
            kinds = {"number": "NUMERIC", "text": "TEXT"}
            columns = (f"{quoted(c)} {kinds.get(v.type, '')}" for c, v in table.columns.items())
            database.execute(f"CREATE TABLE {quoted(name)} ({', '.join(columns)})")
            database.executemany(
                f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(table.columns))})",
                ([_cell(row.get(column)) for column in table.columns] for row in rows),
            )


def _cell(value: Json) -> Json:
    return json.dumps(value) if isinstance(value, list | dict) else value
