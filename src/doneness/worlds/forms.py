"""The fields of an HTML form or a query string."""

import json
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl

from doneness.core.messages import Json

_SPELLED = re.compile(r"-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,3})?|[Tt]rue|[Ff]alse")


def fields_of(pairs: Iterable[tuple[str, Json]]) -> dict[str, Json]:
    """A name that is repeated gets a list."""
    fields: dict[str, list[Json]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def form_of(text: str) -> dict[str, Json]:
    return fields_of(parse_qsl(text, keep_blank_values=True))


def form_value(value: Json) -> Json:
    """A form has only text, so read what plainly spells a number or a boolean as one."""
    if isinstance(value, list):
        return [form_value(item) for item in value]
    is_spelled = isinstance(value, str) and _SPELLED.fullmatch(value)
    return json.loads(value.lower()) if is_spelled else value
