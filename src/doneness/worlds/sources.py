"""The seam between a world and whatever holds its records."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Change

T = TypeVar("T")


class Copy(Protocol):
    """One attempt's records."""

    @property
    def baseline(self) -> Baseline: ...

    @property
    def placeholders(self) -> Mapping[str, str]:
        """What tells a server where they are."""

    @property
    def strays(self) -> Mapping[str, Hashable]:
        """A mark, which a write alters, for each database that a server may take for this one."""

    def call(self, work: Callable[[Any], T]) -> T:
        """Run a Python tool, in this thread, with a handle on the records."""

    async def changes(self) -> Sequence[Change]: ...

    async def close(self) -> None: ...


class Source(Protocol):
    async def baseline(self, setup: Setup) -> Baseline: ...

    async def copy(self, setup: Setup) -> Copy: ...

    async def close(self) -> None: ...


async def to_the_end(work: Callable[[], T], undo: Callable[[T], object] | None = None) -> T:
    """Run in a thread. A thread cannot be stopped, so a cancellation waits, and undoes the work."""
    job = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(job)
    except asyncio.CancelledError:
        await asyncio.wait([job])
        if undo is not None and not job.cancelled() and job.exception() is None:
            await asyncio.to_thread(undo, job.result())
        raise


async def abandonable(work: Callable[[], T]) -> T:
    """Run a team's code in a thread that neither a time limit nor our exit has to wait for."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            # Neither may cross into an event loop: one would stop it, and the other is refused.
            fatal = not isinstance(error, Exception) or isinstance(error, StopIteration)
            result.set_exception(RuntimeError(repr(error)) if fatal else error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
