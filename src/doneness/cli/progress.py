"""Showing on standard error how far a run has come."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from doneness.report import count, dollars, duration, percent
from doneness.runner import Progress

_SECONDS_PER_FRAME = 0.25
_SECONDS_PER_LOG_LINE = 10.0


class Status:
    """Puts progress into words."""

    def __init__(self, progress: Progress, clock: Callable[[], float] = time.monotonic) -> None:
        self._progress, self._clock = progress, clock

    def fraction(self) -> tuple[int, int]:
        progress = self._progress
        if progress.planned:
            return progress.finished, progress.planned
        return progress.tasks_validated, progress.tasks_to_validate

    def line(self) -> str:
        progress = self._progress
        done, total = self.fraction()
        if not progress.planned:
            return f"Checking tasks: {done:,}/{total:,}" if total else "Starting"
        parts = [f"{done:,}/{total:,}"]
        if graded := progress.passed + progress.failed:
            parts.append(f"{percent(progress.passed / graded)} pass")
        parts.append(count(progress.errors, "error"))
        usage = progress.usage
        if usage.requests:
            tokens = f"{usage.input_tokens + usage.output_tokens:,} tokens"
            parts.append(tokens if usage.cost is None else dollars(usage.cost))
        if retries := usage.retries + progress.retried:
            parts.append(count(retries, "retry", "retries"))
        if (new := done - progress.finished_before) > 0 and done < total:
            seconds = (self._clock() - progress.began) / new * (total - done)
            parts.append(f"{duration(max(round(seconds), 1))} left")
        return ", ".join(parts)


@asynccontextmanager
async def shown(progress: Progress) -> AsyncIterator[None]:
    """A bar in a terminal; in a log, a line now and then."""
    status = Status(progress)
    with (_bar if sys.stderr.isatty() else _log)(status) as (draw, seconds):

        async def keep_drawing() -> None:
            while True:
                await asyncio.sleep(seconds)
                draw()

        drawing = asyncio.create_task(keep_drawing())
        try:
            yield
        finally:
            drawing.cancel()


@contextmanager
def _log(status: Status) -> Iterator[tuple[Callable[[], None], float]]:
    def draw() -> None:
        with suppress(OSError):  # A log that cannot be written must not end the run.
            print(status.line(), file=sys.stderr, flush=True)

    yield draw, _SECONDS_PER_LOG_LINE


@contextmanager
def _bar(status: Status) -> Iterator[tuple[Callable[[], None], float]]:
    from rich import progress as rich
    from rich.console import Console

    columns = (rich.BarColumn(bar_width=20), rich.TextColumn("{task.description}", markup=False))
    # Rich would pass on what a user's code prints, with its control characters.
    with rich.Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        row = bar.add_task(status.line(), total=None)

        def draw() -> None:
            done, total = status.fraction()
            bar.update(row, description=status.line(), completed=done, total=total or None)
            bar.refresh()

        yield draw, _SECONDS_PER_FRAME
