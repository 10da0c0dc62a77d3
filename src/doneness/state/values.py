"""Type-aware equality and parsing of column values."""

import json
import math
from collections import Counter
from collections.abc import Hashable, Mapping
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation

from doneness.core.messages import Json
from doneness.core.records import Column, ColumnType, Table

_UNDECLARED = Column()
_DUST = 1e-6
_MOST_DUST = 0.004
_COARSEST = 2**-12
_STEPS = 4
BOOLEANS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "on"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", "off"), False),
}


def column_of(table: Table, name: str) -> Column:
    """Return a column's schema. Undeclared fields of documents compare as plain JSON."""
    return table.columns.get(name, _UNDECLARED)


def same(left: Json, right: Json, kind: ColumnType = "any") -> bool:
    if type(left) is str and left == right:
        return True
    return canonical(left, kind) == canonical(right, kind)


def canonical(value: Json, kind: ColumnType = "any") -> Hashable:
    """Return a key that is equal for equivalent values. Ill-typed values stay as they are."""
    if value is None:
        return None
    if kind in ("number", "money") and (number := as_number(value)) is not None:
        return number
    if kind in ("date", "instant") and (instant := as_instant(value)) is not None:
        return instant
    if kind == "boolean" and str(value).lower() in BOOLEANS:
        return ("boolean", BOOLEANS[str(value).lower()])
    if kind == "text" and isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return str(value)
    if kind == "blob" and isinstance(value, str):
        return value.lower()
    if kind in ("json", "unordered"):
        value = as_document(value)
    if kind == "unordered" and isinstance(value, list | tuple):
        return frozenset(Counter(map(_plain, value)).items())
    return _plain(value)


def _plain(value: Json) -> Hashable:
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return ("boolean", value)
    if isinstance(value, int | float | Decimal):
        number = as_number(value)
        return str(value) if number is None else number
    if isinstance(value, Mapping):
        return ("object", frozenset((key, _plain(item)) for key, item in value.items()))
    if isinstance(value, list | tuple):
        return ("list", tuple(map(_plain, value)))
    text: Hashable = value
    return text


def as_number(value: Json) -> Decimal | None:
    if isinstance(value, float):
        value = _without_dust(value)
    if not isinstance(value, int | str | Decimal) or (isinstance(value, str) and "_" in value):
        return None
    try:
        number = Decimal(value)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _without_dust(value: float) -> str:
    """The decimal that a float stands for, since 100.1 - 100 is 0.09999999999999432.

    A difference keeps the rounding error of its operands, which may be far larger than itself.
    """
    if not math.isfinite(value) or value.is_integer():
        return repr(value)
    cents = round(value, 2)
    off, step = abs(value - cents), 1 / value.as_integer_ratio()[1]
    # The lowest bit that is set shows how coarse the operands were.
    if step <= _COARSEST and off <= min(_STEPS * step, _MOST_DUST):
        return repr(cents + 0.0)
    # Error gathers over many sums. It fills all the digits of a float, unlike 0.5000001.
    if cents and off <= _DUST and float(f"{value:.12g}") != value:
        return repr(cents)
    if abs(value) < 1e-3:
        return f"{value:.12g}"
    return repr(round(value, max(2, min(9, 14 - math.floor(math.log10(abs(value)))))))


def as_instant(value: Json) -> datetime | None:
    """Parse an ISO time. One without a zone is taken as UTC, as SQLite does."""
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def as_document(value: Json) -> Json:
    """Parse text that holds a JSON list or object. Return any other value unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value
