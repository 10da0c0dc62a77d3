"""Format records, values and expectations for messages."""

import json
from collections.abc import Mapping

from doneness.core.records import Change, Row, Schema
from doneness.core.target import (
    Anything,
    Between,
    Expected,
    Fields,
    Joined,
    OneOf,
    Pattern,
    Ref,
    Unordered,
)
from doneness.state.matching import UNBOUND, Bound
from doneness.state.snapshots import changed_columns, table_of
from doneness.state.values import column_of

_LONGEST_IN_A_ROW = 80


def show(value: Expected, bound: Bound = UNBOUND) -> str:
    match value:
        case Anything():
            return "anything"
        case OneOf(options):
            return " or ".join(show(option, bound) for option in options)
        case Between(low, None):
            return f"at least {low}"
        case Between(None, high):
            return f"at most {high}"
        case Between(low, high):
            return f"from {low} to {high}"
        case Pattern(regex, phrase):
            return f"text containing {show(phrase)}" if phrase else f"text matching /{regex}/"
        case Unordered(items):
            return f"{show(items, bound)} in any order"
        case Ref(name, column):
            return show(bound[value]) if value in bound else f"the {column or 'id'} of new {name}"
        case Joined(parts):
            texts = (p if isinstance(p, str) else str(bound.get(p, f"<{p.name}>")) for p in parts)
            return show("".join(texts))
        case list() | tuple():
            return f"[{', '.join(show(item, bound) for item in value)}]"
        case Mapping():
            return f"{{{', '.join(f'{k}: {show(v, bound)}' for k, v in value.items())}}}"
    return json.dumps(value, ensure_ascii=False, default=str)


def show_fields(fields: Fields, bound: Bound = UNBOUND) -> str:
    shown = ((k, show(v, bound)) for k, v in fields.items() if not isinstance(v, Anything))
    return ", ".join(
        f"{name}={text if len(text) <= _LONGEST_IN_A_ROW else text[:_LONGEST_IN_A_ROW] + '…'}"
        for name, text in shown
    )


def label(schema: Schema, table: str, row: Row) -> str:
    """A name for the row, such as `orders[1042]`."""
    key = table_of(schema, table).key
    if not key:
        return f"{table}[{show_fields(row)}]"
    return f"{table}[{', '.join(str(row.get(name)) for name in key)}]"


def describe(change: Change, schema: Schema) -> str:
    """One line that says what happened to a row."""
    table = table_of(schema, change.table)
    name = label(schema, change.table, change.row)
    if change.after is None:
        return f"{name} was deleted"
    if change.before is None:
        values = {
            column: value
            for column, value in change.after.items()
            if table.key
            and value is not None
            and column not in table.key
            and not column_of(table, column).ignored
        }
        return f"{name} was created" + (f" with {show_fields(values)}" if values else "")
    edits = [
        f"{column} from {show(change.before.get(column))} to {show(change.after.get(column))}"
        for column in changed_columns(table, change.before, change.after)
    ]
    return f"{name} changed {', '.join(edits) or 'in ignored columns only'}"
