"""Derive targets from the changes that a solution made."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from doneness.core.messages import Json
from doneness.core.records import Baseline, Change, Row, Schema
from doneness.core.target import Changed, Created, Deleted, Expected, Joined, Outcome, Ref
from doneness.state.comparison import OutcomeComparison, references_in
from doneness.state.snapshots import changed_columns, significant, table_of
from doneness.state.values import as_document, column_of


def outcome_of(
    changes: Sequence[Change], baseline: Baseline, supplied: Collection[tuple[str, Json]] = ()
) -> Outcome:
    """Derive the outcome of these changes. Generated ids become wildcards or references.

    `supplied` holds the (table, value) of keys that the caller chose, which stay pinned.
    """
    schema = baseline.schema
    changes = significant(schema, changes)
    new = _NewIds(schema, [c for c in changes if c.before is None], {}, supplied)
    changed, deleted = [], []
    for change in changes:
        if change.before is None:
            continue
        table = table_of(schema, change.table)
        where = {name: change.before.get(name) for name in table.key or change.before}
        if change.after is None:
            deleted.append(Deleted(change.table, where))
        else:
            edited = changed_columns(table, change.before, change.after)
            values = {name: change.after.get(name) for name in edited}
            changed.append(Changed(change.table, where, new.followed(change.table, values)))
    created = [Created(c.table, new.checked(c), new.name(c)) for c in new.rows]
    return _without_idle_names(Outcome(tuple(changed), tuple(created), tuple(deleted)), ())


def completed(
    outcome: Outcome,
    changes: Sequence[Change],
    baseline: Baseline,
    supplied: Collection[tuple[str, Json]] = (),
) -> Outcome:
    """Fill in the columns that the outcome omits from new rows, from a solution's changes.

    A new row that the solution does not make stays as it is written.
    """
    comparison = OutcomeComparison(outcome, baseline, changes, partial=True)
    made = comparison.rows(comparison.best_pins())
    pairs = [(wanted, made.get(slot)) for slot, wanted in enumerate(outcome.created)]
    names = {id(change): wanted.name for wanted, change in pairs if change and wanted.name}
    new = _NewIds(baseline.schema, [change for _, change in pairs if change], names, supplied)
    created = tuple(
        Created(wanted.table, new.checked(change) | {**wanted.values}, new.name(change))
        if change
        else wanted
        for wanted, change in pairs
    )
    return _without_idle_names(replace(outcome, created=created), names.values())


def _without_idle_names(outcome: Outcome, keep: Collection[str]) -> Outcome:
    used = {reference.name for reference in references_in(outcome)} | {*keep}
    created = (c if c.name in used else replace(c, name=None) for c in outcome.created)
    return replace(outcome, created=tuple(created))


class _NewIds:
    """Turns values that hold a new row's generated id into references to that row."""

    def __init__(
        self,
        schema: Schema,
        rows: Sequence[Change],
        names: Mapping[int, str],
        supplied: Collection[tuple[str, Json]],
    ) -> None:
        self._schema, self.rows, self._supplied = schema, rows, supplied
        self._names = dict(names)
        self._ids: dict[str, dict[str, Ref]] = {}
        taken, numbers = set(names.values()), Counter[str]()
        for change in rows:
            while id(change) not in self._names:
                numbers[change.table] += 1
                if (name := f"{change.table}_{numbers[change.table]}") not in taken:
                    self._names[id(change)] = name
                    taken.add(name)
            key = table_of(schema, change.table).key
            for column, value in change.row.items():
                if self._free(change.table, column, value):
                    reference = Ref(self.name(change), None if key == (column,) else column)
                    self._ids.setdefault(f"{change.table}.{column}", {})[str(value)] = reference

    def name(self, change: Change) -> str:
        return self._names[id(change)]

    def _free(self, table: str, column: str, value: Json) -> bool:
        generated = column_of(table_of(self._schema, table), column).generated
        return generated and (table, value) not in self._supplied

    def checked(self, change: Change) -> dict[str, Expected]:
        table = table_of(self._schema, change.table)
        values = {
            name: value
            for name, value in change.row.items()
            if not column_of(table, name).ignored
            and (column_of(table, name).references or not self._free(change.table, name, value))
        }
        return self.followed(change.table, values)

    def followed(self, table: str, values: Row) -> dict[str, Expected]:
        shape = table_of(self._schema, table)
        followed = {}
        for name, value in values.items():
            column = column_of(shape, name)
            if column.type in ("json", "unordered"):
                value = as_document(value)
            if ids := self._ids.get(column.references or ""):
                value = _with_references(value, ids)
            elif name.endswith("_id") and not column.references:
                # Many applications declare no foreign keys, and only name the column so.
                named = (self._ids.get(f"{name[:-3]}{end}.id", {}) for end in ("", "s", "es"))
                value = next((ids[str(value)] for ids in named if str(value) in ids), value)
            followed[name] = value
        return followed


def _with_references(value: Json, ids: Mapping[str, Ref]) -> Expected:
    if isinstance(value, list):
        return [_with_references(item, ids) for item in value]
    if isinstance(value, Mapping):
        return {key: _with_references(item, ids) for key, item in value.items()}
    if value is not None and str(value) in ids:
        return ids[str(value)]
    if not isinstance(value, str):
        return value
    quoted = "|".join(map(re.escape, sorted((i for i in ids if i in value), key=len, reverse=True)))
    if not quoted:
        return value
    # The 7 of "1,7" is part of a number, but the second id of "T-1,T-7" is not.
    parts = re.split(rf"(?<!\w)(?:(?<!\d[.,])|(?!\d))({quoted})(?!\w|[.,]\d)", value)
    if len(parts) == 1:
        return value
    return Joined(tuple(ids[p] if place % 2 else p for place, p in enumerate(parts) if p))
