"""Gives a value from a file the type of its column, or of its tool's argument."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.records import Schema, Table
from doneness.core.target import Between, OneOf, Unordered
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.scalars import Figure
from doneness.worlds import STRUCTURE, fitted

_TRUTH = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


def for_row(row: Mapping[str, Any], table: str, schema: Schema, source: Document) -> dict[str, Any]:
    if table not in schema:
        raise source.error(unknown("table", table, [name for name in schema if name != STRUCTURE]))
    shape, typed = schema[table], {}
    for name, value in row.items():
        if shape.columns and name not in shape.columns:
            raise source.error(unknown(f"column of {table}", name, shape.columns), name)
        try:
            typed[name] = _for_column(value, shape, name) if shape.columns else plain(value)
        except ValueError as error:
            raise source.error(f"{table}.{error}", name) from None
    return typed


def _for_column(value: Any, table: Table, name: str) -> Any:
    kind = table.columns[name].type
    if isinstance(value, OneOf):
        return OneOf(tuple(_for_column(option, table, name) for option in value.options))
    if not isinstance(value, str | int | float):
        return plain(value)
    if kind == "text" and isinstance(value, bool):
        raise ValueError(f"{name} holds text, so put true or false in quotes")
    if kind == "boolean":
        return fitted(table, {name: str(value)})[name]
    if kind in ("text", "blob"):
        value = str(value)
    fitted(table, {name: value})
    # Money may be kept as text, and a float would lose its trailing zero or its last digits.
    if kind in ("number", "money") and isinstance(value, Figure) and repr(value) != f"{+value}":
        return repr(value)
    return plain(value)


def plain(value: Any) -> Any:
    """With numbers that no longer remember their spelling."""
    match value:
        case Figure():
            return float(value)
        case OneOf(items) | Unordered(items):
            return type(value)(tuple(map(plain, items)))
        case Between(low, high):
            return Between(plain(low), plain(high))
        case list():
            return [plain(item) for item in value]
        case dict():
            return {key: plain(item) for key, item in value.items()}
    return value


def for_arguments(arguments: Mapping[str, Any], input_schema: Json) -> dict[str, Any]:
    """`59.90` is the text "59.90" where the tool takes only text, and `no` false likewise."""
    typed: dict[str, Any] = _for_argument(dict(arguments), [input_schema], input_schema)
    return typed


def _for_argument(value: Any, schemas: list[Json], root: Json) -> Any:
    options = [option for schema in schemas for option in _options(schema, root, 0)]
    if isinstance(value, dict):
        return {
            key: _for_argument(item, [o.get("properties", {}).get(key) for o in options], root)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_for_argument(item, [o.get("items") for o in options], root) for item in value]
    declared = [option.get("type") for option in options]
    kinds = {k for kind in declared for k in (kind if isinstance(kind, list) else [kind])} - {
        "null"
    }
    if kinds == {"boolean"} and isinstance(value, str):
        return _TRUTH.get(value.lower(), value)
    if isinstance(value, Figure) and "string" in kinds:
        exact = Decimal(repr(value)) == Decimal(repr(float(value)))
        return float(value) if exact and "number" in kinds else repr(value)
    return str(value) if kinds == {"string"} and type(value) is int else plain(value)


def _options(schema: Json, root: Json, depth: int) -> list[Mapping[str, Json]]:
    """The schemas that a value may follow, with references and unions opened."""
    if not isinstance(schema, Mapping) or depth > 8:
        return []
    if "$ref" in schema:
        target = root
        for part in str(schema["$ref"]).split("/")[1:]:
            target = target.get(part) if isinstance(target, Mapping) else None
        return _options(target, root, depth + 1)
    parts = [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ())]
    return [option for part in parts for option in _options(part, root, depth + 1)] or [schema]
