"""Match values against a target's expectations."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from types import MappingProxyType
from typing import TypeAlias

from doneness.core.messages import Json
from doneness.core.records import ColumnType, Row, Table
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
from doneness.state.pairing import pair
from doneness.state.values import as_document, as_instant, as_number, column_of, same
from doneness.text import mentions, visible

Bound: TypeAlias = Mapping[Ref, Json]
"""The values that references stand for. One that is not in here fits anything."""

UNBOUND: Bound = MappingProxyType({})
_DATE_LENGTH = len("2026-01-31")


def matches(
    expected: Expected, actual: Json, kind: ColumnType = "any", bound: Bound = UNBOUND
) -> bool:
    match expected:
        case Anything():
            return True
        case OneOf(options):
            return any(matches(option, actual, kind, bound) for option in options)
        case Between():
            return _within(expected, actual)
        case Pattern():
            return actual is not None and _found(expected, actual)
        case Ref():
            if expected not in bound:
                return True
            return same(bound[expected], actual, kind) or str(bound[expected]) == actual
        case Joined(parts):
            pieces = (_quoted(part, bound) for part in parts)
            return isinstance(actual, str) and bool(re.fullmatch("".join(pieces), actual))
        case Unordered(items):
            return _same_items(items, as_document(actual), bound)
        case list() | tuple():
            actual = as_document(actual)
            if kind == "unordered":
                return _same_items(tuple(expected), actual, bound)
            return (
                isinstance(actual, list)
                and len(actual) == len(expected)
                and all(matches(e, a, "any", bound) for e, a in zip(expected, actual, strict=True))
            )
        case Mapping():
            actual = as_document(actual)
            return (
                isinstance(actual, Mapping)
                and all(key in expected for key in actual)
                and all(
                    matches(item, actual[key], "any", bound)
                    if key in actual
                    else isinstance(item, Anything)
                    for key, item in expected.items()
                )
            )
    return same(expected, actual, kind)


def fits(fields: Fields, row: Row, table: Table, bound: Bound = UNBOUND) -> bool:
    """Whether the row has these values, whatever its other columns hold."""
    return all(
        matches(expected, row.get(name), column_of(table, name).type, bound)
        for name, expected in fields.items()
    )


def parts_of(expected: Expected) -> Iterator[Expected]:
    """Yield the expectation and everything nested in it."""
    yield expected
    match expected:
        case OneOf(inner) | Unordered(inner) | Joined(inner) | (list() | tuple() as inner):
            for item in inner:
                yield from parts_of(item)
        case Mapping():
            for item in expected.values():
                yield from parts_of(item)


def _found(pattern: Pattern, actual: Json) -> bool:
    text = actual if isinstance(actual, str) else json.dumps(actual, ensure_ascii=False)
    phrase = pattern.phrase
    # A phrase that is itself markup can only be meant literally.
    if phrase is None or visible(phrase) != phrase.strip():
        return re.search(pattern.regex, text) is not None
    in_id = rf"(?:[^\W\d][-/]|#){phrase}(?!\w|[.,]\d)"
    if phrase.isdecimal() and re.search(in_id, visible(text)):
        return True  # Records quote short ids too, as in ORD-10.
    texts = {text, *(part for part in parts_of(as_document(actual)) if isinstance(part, str))}
    return any(mentions(text, phrase) for text in texts)


def _quoted(part: str | Ref, bound: Bound) -> str:
    if isinstance(part, str):
        return re.escape(part)
    return re.escape(str(bound[part])) if part in bound else ".+"


def _same_items(items: tuple[Expected, ...], actual: Json, bound: Bound) -> bool:
    if not isinstance(actual, list) or len(actual) != len(items):
        return False
    options = [
        [place for place, value in enumerate(actual) if matches(item, value, "any", bound)]
        for item in items
    ]
    return len(pair(options)) == len(items)


def _within(bounds: Between, actual: Json) -> bool:
    low, high = bounds.low, bounds.high
    if all(edge is None or as_number(edge) is not None for edge in (low, high)):
        number, least, most = as_number(actual), as_number(low), as_number(high)
        return (
            number is not None
            and (least is None or least <= number)
            and (most is None or number <= most)
        )
    moment, first, last = as_instant(actual), as_instant(low), as_instant(high)
    if last is not None and len(high) == _DATE_LENGTH:
        last += timedelta(days=1, microseconds=-1)  # A date as the upper bound means all that day.
    return (
        moment is not None
        and (low is None or (first is not None and first <= moment))
        and (high is None or (last is not None and moment <= last))
    )
