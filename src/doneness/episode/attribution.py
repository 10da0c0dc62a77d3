"""Which calls touched which rows."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from doneness.core.records import Change, Row, Schema
from doneness.state import key_of, table_of


class Attribution:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._seen: dict[Hashable, list[Row | None]] = {}
        self._calls: dict[Hashable, list[str]] = defaultdict(list)

    def _id(self, change: Change) -> Hashable:
        return change.table, key_of(table_of(self._schema, change.table), change.row)

    def note(self, call_id: str, changes: Sequence[Change]) -> None:
        """Credit the call with each row that differs from the last look."""
        now: dict[Hashable, list[Row | None]] = defaultdict(list)
        for change in changes:
            now[self._id(change)].append(change.after)
        for row_id, rows in now.items():
            if self._seen.get(row_id) != rows:
                self._calls[row_id].append(call_id)
        self._seen = now

    def linked(self, changes: Sequence[Change]) -> tuple[Change, ...]:
        return tuple(
            replace(change, calls=change.calls or tuple(self._calls.get(self._id(change), ())))
            for change in changes
        )
