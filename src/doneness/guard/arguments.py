"""A call's arguments, read as the server is likely to read them."""

from collections.abc import Mapping, Sequence
from typing import Any, Final

from doneness.agents import choices_of, leaves
from doneness.core.messages import Json, ToolSpec
from doneness.core.records import ColumnType
from doneness.core.target import Expected
from doneness.state import matches

ABSENT: Final[Any] = object()
_READINGS: tuple[ColumnType, ...] = ("any", "number", "instant", "boolean")


class Undecided(Exception):
    """The guard cannot tell what is right, so it refuses. The text completes "because …"."""


def with_defaults(arguments: Mapping[str, Json], tool: ToolSpec) -> dict[str, Json]:
    properties = tool.input_schema.get("properties", {}).items()
    defaults = {n: s["default"] for n, s in properties if isinstance(s, dict) and "default" in s}
    return {**defaults, **arguments}


def found_at(value: Json, dotted: str) -> Json:
    """`ABSENT` where the path leads nowhere."""
    for part in dotted.split("."):
        if not isinstance(value, Mapping) or part not in value:
            return ABSENT
        value = value[part]
    return value


def alike_in(names: Sequence[str], one: Mapping[str, Json], other: Mapping[str, Json]) -> bool:
    return all(_alike(found_at(one, name), found_at(other, name)) for name in names)


def agrees(expected: Expected, actual: Json) -> bool:
    """No schema tells the guard a column's type, and servers store 59.9 as "59.90"."""
    return any(matches(expected, actual, kind) for kind in _READINGS)


def same_call(
    one: Mapping[str, Json], other: Mapping[str, Json], tool: ToolSpec, names: Sequence[str] | None
) -> bool:
    """Whether two calls could be the same job. In doubt they are, which holds the second.

    Without `names`, free text does not count: a model rewords it when it tries again.
    """
    one, other = with_defaults(one, tool), with_defaults(other, tool)
    if names is not None:
        pairs = [(found_at(one, name), found_at(other, name)) for name in names]
        return all(ABSENT in pair or _alike(*pair) for pair in pairs)
    mine, theirs = _telling(one, tool), _telling(other, tool)
    return all(
        _alike_in_any_order(mine[name], theirs[name]) for name in mine.keys() & theirs.keys()
    )


def _telling(arguments: Mapping[str, Json], tool: ToolSpec) -> dict[tuple[str, ...], list[Json]]:
    """Ids, amounts, dates and choices, by their path with list positions left out."""
    telling: dict[tuple[str, ...], list[Json]] = {}
    for path, value in leaves(arguments):
        if isinstance(value, str) and not choices_of(tool, path) and not _is_code(value):
            continue
        if value is not None:
            telling.setdefault(tuple(p for p in path if isinstance(p, str)), []).append(value)
    return telling


def _is_code(text: str) -> bool:
    return len(text.split()) == 1 and any(char.isdigit() or char == "@" for char in text)


def _alike(one: Json, other: Json) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        one, other = one.strip().casefold(), other.strip().casefold()
    return agrees(one, other)


def _alike_in_any_order(ones: Sequence[Json], others: Sequence[Json]) -> bool:
    return len(ones) == len(others) and all(any(_alike(a, b) for b in others) for a in ones)
