"""What a backend holds, and how it changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from doneness.core.messages import Json

Row: TypeAlias = Mapping[str, Json]
"""Values are plain JSON: decimals, dates and instants as text, blobs as hex, JSON parsed or not."""

Records: TypeAlias = Mapping[str, Sequence[Row]]

ColumnType: TypeAlias = Literal[
    "any", "text", "number", "money", "boolean", "date", "instant", "json", "unordered", "blob"
]
ChangeKind: TypeAlias = Literal["created", "changed", "deleted"]


@dataclass(frozen=True, slots=True)
class Column:
    type: ColumnType = "any"
    """Decides how values compare. `unordered` is a JSON list whose order means nothing."""
    default: Json = None
    computed: bool = False
    """The default is an expression, such as the clock, so `default` says nothing."""
    generated: bool = False
    """The backend picks the value, so a created row may have any unless the target names one."""
    references: str | None = None
    """`table.column` whose values this column holds, whole or quoted in text."""
    ignored: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    columns: Mapping[str, Column]
    key: tuple[str, ...] = ()
    """Empty for a table without a key, whose rows are only ever created or deleted."""
    effect: bool = False
    """Rows are side effects (mail, hand-offs, payouts): once made, they cannot be taken back."""
    ignored: bool = False


Schema: TypeAlias = Mapping[str, Table]


@dataclass(frozen=True, slots=True)
class Baseline:
    """The schema and starting records of one task."""

    schema: Schema
    records: Records


@dataclass(frozen=True, slots=True)
class Change:
    """One row that differs from the start. Both sides are whole rows, with nothing filtered."""

    table: str
    before: Row | None
    after: Row | None
    calls: tuple[str, ...] = ()
    """Ids of the calls that touched the row, where the world can tell."""
    field_calls: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where several calls touched the row: by field, those that changed it. Older runs lack it."""

    def calls_to(self, name: str) -> tuple[str, ...]:
        """The calls that changed this field, or all of the row's where that is not known."""
        return tuple(self.field_calls.get(name, self.calls))

    @property
    def kind(self) -> ChangeKind:
        if self.before is None:
            return "created"
        return "deleted" if self.after is None else "changed"

    @property
    def row(self) -> Row:
        """The row as it was last seen."""
        return self.after if self.after is not None else self.before or {}
