"""The rules for a team's own code as the agent: its time limit, and blame for its exceptions."""

import asyncio
import traceback
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from doneness.agents.external.digest import is_library
from doneness.agents.external.turn import crash
from doneness.core.errors import AgentError, HarnessError, InputError
from doneness.episode import Agent, Episode

T = TypeVar("T")
_SECONDS_TO_STOP = 10


async def within_time_limit(
    work: Awaitable[T], episode: Episode, interrupted: asyncio.Future[None] | None = None
) -> T | None:
    """The result, or None once `interrupted` is done. Unfinished work is cancelled."""
    working = asyncio.ensure_future(work)
    waits: list[asyncio.Future[Any]] = [working, *([interrupted] if interrupted else [])]
    try:
        while not any(wait.done() for wait in waits):
            # Asked anew after each wait, since the agent's clock stands while tools run.
            if (left := episode.seconds_left) <= 0:
                detail = f"The agent did not finish in {episode.task.limits.seconds:g} s."
                episode.end("time_limit", detail)
                return None
            await asyncio.wait(waits, timeout=left, return_when=asyncio.FIRST_COMPLETED)
        return None if interrupted and episode.done else working.result()
    finally:
        working.add_done_callback(lambda done: done.cancelled() or done.exception())
        if working.cancel():
            await asyncio.wait([working], timeout=_SECONDS_TO_STOP)


@contextmanager
def blaming_the_agent(*exempt: type[BaseException]) -> Iterator[None]:
    """Turn any exception but a `HarnessError` into the agent's crash, which is graded."""
    exempt += (HarnessError, AgentError, GeneratorExit)
    try:
        yield
    except exempt:
        raise
    except BaseException as error:
        cause = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]  # MCP clients wrap whatever is raised inside them.
        if isinstance(cause, HarnessError):
            raise cause from None
        frames = traceback.extract_tb(cause.__traceback__)
        own = [frame for frame in frames if not is_library(frame.filename)] or frames
        place = f" (at {Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
        raise crash(f"The agent raised {type(cause).__name__}: {cause}{place}") from None


@dataclass(frozen=True, slots=True)
class SupervisedAgent:
    """An object with a `play` method, held to the same rules as a function or a command."""

    inner: Agent

    async def play(self, episode: Episode) -> None:
        async def played() -> None:
            # It shares our thread, so Ctrl-C may be raised inside it.
            with blaming_the_agent(InputError, KeyboardInterrupt):
                await self.inner.play(episode)

        await within_time_limit(played(), episode)
        if episode.seconds_left <= 0:  # It blocked the event loop, so it could not be stopped.
            episode.end("time_limit")
