"""Plays a solution's calls in an episode, checks each step, and reports what they change."""

import math
from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from doneness.agents import Steps
from doneness.core.errors import FatalError, HarnessError
from doneness.core.layer import Layer, callable_tools
from doneness.core.messages import Json, ToolResult, is_error
from doneness.core.protocols import Sandbox
from doneness.core.records import Baseline, Change, Row
from doneness.core.task import Call, Got, Task, TurnRules, filled
from doneness.core.usage import Meter
from doneness.episode import Episode, Participants
from doneness.faults import WithFaults
from doneness.state import key_of, parts_of, table_of, with_reused_ids

_LONGEST_REPLY = 300


class StepFailed(Exception):
    def __init__(self, position: int, call: Call, cause: str) -> None:
        super().__init__(f"step {position + 1} of the solution ({call.tool}) {cause}")
        self.position = position


@dataclass(frozen=True, slots=True)
class Replayed:
    baseline: Baseline
    changes: Sequence[Change]
    supplied: Sequence[tuple[str, Json]]
    """Keys that the backend could have generated, but that the solution chose."""


async def replay(task: Task, *, days_later: int = 0) -> Replayed:
    sandbox = await task.world.open(task.setup, days_later=days_later)
    try:
        return await replay_in(sandbox, task)
    finally:
        await sandbox.close()


async def replay_in(sandbox: Sandbox, task: Task) -> Replayed:
    """Only faults that always strike apply: the target must not depend on a draw."""
    calls = {n: step for n, step in enumerate(task.solution or ()) if isinstance(step, Call)}
    faulty = WithFaults(sandbox, [fault for fault in task.faults if fault.rate == 1], "")
    checker = _StepChecker(faulty, calls, await sandbox.changes())
    limits = replace(task.limits, calls=len(calls), seconds=math.inf)
    task = replace(task, target=None, checks=(), rubrics=(), limits=limits, rules=TurnRules())
    episode = Episode(task, Participants(), checker, index=0, seed="", meter=Meter())
    await Steps(list(calls.values())).play(episode)
    attempt = await episode.finish()
    if attempt.ending == "error":
        raise HarnessError(attempt.ending_detail)
    gone = list(checker.deleted.values())
    changes = with_reused_ids(sandbox.baseline.schema, checker.seen, gone)
    return Replayed(sandbox.baseline, changes, checker.supplied)


class _StepChecker(Layer):
    """Raises `StepFailed` at the first call that does not go as the solution says."""

    def __init__(self, inner: Sandbox, calls: Mapping[int, Call], start: Sequence[Change]) -> None:
        super().__init__(inner)
        self.supplied: list[tuple[str, Json]] = []
        self.deleted: dict[Hashable, tuple[str, Row]] = {}
        self._calls, self.seen = deque(calls.items()), start
        self._replies: dict[str, str] = {}
        self._arguments: Mapping[str, Any] = {}
        self._require_next_tool()

    def _require_next_tool(self) -> None:
        """No layer sees a call to a tool that is not offered."""
        if self._calls:
            position, step = self._calls[0]
            if all(tool.name != step.tool for tool in callable_tools(self)):
                raise StepFailed(position, step, "failed: there is no such tool at this point")

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        position, step = self._calls.popleft()
        for got in parts_of(step.arguments):
            if isinstance(got, Got) and filled(got, self._replies) is None:
                path, reply = ".".join(map(str, got.path)), _short(self._replies[got.step])
                cause = f"finds no {path} in the reply to {got.step}: {reply}"
                raise StepFailed(position, step, cause)
        try:
            result = await self.inner.call(name, arguments)
        except FatalError:
            raise
        except HarnessError as error:
            raise StepFailed(position, step, f"failed: {error}") from None
        check_result(position, step, result)
        self._replies[step.name or ""], self._arguments = result.text, step.arguments
        self._require_next_tool()
        return result

    async def changes(self) -> Sequence[Change]:
        earlier, self.seen = self.seen, await self.inner.changes()
        self.supplied += _chosen_keys(self._arguments, earlier, self.seen, self.baseline)
        for change in self.seen:
            if change.after is None and (table := table_of(self.baseline.schema, change.table)).key:
                self.deleted[change.table, key_of(table, change.row)] = change.table, change.row
        return self.seen

    async def close(self) -> None:
        """The sandbox is its opener's to close."""


def check_result(position: int, step: Call, result: ToolResult) -> None:
    if (result.error is not None or is_error(result.text)) != step.fails:
        raise StepFailed(position, step, _unexpected(step, result))


def _unexpected(step: Call, result: ToolResult) -> str:
    if step.fails:
        return f"is marked as meant to fail, but succeeded: {_short(result.text)}"
    return f"failed: {_short(result.text)}\nIf it is meant to, add to the step:  fails: true"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_REPLY else text[:_LONGEST_REPLY] + "…"


def _chosen_keys(
    arguments: Mapping[str, Any],
    earlier: Sequence[Change],
    changes: Sequence[Change],
    baseline: Baseline,
) -> Iterator[tuple[str, Json]]:
    """A quantity of 1 is not the new row's id 1, so a number counts only under the key's name."""
    given = [
        (name.lower(), str(value))
        for part in parts_of(arguments)
        if isinstance(part, Mapping)
        for name, value in part.items()
    ]
    for change in changes:
        table = baseline.schema.get(change.table)
        if table is None or change.before is not None:
            continue
        singular = change.table.rpartition(".")[2].removesuffix("s")
        for name, value in change.row.items():
            if name not in table.columns or not table.columns[name].generated:
                continue
            if any(c.table == change.table and c.row.get(name) == value for c in earlier):
                continue
            names = {f"{prefix}{name}".lower() for prefix in ("", singular, f"{singular}_")}
            if any(text == str(value) and (n in names or not text.isdigit()) for n, text in given):
                yield change.table, value
