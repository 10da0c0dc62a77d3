"""Typed Python functions as tools."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic_core import to_jsonable_python

from doneness.core.messages import Json, ToolSpec

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=to_jsonable_python)


class BadArguments(Exception):
    """The arguments do not fit the function's types. The text is for the agent."""


@dataclass(frozen=True, slots=True)
class FunctionTool:
    spec: ToolSpec
    function: Callable[..., Any]
    model: type[BaseModel]

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        *,
        supplied: Collection[str] = (),
        read_only: bool | None = None,
    ) -> Self:
        """The docstring is the description. Parameters in `supplied` are hidden from the agent."""
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {
            name: (hints.get(name, Any), ... if given.default is given.empty else given.default)
            for name, given in inspect.signature(function).parameters.items()
            if name not in supplied
        }
        config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
        model = create_model(function.__name__, __config__=config, **fields)
        schema = _without_titles(model.model_json_schema())
        spec = ToolSpec(function.__name__, inspect.getdoc(function) or "", schema, read_only)
        return cls(spec, function, model)

    def parse(self, arguments: Mapping[str, Json]) -> dict[str, Any]:
        try:
            return vars(self.model.model_validate(arguments))
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise BadArguments(f"Error: invalid arguments. {'; '.join(causes)}") from None


def reply_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return _ENCODER.encode(value)


def _without_titles(schema: Json) -> Json:
    """Titles repeat the names and cost tokens. A property called `title` stays."""
    if isinstance(schema, list):
        return [_without_titles(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value if key == "default" else _without_titles(value)
        for key, value in schema.items()
        if not (key == "title" and isinstance(value, str))
    }
