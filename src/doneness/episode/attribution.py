"""Which calls touched which rows, what changed outside any call, and what was undone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from doneness.core.records import Change, Schema
from doneness.state import changed_columns, key_of, significant, table_of


class Attribution:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._seen: dict[Hashable, list[Change]] = {}
        self._steps: dict[Hashable, list[Change]] = defaultdict(list)
        """Each row as each call found it and left it."""
        self._states: list[tuple[Hashable, Change]] = []

    def _id(self, change: Change) -> Hashable:
        return change.table, key_of(table_of(self._schema, change.table), change.row)

    def _by_row(self, changes: Sequence[Change]) -> dict[Hashable, list[Change]]:
        rows: dict[Hashable, list[Change]] = defaultdict(list)
        for change in changes:
            rows[self._id(change)].append(change)
        return rows

    def note(self, call_id: str, changes: Sequence[Change]) -> None:
        """Credit the call with each row that differs from the last look."""
        now = self._by_row(changes)
        for row_id, rows in now.items():
            if (seen := self._seen.get(row_id)) != rows:
                state = replace(rows[-1], calls=(call_id,))
                self._states.append((row_id, state))
                self._steps[row_id].append(replace(state, before=seen[-1].after) if seen else state)
        self._seen = now

    def outside_calls(self, changes: Sequence[Change]) -> list[Change]:
        """The graded rows that differ from what the last call left."""
        last = [change for rows in self._seen.values() for change in rows]
        if last == list(changes):
            return []
        before, now = (self._by_row(significant(self._schema, each)) for each in (last, changes))
        return [
            (now.get(row_id) or before[row_id])[0]
            for row_id in {**before, **now}
            if not self._alike(before.get(row_id, []), now.get(row_id, []))
        ]

    def _alike(self, before: Sequence[Change], now: Sequence[Change]) -> bool:
        steps = [Change(a.table, a.after, b.after) for a, b in zip(before, now, strict=False)]
        moved = significant(self._schema, [step for step in steps if step.before != step.after])
        return len(before) == len(now) and not moved

    def linked(self, changes: Sequence[Change]) -> tuple[Change, ...]:
        return tuple(change if change.calls else self._linked(change) for change in changes)

    def _linked(self, change: Change) -> Change:
        steps = self._steps.get(self._id(change), [])
        by_field: dict[str, list[str]] = {}
        for step in steps if len(steps) > 1 else ():
            for name in {**(step.before or {}), **(step.after or {})}:
                if not (step.before and step.after) or step.before.get(name) != step.after.get(
                    name
                ):
                    by_field.setdefault(name, []).extend(step.calls)
        return replace(change, calls=tuple(step.calls[0] for step in steps), field_calls=by_field)

    def undone(self, changes: Sequence[Change]) -> Iterator[Change]:
        """What calls did that is gone at the end, reduced to the fields that were put back."""
        final = self._by_row(changes)
        for row_id, state in self._states:
            last = final[row_id][-1] if row_id in final else None
            if state.before is None or state.after is None:
                if last is None or last.kind != state.kind:
                    yield state
            elif (end := last.after if last else state.before) is not None:
                table = table_of(self._schema, state.table)
                later = [n for n in {**state.after, **end} if state.after.get(n) != end.get(n)]
                was, then, now = (
                    {name: row.get(name) for name in later}
                    for row in (state.before, state.after, end)
                )
                kept, moved = changed_columns(table, was, now), changed_columns(table, was, then)
                if back := {name: state.after.get(name) for name in moved if name not in kept}:
                    yield replace(state, after={**state.before, **back})
