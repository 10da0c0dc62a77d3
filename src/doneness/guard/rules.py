"""Rule matching: the first rule that matches a call decides."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from doneness.core.messages import Json, ToolSpec
from doneness.core.target import Anything, Between, Expected, OneOf, Pattern, Unordered
from doneness.guard.arguments import ABSENT, Undecided, found_at, with_defaults
from doneness.guard.policy import Action, Policy, Rule
from doneness.guard.schemas import flattened
from doneness.state import as_instant, as_number, matches, show

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


@dataclass(frozen=True, slots=True)
class Ruling:
    action: Action
    why: str


def ruling_on(policy: Policy, tool: ToolSpec, arguments: Mapping[str, Json]) -> Ruling:
    """Apply the first matching rule. Raise `Undecided` if a stricter one might match."""
    arguments = with_defaults(arguments, tool)
    for number, rule in enumerate(policy.file.rules, start=1):
        if fnmatchcase(tool.name, rule.pattern.tool) and _applies(rule, tool, arguments):
            return Ruling(rule.action, rule.why or f"rule {number} says to {rule.action} it")
    return Ruling("refuse", "no rule allows it")


def _applies(rule: Rule, tool: ToolSpec, arguments: Mapping[str, Json]) -> bool:
    properties = tool.input_schema.get("properties", {})
    doubts = []
    for name, expected in flattened(rule.pattern.arguments):
        if name.partition(".")[0] not in properties:
            return False  # A glob also fits tools that take no such argument.
        actual = found_at(arguments, name)
        fits = None if actual is ABSENT else _fits(expected, actual)
        if fits is False and actual is None:  # Many servers take a null for the default.
            default = found_at(with_defaults({}, tool), name)
            fits = None if default is not ABSENT and _fits(expected, default) else False
        if fits is False:
            return False
        if fits is None:
            given = "is missing" if actual is ABSENT else "is not in a form that it can check"
            doubts.append(f"{name} {given} (a rule compares it with {show(expected)})")
    if doubts and rule.action != "allow":
        raise Undecided(doubts[0])
    return not doubts


def _fits(expected: Expected, actual: Json) -> bool | None:
    """None where servers differ: some take "yes" for true, "$500" for 500, "ALL" for "all"."""
    if isinstance(expected, OneOf):
        answers = {_fits(option, actual) for option in expected.options}
        return True if True in answers else None if None in answers else False
    if isinstance(expected, Between):
        edge = expected.high if expected.low is None else expected.low
        read = as_instant if as_number(edge) is None else as_number
        return (
            None if isinstance(actual, bool) or read(actual) is None else matches(expected, actual)
        )
    if matches(expected, actual) or isinstance(expected, Anything):
        return True
    if expected is None or actual is None or isinstance(expected, Pattern):
        return False
    if isinstance(expected, bool):
        return False if isinstance(actual, bool) else None
    if isinstance(expected, str) and isinstance(actual, bool):
        return matches(expected, actual, "boolean")  # YAML's `yes` is read as text.
    if isinstance(actual, int | float) and _PLAIN_NUMBER.fullmatch(str(expected)):
        return None if isinstance(actual, bool) else matches(expected, actual, "number")  # Quoted.
    if isinstance(expected, int | float):
        return None if as_number(actual) is None else matches(expected, actual, "number")
    if isinstance(expected, list | Unordered):
        return False if isinstance(actual, list) else None
    near = str(expected).casefold() == str(actual).strip().casefold()
    same_value = matches(expected, actual, "number") or matches(expected, actual, "instant")
    # Text in a rule, such as "$500", says nothing certain about a number.
    unlike = isinstance(actual, list | Mapping) or (
        isinstance(actual, int | float) and as_number(expected) is None and _has_digit(expected)
    )
    return None if near or same_value or unlike else False


def _has_digit(value: Json) -> bool:
    return any(char.isdigit() for char in str(value))
