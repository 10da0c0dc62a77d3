"""The outcomes of a task: written, taken from its solution, or written and completed by it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from doneness.core.messages import ToolSpec
from doneness.core.records import Schema
from doneness.core.target import Outcome
from doneness.core.task import Task
from doneness.state import completed, outcome_of
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.expectations import (
    allowances_of,
    entries_of,
    outcome_from,
    refuse_problems,
)
from doneness.suites.yaml.files import TaskFile
from doneness.suites.yaml.pinning import Loose, Pin, Unrepeatable, loose_columns, pins_of
from doneness.suites.yaml.replay import Replayed
from doneness.suites.yaml.requests import with_form_values
from doneness.worlds import WorldConfig


async def outcomes_of(
    file: TaskFile,
    source: Document,
    *,
    world: WorldConfig,
    task: Task,
    tools: Sequence[ToolSpec],
    solved: Replayed,
) -> tuple[Outcome, ...]:
    baseline, schema = solved.baseline, solved.baseline.schema
    allowed = list(allowances_of(file.allowed, source.at("allowed"), schema))
    taken: list[tuple[Outcome, list[Pin]]] = []
    if file.expect is None:
        outcome = outcome_of(solved.changes, baseline, solved.supplied)
        if outcome == Outcome():
            cause = "the solution changes nothing; if that is the target, add the line:  expect: {}"
            raise source.error(cause, "solution")
        outcome = replace(outcome, allowed=outcome_from([e.item for e in allowed]).allowed)
        refuse_problems(outcome, allowed, baseline, source.at("solution"))
        taken.append((outcome, pins_of(outcome)))
    for number, section in enumerate(file.expect or ()):
        at = source.at("expect", number)
        entries = [*entries_of(section, at, schema), *allowed]
        written = with_form_values(outcome_from([e.item for e in entries]), world.stub_effects)
        refuse_problems(_with_computed_free(written, schema), entries, baseline, at)
        outcome = completed(written, solved.changes, baseline, solved.supplied)
        refuse_problems(outcome, entries, baseline, at)
        taken.append((outcome, pins_of(outcome, written)))
    try:
        loose = await loose_columns(task, tools, solved, taken)
    except Unrepeatable as error:
        cause = f"the solution does something else when it is replayed: {error}"
        raise source.error(cause, "solution") from None
    verbatim = {c.name for c in loose if any(fnmatchcase(c.name, glob) for glob in world.types)}
    if loose := [c for c in loose if c.why != "prose" or c.name not in verbatim]:
        raise source.error(_refusal(task.id, loose, world, schema), "solution")
    return tuple(outcome for outcome, _ in taken)


def _with_computed_free(outcome: Outcome, schema: Schema) -> Outcome:
    """So that an outcome can be checked for everything else before the solution completes it."""
    created = (
        replace(row, values=dict.fromkeys(schema[row.table].columns) | {**row.values})
        for row in outcome.created
    )
    return replace(outcome, created=tuple(created))


def _refusal(task_id: str, loose: Sequence[Loose], world: WorldConfig, schema: Schema) -> str:
    """Each line holds what the suite has there already, since a key must not be given twice."""
    ids = [c for c in loose if c.why == "chance" and c.column in schema[c.table].key]
    references = {
        column.name: key.name
        for column in loose
        for key in ids
        if column not in ids and str(key.value) in str(column.value)
    }
    others = [c.name for c in loose if c not in ids and c.name not in references]
    sentences = {c.name: schema[c.table].columns[c.column].type for c in loose if c.why == "prose"}
    lines = [
        f"task {task_id} takes its target from the solution, and cannot pin these columns:",
        *(f"  {column}" for column in loose),
        "Say how to compare them. Add or replace this under `world:` in the suite file:",
    ]
    if ids:
        lines.append(_line("generated", [*world.generated, *(key.name for key in ids)]))
    if references:
        lines.append(_line("references", world.references | references))
    if others:
        lines.append(_line("ignore", [*world.ignore, *others]))
    if sentences:
        lines += ["To demand the very words instead:", _line("types", world.types | sentences)]
    lines.append("Or, for this task alone, list the column under `expect:` with !any or a matcher.")
    return "\n".join(lines)


def _line(key: str, value: object) -> str:
    return f"  {key}: {json.dumps(value, ensure_ascii=False)}"
