"""Applies what a suite says about tables and columns to the schema that the backend shows."""

from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.records import Records, Schema
from doneness.worlds.config import WorldConfig


def configured(schema: Schema, config: WorldConfig, place: str) -> Schema:
    """A name that fits nothing is refused: a typing slip must not switch a setting off."""
    editor = _Editor(schema, place)
    for pattern, key in config.keys.items():
        for name in editor.tables(pattern, "keys"):
            for column in key:
                editor.columns(f"{name}.{column}", "keys")
            editor.set_table(name, key=tuple(key))
    for pattern in config.effects:
        for name in editor.tables(pattern, "effects"):
            editor.set_table(name, effect=True)
    for pattern in config.ignore:
        editor.ignore(pattern)
    # The more exact name wins, in whichever order they are written.
    for pattern in sorted(config.types, key=lambda pattern: "*" not in pattern):
        editor.set_columns(pattern, "types", type=config.types[pattern])
    for pattern in config.generated:
        editor.set_columns(pattern, "generated", generated=True)
    for pattern, target in config.references.items():
        (table, column), *others = editor.columns(target, "references")
        if others:
            raise InputError(f"world.references: {target!r} must name one column", place)
        editor.set_columns(pattern, "references", references=f"{table}.{column}")
    return editor.schema


def check_rows(schema: Schema, given: Records, place: str | None) -> None:
    for name, rows in given.items():
        if name not in schema:
            raise InputError(unknown("table", name, schema), place)
        columns = schema[name].columns
        for row in rows:
            for column in row.keys() - columns.keys():
                raise InputError(unknown(f"column of {name}", column, columns), place)


def _fitting(pattern: str, names: Collection[str]) -> list[str]:
    return [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]


class _Editor:
    def __init__(self, schema: Schema, place: str) -> None:
        self.schema = dict(schema)
        self._place = place

    def tables(self, pattern: str, setting: str) -> list[str]:
        names = _fitting(pattern, self.schema)
        if not names:
            raise self._refusal(setting, unknown("table", pattern, self.schema))
        return names

    def columns(self, pattern: str, setting: str) -> list[tuple[str, str]]:
        tables, _, column = pattern.rpartition(".")
        if not tables:
            raise self._refusal(setting, f"write {pattern!r} as table.column")
        names = self.tables(tables, setting)
        found = [(name, c) for name in names for c in _fitting(column, self.schema[name].columns)]
        if found:
            return found
        known = {c for name in names for c in self.schema[name].columns}
        if not known:
            raise self._refusal(setting, f"{tables} has no rows: list its backend.columns")
        raise self._refusal(setting, unknown(f"column of {tables}", column, known))

    def ignore(self, pattern: str) -> None:
        # `audit.*` may name a PostgreSQL schema. `*.log` names columns, never the table `app.log`.
        whole = [] if pattern.startswith("*.") else _fitting(pattern, self.schema)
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
