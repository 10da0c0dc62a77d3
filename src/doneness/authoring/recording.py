"""Record a finished attempt as a task file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from doneness.agents import Reference
from doneness.authoring.new_files import check_free, write_new
from doneness.authoring.recorded_steps import steps_of
from doneness.authoring.yaml_text import block
from doneness.core.attempt import Attempt
from doneness.core.brief import Brief
from doneness.core.errors import InputError
from doneness.core.records import Schema
from doneness.core.target import Fields, Outcome, Target
from doneness.core.task import Limits, Say, Step, Task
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


async def record(path: Path, task: Task, attempt: Attempt) -> list[str]:
    """Write a task with the setup of `task`, and the attempt as its solution and target.

    It is replayed first. Returns what the author should look at, which the file repeats.
    """
    check_free(path)
    notes = []
    sandbox = await task.world.open(task.setup)
    try:
        tools, baseline = sandbox.tools, sandbox.baseline
        steps = steps_of(task, attempt, tools, baseline.schema)
        if not steps:
            raise InputError("nothing was done or said, so there is nothing to record", str(path))
        task = replace(task, solution=tuple(steps), checks=(), rubrics=())
        solved = await replay_in(sandbox, task)
    except StepFailed as error:
        solved = Replayed(baseline, attempt.changes, ())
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
        reasons = again.verdict.reasons or compare(outcome, baseline, attempt.changes)
        notes += [f"A replay ends otherwise: {reason.message}" for reason in reasons]
    notes += [f"{column}, so it is !any." for column in loose]
    if outcome == Outcome():
        notes.append("Nothing changed, so an idle agent passes. Add what it must tell to `says`.")

    notes = [" ".join(note.split()) for note in notes]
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
        "history": list(_history(task)),
        "user": _user(task.user),
        "faults": [_filled(asdict(fault)) for fault in task.faults],
        "limits": {name: n for name, n in asdict(task.limits).items() if n != usual[name]},
    }
    solution = [_step(step) for step in task.solution or ()]
    return _filled(start) | {"expect": expect, "solution": solution}


def _filled(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value not in (None, "", [], (), {})}


def _user(brief: Brief) -> dict[str, Any]:
    knows = {
        fact.name: {"value": fact.value, "aliases": fact.aliases} if fact.aliases else fact.value
        for fact in brief.knows
    }
    script = [
        _filled({"when": e.cue, "mentions": e.mentions, "say": e.say, "agrees": e.agrees})
        for e in brief.script
    ]
    parts = {"opens": brief.opens, "wants": brief.wants, "knows": knows, "script": script}
    return _filled(parts | {"prose": brief.prose})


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
    return {step.tool: step.arguments} | _filled({"as": step.name, "fails": step.fails or None})
