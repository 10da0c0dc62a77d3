"""What `doneness.recorded` shares with a world that names the same functions as its tools."""

from collections.abc import Mapping
from contextvars import ContextVar

RECORDED = "__doneness_recorded__"
"""A module's global that has its recorded functions by name, whatever wraps them afterwards."""

database_in_use: ContextVar[str | None] = ContextVar("database_in_use")
"""The attempt's path or URL. It is ambient, because an agent's own functions do not take it."""
stores_in_use: ContextVar[Mapping[str, str]] = ContextVar("stores_in_use")


def stores_among(placeholders: Mapping[str, str]) -> dict[str, str]:
    """The addresses of an attempt's folder and Redis."""
    return {name: placeholders[name] for name in ("files", "redis") if name in placeholders}
