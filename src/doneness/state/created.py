"""Check new rows, by bipartite matching with the rows that a target expects."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from doneness.core.attempt import Cause, Reason
from doneness.core.errors import HarnessError
from doneness.core.records import Change, Row, Schema, Table
from doneness.core.target import Allowed, Created, Fields
from doneness.state.index import RowIndex, signature
from doneness.state.matching import Bound, fits, matches
from doneness.state.pairing import pair, place
from doneness.state.snapshots import table_of
from doneness.state.values import column_of
from doneness.state.wording import describe, label, show, show_fields

_MOST_NEAR_MISSES = 40


def with_defaults(wanted: Created, table: Table) -> Fields:
    """Return the expected value of every checked column, with defaults for omitted ones."""
    values = dict(wanted.values)
    for name, column in table.columns.items():
        if name in values or column.ignored or column.generated:
            continue
        if column.computed:
            raise HarnessError(
                f"the target does not say what {wanted.table}.{name} must hold in a new row, "
                "and the database computes its default"
            )
        values[name] = column.default
    return values


@dataclass(frozen=True)
class NewRows:
    schema: Schema
    wanted: Sequence[Created]
    allowed: Sequence[Allowed]
    rows: Sequence[Change]
    partial: bool = False
    """Columns that the target leaves out are not checked."""

    @cached_property
    def indexes(self) -> Mapping[str, RowIndex]:
        tables: dict[str, dict[int, Row]] = {}
        for number, change in enumerate(self.rows):
            tables.setdefault(change.table, {})[number] = change.row
        return {name: RowIndex(table_of(self.schema, name), rows) for name, rows in tables.items()}

    def fitting(self, bound: Bound) -> Sequence[Sequence[int]]:
        """The rows that fit each expected row. Expected rows that are alike share one list."""
        alike: dict[Hashable, list[int]] = {}
        found = []
        for wanted in self.wanted:
            key = (wanted.table, signature(wanted.values, bound))
            if key not in alike:
                index = self.indexes.get(wanted.table)
                near = index.candidates(wanted.values, bound) if index else ()
                alike[key] = [number for number in near if not self.off(wanted, number, bound)]
            found.append(alike[key])
        return found

    def assign(self, pinned: Mapping[int, int | None], bound: Bound) -> dict[int, int]:
        """Map row numbers to slots. Slots after the expected rows are limited allowances.

        `pinned` fixes the row of some wanted ones, fitting or not; None means they have none.
        """
        return self._assign(pinned, bound, self.fitting(bound))

    def _assign(
        self, pinned: Mapping[int, int | None], bound: Bound, fits_slot: Sequence[Sequence[int]]
    ) -> dict[int, int]:
        taken = set(pinned.values())
        free = [number for number in range(len(self.rows)) if number not in taken]
        lists = {id(rows): rows for rows in fits_slot}
        left = {name: [n for n in rows if n not in taken] for name, rows in lists.items()}
        options = [[] if slot in pinned else left[id(rows)] for slot, rows in enumerate(fits_slot)]
        slot_of = pair(options)
        spare: set[int] = set()
        for rule in self.allowed:
            fitting = [number for number in free if self._permits(rule, number, bound)]
            if rule.at_most is None:
                spare.update(fitting)
            else:
                options += [fitting] * min(rule.at_most, len(fitting))
        slot_of = place([n for n in free if n not in spare], options, slot_of, spare)
        for number in spare:
            slot_of.setdefault(number, len(options))
        return slot_of | {row: slot for slot, row in pinned.items() if row is not None}

    def reasons(self, pinned: Mapping[int, int | None], bound: Bound) -> list[Reason]:
        fitting = self.fitting(bound)
        slot_of = self._assign(pinned, bound, fitting)
        row_of = {slot: row for row, slot in slot_of.items()}
        strays = dict.fromkeys(n for n in range(len(self.rows)) if n not in slot_of)
        empty = [s for s in range(len(self.wanted)) if s not in row_of and s not in pinned]
        for _, slot, number in sorted(self._near_misses(empty, list(strays), bound)):
            if slot not in row_of and number in strays:
                row_of[slot] = number
                del strays[number]
        reasons: list[Reason] = []
        for slot, wanted in enumerate(self.wanted):
            if slot in row_of:
                reasons += self._wrong_values(wanted, row_of[slot], bound)
                continue
            values = show_fields(wanted.values, bound)
            message = f"A new row in {wanted.table} is missing" + (
                f": {values}." if values else "."
            )
            reasons.append(Reason("missing", message, wanted.table, expected=values))
        twins = _twins(row_of, fitting) if strays else {}
        for number in strays:
            change = self.rows[number]
            message = f"{describe(change, self.schema)}, which the task does not allow."
            if number in twins:
                original = label(self.schema, change.table, self.rows[twins[number]].row)
                message += f" It repeats {original}."
            name = label(self.schema, change.table, change.row)
            reasons.append(Reason("extra", message, change.table, name, calls=change.calls))
        return reasons

    def _near_misses(
        self, slots: Sequence[int], strays: Sequence[int], bound: Bound
    ) -> Iterator[tuple[int, int, int]]:
        """How far each stray row is from each empty slot. Of many, only those in like places."""
        for table in self.indexes:
            rows = [number for number in strays if self.rows[number].table == table]
            empty = [slot for slot in slots if self.wanted[slot].table == table]
            few = min(len(rows), len(empty)) <= _MOST_NEAR_MISSES
            for position, slot in enumerate(empty):
                for number in rows if few else rows[max(position - 2, 0) : position + 3]:
                    yield len(self.off(self.wanted[slot], number, bound)), slot, number

    def off(self, wanted: Created, number: int, bound: Bound) -> Fields:
        """Return the expected fields that this row does not match."""
        table, row = table_of(self.schema, wanted.table), self.rows[number].row
        values = wanted.values
        if not self.partial:
            values = dict.fromkeys(row.keys() - table.columns.keys()) | {
                **with_defaults(wanted, table)
            }
        return {
            name: expected
            for name, expected in values.items()
            if not matches(expected, row.get(name), column_of(table, name).type, bound)
        }

    def _permits(self, rule: Allowed, number: int, bound: Bound) -> bool:
        change = self.rows[number]
        return (rule.table, rule.kind) == (change.table, "created") and fits(
            {**rule.where, **rule.set}, change.row, table_of(self.schema, rule.table), bound
        )

    def _wrong_values(self, wanted: Created, number: int, bound: Bound) -> Iterator[Reason]:
        change, table = self.rows[number], table_of(self.schema, wanted.table)
        name = label(self.schema, change.table, change.row)
        for column, expected in self.off(wanted, number, bound).items():
            want, got = show(expected, bound), show(change.row.get(column))
            linked = column_of(table, column).references and change.row.get(column) is not None
            cause: Cause = "wrong_record" if linked else "wrong_value"
            message = f"New {name}.{column} should be {want}, but is {got}."
            calls = change.calls_to(column)
            yield Reason(cause, message, change.table, name, column, want, got, calls)


def _twins(row_of: Mapping[int, int], fitting: Sequence[Sequence[int]]) -> dict[int, int]:
    """For each row, the row that fills the first slot which it fits too."""
    twins: dict[int, int] = {}
    seen = set()
    for slot, twin in row_of.items():
        if slot < len(fitting) and id(fitting[slot]) not in seen:
            seen.add(id(fitting[slot]))
            for number in fitting[slot]:
                twins.setdefault(number, twin)
    return twins
