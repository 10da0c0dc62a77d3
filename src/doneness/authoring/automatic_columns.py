"""Finds the columns that the clock or a bookkeeping trigger writes, which no task can foresee.

A trigger that works out a total, or tidies a value that the agent chose, is not bookkeeping: a
wrong value in its column must still fail.
"""

import re
from collections.abc import Iterator, Sequence

from doneness.core.records import Baseline, Change, Row
from doneness.worlds import STRUCTURE

_STAMPS = (
    *("created_at", "updated_at", "modified_at", "last_update", "last_updated"),
    *("created_unix", "updated_unix", "last_login_unix", "last_login_at", "last_used_at"),
)
_STAMPS_IF_TIMES = ("created", "modified", "updated", "last_login", "inserted_at")
"""Applications fill these in themselves, so no default or trigger shows it."""
_SESSION_TABLES = ("django_session",)
_FLAGS = re.IGNORECASE | re.DOTALL
_CLOCK = re.compile(
    r"\b(?:current_(?:timestamp|date|time)|localtime(?:stamp)?)\b|'now'"
    r"|\b(?:now|(?:clock|statement|transaction)_timestamp|unixepoch|datetime|date)\s*\(\s*\)",
    _FLAGS,
)
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", _FLAGS)
_NAME = r"""["`\[]?([\w$]+)["`\]]?"""
_ASSIGNED = re.compile(rf"(?:;|\b(?:BEGIN|THEN|ELSE|SET)\b)\s*NEW\.{_NAME}\s*:?=([^;]*)", _FLAGS)
_UPDATED = re.compile(rf"\bUPDATE\s+(?:\w+\.)?{_NAME}\s+SET\b(.*?)(?:\bWHERE\b|;)", _FLAGS)
_READY_MADE = re.compile(r"\b(?:tsvector_update_trigger\w*|moddatetime)\('([^']+)'", _FLAGS)
_ITEM = re.compile(rf"\s*{_NAME}(.*)", _FLAGS)


def automatic_columns(baseline: Baseline) -> list[str]:
    """Patterns for `world.ignore`."""
    written = {
        (table.lower(), column.lower())
        for row in baseline.records.get(STRUCTURE, ())
        for table, column in _written(row)
    }
    found = (
        f"*.{name}" if name in _STAMPS else f"{table}.{name}"
        for table, shape in baseline.schema.items()
        for name, column in shape.columns.items()
        if name not in shape.key
        and (
            name in _STAMPS
            or (name in _STAMPS_IF_TIMES and column.type == "instant")
            or (column.computed and column.type in ("instant", "date"))
            or (table.lower(), name.lower()) in written
        )
    )
    return [*dict.fromkeys(found), *(name for name in _SESSION_TABLES if name in baseline.schema)]


def written_at_start(changes: Sequence[Change]) -> list[str]:
    """Patterns for `world.ignore`: the columns of an edited row, and else the whole table."""
    rows = [change for change in changes if change.table != STRUCTURE]
    whole = [change.table for change in rows if change.kind != "changed"]
    columns = (
        f"{change.table}.{name}"
        for change in rows
        for name, value in (change.before or {}).items()
        if change.table not in whole and change.row.get(name) != value
    )
    return [*dict.fromkeys([*whole, *columns])]


def _written(row: Row) -> Iterator[tuple[str, str]]:
    text = _COMMENT.sub(" ", row["definition"] or "")
    if row["kind"] == "table":
        # SQLite gives the whole statement, and PostgreSQL only the list of columns.
        listed = text.partition("(")[2] if text.upper().startswith("CREATE ") else text
        for column, rest in _items(listed):
            if _CLOCK.search(rest.upper().partition("DEFAULT")[2].partition("CHECK")[0]):
                yield row["name"], column
    elif row["kind"] == "trigger":
        own = row["name"].rpartition(".")[0]
        yield from ((own, column) for column in _READY_MADE.findall(text))
        settings = [(own, column, value) for column, value in _ASSIGNED.findall(text)]
        for table, listed in _UPDATED.findall(text):
            settings += [(table, column, rest.lstrip(" =")) for column, rest in _items(listed)]
        for table, column, value in settings:
            counts = re.fullmatch(rf'\s*OLD\."?{re.escape(column)}"?\s*\+\s*1\s*', value, _FLAGS)
            only_clock = _CLOCK.search(value) and not re.search(
                r"\b(CASE|NEW|SELECT)\b", value, _FLAGS
            )
            if counts or only_clock or "to_tsvector" in value.lower():
                yield table, column


def _items(text: str) -> Iterator[tuple[str, str]]:
    """The leading name, and the rest, of each item of a comma-separated list."""
    depth = start = 0
    for token in re.finditer(r"'[^']*'|[(),]|\Z", text):
        depth += (token[0] == "(") - (token[0] == ")")
        if not token[0] or (token[0] == "," and depth <= 0):
            if item := _ITEM.match(text, start, token.start()):
                yield item[1], item[2]
            start = token.end()
