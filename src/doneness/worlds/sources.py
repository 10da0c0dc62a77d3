"""The seam between a world and whatever holds its records."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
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
