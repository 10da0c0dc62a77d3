"""Detect SQLite's reuse of a deleted row's id, which makes a new row look like an edit."""

from collections.abc import Sequence
from dataclasses import replace

from doneness.core.records import Change, Row, Schema
from doneness.state.snapshots import key_of, table_of
from doneness.state.values import column_of


def with_reused_ids(
    schema: Schema, changes: Sequence[Change], gone: Sequence[tuple[str, Row]]
) -> list[Change]:
    """Return the changes, with each row that reused the id of one in `gone` as a new row.

    A row that points to a reused id may have come back exactly as it was, and is new as well.
    """
    if not gone:
        return list(changes)
    ends = {
        (change.table, key_of(table_of(schema, change.table), change.before)): change
        for change in changes
        if change.before is not None
    }
    reused: set[tuple[str | None, str]] = set()
    halves: dict[int, list[Change]] = {}
    unseen: list[Change] = []
    waiting, known = list(gone), -1
    while known != len(reused):
        known, rows, waiting = len(reused), waiting, []
        for name, row in rows:
            table = table_of(schema, name)
            end = ends.get((name, key_of(table, row)))
            if end is not None and end.after is None:
                continue
            own = end is not None and any(column_of(table, c).generated for c in table.key)
            links = ((column_of(table, c).references, str(value)) for c, value in row.items())
            if own or not reused.isdisjoint(links):
                if end is None:
                    unseen += [Change(name, row, None), Change(name, None, row)]
                else:
                    halves[id(end)] = [replace(end, after=None), replace(end, before=None)]
                reused.update((f"{name}.{c}", str(row.get(c))) for c in table.key)
            else:
                waiting.append((name, row))
    return [half for change in changes for half in halves.get(id(change), [change])] + unseen
