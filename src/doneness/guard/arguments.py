"""Read and compare call arguments as leniently as a server would."""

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
    return all(_alike(found_at(one, name), found_at(other, name)) for name in names)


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
        return all(ABSENT in pair or _alike(*pair) for pair in pairs)
    mine, theirs = _key_values(one, tool), _key_values(other, tool)
    return all(
        _alike_in_any_order(mine[name], theirs[name]) for name in mine.keys() & theirs.keys()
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


def _alike(one: Json, other: Json) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        one, other = one.strip().casefold(), other.strip().casefold()
    return agrees(one, other)


def _alike_in_any_order(ones: Sequence[Json], others: Sequence[Json]) -> bool:
    return len(ones) == len(others) and all(any(_alike(a, b) for b in others) for a in ones)
