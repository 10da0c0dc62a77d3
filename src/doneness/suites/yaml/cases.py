"""Expands a task with a table of `cases` into one task a row, by filling in `$column`."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.suites.yaml.document import Document, shape_of
from doneness.suites.yaml.matchers import TASK_TAGS
from doneness.suites.yaml.reader import Tags
from doneness.suites.yaml.scalars import resolved, spelled
from doneness.worlds import untyped_csv

_SLOT = re.compile(r"\$(?:\{(?P<braced>[^{}]+)\}|(?P<bare>[^\W\d]\w*))")


@dataclass(frozen=True, slots=True)
class DeferredTag:
    """A tag whose value holds `$column`, and so can be checked only once that is filled in."""

    tag: str
    value: Any


def _has_slot(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_slot, value.values() if isinstance(value, dict) else value))
    return isinstance(value, DeferredTag) or (isinstance(value, str) and bool(_SLOT.search(value)))


def _deferring(tag: str, value: Any) -> Any:
    return DeferredTag(tag, value) if _has_slot(value) else TASK_TAGS[tag](value)


TEMPLATE_TAGS: Tags = {tag: partial(_deferring, tag) for tag in TASK_TAGS}


@dataclass(frozen=True, slots=True)
class _Case:
    place: str
    cells: Mapping[str, Any]
    is_csv: bool = False

    def value(self, name: str) -> Any:
        return resolved(self.text(name)) if self.is_csv else self._cell(name)

    def text(self, name: str) -> str:
        text = spelled(self._cell(name))
        if not isinstance(text, str):
            raise ValueError(f"${name} stands inside text, but is {shape_of(text)}")
        return text

    def filled(self, text: str) -> Any:
        """Text that is one `$column` and no more becomes the cell, whatever its type."""
        if whole := _SLOT.fullmatch(text):
            return self.value(whole["braced"] or whole["bare"])
        return _SLOT.sub(lambda slot: self.text(slot["braced"] or slot["bare"]), text)

    def _cell(self, name: str) -> Any:
        if name not in self.cells:
            hint = "if the cell is empty, fill it in; null means no value"
            raise ValueError(f"{unknown('column of the case', name, self.cells)} ({hint})")
        return self.cells[name]


def expanded(source: Document, find: Callable[[str, Document], Path]) -> Iterator[Document]:
    """The task's document for each case, or once if it has none. `find` locates a CSV file."""
    source_id = "-".join(source.path.stem.split())
    if not isinstance(source.data, dict) or "cases" not in source.data:
        yield _filled(source, None)
        return
    seen: dict[str, _Case] = {}
    for number, case in enumerate(_cases(source.at("cases"), find), start=1):
        document = _filled(replace(source, case=case.place), case, without="cases")
        own = document.data
        content = repr({key: value for key, value in own.items() if key != "id"})
        if (twin := seen.setdefault(content, case)) is not case:
            cause = f"this gives the same task as the case at {twin.place}"
            raise InputError(f"{cause}; the task takes a cell as $column", case.place)
        written = spelled(source.data.get("id") or source_id)
        if _has_slot(written):
            own["id"] = "-".join(str(own["id"]).split())
            written = _SLOT.sub("", str(written)).strip("-_.:/ ") or source_id
        else:
            own["id"] = f"{written}-{'-'.join(str(case.cells.get('id', number)).split())}"
        own.setdefault("scenario", written)
        yield document


def _cases(source: Document, find: Callable[[str, Document], Path]) -> list[_Case]:
    if isinstance(source.data, str):
        path = find(source.data, source)
        cases = [
            _Case(f"{path}:{line}", {name: cell.strip() for name, cell in row.items()}, is_csv=True)
            for line, row in untyped_csv(path).items()
        ]
    elif isinstance(source.data, list) and all(isinstance(row, dict) for row in source.data):
        cases = [_Case(source.place(n), row) for n, row in enumerate(_filled(source, None).data)]
    else:
        raise source.error("cases is a CSV file, or a list of rows such as - {order: 1042}")
    if not cases:
        raise source.error("cases has no row")
    return cases


def _filled(source: Document, case: _Case | None, without: str = "") -> Document:
    """A copy with the same line numbers, and with deferred tags applied."""
    lines: dict[int, Any] = {}

    def copy(value: Any, *keys: str | int) -> Any:
        made: Any
        if isinstance(value, dict):
            made = {k: copy(v, *keys, k) for k, v in value.items() if keys or k != without}
        elif isinstance(value, list):
            made = [copy(item, *keys, n) for n, item in enumerate(value)]
        else:
            return leaf(value, *keys)
        lines[id(made)] = made, source.lines.get(id(value), (None, {}))[1]
        return made

    def leaf(value: Any, *keys: str | int) -> Any:
        tag = f"{value.tag} " if isinstance(value, DeferredTag) else ""
        try:
            if isinstance(value, DeferredTag):
                return TASK_TAGS[value.tag](copy(value.value, *keys))
            return case.filled(value) if case and isinstance(value, str) else value
        except ValueError as error:
            raise source.error(f"{tag}{error}", *keys) from None

    return replace(source, data=copy(source.data), lines=ChainMap(lines, source.lines))  # type: ignore[arg-type]
