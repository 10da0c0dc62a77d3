"""Convert the Python values of scenarios and tools to the JSON that records hold."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]


def cents(amount: Decimal | int | str) -> Decimal:
    """Round half up to the cent."""
    return Decimal(amount).quantize(Decimal("0.01"), ROUND_HALF_UP)


def plain(value: Any, money: Callable[[Decimal], Any] = str) -> Any:
    """Convert Decimals to money, and dates and instants to ISO text, recursively."""
    match value:
        case str() | int() | None:
            return value
        case Decimal():
            return money(cents(value))
        case datetime():
            moment = value.astimezone(UTC) if value.tzinfo else value
            return f"{moment.replace(tzinfo=None).isoformat(timespec='seconds')}Z"
        case date():
            return value.isoformat()
        case dict():
            return {key: plain(item, money) for key, item in value.items()}
        case list() | tuple():
            return [plain(item, money) for item in value]
        case set() | frozenset():
            raise TypeError("a set has another order in each process; use a list")
    return value
