"""Record a finished attempt as a task file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from doneness.agents import Reference
from doneness.authoring.new_files import check_free, write_new
from doneness.authoring.recorded_steps import steps_of
from doneness.authoring.yaml_text import block
from doneness.core.attempt import Attempt
from doneness.core.brief import Brief, Fact, Line, UserTool
from doneness.core.errors import InputError
from doneness.core.records import Change, Schema
from doneness.core.target import Fields, Outcome, Target
from doneness.core.task import Limits, Say, Step, Task, UserCall
from doneness.episode import run_attempt
from doneness.state import as_document, column_of, compare, outcome_of, table_of
from doneness.suites.yaml import (
    NAME,
    Loose,
    Replayed,
    StepFailed,
    Unrepeatable,
    freed,
    loose_columns,
    pins_of,
    replay_in,
)
from doneness.worlds.services import TaskServices


async def record(path: Path, task: Task, attempt: Attempt) -> list[str]:
    """Write a task with the setup of `task`, and the attempt as its solution and target."""
    check_free(path)
    sandbox = await task.world.open(task.setup)
    await sandbox.close()
    steps = steps_of(task, attempt, sandbox.tools, sandbox.baseline.schema)
    if not steps:
        raise InputError("nothing was done or said, so there is nothing to record", str(path))
    return await write_task(path, task, steps, attempt.changes)


async def write_task(
    path: Path,
    task: Task,
    steps: Sequence[Step],
    changes: Sequence[Change],
    remarks: Sequence[str] = (),
) -> list[str]:
    """Write `task` with the steps as its solution, and what they change as its target.

    They are replayed first, and should make `changes` again. Returns what the author should look
    at, which the file repeats.
    """
    notes = []
    sandbox = await task.world.open(task.setup)
    try:
        tools, baseline = sandbox.tools, sandbox.baseline
        task = replace(task, solution=tuple(steps), checks=(), rubrics=())
        solved = await replay_in(sandbox, task)
    except StepFailed as error:
        solved = Replayed(baseline, changes, ())
        notes.append(f"Mend the solution before you run it: {error}")
    finally:
        await sandbox.close()

    outcome = outcome_of(solved.changes, baseline, solved.supplied)
    loose: list[Loose] = []
    if not notes:
        try:
            loose = await loose_columns(task, tools, solved, [(outcome, pins_of(outcome))])
        except (StepFailed, Unrepeatable) as error:
            notes.append(f"The solution does something else when it is replayed: {error}")
    outcome = freed(outcome, {(column.table, column.column) for column in loose})
    if not notes:
        again, _ = await run_attempt(replace(task, target=Target((outcome,))), Reference())
        reasons = again.verdict.reasons or compare(outcome, baseline, changes)
        notes += [f"A replay ends otherwise: {reason.message}" for reason in reasons]
    notes += [f"{column}, so it is !any." for column in loose]
    if outcome == Outcome():
        notes.append("Nothing changed, so an idle agent passes. Add what it must tell to `says`.")

    notes = [" ".join(note.split()) for note in (*remarks, *notes)]
    content = _content(path, task, _expectation(outcome, baseline.schema))
    write_new({path: "\n".join([*(f"# {note}" for note in notes), *block(content), ""])})
    return notes


def _expectation(outcome: Outcome, schema: Schema) -> dict[str, Any]:
    parts: dict[str, dict[str, list[Any]]] = {}

    def add(kind: str, table: str, entry: Fields) -> None:
        parts.setdefault(kind, {}).setdefault(table, []).append(entry)

    for changed in outcome.changed:
        add("changed", changed.table, {"where": changed.where, "set": changed.set})
    for created in outcome.created:
        table = table_of(schema, created.table)
        row: dict[str, Any] = {NAME: created.name} if created.name else {}
        row |= {
            name: value
            for name, value in created.values.items()
            if value is not None or column_of(table, name).default is not None
        }
        add("effects" if table.effect else "created", created.table, row)
    for deleted in outcome.deleted:
        add("deleted", deleted.table, {"where": deleted.where})
    return parts


def _content(path: Path, task: Task, expect: Mapping[str, Any]) -> dict[str, Any]:
    usual = asdict(Limits())
    start = {
        "id": "-".join(re.findall(r"\w[\w.-]*", path.stem)),
        "now": task.setup.now,
        "given": {table: list(rows) for table, rows in task.setup.given.items()},
        "context": dict(task.context),
        "stubs": _stubs(task),
        "history": list(_history(task)),
        "user": _user(task.user),
        "faults": [_filled(asdict(fault)) for fault in task.faults],
        "limits": {name: n for name, n in asdict(task.limits).items() if n != usual[name]},
    }
    solution = [_step(step) for step in task.solution or ()]
    return _filled(start) | {"expect": expect, "solution": solution}


def _stubs(task: Task) -> dict[str, Any]:
    own = task.setup.config
    routes = own.stubs if isinstance(own, TaskServices) else {}
    return {name: [one.model_dump(exclude_unset=True) for one in routes[name]] for name in routes}


def _filled(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value not in (None, "", [], (), {})}


def _user(brief: Brief) -> dict[str, Any]:
    parts = {
        "knows": _facts(brief.knows),
        "script": [_line(line) for line in brief.script],
        "tools": {tool.name: _details(tool) for tool in brief.tools},
    }
    return _filled({field.name: getattr(brief, field.name) for field in fields(brief)} | parts)


def _details(named: Fact | UserTool) -> dict[str, Any]:
    """All that is set, less the name."""
    return {key: value for key, value in asdict(named).items() if value and key != "name"}


def _facts(facts: Sequence[Fact]) -> dict[str, Any]:
    return {f.name: f.value if len(_details(f)) == 1 else _details(f) for f in facts}


def _line(line: Line) -> dict[str, Any]:
    # With a mention, `agrees: false` is a change of mind, which sets `wants`.
    agrees = line.agrees if line.agrees or line.cue == "consent" else None
    parts = {"when": line.cue, "mentions": line.mentions, "say": line.say, "agrees": agrees}
    return _filled(parts | {"wants": line.wants, "knows": _facts(line.knows)})


def _history(task: Task) -> Iterator[dict[str, Any]]:
    replies = {message.call_id: message.text for message in task.history}
    for message in task.history:
        if message.role != "tool" and message.text:
            yield {"user" if message.role == "user" else "agent": message.text}
        for call in message.calls:
            yield {call.name: call.arguments, "reply": as_document(replies.get(call.id, ""))}


def _step(step: Step) -> dict[str, Any]:
    if isinstance(step, Say):
        return {"say": step.text}
    by = "user" if isinstance(step, UserCall) else None
    options = {"as": step.name, "fails": step.fails or None, "by": by}
    return {step.tool: step.arguments} | _filled(options)
