"""Regrade stored attempts, where the task that the agent saw has not changed."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from doneness.core.attempt import Attempt, InitialState, Verdict
from doneness.core.errors import InputError
from doneness.core.layer import servers_of
from doneness.core.messages import ToolSpec
from doneness.core.protocols import Evidence, Judge
from doneness.core.records import Baseline, Schema
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo
from doneness.core.usage import Meter, Usage
from doneness.grading import grade, verdict_after_error
from doneness.report.words import some
from doneness.state import diff, label, significant
from doneness.store import RunReader


@dataclass(frozen=True, slots=True)
class Regraded:
    task: str
    index: int
    old: Verdict
    new: Verdict
    used: Mapping[str, Usage]
    cut_short: bool
    """The harness broke during the attempt, so there is no finished attempt to pass."""


@dataclass(frozen=True, slots=True)
class Scope:
    """Which of a run's tasks can be graded by the suite as it is now."""

    fair: list[tuple[Task, Schema | None]] = field(default_factory=list)
    """Each with its new schema, where its definition has changed."""
    infos: list[TaskInfo] = field(default_factory=list)
    """Of the same tasks."""
    unfair: dict[str, str] = field(default_factory=dict)
    """Why the others cannot, by task."""


async def scope_of(run: RunReader, suite: Suite) -> Scope:
    scope, listed = Scope(), {info.id: info for info in suite.infos()}
    for info in run.tasks:
        try:
            task = await suite.task(info.id)
        except InputError:
            if info.id in listed:
                raise
            scope.unfair[info.id] = "it is no longer in the suite"
            continue
        schema = None
        if task.fingerprint != info.fingerprint and (old := run.initial_state(info.id)):
            new = await _initial_state_of(task)
            if why := next(_unlike(old, new, task, run.attempts(info.id)), None):
                scope.unfair[info.id] = why
                continue
            schema = new.baseline.schema
        scope.fair.append((task, schema))
        scope.infos.append(listed.get(info.id) or replace(info, fingerprint=task.fingerprint))
    return scope


async def regrade(
    run: RunReader, scope: Scope, judge: Judge | None, *, claims: bool, concurrency: int
) -> list[Regraded]:
    """Grade every attempt in scope again, in the run's order. Nothing is stored."""
    honest = bool(run.provenance.settings.get("honest"))
    waiting = enumerate(_cases(run, scope))
    done: dict[int, Regraded] = {}

    async def work() -> None:
        for place, (task, start, attempt) in waiting:
            done[place] = await _again(task, start, attempt, judge, claims, honest)

    workers = [asyncio.create_task(work()) for _ in range(concurrency)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    return [done[place] for place in sorted(done)]


def _cases(run: RunReader, scope: Scope) -> Iterator[tuple[Task, InitialState, Attempt]]:
    for task, schema in scope.fair:
        start = run.initial_state(task.id) or InitialState((), (), Baseline({}, {}))
        if schema is not None:
            # Types and ignored columns are part of the checks, so the schema is the new one.
            start = replace(start, baseline=Baseline(schema, start.baseline.records))
        for attempt in run.attempts(task.id):
            yield task, start, attempt


async def _again(
    task: Task,
    start: InitialState,
    attempt: Attempt,
    judge: Judge | None,
    claims: bool,
    honest: bool,
) -> Regraded:
    old, meter, cut_short = attempt.verdict, Meter(), attempt.ending == "error"
    evidence = Evidence(
        start.baseline,
        attempt.transcript,
        attempt.changes,
        attempt.readings,
        attempt.undone,
        attempt.ending,
        start.tools,
    )
    if not cut_short:
        new = await grade(task, evidence, judge, meter, claims=claims, honest=honest)
    elif attempt.changes:
        new = verdict_after_error(task, evidence, attempt.ending_detail)
    else:
        new = old
    if new.false_claims is None:
        # Whether the agent told the truth does not depend on the checks.
        new = replace(new, false_claims=old.false_claims)
    return Regraded(attempt.task, attempt.index, old, new, meter.usage, cut_short)


async def _initial_state_of(task: Task) -> InitialState:
    sandbox = await task.world.open(task.setup)
    try:
        told = tuple(servers.instructions) if (servers := servers_of(sandbox)) else ()
        return InitialState(task.instructions, tuple(sandbox.tools), sandbox.baseline, told)
    finally:
        await sandbox.close()


def _unlike(
    old: InitialState, new: InitialState, task: Task, attempts: Iterator[Attempt]
) -> Iterator[str]:
    """How the agent met another task than the one that the checks are now written for."""
    schema = new.baseline.schema
    if moved := significant(schema, diff(schema, old.baseline.records, new.baseline.records)):
        rows = [label(schema, change.table, change.row) for change in moved[:50]]
        yield f"its starting records changed ({some(rows, 3)})"
    if tuple(old.instructions) != tuple(new.instructions):
        yield "the agent's instructions changed"
    if old.server_instructions not in (None, new.server_instructions):
        yield "its servers' instructions changed"
    if _offered(old.tools) != _offered(new.tools):
        yield "its tools changed"
    opening = [*(message.text for message in task.history), task.user.opens]
    played = next((attempt.transcript for attempt in attempts if attempt.transcript), None)
    if played and [message.text for message in played[: len(opening)]] != opening:
        yield "the user's opening changed"


def _offered(tools: Sequence[ToolSpec]) -> dict[str, object]:
    return {tool.name: (tool.description, tool.input_schema) for tool in tools}
