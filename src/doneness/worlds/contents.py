"""A database's rows as its driver returns them, and the changes between two such readings."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import Any

from doneness.core.records import Change, Column, Row, Schema, Table
from doneness.state import diff

STRUCTURE = "_schema"
"""The table whose rows stand for tables, views, indexes and triggers, so that DDL is graded too."""
STRUCTURE_TABLE = Table(
    {"kind": Column("text"), "name": Column("text"), "definition": Column("text")},
    key=("kind", "name"),
)


@dataclass(frozen=True)
class Stored:
    """One table. Raw rows compare quickly, so only those that differ are ever decoded."""

    table: Table
    raw: Sequence[Hashable]
    decode: Callable[[Sequence[Any]], list[Row]]
    mark: Hashable = None
    """The same for as long as nothing is written, where the database can tell."""

    @cached_property
    def rows(self) -> list[Row]:
        return self.decode(self.raw)

    def sharing(self, other: "Stored | None") -> "Stored":
        """The same table, with another's objects for equal rows: tasks share the seed's memory."""
        if other is None or other.table != self.table:
            return self
        if other.raw == self.raw and other.mark == self.mark:
            return other
        known = {raw: (raw, row) for raw, row in zip(other.raw, other.rows, strict=True)}
        pairs = [known.get(raw) or (raw, self.decode([raw])[0]) for raw in self.raw]
        shared = Stored(self.table, [raw for raw, _ in pairs], self.decode, self.mark)
        vars(shared)["rows"] = [row for _, row in pairs]
        return shared


@dataclass(frozen=True)
class Contents:
    tables: Mapping[str, Stored]
    structure: Sequence[Row] = ()
    mark: Hashable = None
    details: Any = field(default=None, repr=False)
    """What the engine keeps for its next reading."""


def changes_between(schema: Schema, start: Contents, now: Contents) -> list[Change]:
    before, after = {STRUCTURE: start.structure}, {STRUCTURE: now.structure}
    for name in dict.fromkeys([*start.tables, *now.tables]):
        old, new = start.tables.get(name), now.tables.get(name)
        if old is new:
            continue
        if old is None or new is None or list(old.table.columns) != list(new.table.columns):
            before[name], after[name] = old.rows if old else [], new.rows if new else []
        elif old.raw != new.raw:
            moved = [pair for pair in zip_longest(old.raw, new.raw) if pair[0] != pair[1]]
            gone = Counter(raw for raw, _ in moved if raw is not None)
            come = Counter(raw for _, raw in moved if raw is not None)
            before[name] = old.decode(list((gone - come).elements()))
            after[name] = new.decode(list((come - gone).elements()))
    return diff(schema, before, after)
