"""Validate a target when its task loads, before any model is called."""

import re
from collections import Counter
from collections.abc import Iterator

from doneness.core.names import unknown
from doneness.core.records import Baseline, ColumnType, Table
from doneness.core.target import Between, Expected, Fields, OneOf, Outcome, Pattern, Target
from doneness.state.comparison import references_in
from doneness.state.index import StartingRows
from doneness.state.matching import parts_of
from doneness.state.values import as_instant, as_number
from doneness.state.wording import show, show_fields


def problems(target: Target, baseline: Baseline) -> list[str]:
    if not target.outcomes:
        return ["the target lists no outcome"]
    found = (problem for outcome in target.outcomes for problem in _in_outcome(outcome, baseline))
    return list(dict.fromkeys(found))


def _in_outcome(outcome: Outcome, baseline: Baseline) -> Iterator[str]:
    schema = baseline.schema
    uses: list[tuple[str, Fields]] = [
        *((c.table, part) for c in outcome.changed for part in (c.where, c.set)),
        *((c.table, c.values) for c in outcome.created),
        *((d.table, d.where) for d in outcome.deleted),
        *((a.table, part) for a in outcome.allowed for part in (a.where, a.set)),
    ]
    broken = [problem for table, fields in uses for problem in _in_fields(baseline, table, fields)]
    yield from broken
    if broken:
        return
    starting = StartingRows(baseline)
    selections = [(c.table, c.where) for c in outcome.changed]
    for table, where in selections + [(d.table, d.where) for d in outcome.deleted]:
        if not starting.selected(table, where):
            yield f"no starting row of {table} has {show_fields(where)}"
    for changed in outcome.changed:
        if not changed.set:
            yield f"a change to {changed.table} sets no column"
    for created in outcome.created:
        for name, column in schema[created.table].columns.items():
            if column.computed and not (
                name in created.values or column.ignored or column.generated
            ):
                yield (
                    f"the database computes {created.table}.{name} for a new row: "
                    "give its value, or free it with !any or ignore"
                )
    yield from _in_references(outcome, baseline)


def _in_references(outcome: Outcome, baseline: Baseline) -> Iterator[str]:
    for name, count in Counter(c.name for c in outcome.created if c.name).items():
        if count > 1:
            yield f"{count} new rows are named {name!r}"
    named: dict[str, Table] = {c.name: baseline.schema[c.table] for c in outcome.created if c.name}
    for reference in sorted(references_in(outcome), key=repr):
        table = named.get(reference.name)
        if table is None:
            yield unknown("new row", reference.name, named)
        elif reference.column is None and len(table.key) != 1:
            yield f"{reference.name!r} has no single key, so a reference to it must name a column"
        elif reference.column is not None and reference.column not in table.columns:
            yield unknown("column", reference.column, table.columns)


def _in_fields(baseline: Baseline, name: str, fields: Fields) -> Iterator[str]:
    table = baseline.schema.get(name)
    if table is None:
        yield unknown("table", name, baseline.schema)
        return
    if table.ignored:
        yield f"the table {name} is ignored, so it cannot be checked"
    for column, expected in fields.items():
        if column in table.columns:
            kind = table.columns[column].type
            yield from (f"{name}.{column}: {cause}" for cause in _in_value(expected, kind))
        elif table.columns:
            yield unknown(f"column of {name}", column, table.columns)


def _in_value(expected: Expected, kind: ColumnType) -> Iterator[str]:
    if kind in ("number", "money") and isinstance(expected, str) and as_number(expected) is None:
        yield f"{show(expected)} is not a number"
    for part in parts_of(expected):
        match part:
            case Pattern(regex):
                try:
                    re.compile(regex)
                except re.error as error:
                    yield f"the pattern {regex!r} is broken: {error}"
            case OneOf(()):
                yield "one of nothing can never match"
            case Between(low, high):
                edges = [edge for edge in (low, high) if edge is not None]
                if not edges or not any(
                    all(read(edge) is not None for edge in edges)
                    for read in (as_number, as_instant)
                ):
                    yield "a range needs bounds that are numbers, or ISO dates or instants"
