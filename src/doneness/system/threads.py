"""Running blocking code beside the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def start_thread(work: Callable[[], T]) -> Future[T]:
    """Run in a new daemon thread, which may hang without starving a pool or delaying our exit."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            # An event loop stops on `SystemExit` and refuses `StopIteration`.
            fatal = not isinstance(error, Exception) or isinstance(error, StopIteration)
            result.set_exception(RuntimeError(repr(error)) if fatal else error)

    threading.Thread(target=run, daemon=True).start()
    return result


async def in_thread(work: Callable[[], T]) -> T:
    """Await blocking work. If the caller is cancelled, the thread is left to run on."""
    return await asyncio.wrap_future(start_thread(work))


async def to_completion(work: Callable[[], T], undo: Callable[[T], object] | None = None) -> T:
    """Await blocking work. If the caller is cancelled, wait for the work and then undo it."""
    job = asyncio.wrap_future(start_thread(work))
    try:
        return await asyncio.shield(job)
    except asyncio.CancelledError:
        await asyncio.wait([job])
        if undo is not None and not job.cancelled() and job.exception() is None:
            await in_thread(lambda: undo(job.result()))
        raise
