"""An adaptive limit on one model's concurrent requests."""

import asyncio
import math
from collections import deque

_RECOVERY_STREAK = 20
"""After this many replies in a row without a rate limit, the limit rises quickly again."""


class Throttle:
    """A concurrency limit that starts unbounded, and drops by one for each rate-limit reply.

    Halving instead would let a few stray refusals shrink a thousand slots to a handful.
    """

    def __init__(self) -> None:
        self.limit = math.inf
        self.replies = 0
        self._in_flight = 0
        self._streak = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    def throttled(self) -> None:
        self.limit = max(1, min(self.limit, self._in_flight) - 1)
        self._streak = 0

    def answered(self) -> None:
        self.replies += 1
        self._streak += 1
        self.limit += 1 if self._streak > _RECOVERY_STREAK else 0.1

    async def enter(self, *, first: bool = False) -> None:
        """Acquire a slot. A retry goes `first`, so that newer requests cannot starve it."""
        if self._in_flight + 1 <= self.limit and (first or not self._waiting):
            self._in_flight += 1
            return
        turn = asyncio.get_running_loop().create_future()
        if first:
            self._waiting.appendleft(turn)
        else:
            self._waiting.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._in_flight -= 1
        # Deferred, so that a request which leaves only to retry can keep its place.
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._admit)

    def _admit(self) -> None:
        while self._waiting and self._in_flight + 1 <= self.limit:
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)
