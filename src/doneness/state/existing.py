"""Check the starting rows: those that must change or be deleted, and those that may."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from doneness.core.attempt import Cause, Reason
from doneness.core.errors import HarnessError
from doneness.core.records import Baseline, Change, Row, Table
from doneness.core.target import Allowed, Created, Expected, Fields, Outcome
from doneness.state.index import StartingRows
from doneness.state.matching import Bound, fits, matches
from doneness.state.reused import with_reused_ids
from doneness.state.snapshots import changed_columns, key_of, significant, table_of
from doneness.state.values import canonical, column_of
from doneness.state.wording import describe, label, show, show_fields

_RowId: TypeAlias = tuple[str, Hashable]


@dataclass(slots=True)
class _Edit:
    row: Row
    values: dict[str, Expected]


class ExistingRows:
    """Splits changes into new rows and changes to starting rows, and checks the latter."""

    def __init__(self, outcome: Outcome, baseline: Baseline, changes: Sequence[Change]) -> None:
        self._baseline = baseline
        self._starting = StartingRows(baseline)
        self._allowed = sorted(outcome.allowed, key=lambda rule: rule.at_most is not None)
        self._edits: dict[_RowId, _Edit] = {}
        self._removals: list[tuple[str, Row]] = []
        self.wanted_rows: list[Created] = list(outcome.created)
        self._plan(outcome)
        self._doomed = {self._id(table, row) for table, row in self._removals}
        self._ends = {self._id(c.table, c.before): c for c in changes if c.before is not None}
        self._touched: list[Change] = []
        self.new_rows: list[Change] = []
        kept = significant(baseline.schema, changes)
        for change in self._rejoined(with_reused_ids(baseline.schema, kept, self._removals)):
            (self.new_rows if change.before is None else self._touched).append(change)

    def _table(self, name: str) -> Table:
        return table_of(self._baseline.schema, name)

    def _id(self, table: str, row: Row) -> _RowId:
        return table, key_of(self._table(table), row)

    def _select(self, table: str, where: Fields) -> list[Row]:
        rows = self._starting.selected(table, where)
        if not rows:
            raise HarnessError(f"the target names no starting row of {table}: {show_fields(where)}")
        return rows

    def _plan(self, outcome: Outcome) -> None:
        earlier: set[tuple[str, int]] = set()
        for gone in outcome.deleted:
            rows = self._select(gone.table, gone.where)
            self._removals += [(gone.table, r) for r in rows if (gone.table, id(r)) not in earlier]
            earlier.update((gone.table, id(row)) for row in rows)
        for wanted in outcome.changed:
            table = self._table(wanted.table)
            for row in self._select(wanted.table, wanted.where):
                if table.key and fits(_only(wanted.set, table.key), row, table):
                    edit = self._edits.setdefault(self._id(wanted.table, row), _Edit(row, {}))
                    edit.values.update(wanted.set)
                elif not fits(wanted.set, row, table):
                    # A row that loses its identity shows as one deleted and one created.
                    kept = {k: v for k, v in row.items() if not column_of(table, k).ignored}
                    self._removals.append((wanted.table, row))
                    self.wanted_rows.append(Created(wanted.table, {**kept, **wanted.set}))

    def _rejoined(self, changes: list[Change]) -> list[Change]:
        """Without a key, an allowed edit shows as a deletion and a creation."""
        for rule in self._allowed:
            table = self._table(rule.table)
            if rule.kind != "changed" or table.key:
                continue
            arrivals: dict[Hashable, deque[int]] = defaultdict(deque)
            for place, new in enumerate(changes):
                if (new.table, new.kind) == (rule.table, "created"):
                    arrivals[_apart_from(rule.set, table, new.row)].append(place)
            joined = set()
            for place, old in enumerate(changes):
                if (
                    (old.table, old.kind) == (rule.table, "deleted")
                    and self._id(old.table, old.row) not in self._doomed
                    and fits(rule.where, old.row, table)
                    and (twins := arrivals[_apart_from(rule.set, table, old.row)])
                ):
                    twin = twins.popleft()
                    changes[twin] = replace(changes[twin], before=old.row)
                    joined.add(place)
            changes = [change for place, change in enumerate(changes) if place not in joined]
        return changes

    def reasons(self, bound: Bound) -> list[Reason]:
        reasons = [r for row_id in self._edits for r in self._unmet(row_id, bound)]
        due = Counter(self._id(table, row) for table, row in self._removals)
        unexpected = []
        for change in self._touched:
            row_id = self._id(change.table, change.before or {})
            if change.after is None and due[row_id] > 0:
                due[row_id] -= 1
            elif change.after is not None or row_id not in self._edits:
                unexpected.append(change)
        for table, row in self._removals:
            if due[row_id := self._id(table, row)] > 0:
                due[row_id] -= 1
                name = label(self._baseline.schema, table, row)
                message = f"{name} should have been deleted, but is still there."
                reasons.append(Reason("missing", message, table, name))
        missed = {(r.table, r.field) for r in reasons if r.cause == "missing"}
        used: dict[int, set[int]] = {}
        for change in unexpected:
            for reason in self._not_allowed(change, bound, used):
                mistaken = (reason.table, reason.field) in missed
                reasons.append(replace(reason, cause="wrong_record") if mistaken else reason)
        return reasons

    def _unmet(self, row_id: _RowId, bound: Bound) -> Iterator[Reason]:
        table, edit, change = row_id[0], self._edits[row_id], self._ends.get(row_id)
        name = label(self._baseline.schema, table, edit.row)
        if change is not None and change.after is None:
            message = f"{name} should have {show_fields(edit.values, bound)}, but was deleted."
            yield Reason("extra", message, table, name, calls=change.calls)
            return
        end = change.row if change else edit.row
        for column, expected in edit.values.items():
            actual = end.get(column)
            if matches(expected, actual, column_of(self._table(table), column).type, bound):
                continue
            untouched = actual == edit.row.get(column)
            cause: Cause = "missing" if untouched else "wrong_value"
            want, got = show(expected, bound), show(actual)
            message = f"{name}.{column} should be {want}, but is {'still ' * untouched}{got}."
            calls = change.calls_to(column) if change and not untouched else ()
            yield Reason(cause, message, table, name, column, want, got, calls)

    def _not_allowed(
        self, change: Change, bound: Bound, used: dict[int, set[int]]
    ) -> Iterator[Reason]:
        schema, table, before = (
            self._baseline.schema,
            self._table(change.table),
            change.before or {},
        )
        name = label(schema, change.table, before)
        if change.after is None:
            if not self._permits(change, None, bound, used):
                message = f"{describe(change, schema)}, which the task does not allow."
                yield Reason("extra", message, change.table, name, calls=change.calls)
            return
        edit = self._edits.get(self._id(change.table, before))
        for column in changed_columns(table, before, change.after):
            if (edit and column in edit.values) or self._permits(change, column, bound, used):
                continue
            want, got = show(before.get(column)), show(change.after.get(column))
            message = f"{name}.{column} should have stayed {want}, but is {got}."
            calls = change.calls_to(column)
            yield Reason("extra", message, change.table, name, column, want, got, calls)

    def _permits(
        self, change: Change, column: str | None, bound: Bound, used: dict[int, set[int]]
    ) -> bool:
        for number, rule in enumerate(self._allowed):
            if self._covers(rule, change, column, bound):
                rows = used.setdefault(number, set())
                if rule.at_most is None or id(change) in rows or len(rows) < rule.at_most:
                    rows.add(id(change))
                    return True
        return False

    def _covers(self, rule: Allowed, change: Change, column: str | None, bound: Bound) -> bool:
        table = self._table(change.table)
        return (
            (rule.table, rule.kind) == (change.table, change.kind)
            and fits(rule.where, change.before or {}, table)
            and (
                column is None
                or (
                    column in rule.set and fits(_only(rule.set, [column]), change.row, table, bound)
                )
            )
        )


def _apart_from(free: Fields, table: Table, row: Row) -> Hashable:
    """A key that two rows share if they differ only in these columns and in ignored ones."""
    return frozenset(
        (name, canonical(value, column.type))
        for name, value in row.items()
        if name not in free and value is not None and not (column := column_of(table, name)).ignored
    )


def _only(fields: Fields, names: Sequence[str]) -> Fields:
    return {name: fields[name] for name in names if name in fields}
