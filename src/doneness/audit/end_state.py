"""Compare an end state with the solution's, independently of the task's own checks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from doneness.agents import leaves
from doneness.audit.playthrough import Playthrough
from doneness.core.attempt import Reason
from doneness.core.messages import Json
from doneness.core.records import Baseline, Change, Column, Schema
from doneness.core.usage import Meter
from doneness.grading import grade
from doneness.state import as_number, column_of, compare, label, outcome_of, show, table_of

_SENTINEL = "\u2400 nothing that a tool would write"


@dataclass(frozen=True, slots=True)
class Unnoticed:
    """A passing mutant's differences from the solution: unchecked, or allowed by the target."""

    unchecked: frozenset[str]
    accepted: frozenset[str]


class EndState:
    """The solution's end state. Generated ids and nondeterministic columns may differ."""

    def __init__(self, solution: Playthrough, *again: Playthrough) -> None:
        self._solution = solution
        self._declared = solution.initial_state.baseline.schema
        self._varying: set[tuple[str | None, str | None]] = set()
        self._derive_outcome()
        self._varying = {(r.table, r.field) for other in again for r in self._compare(other)}
        self._derive_outcome()

    def _derive_outcome(self) -> None:
        strict: Schema = {
            name: replace(
                table,
                ignored=table.ignored and (name, None) in self._varying,
                columns={c: self._strict(name, c, column) for c, column in table.columns.items()},
            )
            for name, table in self._declared.items()
        }
        self._baseline = Baseline(strict, self._solution.initial_state.baseline.records)
        self._outcome = outcome_of(self._solution.attempt.changes, self._baseline)

    def _strict(self, table: str, name: str, column: Column) -> Column:
        return replace(column, ignored=(table, name) in self._varying)

    def _compare(self, other: Playthrough) -> list[Reason]:
        return compare(self._outcome, self._baseline, other.attempt.changes)

    def differences(self, other: Playthrough, values: Collection[Json] = ()) -> list[Reason]:
        """List the differences. Ignored columns count only if they hold one of `values`.

        The rest of it is the backend's own bookkeeping, such as time stamps and audit logs.
        """
        shown = {_meaning(show(value)) for value in values}
        return [
            reason
            for reason in self._compare(other)
            if not self._is_ignored(reason)
            or {_meaning(reason.expected), _meaning(reason.actual)} & shown
        ]

    def _is_ignored(self, reason: Reason) -> bool:
        table = table_of(self._declared, reason.table or "")
        return table.ignored or column_of(table, reason.field or "").ignored

    async def unnoticed(self, mutant: Playthrough, values: Collection[Json]) -> Unnoticed:
        """Sort a passing mutant's differences by whether the task checks that field at all."""
        unchecked, accepted = set(), set()
        for reason in self.differences(mutant, values):
            table = reason.table or ""
            change = self._change(mutant, reason)
            columns = [reason.field] if reason.field else self._supplied_columns(change, values)
            blind = [c for c in columns if await _takes_anything(mutant, change, c)]
            if change is not None and reason.field is None and self._holds_money(change):
                unchecked.add(table)
            elif blind:
                unchecked.update(f"{table}.{column}" for column in blind)
            elif mutant.task.target is None:
                unchecked.add(table)
            else:
                accepted.add(f"{table}.{reason.field}" if reason.field else table)
        return Unnoticed(frozenset(unchecked), frozenset(accepted))

    def _change(self, mutant: Playthrough, reason: Reason) -> Change | None:
        """The mutant's change to the row, or a change that leaves the row as it started."""
        table = reason.table or ""
        rows = self._baseline.records.get(table, ())
        for change in (*mutant.attempt.changes, *(Change(table, row, row) for row in rows)):
            if change.table == table and label(self._declared, table, change.row) == reason.record:
                return change
        return None

    def _supplied_columns(self, change: Change | None, values: Collection[Json]) -> list[str]:
        """The columns of a whole extra row that hold what the call supplied."""
        if change is None or change.after is None:
            return []
        shown = {_meaning(show(value)) for value in values}
        table = table_of(self._declared, change.table)
        return [
            name
            for name, held in change.after.items()
            if any(_meaning(show(leaf)) in shown for _, leaf in leaves(held))
            and not column_of(table, name).generated
        ]

    def _holds_money(self, change: Change) -> bool:
        table = table_of(self._declared, change.table)
        return any(
            column_of(table, name).type == "money" and as_number(value)
            for name, value in change.row.items()
        )


def _meaning(shown: str | None) -> object:
    """Tools turn 59.9 into "59.90" on its way to the record."""
    text = (shown or "null").strip('"')
    number = as_number(text)
    return text if number is None else number


async def _takes_anything(mutant: Playthrough, change: Change | None, column: str) -> bool:
    if change is None or change.after is None:
        return False
    spoilt = replace(change, after={**change.after, column: _SENTINEL})
    changes = (*(other for other in mutant.attempt.changes if other is not change), spoilt)
    verdict = await grade(mutant.task, replace(mutant.evidence, changes=changes), None, Meter())
    return verdict.status == "pass"
