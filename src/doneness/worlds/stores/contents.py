"""What a database holds at one moment, and the changes between two such readings."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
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
class TableRows:
    """A table, in chunks of a few hundred rows.

    A later reading shares the chunks that nothing was written to, which saves time and memory.
    """

    table: Table
    chunks: Mapping[Hashable, Sequence[Row]]
    versions: Mapping[Hashable, Hashable] = field(default_factory=dict)
    """For each chunk, a value that any write to it changes, if the engine has one."""

    @cached_property
    def rows(self) -> list[Row]:
        return [row for chunk in self.chunks.values() for row in chunk]

    def rows_not_shared_with(self, other: "TableRows | None") -> list[Row]:
        shared = other.chunks if other is not None else {}
        own = (chunk for key, chunk in self.chunks.items() if shared.get(key) is not chunk)
        return [row for chunk in own for row in chunk]


@dataclass(frozen=True)
class Contents:
    name: str
    """The database that was read."""
    tables: Mapping[str, TableRows]
    structure: Sequence[Row]
    details: Any = field(default=None, repr=False)
    """What the engine keeps for its next reading."""


def changes_between(schema: Schema, start: Contents, now: Contents) -> list[Change]:
    before, after = {STRUCTURE: start.structure}, {STRUCTURE: now.structure}
    for name in dict.fromkeys([*start.tables, *now.tables]):
        old, new = start.tables.get(name), now.tables.get(name)
        if old is not new:
            before[name] = old.rows_not_shared_with(new) if old else []
            after[name] = new.rows_not_shared_with(old) if new else []
    return diff(schema, before, after)
