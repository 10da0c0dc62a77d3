"""Applies a world's settings for tables and columns, such as `ignore`, to a schema."""

from collections.abc import Collection
from contextlib import nullcontext, suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.records import Schema
from doneness.worlds.config import WorldConfig


def configured(schema: Schema, config: WorldConfig, place: str, *, partial: bool = False) -> Schema:
    """Apply the settings. One that matches nothing is refused, so a typo cannot switch it off.

    A `partial` schema is one store's, and such a setting is skipped: it may be for another store.
    """
    editor, each = _Editor(schema, place), suppress(InputError) if partial else nullcontext()
    for pattern, key in config.keys.items():
        with each:
            for name in editor.tables(pattern, "keys"):
                for column in key:
                    editor.columns(f"{name}.{column}", "keys")
                editor.set_table(name, key=tuple(key))
    for pattern in config.ignore:
        with each:
            editor.ignore(pattern)
    # The more exact name wins, in whichever order they are written.
    for pattern in sorted(config.types, key=lambda pattern: "*" not in pattern):
        with each:
            editor.set_columns(pattern, "types", type=config.types[pattern])
    if partial:  # The other settings matter only to grading.
        return editor.schema
    for pattern in config.effects:
        for name in editor.tables(pattern, "effects"):
            editor.set_table(name, effect=True)
    for pattern in config.generated:
        editor.set_columns(pattern, "generated", generated=True)
    for pattern, target in config.references.items():
        (table, column), *others = editor.columns(target, "references")
        if others:
            raise InputError(f"world.references: {target!r} must name one column", place)
        editor.set_columns(pattern, "references", references=f"{table}.{column}")
    return editor.schema


def _matching(pattern: str, names: Collection[str]) -> list[str]:
    return [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]


class _Editor:
    def __init__(self, schema: Schema, place: str) -> None:
        self.schema = dict(schema)
        self._place = place

    def tables(self, pattern: str, setting: str) -> list[str]:
        names = _matching(pattern, self.schema)
        if not names:
            raise self._refusal(setting, unknown("table", pattern, self.schema))
        return names

    def columns(self, pattern: str, setting: str) -> list[tuple[str, str]]:
        tables, _, column = pattern.rpartition(".")
        if not tables:
            raise self._refusal(setting, f"write {pattern!r} as table.column")
        names = self.tables(tables, setting)
        found = [(name, c) for name in names for c in _matching(column, self.schema[name].columns)]
        if found:
            return found
        known = {c for name in names for c in self.schema[name].columns}
        if not known:
            raise self._refusal(setting, f"{tables} has no rows: list its backend.columns")
        raise self._refusal(setting, unknown(f"column of {tables}", column, known))

    def ignore(self, pattern: str) -> None:
        # `audit.*` may name a PostgreSQL schema. `*.log` names columns, never the table `app.log`.
        whole = [] if pattern.startswith("*.") else _matching(pattern, self.schema)
        if whole or "." not in pattern:
            for name in whole or self.tables(pattern, "ignore"):
                self.set_table(name, ignored=True)
        else:
            self.set_columns(pattern, "ignore", ignored=True)

    def set_table(self, name: str, **values: Any) -> None:
        self.schema[name] = replace(self.schema[name], **values)

    def set_columns(self, pattern: str, setting: str, **values: Any) -> None:
        for name, column in self.columns(pattern, setting):
            columns = self.schema[name].columns
            self.set_table(name, columns={**columns, column: replace(columns[column], **values)})

    def _refusal(self, setting: str, cause: str) -> InputError:
        return InputError(f"world.{setting}: {cause}", self._place)
