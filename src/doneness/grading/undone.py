"""Changes that the task forbids, and that the agent made and then put back."""

from collections.abc import Iterator

from doneness.core.attempt import Reason
from doneness.core.protocols import Evidence
from doneness.core.records import Change, Table
from doneness.core.target import Fields, Outcome, Target
from doneness.state import changed_columns, describe, fits, significant, table_of

_MOST_SHOWN = 10


def forbidden_and_undone(target: Target, evidence: Evidence) -> Iterator[Reason]:
    schema = evidence.baseline.schema
    forbidden = [
        change
        for state in evidence.undone
        for change in significant(schema, [state])
        if not any(_touches(o, change, table_of(schema, change.table)) for o in target.outcomes)
    ]
    for change in forbidden[:_MOST_SHOWN]:
        text = (
            f"A change that is not allowed was made, and later undone: {describe(change, schema)}"
        )
        yield Reason("extra", text, change.table, calls=change.calls)


def _touches(outcome: Outcome, change: Change, table: Table) -> bool:
    """Whether the outcome has the agent write there, so that a first try may be corrected."""
    allowed = [a for a in outcome.allowed if (a.table, a.kind) == (change.table, change.kind)]

    def selects(where: Fields) -> bool:
        return fits(where, change.before or {}, table)

    if change.before is None:
        return bool(allowed) or any(row.table == change.table for row in outcome.created)
    if change.after is None:
        deleted = [d.where for d in outcome.deleted if d.table == change.table]
        return any(map(selects, [*deleted, *(a.where for a in allowed)]))
    entries = [(c.where, c.set) for c in outcome.changed if c.table == change.table]
    entries += [(a.where, a.set) for a in allowed]
    named = {column for where, values in entries if selects(where) for column in values}
    return named.issuperset(changed_columns(table, change.before, change.after))
