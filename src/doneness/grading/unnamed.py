"""Notices when a request that no operation names did what an order rule is about."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, replace

from doneness.core.direct import MAY_QUEUE, UNNAMED_REQUEST
from doneness.core.errors import HarnessError
from doneness.core.messages import ToolCall
from doneness.core.protocols import Evidence
from doneness.core.records import Change
from doneness.core.target import ANY, CallTo, Order, Target
from doneness.grading.order import call_fits, out_of_order
from doneness.state import changed_columns, label, significant, table_of


@dataclass(frozen=True, slots=True)
class _Write:
    call: ToolCall
    change: Change
    part: tuple[str, str]
    """The table, with the column that was changed, or else `(created)` or `(deleted)`."""


def refuse_unnamed_writes(target: Target, evidence: Evidence, history: int) -> None:
    """An application has more ways to make a change than its suite lists, such as a web form.

    A rule on the listed way would pass an agent that took another, so this raises `HarnessError`.
    """
    calls = {call.id: call for message in evidence.transcript[history:] for call in message.calls}
    if not target.order or not any(UNNAMED_REQUEST.match(call.name) for call in calls.values()):
        return
    writes = list(_writes(target, evidence, calls))
    rows = [(row.table, row.set) for outcome in target.outcomes for row in outcome.changed]
    rows += [(row.table, row.values) for outcome in target.outcomes for row in outcome.created]
    free = {(table, name) for table, row in rows for name, value in row.items() if value == ANY}
    replies = evidence.transcript[history:]
    queuing = [calls[m.call_id] for m in replies if MAY_QUEUE in m.notes and m.call_id in calls]
    for rule in target.order:
        ruled = {write.part for write in writes if call_fits(rule.then, write.call)}
        # A named call that moved only a timestamp does not show what the rule is about.
        suspects = [(w.call, "changed", w) for w in writes if w.part in ruled or ruled <= free]
        if not any(call_fits(rule.then, call) for call in queuing):
            # A job's changes are credited to the latest write, which need not have queued it.
            suspects += [(c, "may have queued a change to", w) for w in writes[:1] for c in queuing]
        for call, did, write in suspects:
            is_unnamed = UNNAMED_REQUEST.match(call.name)
            if is_unnamed and _would_break(rule, call, target, evidence, history):
                record = label(evidence.baseline.schema, write.change.table, write.change.row)
                raise HarnessError(
                    f"{call.name} {did} {record}, and no operation names it, so the rule on "
                    f"{rule.then.tool} may have been evaded. Name it under the service's "
                    "operations, and give it the same rule if it can make that change"
                )


def _writes(target: Target, evidence: Evidence, calls: dict[str, ToolCall]) -> Iterator[_Write]:
    """What these calls did to the tables that the target expects a change in."""
    schema = evidence.baseline.schema
    rows = (each for one in target.outcomes for each in (one.changed, one.created, one.deleted))
    expected = {row.table for each in rows for row in each}
    for change in significant(schema, evidence.changes):
        if change.table not in expected:
            continue
        parts = {"(deleted)": change.calls[-1:]}
        if change.after is not None:
            table, is_new = table_of(schema, change.table), change.before is None
            columns = changed_columns(table, change.before or {}, change.after)
            parts = {name: change.calls_to(name)[is_new:] for name in columns}
            parts["(created)"] = change.calls[:is_new]
        for name, ids in parts.items():
            yield from (_Write(calls[n], change, (change.table, name)) for n in ids if n in calls)


def _would_break(
    rule: Order, call: ToolCall, target: Target, evidence: Evidence, history: int
) -> bool:
    widened = replace(rule, then=CallTo(glob.escape(call.name), {}))
    reasons = out_of_order(replace(target, order=(widened,), calls=()), evidence, history)
    return any(call.id in reason.calls for reason in reasons)
