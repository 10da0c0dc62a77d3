"""Find, from a tool's input schema, a rule's condition that no call can meet."""

import re
from collections.abc import Iterator, Mapping

from doneness.core.messages import Json, ToolSpec
from doneness.core.names import unknown
from doneness.core.target import Anything, Between, Expected, OneOf, Pattern, Unordered
from doneness.guard.arguments import agrees
from doneness.state import as_instant, as_number, matches, show
from doneness.suites.yaml import MATCHERS

_UNTAGGED = re.compile(rf"\s*!?({'|'.join(tag[1:] for tag in MATCHERS if tag != '!any')})\s+\S")
_COMPARISON = re.compile(r"\s*(?:[<>]=?|[≤≥])\s*\W?\d")
_NUMBERS = {"number", "integer"}


def flattened(fields: Mapping[str, Expected], prefix: str = "") -> Iterator[tuple[str, Expected]]:
    """Conditions by dotted name. An extra key in a nested object takes no call out of a rule."""
    for name, expected in fields.items():
        if isinstance(expected, Mapping) and expected:
            yield from flattened(expected, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", expected


def why_never_met(tool: ToolSpec, dotted: str, expected: Expected) -> str | None:
    root = tool.input_schema
    forms = list(_forms(root, root))
    for part in dotted.split("."):
        known = {name: s for form in forms for name, s in form.get("properties", {}).items()}
        if part in known:
            forms = list(_forms(known[part], root))
        elif (types := _types(forms)) and "object" not in types:
            return f"{dotted} leads into {_named(types)}, and dots reach only into objects"
        elif known and not any(form.get("additionalProperties") for form in forms):
            return unknown(f"argument of {tool.name}", dotted, known)
        else:
            forms = [{}]
    problem = _problem(expected, forms)
    return problem and f"{dotted}: {problem}"


def _problem(expected: Expected, forms: list[Mapping[str, Json]]) -> str | None:
    if isinstance(expected, OneOf):
        return next(filter(None, (_problem(option, forms) for option in expected.options)), None)
    if expected is None or isinstance(expected, Anything):
        return None
    types = _types(forms)
    choices = [[form["const"]] if "const" in form else form.get("enum") for form in forms]
    if forms and all(choices):
        values = [value for each in choices for value in each or ()]
        fits = any(agrees(expected, value) for value in values)
        return None if fits else f"{show(expected)} is none of {', '.join(map(show, values))}"
    if isinstance(expected, str) and (tag := _UNTAGGED.match(expected)):
        return f"{expected!r} is plain text; write !{tag[1]} for the matcher, without quotes"
    if isinstance(expected, str) and _COMPARISON.match(expected):
        return f"{expected!r} is plain text; write !at_least, !at_most or !between to compare"
    if types and not types & _types_meeting(expected):
        return f"the tool takes {_named(types)}, which is never {show(expected)}"
    return None


def _types_meeting(expected: Expected) -> set[str]:
    if isinstance(expected, Pattern):
        return {"string", "array", "object", "boolean", *_NUMBERS}
    if isinstance(expected, list | Unordered):
        return {"array", "string"}
    if isinstance(expected, Mapping):
        return {"object", "string"}
    if isinstance(expected, Between):
        edge = expected.high if expected.low is None else expected.low
        return {"string"} if as_instant(edge) and as_number(edge) is None else {"string", *_NUMBERS}
    types = {"string"}
    if any(matches(expected, flag, "boolean") for flag in (True, False)):
        types.add("boolean")
    if not isinstance(expected, bool) and (number := as_number(expected)) is not None:
        types |= _NUMBERS if number == number.to_integral_value() else {"number"}
    return types


def _forms(schema: Json, root: Mapping[str, Json], depth: int = 8) -> Iterator[Mapping[str, Json]]:
    """The alternatives that a schema allows, apart from null. An empty one allows anything."""
    if not isinstance(schema, Mapping) or not depth:
        yield {}
        return
    inner = [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ())]
    if isinstance(reference := schema.get("$ref"), str):
        defined = root.get("$defs") or root.get("definitions") or {}
        inner.append(defined.get(reference.rpartition("/")[2]))
    if schema.get("type") != "null" and (not inner or "properties" in schema):
        yield schema
    for part in inner:
        yield from _forms(part, root, depth - 1)


def _types(forms: list[Mapping[str, Json]]) -> set[str]:
    """Empty if the schema leaves the type open."""
    named: list[Json] = [form.get("type") for form in forms]
    if not all(named):
        return set()
    return {t for each in named for t in (each if isinstance(each, list) else [each])} - {"null"}


def _named(types: set[str]) -> str:
    return " or ".join(f"{'an' if name[0] in 'aio' else 'a'} {name}" for name in sorted(types))
