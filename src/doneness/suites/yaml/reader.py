"""Parses YAML within size limits, keeps line numbers, and explains syntax errors."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.scalars import resolved
from doneness.system import read_text

Tags: TypeAlias = Mapping[str, Callable[[Any], Any]]
"""By tag, what to make of the value that follows it. `ValueError` refuses it."""

MOST_BYTES = 1024**2
MOST_DEPTH = 32
MOST_VALUES = 100_000
"""Counted with every alias written out, where each hundred characters of text count as one more."""

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_STR = "tag:yaml.org,2002:str"
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_TIGHT_ANY = re.compile(r"(?<=[\s\[,]!any)(?=[}\]])")
_LOST_ID = re.compile(r"\s+(#[^\W\d]*-?\d\w*)")
_CURLY = re.compile("[\u201c\u201e][^\u201c\u201d]*[\u201c\u201d]|\u2018[^\u2018\u2019]*\u2019")
_ODD_SPACE = re.compile("(?:^\\s*-?|:)[\xa0\u2000-\u200b\u202f\u3000]")
_ODD_SPACE_CAUSE = "there is a no-break or other unusual space; type a plain space instead"
_TOO_DEEP = f"values are nested more than {MOST_DEPTH} deep"


def read_yaml(path: Path, tags: Tags | None = None) -> Document:
    """Plain dicts, lists and scalars, or `InputError` with the file, the line and the cause."""
    text = checked_text(path)
    try:
        try:
            return _Builder(path, text, tags or {}).document()
        except yaml.MarkedYAMLError as error:
            if error.context != "while scanning a tag":
                raise
            # YAML wants a space in `{reason: !any }`, which nobody expects.
            return _Builder(path, _TIGHT_ANY.sub(" ", text), tags or {}).document()
    except yaml.MarkedYAMLError as error:
        raise _explained(error, path, _LINE_END.split(text)) from None


def checked_text(path: Path) -> str:
    """The file's text, unless it is too large or holds a control character."""
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise InputError("the file is over 1 MiB; split it, or move rows to a CSV file", str(path))
    text = read_text(path)
    if control := _CONTROL.search(text):
        line = len(_LINE_END.findall(text, 0, control.start())) + 1
        cause = f"there is an invisible control character (U+{ord(control[0]):04X}); delete it"
        raise InputError(cause, f"{path}:{line}")
    return text


def _explained(error: yaml.MarkedYAMLError, path: Path, lines: list[str]) -> InputError:
    marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
    problem, context = error.problem or "", error.context or ""
    for number in marks:
        line = "".join(lines[number : number + 1])
        if re.match(r"[ -]*\t", line):
            return InputError("YAML is indented with spaces, not tabs", f"{path}:{number + 1}")
        if line.startswith("```"):
            return InputError("remove the ``` lines, which are Markdown", f"{path}:{number + 1}")
        if _ODD_SPACE.search(line):
            return InputError(_ODD_SPACE_CAUSE, f"{path}:{number + 1}")
    number = marks[0] if marks else 0
    if "nesting depth" in problem:  # The parser looks ahead, and has a limit of its own.
        return InputError(_TOO_DEEP, f"{path}:{number + 1}")
    if "mapping values are not allowed" in problem:
        hint = "text that holds ': ' needs quotes, and keys of one level must line up"
    elif "flow" in context or "quoted scalar" in context or "simple key" in context:
        number = marks[-1]
        hint = "close every bracket and quote, and put quotes around text that holds , : ? [ ] { }"
        hint = "a key needs a colon and a space after it" if "key" in context else hint
    elif "escape" in problem or "block" not in context:
        hint = "put text that starts with or holds special characters in 'single quotes'"
    else:
        hint = "check the indentation, and put text that starts with a quote or bracket in quotes"
    return InputError(f"this is not valid YAML ({problem}): {hint}", f"{path}:{number + 1}")


class _Builder:
    """Builds values from the parser's events, so that limits hold before anything is large."""

    def __init__(self, path: Path, text: str, tags: Tags) -> None:
        self._path, self._tags = path, tags
        self._text_lines = _LINE_END.split(text)
        self._events: Iterator[Any] = yaml.parse(text, _PARSER)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._lines: dict[int, tuple[Any, dict[Any, int]]] = {}
        self._values = self._deepest = 0

    def document(self) -> Document:
        found: Document | None = None
        for event in self._events:
            if not hasattr(event, "anchor") or (data := self._value(event, 0)) is None:
                continue
            if found is not None:
                raise self._refusal("a file holds one YAML document; remove the ---", event)
            found = Document(self._path, data, event.start_mark.line + 1, self._lines)
        if found is None:
            raise InputError("the file is empty", str(self._path))
        return found

    def _refusal(self, cause: str, event: Any) -> InputError:
        return InputError(cause, f"{self._path}:{event.start_mark.line + 1}")

    def _count(self, values: int, depth: int, event: Any) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MOST_DEPTH:
            raise self._refusal(_TOO_DEEP, event)
        if self._values > MOST_VALUES:
            cause = f"the file holds over {MOST_VALUES:,} values, counting what aliases repeat"
            raise self._refusal(cause, event)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                cause = f"no &{event.anchor} ends above it; text that starts with * needs quotes"
                raise self._refusal(f"*{event.anchor} is read as an alias, but {cause}", event)
            value, values, height = self._anchors[event.anchor or ""]
            self._count(values, depth + height, event)
            return value
        counted, deepest, self._deepest = self._values, self._deepest, 0
        self._count(1 + len(getattr(event, "value", "")) // 100, depth, event)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(depth + 1)
        else:
            value = self._mapping(depth + 1, bool(event.flow_style))
        value = self._tagged(value, event)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - counted, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _scalar(self, event: Any) -> Any:
        if event.style or event.tag == _STR:
            return event.value
        line = "".join(self._text_lines[event.end_mark.line : event.end_mark.line + 1])
        if lost := _LOST_ID.match(line, event.end_mark.column):
            cause = f"{lost[1]} is read as a comment; put the text in quotes, or a space after #"
            raise self._refusal(cause, event)
        if _CURLY.fullmatch(event.value):
            raise self._refusal(f'{event.value} has curly quotes; type straight ones (")', event)
        if _ODD_SPACE.search(event.value):
            raise self._refusal(_ODD_SPACE_CAUSE, event)
        return resolved(event.value)

    def _tagged(self, value: Any, event: Any) -> Any:
        if event.tag is None or (event.tag == _STR and isinstance(value, str)):
            return value
        if event.tag not in self._tags:
            tag = event.tag.replace("tag:yaml.org,2002:", "!!")
            cause = unknown("tag", tag, self._tags)
            raise self._refusal(f"{cause} (text that starts with ! needs quotes)", event)
        try:
            return self._tags[event.tag](value)
        except ValueError as error:
            raise self._refusal(f"{event.tag} {error}", event) from None

    def _list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        lines = {}
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            lines[len(items)] = event.start_mark.line + 1
            items.append(self._value(event, depth))
        self._lines[id(items)] = items, lines
        return items

    def _mapping(self, depth: int, in_braces: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        lines: dict[str, int] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._key(event, depth)
            if key in lines:
                cause = f"the key {key!r} is given twice, here and on line {lines[key]}"
                raise self._refusal(cause, event)
            lines[key] = event.start_mark.line + 1
            start = next(self._events)
            if in_braces and getattr(start, "value", None) == "" and not (start.style or start.tag):
                raise self._refusal(_without_value(key), event)
            value = self._value(start, depth)
            if key != "<<" or event.style:
                own[key] = value
                continue
            for source in reversed(value if isinstance(value, list) else [value]):
                if not isinstance(source, dict):
                    raise self._refusal("<< merges a mapping, or a list of them", event)
                merged |= source
        whole = merged | own
        self._lines[id(whole)] = whole, lines
        return whole

    def _key(self, event: Any, depth: int) -> str:
        if not isinstance(event, yaml.ScalarEvent) or event.tag not in (None, _STR):
            raise self._refusal("a key must be plain text", event)
        self._value(event, depth)
        return str(event.value)


def _without_value(key: str) -> str:
    if ":" in key:
        return f"put a space after the colon in {key}"
    return (
        f"{key!r} has no value. Inside {{ }}, text that holds a comma needs quotes, and so does a "
        f'placeholder, as in "{{{key}}}"'
    )
