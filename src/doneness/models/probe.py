"""Sends a model's first request alone, so that a wrong setting costs one request and not many."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from doneness.core.errors import FatalError

_PATIENCE = 1.0
"""Seconds that the others wait. A refusal comes sooner, and a reply can take minutes."""


class Probe:
    """Belongs to one event loop, and serves until the model has answered."""

    def __init__(self) -> None:
        self._outcome: asyncio.Future[str | None] | None = None
        """Of the request under way: why the run must stop, or None."""
        self._deadline = 0.0
        self._passed = False

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait for the request under way, and raise its `FatalError` if it has one."""
        while (ahead := self._outcome) and (left := self._deadline - time.monotonic()) > 0:
            await asyncio.wait([ahead], timeout=left)
            if ahead.done() and (cause := ahead.result()):
                raise FatalError(cause)
        if self._passed or self._outcome:
            yield
            return
        outcome = self._outcome = asyncio.get_running_loop().create_future()
        self._deadline = time.monotonic() + _PATIENCE
        cause = None
        try:
            yield
            self._passed = True
        except FatalError as error:
            cause = str(error)
            raise
        finally:
            self._outcome = None
            outcome.set_result(cause)
