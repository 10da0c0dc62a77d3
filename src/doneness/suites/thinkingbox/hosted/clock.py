"""The clock that a server's tools see."""

import time
from datetime import datetime

import time_machine

_BILLION = 10**9


class Clock:
    """Takes over this process's clock, which runs on as before until it is set."""

    def __init__(self) -> None:
        self.reads = 0
        self._now: int | None = None
        self._ahead = 0
        time_machine.travel(time.time()).start().time_ns = self._read  # type: ignore[method-assign]

    def set(self, now: str | None, days_later: int) -> None:
        """It stands still at `now`. Without one, it runs `days_later` ahead of the machine's."""
        self._now = round(datetime.fromisoformat(now).timestamp()) * _BILLION if now else None
        self._ahead = days_later * 86_400 * _BILLION

    def _read(self) -> int:
        self.reads += 1
        if self._now is not None:
            return self._now
        return time_machine.escape_hatch.time.time_ns() + self._ahead
