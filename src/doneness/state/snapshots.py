"""Diff two snapshots of the records."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import zip_longest

from doneness.core.records import Change, Records, Row, Schema, Table
from doneness.state.values import canonical, column_of, same

_UNKNOWN = Table({})


def table_of(schema: Schema, name: str) -> Table:
    """Return a table's schema. One created during the attempt has no key and no types."""
    return schema.get(name, _UNKNOWN)


def key_of(table: Table, row: Row) -> Hashable:
    """Return a row's identity: its key, or the whole row if the table has none."""
    if not table.key:
        return canonical(row)
    values = (row.get(name) for name in table.key)
    return tuple(v if isinstance(v, str | int) else canonical(v) for v in values)


def diff(schema: Schema, before: Records, after: Records) -> list[Change]:
    """List every row that differs, ignored columns included. Row order does not matter."""
    changes: list[Change] = []
    for name in dict.fromkeys([*before, *after]):
        old, new = before.get(name, ()), after.get(name, ())
        if old != new:
            changes += _diff_table(name, table_of(schema, name), old, new)
    return changes


def _diff_table(name: str, table: Table, old: Sequence[Row], new: Sequence[Row]) -> list[Change]:
    gone: dict[Hashable, list[Row]] = defaultdict(list)
    come: dict[Hashable, list[Row]] = defaultdict(list)
    moved = [(left, right) for left, right in zip_longest(old, new) if left != right]
    for left, _ in moved:
        if left is not None:
            gone[key_of(table, left)].append(left)
    for _, right in moved:
        if right is None:
            continue
        key = key_of(table, right)
        if right in gone.get(key, ()):
            gone[key].remove(right)
        else:
            come[key].append(right)
    return [
        Change(name, before, after)
        for key in dict.fromkeys([*gone, *come])
        for before, after in zip_longest(gone.get(key, ()), come.get(key, ()))
    ]


def changed_columns(table: Table, before: Row, after: Row) -> list[str]:
    """List the columns whose value differs by its type, except ignored ones."""
    return [
        name
        for name in dict.fromkeys([*before, *after])
        if not (column := column_of(table, name)).ignored
        and not same(before.get(name), after.get(name), column.type)
    ]


def significant(schema: Schema, changes: Iterable[Change]) -> list[Change]:
    """Drop the changes that touch only ignored tables and columns."""
    kept: list[Change] = []
    # Without a key, an edit shows as a deletion and a creation, which may cancel out.
    unpaired: dict[Hashable, list[Change]] = defaultdict(list)
    for change in changes:
        table = table_of(schema, change.table)
        if table.ignored:
            continue
        if change.before is not None and change.after is not None:
            if changed_columns(table, change.before, change.after):
                kept.append(change)
        elif table.key:
            kept.append(change)
        else:
            twins = unpaired[change.table, _meaning(table, change.row)]
            if twins and twins[-1].kind != change.kind:
                twins.pop()
            else:
                twins.append(change)
    return kept + [change for twins in unpaired.values() for change in twins]


def _meaning(table: Table, row: Row) -> Hashable:
    return frozenset(
        (name, canonical(value, column.type))
        for name, value in row.items()
        if not (column := column_of(table, name)).ignored
    )
