"""Finds columns whose values a solution cannot fix: free text, timestamps and random values."""

import asyncio
import re
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Literal, TypeAlias

from doneness.core.messages import Json, ToolSpec
from doneness.core.records import Baseline
from doneness.core.target import ANY, Expected, Fields, Outcome, Ref
from doneness.core.task import Call, Task
from doneness.state import compare, parts_of, show
from doneness.suites.yaml.replay import Replayed, StepFailed, replay

Pin: TypeAlias = tuple[str, str, Expected]
"""A table, a column, and the value that the solution left there."""

_WORD = re.compile(r"(?<!\S)[\"'(]?[^\W\d_]+(?:['\u2019-][^\W\d_]+)*[\"'),.:;!?]*(?!\S)")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_TIME_OF_DAY = re.compile(r"\d\d:\d\d|\d{9}")
_DAY = 24 * 3600


@dataclass(frozen=True, slots=True)
class Loose:
    """A column that a right attempt could fill in another way."""

    table: str
    column: str
    why: Literal["prose", "clock", "chance"]
    value: Expected

    @property
    def name(self) -> str:
        return f"{self.table}.{self.column}"

    def __str__(self) -> str:
        what = {
            "prose": "is a sentence, which an agent may word otherwise",
            "clock": "holds the present time",
            "chance": "differs between two replays",
        }[self.why]
        return f"{self.name} {what} ({show(self.value)[:80]})"


class Unrepeatable(Exception):
    """A second replay touched other rows than the first."""


def pins_of(outcome: Outcome, written: Outcome | None = None) -> list[Pin]:
    """The outcome's values, less those that its author wrote."""
    if written is None:
        rows = [(c.table, c.set) for c in outcome.changed]
        rows += [(c.table, c.values) for c in outcome.created]
        return [(table, name, value) for table, row in rows for name, value in row.items()]
    return [
        (whole.table, name, value)
        for whole, part in zip(outcome.created, written.created, strict=True)
        for name, value in whole.values.items()
        if name not in part.values
    ]


async def loose_columns(
    task: Task,
    tools: Sequence[ToolSpec],
    first: Replayed,
    taken: Sequence[tuple[Outcome, list[Pin]]],
) -> list[Loose]:
    """`taken` holds each outcome with the values that it has from the first replay."""
    pins = [pin for _, own in taken for pin in own]
    if not pins:
        return []
    found = {(loose.table, loose.column): loose for loose in _evident(task, tools, first, pins)}
    if any(_TIME_OF_DAY.search(show(value)) and (t, c) not in found for t, c, value in pins):
        await asyncio.sleep(1)  # Within one second, two replays would read the same clock.
    try:
        second = await replay(task, days_later=1)
    except StepFailed:  # A deadline may have passed, which is for the audit to report.
        second = await replay(task)
    for outcome, own in taken:
        values = {(table, column): value for table, column, value in own}
        known = {(r.table, r.field) for r in compare(outcome, first.baseline, first.changes)}
        reasons = compare(outcome, second.baseline, second.changes)
        if any(reason.field is None for reason in reasons):
            # A row with several new values is not recognised as the same row.
            varying = [spot for spot in values if _varies(spot, values[spot], first, second)]
            reasons = compare(freed(outcome, varying), second.baseline, second.changes)
            for spot in (spot for spot in varying if spot not in known):
                found.setdefault(spot, Loose(*spot, "chance", values[spot]))
        for reason in reasons:
            spot = reason.table or "", reason.field or ""
            if spot in values and spot not in known:
                found.setdefault(spot, Loose(*spot, "chance", values[spot]))
            elif not known and reason.field is None:
                raise Unrepeatable(reason.message)
    return list(found.values())


def freed(outcome: Outcome, columns: Collection[tuple[str, str]]) -> Outcome:
    """The outcome with any value allowed in these columns, each named with its table."""

    def free(table: str, values: Fields) -> Fields:
        return {name: ANY if (table, name) in columns else v for name, v in values.items()}

    changed = (replace(row, set=free(row.table, row.set)) for row in outcome.changed)
    created = (replace(row, values=free(row.table, row.values)) for row in outcome.created)
    return replace(outcome, changed=tuple(changed), created=tuple(created))


def _varies(spot: tuple[str, str], pinned: Expected, *replays: Replayed) -> bool:
    if pinned is ANY or any(isinstance(part, Ref) for part in parts_of(pinned)):
        return False
    table, column = spot
    one, other = (
        sorted(repr(c.after.get(column)) for c in each.changes if c.table == table and c.after)
        for each in replays
    )
    return one != other


def _evident(
    task: Task, tools: Sequence[ToolSpec], first: Replayed, pins: Sequence[Pin]
) -> Iterator[Loose]:
    calls = [step for step in task.solution or () if isinstance(step, Call)]
    passed = {text for call in calls for text in _texts(call.arguments)}
    dictated = {fact.value for fact in task.user.knows}
    dictated |= {text for tool in tools for text in _texts(tool.input_schema)}  # Its enums.
    for table, column, value in pins:
        for part in parts_of(value):
            if isinstance(part, str) and _is_sentence(part) and part not in dictated:
                if part in passed or not _copied(part, first.baseline):
                    yield Loose(table, column, "prose", value)
            elif _is_now(part, task) and part not in passed and not _copied(part, first.baseline):
                yield Loose(table, column, "clock", value)


def _texts(value: Json) -> Iterator[str]:
    return (part for part in parts_of(value) if isinstance(part, str))


def _copied(value: Json, baseline: Baseline) -> bool:
    return any(value in row.values() for rows in baseline.records.values() for row in rows)


def _is_sentence(text: str) -> bool:
    words = len(_WORD.findall(text))
    ended = text.rstrip().endswith((".", "!", "?"))
    return words >= (2 if ended else 3) or len(_UNSPACED.findall(text)) >= 8


def _is_now(value: Json, task: Task) -> bool:
    """Today's date by the machine's clock, unless the task itself is set today."""
    today = {date.today(), datetime.now(UTC).date()}
    if task.setup.now is not None:
        set_on = datetime.fromisoformat(task.setup.now).date()
        if any(abs(set_on - day) <= timedelta(days=1) for day in today):
            return False
    if isinstance(value, str):
        return any(day.isoformat() in value for day in today)
    return type(value) in (int, float) and any(
        abs(value - time.time() * unit) < _DAY * unit for unit in (1, 1000)
    )
