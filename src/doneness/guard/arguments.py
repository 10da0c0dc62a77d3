"""Read and compare call arguments as leniently as a server would."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Final

from doneness.agents import choices_of, leaves
from doneness.core.messages import Json, ToolSpec
from doneness.core.records import ColumnType
from doneness.core.target import Expected
from doneness.state import as_number, matches

ABSENT: Final[Any] = object()
_READINGS: tuple[ColumnType, ...] = ("any", "number", "instant", "boolean")
_ID_NAME = re.compile(r"(?:^|_)(?:id|number|no)$|Id$|ID$")


class Undecided(Exception):
    """The guard cannot decide, so it refuses the call. The message gives the reason."""


def with_defaults(arguments: Mapping[str, Json], tool: ToolSpec) -> dict[str, Json]:
    properties = tool.input_schema.get("properties", {}).items()
    defaults = {n: s["default"] for n, s in properties if isinstance(s, dict) and "default" in s}
    return {**defaults, **arguments}


def found_at(value: Json, dotted: str) -> Json:
    """Return the value at a dotted path, or `ABSENT`."""
    for part in dotted.split("."):
        if not isinstance(value, Mapping) or part not in value:
            return ABSENT
        value = value[part]
    return value


def alike_in(names: Sequence[str], one: Mapping[str, Json], other: Mapping[str, Json]) -> bool:
    return all(alike(found_at(one, name), found_at(other, name)) for name in names)


def agrees(expected: Expected, actual: Json) -> bool:
    """Whether the values match as any column type, since servers store 59.9 as "59.90"."""
    return any(matches(expected, actual, kind) for kind in _READINGS)


def same_call(
    one: Mapping[str, Json], other: Mapping[str, Json], tool: ToolSpec, names: Sequence[str] | None
) -> bool:
    """Whether two calls may be duplicates. In doubt they are, so the second is held.

    Without `names`, free text does not count: a model rewords it when it tries again.
    """
    one, other = with_defaults(one, tool), with_defaults(other, tool)
    if names is not None:
        pairs = [(found_at(one, name), found_at(other, name)) for name in names]
        return all(ABSENT in pair or alike(*pair) for pair in pairs)
    mine, theirs = _key_values(one, tool), _key_values(other, tool)
    return all(
        _alike_in_any_order(mine[name], theirs[name]) for name in mine.keys() & theirs.keys()
    )


def about_another_matter(
    one: Mapping[str, Json], other: Mapping[str, Json], tool: ToolSpec, names: Sequence[str]
) -> bool:
    """Whether the free text in one of the named arguments says something else in each call.

    Never where the calls hold an amount: a second payment needs more than a new reason.
    """
    for path, value in leaves(one):
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        is_amount = is_number or (isinstance(value, str) and as_number(value) is not None)
        if is_amount and not _ID_NAME.search(str(path[-1])) and not choices_of(tool, path):
            return False
    for name in names:
        mine, theirs = _words(found_at(one, name)), _words(found_at(other, name))
        if 2 * len(mine & theirs) < min(len(mine), len(theirs)):
            return True
    return False


def _words(text: Json) -> set[str]:
    """The first letters of each longer word, so that an inflection counts as the same word."""
    return (
        {w[:4] for w in re.findall(r"\w{4,}", text.casefold())} if isinstance(text, str) else set()
    )


def _key_values(arguments: Mapping[str, Json], tool: ToolSpec) -> dict[tuple[str, ...], list[Json]]:
    """Ids, amounts, dates and choices, by their path with list positions left out."""
    found: dict[tuple[str, ...], list[Json]] = {}
    for path, value in leaves(arguments):
        if isinstance(value, str) and not choices_of(tool, path) and not _is_code(value):
            continue
        if value is not None:
            found.setdefault(tuple(p for p in path if isinstance(p, str)), []).append(value)
    return found


def _is_code(text: str) -> bool:
    return len(text.split()) == 1 and any(char.isdigit() or char == "@" for char in text)


def alike(one: Json, other: Json) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        one, other = one.strip().casefold(), other.strip().casefold()
    return agrees(one, other)


def _alike_in_any_order(ones: Sequence[Json], others: Sequence[Json]) -> bool:
    return len(ones) == len(others) and all(any(alike(a, b) for b in others) for a in ones)
