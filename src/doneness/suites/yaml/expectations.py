"""The `expect` and `allowed` sections of a task file, and the outcomes that they describe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BeforeValidator, Field

from doneness.core.names import unknown
from doneness.core.records import Baseline, ChangeKind, Schema
from doneness.core.target import Allowed, Changed, Created, Deleted, Fields, Outcome, Target
from doneness.state import problems
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.matchers import Expectation, Filter, Section, listed
from doneness.suites.yaml.typed_values import for_row

NAME = "$name"
"""In a created row, the key under which it gets a name for `!ref`."""

Item: TypeAlias = Changed | Created | Deleted | Allowed
_T = TypeVar("_T")
_ByTable: TypeAlias = dict[str, Annotated[list[_T], BeforeValidator(listed)]]


class DeletedEntry(Section):
    where: dict[str, Filter] = Field(description="Selects starting rows.")


class ChangedEntry(DeletedEntry):
    set: dict[str, Expectation] = Field(description="What they must hold at the end.")


class AllowedRows(Section):
    where: dict[str, Expectation] = Field({}, description="Selects the rows; by default all.")
    at_most: int | None = Field(None, ge=1, description="How many rows; by default any number.")


class AllowedDeletion(AllowedRows):
    where: dict[str, Filter] = Field({}, description="Selects starting rows; by default all.")


class AllowedChange(AllowedDeletion):
    set: dict[str, Expectation] = Field(
        min_length=1, description="The columns that may change, and to what."
    )


class Allowances(Section):
    """Changes that may or may not happen, by table."""

    changed: _ByTable[AllowedChange] = Field(default={})
    created: _ByTable[AllowedRows] = Field(default={})
    deleted: _ByTable[AllowedDeletion] = Field(default={})


class OutcomeSection(Section):
    """One acceptable end state, by table."""

    changed: _ByTable[ChangedEntry] = Field({}, description="Starting rows that must change.")
    created: _ByTable[dict[str, Expectation]] = Field(
        {},
        description="New rows. A column left out must have the solution's value, else its "
        "default. $name names a row for !ref.",
    )
    deleted: _ByTable[DeletedEntry] = Field({}, description="Starting rows that must go.")
    effects: _ByTable[dict[str, Expectation]] = Field(
        {}, description="Side effects such as mail, written like new rows."
    )
    allowed: Allowances = Field(Allowances(), description="Harmless changes, in this outcome.")


def _alternatives(value: Any) -> Any:
    if value == []:
        raise ValueError("this lists no outcome; if nothing may change, write expect: {}")
    return [{} if outcome == "nothing" else outcome for outcome in listed(value)]


_Written: TypeAlias = OutcomeSection | Literal["nothing"]
Outcomes: TypeAlias = Annotated[
    list[OutcomeSection],
    BeforeValidator(_alternatives, json_schema_input_type=_Written | list[_Written]),
]


@dataclass(frozen=True, slots=True)
class Entry:
    """One part of an outcome, and where it is written."""

    item: Item
    source: Document


def entries_of(section: OutcomeSection, source: Document, schema: Schema) -> Iterator[Entry]:
    for table, entry, at in _each(section.changed, source.at("changed")):
        where = for_row(entry.where, table, schema, at.at("where"))
        yield Entry(Changed(table, where, for_row(entry.set, table, schema, at.at("set"))), at)
    for key, tables in (("created", section.created), ("effects", section.effects)):
        for table, row, at in _each(tables, source.at(key)):
            if key == "effects" and not (table in schema and schema[table].effect):
                cause = unknown("side effect", table, [t for t in schema if schema[t].effect])
                raise at.error(f"{cause} (world.capture and world.effects declare them)")
            values = for_row({k: v for k, v in row.items() if k != NAME}, table, schema, at)
            yield Entry(Created(table, values, str(row[NAME]) if NAME in row else None), at)
    for table, entry, at in _each(section.deleted, source.at("deleted")):
        yield Entry(Deleted(table, for_row(entry.where, table, schema, at.at("where"))), at)
    yield from allowances_of(section.allowed, source.at("allowed"), schema)


def allowances_of(section: Allowances, source: Document, schema: Schema) -> Iterator[Entry]:
    kinds: tuple[ChangeKind, ...] = ("changed", "created", "deleted")
    for kind in kinds:
        for table, entry, at in _each(getattr(section, kind), source.at(kind)):
            where = for_row(entry.where, table, schema, at.at("where"))
            values: Fields = for_row(getattr(entry, "set", {}), table, schema, at.at("set"))
            yield Entry(Allowed(table, kind, where, values, entry.at_most), at)


def _each(tables: Mapping[str, list[Any]], source: Document) -> Iterator[tuple[str, Any, Document]]:
    for table, entries in tables.items():
        for number, entry in enumerate(entries):
            yield table, entry, source.at(table, number)


def outcome_from(items: Sequence[Item]) -> Outcome:
    return Outcome(
        tuple(item for item in items if isinstance(item, Changed)),
        tuple(item for item in items if isinstance(item, Created)),
        tuple(item for item in items if isinstance(item, Deleted)),
        tuple(item for item in items if isinstance(item, Allowed)),
    )


def refuse_problems(
    outcome: Outcome, entries: Sequence[Entry], baseline: Baseline, source: Document
) -> None:
    """Raise the first thing that keeps the outcome from being checked, at the entry behind it."""
    for problem in problems(Target((outcome,)), baseline):
        for entry in entries:
            if problem in problems(Target((outcome_from([entry.item]),)), baseline):
                raise entry.source.error(problem)
        raise source.error(problem)
