"""What `doneness.recorded` shares with a world that names the same functions as its tools."""

from contextvars import ContextVar

RECORDED = "__doneness_recorded__"
"""A module's global that has its recorded functions by name, whatever wraps them afterwards."""

database_in_use: ContextVar[str | None] = ContextVar("database_in_use")
"""The attempt's path or URL. It is ambient, because an agent's own functions do not take it."""
