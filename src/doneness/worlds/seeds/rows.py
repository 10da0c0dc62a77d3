"""Rows that a task or a CSV file gives, made fit for their columns."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.records import Column, ColumnType, Row, Schema, Table
from doneness.state import BOOLEANS, as_instant, as_number
from doneness.worlds.seeds.csv_files import read_delimited

_SCIENTIFIC = re.compile(r"\d\.(?P<decimals>\d+)E\+(?P<power>\d\d)")
_DAY_NUMBER = re.compile(r"\d{5}(\.\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_ENDLESS = ("infinity", "-infinity")


def fitted(table: Table, row: Row) -> dict[str, Json]:
    """Convert a row's values to their columns' types, or raise `ValueError`."""
    values = {}
    for name, value in row.items():
        if name not in table.columns:
            raise ValueError(unknown("column", name, table.columns))
        try:
            values[name] = _fitted(value, table.columns[name].type)
        except ValueError as error:
            raise ValueError(f"{name}: {value!r} {error}") from None
    return values


def csv_seed(path: Path, schema: Schema) -> tuple[str, dict[int, Row]]:
    """The table that the file is named after, and its rows by line."""
    names = {name.lower(): name for name in schema}
    name = path.stem if path.stem in schema else names.get(path.stem.lower())
    if name is None:
        cause = unknown("table", path.stem, schema)
        raise InputError(f"a CSV file is named after its table, and {cause}", str(path))
    table, (delimiter, rows) = schema[name], read_delimited(path)
    spelled = {column.lower(): column for column in table.columns}
    spelled |= {column: column for column in table.columns}
    for line, row in rows.items():
        try:
            named = {spelled.get(c) or spelled.get(c.lower(), c): cell for c, cell in row.items()}
            rows[line] = fitted(table, named)
            for column, cell in named.items():
                _check_cell(cell, table.columns[column].type)
        except ValueError as error:
            raise InputError(str(error), f"{path}:{line}") from None
    if delimiter != ",":
        _check_points(table, rows, path)
    return name, rows


def untyped_csv(path: Path) -> dict[int, Row]:
    """Rows of text by line, for columns of unknown types. Doubtful numbers are refused."""
    delimiter, rows = read_delimited(path)
    for line, row in rows.items():
        try:
            for cell in row.values():
                _check_cell(cell, "any")
        except ValueError as error:
            raise InputError(str(error), f"{path}:{line}") from None
    if delimiter != ",":
        columns = {name: Column("number") for row in rows.values() for name in row}
        _check_points(Table(columns), rows, path)
    return rows


def _check_points(table: Table, rows: Mapping[int, Row], path: Path) -> None:
    """Where commas do not separate cells, 1.200 may be 1200, unless a cell like 59.90 says no."""
    for name, column in table.columns.items():
        if column.type not in ("number", "money"):
            continue
        pointed = {line: row[name] for line, row in rows.items() if "." in row.get(name, "")}
        if pointed and all(map(_GROUPED.fullmatch, pointed.values())):
            line, cell = next(iter(pointed.items()))
            raise InputError(
                f"{name}: the point in {cell} may mark thousands or decimals; write "
                f"{cell.replace('.', '')} or {cell}0, or separate the cells with commas",
                f"{path}:{line}",
            )


def _check_cell(cell: str, kind: ColumnType) -> None:
    """Refuse what a spreadsheet makes of long numbers and of dates."""
    number = _SCIENTIFIC.fullmatch(cell)
    if number and int(number["power"]) > len(number["decimals"]):
        raise ValueError(
            f"{cell} looks like a long number that a spreadsheet has rounded; "
            "write all its digits, in a column formatted as text"
        )
    if kind in ("date", "instant") and _DAY_NUMBER.fullmatch(cell.strip()):
        raise ValueError(f"{cell} looks like a spreadsheet's day number; write it like 2025-03-31")


def _fitted(value: Json, kind: ColumnType) -> Json:
    if not isinstance(value, str):
        return value
    text = value.strip()
    if kind == "boolean":
        if text.lower() not in BOOLEANS:
            raise ValueError("is neither true nor false")
        return BOOLEANS[text.lower()]
    if kind in ("number", "money"):
        if as_number(text) is None and text.lower() not in (*_ENDLESS, "nan"):
            raise ValueError("is not a number; write it like 1234.50, with no unit or separator")
        return text
    if kind in ("date", "instant"):
        if as_instant(text) is None and as_number(text) is None and text.lower() not in _ENDLESS:
            raise ValueError("is not a date; write it like 2025-03-31 or 2025-03-31 14:30:00")
        return text
    if kind == "blob":
        try:
            return bytes.fromhex(text.removeprefix("\\x"))
        except ValueError:
            raise ValueError("is not hexadecimal, as a blob must be") from None
    return value


def as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda blob: "\\x" + blob.hex())
