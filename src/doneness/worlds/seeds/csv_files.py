"""Seed rows from a spreadsheet's CSV."""

import csv
import io
from pathlib import Path

from doneness.core.errors import InputError
from doneness.core.records import Row
from doneness.system import read_text

_DELIMITERS = ",;\t"


def read_csv(path: Path) -> dict[int, Row]:
    """Rows by line. A cell stays text, for its column to convert, and an empty one is left out."""
    return read_delimited(path)[1]


def read_delimited(path: Path) -> tuple[str, dict[int, Row]]:
    """The file's delimiter, and its rows as `read_csv` gives them."""
    whole = read_text(path)
    text = whole.lstrip("\n")
    first, _, rest = text.partition("\n")
    skipped = len(whole) - len(text)
    if first.lower().startswith("sep=") and len(first) == len("sep=;"):
        text, delimiter, skipped = rest, first[-1], skipped + 1
    else:
        delimiter = max(_DELIMITERS, key=first.count)
    # Whoever types a space after each comma does so in the first line too.
    spaced = f"{delimiter} " in text.partition("\n")[0]
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    try:
        header = _header(next(reader, []))
        rows = {}
        for cells in reader:
            if any(map(str.strip, cells)):
                rows[reader.line_num + skipped] = _row(header, cells)
        return delimiter, rows
    except csv.Error as error:
        line = max(reader.line_num, 1) + skipped
        raise InputError(f"cannot read this CSV: {error}", f"{path}:{line}") from error


def _header(cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    if not any(names):
        raise csv.Error("the first line must name the columns")
    for name in names:
        if name and names.count(name) > 1:
            raise csv.Error(f"the column {name!r} is named twice")
    return names


def _row(header: list[str], cells: list[str]) -> Row:
    if any(header[len(cells) :]):
        raise csv.Error(f"the row has {len(cells)} cells, and the first line has {len(header)}")
    row = {}
    for position, cell in enumerate(cells):
        if not cell:
            continue
        if position >= len(header) or not header[position]:
            raise csv.Error(
                f"the cell {cell!r} stands under no column name in the first line; "
                "remove any title or note above the names"
            )
        row[header[position]] = cell
    return row


def is_csv(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")
