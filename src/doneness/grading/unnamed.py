"""Notices when a request that no operation names did what an order rule is about."""

from doneness.core.direct import UNNAMED_REQUEST
from doneness.core.errors import HarnessError
from doneness.core.protocols import Evidence
from doneness.core.target import Target
from doneness.grading.order import call_fits
from doneness.state import label, significant


def refuse_unnamed_writes(target: Target, evidence: Evidence) -> None:
    """An application has more ways to make a change than its suite lists, such as PUT for PATCH.

    A rule on the listed way would pass an agent that took another, so this raises `HarnessError`.
    """
    calls = {call.id: call for message in evidence.transcript for call in message.calls}
    if not target.order or not any(UNNAMED_REQUEST.match(call.name) for call in calls.values()):
        return
    schema = evidence.baseline.schema
    expected = {row.table for outcome in target.outcomes for row in outcome.changed}
    expected |= {row.table for outcome in target.outcomes for row in outcome.created}
    expected |= {row.table for outcome in target.outcomes for row in outcome.deleted}
    writes = [
        (calls[call], change)
        for change in significant(schema, evidence.changes)
        for call in change.calls
        if change.table in expected and call in calls
    ]
    for rule in target.order:
        if any(call_fits(rule.then, call) for call, _ in writes):
            continue
        for call, change in writes:
            if UNNAMED_REQUEST.match(call.name):
                raise HarnessError(
                    f"{call.name} changed {label(schema, change.table, change.row)}, and no "
                    f"operation names it, so the rule on {rule.then.tool} may have been evaded. "
                    "Name it under the service's operations"
                )
