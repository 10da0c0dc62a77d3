"""The language of checks as YAML tags, and the types of a file's model that hold them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass, replace
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from doneness.core.target import (
    ANY,
    Anything,
    Between,
    CallTo,
    Joined,
    OneOf,
    Pattern,
    Ref,
    Unordered,
)
from doneness.core.task import Got
from doneness.state import as_instant, as_number, parts_of
from doneness.suites.yaml.reader import Tags
from doneness.suites.yaml.scalars import spelled


def _anything(value: Any) -> Anything:
    if value is not None:
        raise ValueError("takes no value")
    return ANY


def _items(value: Any) -> tuple[Any, ...]:
    if not isinstance(value, list):
        raise ValueError("takes a list, such as [a, b]")
    return tuple(value)


def _one_of(value: Any) -> OneOf:
    if not _items(value):
        raise ValueError("needs at least one choice")
    return OneOf(tuple(value))


def _between(value: Any) -> Between:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("takes two bounds, such as [1, 5]")
    edges = [edge for edge in value if edge is not None]
    for read in (as_number, as_instant):
        known: list[Any] = [read(edge) for edge in edges]
        if edges and None not in known and not any(isinstance(edge, bool) for edge in edges):
            if known != sorted(known):
                raise ValueError("takes the lower bound first")
            return Between(*value)
    raise ValueError("takes numbers, or ISO dates or instants such as 2026-03-02")


def _text(value: Any) -> str:
    text = spelled(value)
    if not isinstance(text, str) or not text:
        raise ValueError("takes text; put it in 'single quotes'")
    return text


def _matches(value: Any) -> Pattern:
    try:
        return Pattern(re.compile(_text(value)).pattern)
    except re.error as error:
        raise ValueError(f"has a broken pattern: {error}") from None


def _contains(value: Any) -> Pattern:
    """Whole words, so that 10 is found neither in 2104 nor in 10.50."""
    words = r"\s+".join(map(re.escape, _text(value).split()))
    return Pattern(rf"(?i)(?<!\w)(?<!\d[.,]){words}(?!\w|[.,]\d)")


def _contains_as_read(value: Any) -> Pattern:
    return replace(_contains(value), phrase=_text(value))


def _ref(value: Any) -> Ref:
    name, _, column = _text(value).partition(".")
    return Ref(name, column or None)


def _join(value: Any) -> Joined:
    return Joined(tuple(p if isinstance(p, Ref) else _text(p) for p in _items(value)))


def _got(value: Any) -> Got:
    if not isinstance(value, list):
        value = [int(part) if part.isdecimal() else part for part in _text(value).split(".")]
    if not value or not all(isinstance(part, str | int) for part in value):
        raise ValueError("takes a step's name and a path into its reply, such as ticket.id")
    return Got(str(value[0]), tuple(value[1:]))


MATCHERS: Tags = {
    "!any": _anything,
    "!one_of": _one_of,
    "!between": _between,
    "!at_least": lambda low: _between([low, None]),
    "!at_most": lambda high: _between([None, high]),
    "!matches": _matches,
    "!contains": _contains,
    "!unordered": lambda items: Unordered(_items(items)),
}
"""The guard's tags. Its `!contains` is literal, since a server reads markup that a person skips."""

TASK_TAGS: Tags = {
    **MATCHERS,
    "!contains": _contains_as_read,
    "!ref": _ref,
    "!join": _join,
    "!got": _got,
}


class Section(BaseModel):
    """A part of a file, which refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


def refusing(unwanted: Callable[[Any], bool], cause: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if any(map(unwanted, parts_of(value))):
            raise ValueError(cause)
        return value

    return AfterValidator(check)


def listed(value: Any) -> Any:
    """One item may be written without the list around it."""
    return value if value is None or isinstance(value, list) else [value]


def _stripped(value: Any) -> Any:
    if isinstance(value, str) and not value.strip():
        raise ValueError("this must not be empty")
    return value.strip() if isinstance(value, str) else spelled(value)


def _call_pattern(value: Any) -> Any:
    if isinstance(value, str):
        return {value: {}}
    if isinstance(value, Mapping) and len(value) == 1:
        return {tool: {} if arguments is None else arguments for tool, arguments in value.items()}
    raise ValueError("name one tool, as in refund_order or {refund_order: {amount: !at_least 100}}")


Text = Annotated[str, BeforeValidator(_stripped, json_schema_input_type=str | float | bool)]
"""Text that is not blank. A number counts, as it was written."""

Texts = Annotated[list[Text], BeforeValidator(listed, json_schema_input_type=Text | list[Text])]

Plain = Annotated[Any, refusing(is_dataclass, "a tag cannot stand here; give a plain value")]

Expectation = Annotated[
    Any, refusing(lambda part: isinstance(part, Got), "!got belongs in a solution; use !ref here")
]
"""A plain value, a matcher, or a list or mapping that holds matchers."""

Filter = Annotated[
    Expectation,
    refusing(lambda part: isinstance(part, Ref | Joined), "!ref cannot be used to select"),
]

CallPattern = Annotated[
    dict[str, dict[str, Filter]],
    BeforeValidator(_call_pattern, json_schema_input_type=str | dict[str, dict[str, Any] | None]),
    Field(description="A tool's name or glob, or {tool: {argument: value}}."),
]


def call_to(pattern: CallPattern) -> CallTo:
    ((tool, arguments),) = pattern.items()
    return CallTo(tool, arguments)
