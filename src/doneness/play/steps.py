"""Parse what a player types into commands and tool calls."""

import json
import re
from collections.abc import Sequence

from doneness.core.errors import InputError
from doneness.core.messages import Json, ToolCall, ToolSpec
from doneness.core.names import unknown

VERBS = {
    "call": "call TOOL [NAME=VALUE... | JSON] [TOOL ...]   run one or several tools",
    "say": "say TEXT       speak to the user; text that ends in <DONE> ends the episode",
    "finish": "finish         end the episode and have it graded",
    "show": "show           the conversation so far",
    "policy": "policy         the instructions",
    "tools": "tools [NAME]   the tools, or one tool's JSON Schema",
    "quit": "quit           give up without a verdict",
    "help": "help           these lines",
}
_WORD = re.compile(r"""(?:[^\s"'{\[][^\s=]*=)?""")
_QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)')(?!\S)""")


def words_of(line: str) -> list[str]:
    """Split a typed line as a shell would have, but leave JSON and spoken text as they are."""
    verb, _, rest = line.strip().partition(" ")
    if verb != "call":
        return [verb, rest.strip()] if rest.strip() else [verb]
    words = [verb]
    while rest := rest.lstrip():
        prefix = _WORD.match(rest)
        name = prefix[0] if prefix else ""
        value, rest = _value(rest[len(name) :])
        words.append(name + value)
    return words


def _value(text: str) -> tuple[str, str]:
    if text.startswith(("{", "[")):
        try:
            end = json.JSONDecoder().raw_decode(text)[1]
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not JSON ({error}): {text}") from None
        return text[:end], text[end:]
    if quoted := _QUOTED.match(text):
        value = quoted[2] if quoted[1] is None else re.sub(r'\\(["\\])', r"\1", quoted[1])
        return value, text[quoted.end() :]
    if text.startswith(('"', "'")):
        raise InputError(f"a quotation is not closed: {text}")
    end = len(re.split(r"\s", text, maxsplit=1)[0])
    return text[:end], text[end:]


def calls_in(words: Sequence[str], tools: Sequence[ToolSpec]) -> tuple[ToolCall, ...]:
    """Parse every call or raise `InputError`, so that a typing error sends nothing."""
    specs = {tool.name: tool for tool in tools}
    calls: list[tuple[ToolSpec, dict[str, Json]]] = []
    for word in words:
        name, equals, value = word.partition("=")
        if word in specs or not calls or not (equals or word.lstrip().startswith("{")):
            if word not in specs:
                raise InputError(unknown("tool", word, specs))
            calls.append((specs[word], {}))
        elif word.lstrip().startswith("{"):
            calls[-1][1].update(_json(word))
        else:
            schema = calls[-1][0].input_schema
            calls[-1][1][name] = _typed(value, schema.get("properties", {}).get(name, {}))
    if not calls:
        raise InputError(f"write {VERBS['call'].partition('  ')[0]}")
    return tuple(ToolCall("", tool.name, arguments) for tool, arguments in calls)


def _json(text: str) -> Json:
    from doneness.mcp import read_json

    try:
        return read_json(text.encode(errors="replace"))
    except ValueError as error:
        raise InputError(f"this is not JSON ({error}): {text}") from None


def _typed(text: str, schema: Json) -> Json:
    """Text stays text where the tool takes it, so `zip=02139` and `id=7` both do as meant."""
    schema = schema if isinstance(schema, dict) else {}
    options = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    kinds = str([option.get("type") for option in options if isinstance(option, dict)])
    if text == "null" and "null" in kinds:
        return None
    if "string" in kinds:
        return text
    try:
        return _json(text)
    except InputError:
        if text.startswith(("{", "[")):
            raise
        return text
