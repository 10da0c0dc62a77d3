"""Plays a solution's calls straight into a sandbox, to learn what they change."""

import asyncio
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from doneness.core.errors import FatalError, HarnessError
from doneness.core.messages import Json, ToolResult, is_error
from doneness.core.protocols import Sandbox
from doneness.core.records import Baseline, Change, Row
from doneness.core.task import Call, Got, Task, filled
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
    sandbox = WithFaults(sandbox, [fault for fault in task.faults if fault.rate == 1], "")
    replies: dict[str, str] = {}
    supplied: list[tuple[str, Json]] = []
    gone: dict[Hashable, tuple[str, Row]] = {}
    schema = sandbox.baseline.schema
    changes: Sequence[Change] = await sandbox.changes()
    for position, step in enumerate(task.solution or ()):
        if not isinstance(step, Call):
            continue
        for got in parts_of(step.arguments):
            if isinstance(got, Got) and filled(got, replies) is None:
                path = ".".join(map(str, got.path))
                cause = f"finds no {path} in the reply to {got.step}: {_short(replies[got.step])}"
                raise StepFailed(position, step, cause)
        result = await _call(sandbox, position, step, replies, task.limits.tool_seconds)
        if (result.error is not None or is_error(result.text)) != step.fails:
            raise StepFailed(position, step, _unexpected(step, result))
        if step.name:
            replies[step.name] = result.text
        if result.may_have_written:
            earlier, changes = changes, await sandbox.changes()
            supplied += _chosen_keys(step.arguments, earlier, changes, sandbox.baseline)
            for change in changes:
                if change.after is None and (table := table_of(schema, change.table)).key:
                    gone[change.table, key_of(table, change.row)] = change.table, change.row
    changes = with_reused_ids(schema, await sandbox.changes(), list(gone.values()))
    await sandbox.readings()  # Finds a server that died, or that still had writes to make.
    return Replayed(sandbox.baseline, changes, supplied)


async def _call(
    sandbox: Sandbox, position: int, step: Call, replies: Mapping[str, str], seconds: float
) -> ToolResult:
    try:
        async with asyncio.timeout(seconds):
            return await sandbox.call(step.tool, filled(step.arguments, replies))
    except TimeoutError:
        raise HarnessError(f"the tool {step.tool} did not reply in {seconds:g} s") from None
    except FatalError:
        raise
    except HarnessError as error:
        raise StepFailed(position, step, f"failed: {error}") from None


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
