"""Format values as YAML in the style of hand-written task files."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from doneness.core.target import Anything, Joined, Ref
from doneness.core.task import Got

_WIDTH = 100
_BARE = re.compile(r"(?:[^\W\d]|\$name)(?:[\w.@'/-]| (?=\w))*")
_BARE_IN_BLOCK = re.compile(r"[^\W\d](?:[\w.,;?!()@'/-]| (?=[\w(]))*")
# Our reader takes most of these as text, but an editor or another program may not.
_RESERVED = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


def inline(value: Any) -> str:
    match value:
        case Anything():
            return "!any "
        case Ref(name, column):
            return f"!ref {inline(f'{name}.{column}' if column else name)}"
        case Joined(parts):
            return f"!join {inline(parts)}"
        case Got(step, path):
            dotted = all(isinstance(part, int) or part.isidentifier() for part in path)
            return f"!got {'.'.join(map(str, (step, *path))) if dotted else inline((step, *path))}"
        case str():
            return _text(value, _BARE)
        case Mapping():
            return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
        case list() | tuple():
            return f"[{', '.join(map(inline, value))}]"
    return json.dumps(value)


def _text(text: str, bare: re.Pattern[str]) -> str:
    if bare.fullmatch(text) and text.lower() not in _RESERVED:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**31).strip()


def block(mapping: Mapping[str, Any], depth: int = 0) -> Iterator[str]:
    """Yield block-style lines. Levels below the second stay inline if they fit."""
    indent = "  " * depth
    for key, value in mapping.items():
        head = f"{indent}{inline(key)}:"
        line = f"{head} {_text(value, _BARE_IN_BLOCK) if isinstance(value, str) else inline(value)}"
        opened = depth == 0 or len(line) > _WIDTH or (depth == 1 and _holds_lists(value))
        if not (opened and value and isinstance(value, Mapping | list)):
            yield line.rstrip()
        elif isinstance(value, Mapping):
            yield head
            yield from block(value, depth + 1)
        else:
            yield head
            for item in value:
                yield from _item(item, depth + 1)


def _holds_lists(value: Any) -> bool:
    return isinstance(value, Mapping) and any(isinstance(item, list) for item in value.values())


def _item(item: Any, depth: int) -> Iterator[str]:
    dash = "  " * depth + "- "
    line = dash + inline(item)
    if not isinstance(item, Mapping) or not item or (depth > 1 and len(line) <= _WIDTH):
        yield line
        return
    first, *rest = block(item, depth + 1)
    yield from (dash + first.lstrip(), *rest)
