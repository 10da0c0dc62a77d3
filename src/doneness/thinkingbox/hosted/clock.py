"""The clock that a server's tools see."""

import time
from datetime import UTC, datetime, timedelta

import time_machine


class Clock:
    """Stands still at `now`. Without one, it runs as the machine's does, `days_later` ahead."""

    def __init__(self, now: str | None, days_later: int) -> None:
        self.reads = 0
        if now:
            trip = time_machine.travel(datetime.fromisoformat(now).astimezone(UTC), tick=False)
        else:
            trip = time_machine.travel(time.time() + timedelta(days_later).total_seconds())
        traveller = trip.start()
        read = traveller.time_ns

        def counted() -> int:
            self.reads += 1
            return read()

        traveller.time_ns = counted  # type: ignore[method-assign]
