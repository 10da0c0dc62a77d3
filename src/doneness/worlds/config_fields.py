"""The base class and the field types that the sections of `world:` share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_text(value: Any) -> Any:
    """Turn a number or a boolean into text, which is all that a process takes."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _refuse_shell_line(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError('write the command as a list, such as ["{python}", server.py]')
    return value


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
Names = Annotated[list[str], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Command = Annotated[list[Text], BeforeValidator(_refuse_shell_line)]


class WorldSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)
