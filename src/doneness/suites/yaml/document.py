"""The content of a YAML file or a Python definition, with errors that name a place in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Self, TypeAlias, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from doneness.core.errors import InputError
from doneness.core.names import unknown

Key: TypeAlias = str | int
Model = TypeVar("Model", bound=BaseModel)

_MOST_LISTED = 5
_SHAPES = {
    "model_type": "keys with values",
    "dict_type": "keys with values",
    "list_type": "a list",
    "string_type": "text",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
}


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    data: Any = field(repr=False)
    line: int = 0
    lines: Mapping[int, tuple[Any, Mapping[Any, int]]] = field(default_factory=dict, repr=False)
    """By the identity of a list or mapping: itself, to keep it alive, and its entries' lines."""
    label: str | None = None
    """Names a definition in Python, which has no file or lines."""
    keys: tuple[Key, ...] = ()
    """The way from the top to this part."""
    case: str | None = None
    """The place of the row of `cases` that was filled in."""

    def at(self, *keys: Key) -> Self:
        """The part under these keys. One that the file's shorthand leaves out is skipped."""
        data, line, way = self.data, self.line, self.keys
        for key in keys:
            if key in (data if isinstance(data, dict) else range(_length(data))):
                line = self.lines.get(id(data), (None, {}))[1].get(key, line)
                data, way = data[key], (*way, key)
        return replace(self, data=data, line=line, keys=way)

    def place(self, *keys: Key) -> str:
        """`file:line`, or for a definition in Python its name and the field."""
        part, case = self.at(*keys), f" (for the case at {self.case})" if self.case else ""
        if self.label is None:
            return f"{self.path}:{part.line}{case}"
        return f"{self.label}, {'.'.join(map(str, part.keys))}".removesuffix(", ") + case

    def error(self, cause: str, *keys: Key) -> InputError:
        return InputError(cause, self.place(*keys))

    def parse(self, model: type[Model]) -> Model:
        """The content as this model, or an `InputError` with a line for each thing wrong."""
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            faults = error.errors()
        # A mistyped key is the cause, and the key that is then missing only its effect.
        mistyped = {f["loc"][:-1] for f in faults if f["type"] == "extra_forbidden"}
        faults = [f for f in faults if f["type"] != "missing" or f["loc"][:-1] not in mistyped]
        found = [f"{self.place(*fault['loc'])}: {_worded(fault, model)}" for fault in faults]
        more = [f"and {len(found) - _MOST_LISTED} more"] if len(found) > _MOST_LISTED else []
        raise InputError("\n".join([*found[:_MOST_LISTED], *more]))


def _length(data: Any) -> int:
    return len(data) if isinstance(data, list) else 0


def _worded(fault: ErrorDetails, model: type[BaseModel]) -> str:
    """Never quotes a value, which could be a password, unless it is one of a few fixed words."""
    keys, kind, given = fault["loc"], fault["type"], fault["input"]
    if kind == "extra_forbidden":
        keys, cause = keys[:-1], unknown("key", str(keys[-1]), _keys_at(model, keys[:-1]))
    elif kind == "missing":
        keys, cause = keys[:-1], f"the key {keys[-1]!r} is missing"
    elif kind == "literal_error" and isinstance(given, str):
        cause = unknown("choice", given, str(fault["ctx"]["expected"]).split("'")[1::2])
    elif kind in _SHAPES:
        cause = f"this must be {_SHAPES[kind]}, but is {shape_of(given)}"
    else:
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "this must")
    where = ".".join(key for key in keys if isinstance(key, str))
    return f"{where}: {cause}" if where else cause


def shape_of(value: Any) -> str:
    shapes: Sequence[tuple[Any, str]] = (
        (NoneType, "empty"),
        (bool, "true or false"),
        (int | float, "a number"),
        (str, "text"),
        (list, "a list"),
        (dict, "keys with values (text that holds ': ' needs quotes)"),
    )
    return next((name for kind, name in shapes if isinstance(value, kind)), "a tag")


def _keys_at(annotation: Any, keys: Sequence[Key]) -> list[str]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _keys_at(arguments[0], keys)
    if origin in (Union, UnionType):
        return [name for option in arguments for name in _keys_at(option, keys)]
    if origin is not None:
        return _keys_at(arguments[-1] if origin is dict else arguments[0], keys[1:]) if keys else []
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return []
    fields = {info.alias or name: info for name, info in annotation.model_fields.items()}
    if not keys:
        return list(fields)
    return _keys_at(fields[str(keys[0])].annotation, keys[1:]) if keys[0] in fields else []
