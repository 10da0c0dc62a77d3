"""Tokens and money."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    requests: int = 0
    retries: int = 0
    input_tokens: int = 0
    """All of them, cached ones included."""
    cached_tokens: int = 0
    output_tokens: int = 0
    """All of them, reasoning included."""
    reasoning_tokens: int = 0
    cost: float | None = 0.0
    """US dollars. None once any part has no known price."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.retries + other.retries,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


UNREPORTED = Usage(cost=None)
"""Stands for a turn or an attempt of which a team's own agent gave no account."""


class Meter:
    """Adds up what one attempt uses, and tells a listener as it happens."""

    def __init__(self, listener: Callable[[Usage], None] | None = None) -> None:
        self.usage: dict[str, Usage] = {}
        self.waited = 0.0
        """Seconds that the agent's provider wasted on queues, failed tries and back-off.

        They do not count against the agent's time limit.
        """
        self._listener = listener

    def add(self, role: str, usage: Usage) -> None:
        self.usage[role] = self.usage.get(role, Usage()) + usage
        if self._listener:
            self._listener(usage)
