"""Check new rows, by bipartite matching with the rows that a target expects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from doneness.core.attempt import Cause, Reason
from doneness.core.errors import HarnessError
from doneness.core.records import Change, Schema, Table
from doneness.core.target import Allowed, Created, Fields
from doneness.state.matching import Bound, fits, matches
from doneness.state.pairing import pair, place
from doneness.state.snapshots import table_of
from doneness.state.values import column_of
from doneness.state.wording import describe, label, show, show_fields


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


@dataclass(frozen=True, slots=True)
class NewRows:
    schema: Schema
    wanted: Sequence[Created]
    allowed: Sequence[Allowed]
    rows: Sequence[Change]
    partial: bool = False
    """Columns that the target leaves out are not checked."""

    def assign(self, pinned: Mapping[int, int | None], bound: Bound) -> dict[int, int]:
        """Map row numbers to slots. Slots after the expected rows are limited allowances.

        `pinned` fixes the row of some wanted ones, fitting or not; None means they have none.
        """
        free = [number for number in range(len(self.rows)) if number not in pinned.values()]
        options = [
            []
            if slot in pinned
            else [n for n in free if self.rows[n].table == w.table and not self.off(w, n, bound)]
            for slot, w in enumerate(self.wanted)
        ]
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
        slot_of = self.assign(pinned, bound)
        row_of = {slot: row for row, slot in slot_of.items()}
        strays = [number for number in range(len(self.rows)) if number not in slot_of]
        near_misses = sorted(
            (len(self.off(wanted, number, bound)), slot, number)
            for slot, wanted in enumerate(self.wanted)
            if slot not in row_of and slot not in pinned
            for number in strays
            if self.rows[number].table == wanted.table
        )
        for _, slot, number in near_misses:
            if slot not in row_of and number in strays:
                row_of[slot] = number
                strays.remove(number)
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
        for number in strays:
            change = self.rows[number]
            message = f"{describe(change, self.schema)}, which the task does not allow."
            for slot, twin in row_of.items():
                if self._repeats(number, slot, bound):
                    original = label(self.schema, change.table, self.rows[twin].row)
                    message += f" It repeats {original}."
                    break
            name = label(self.schema, change.table, change.row)
            reasons.append(Reason("extra", message, change.table, name, calls=change.calls))
        return reasons

    def _repeats(self, number: int, slot: int, bound: Bound) -> bool:
        return (
            slot < len(self.wanted)
            and self.wanted[slot].table == self.rows[number].table
            and not self.off(self.wanted[slot], number, bound)
        )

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
            yield Reason(cause, message, change.table, name, column, want, got, change.calls)
