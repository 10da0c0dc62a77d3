"""Starting a run, and reading one."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from doneness.agents import Turn
from doneness.api.job import job_for
from doneness.api.request import Request
from doneness.core.attempt import Attempt
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.episode import Agent
from doneness.models import Roles
from doneness.report import Summary, summarise
from doneness.runner import Budget, Progress, Resources, carry_out
from doneness.store import RunReader
from doneness.suites import load_suite


@dataclass(frozen=True)
class Run:
    """A run folder."""

    folder: Path
    stopped: str | None = None
    """Why the budget ended it early, if it did."""

    @cached_property
    def summary(self) -> Summary:
        with RunReader.open(self.folder) as reader:
            return summarise(reader)

    def attempts(self, task: str | None = None) -> Iterator[Attempt]:
        with RunReader.open(self.folder) as reader:
            ids = [info.id for info in reader.tasks]
            if task is not None and task not in ids:
                raise InputError(unknown("task", task, ids), str(self.folder))
            yield from reader.attempts(task)


def open_run(folder: str | Path) -> Run:
    """A stored run, finished or not."""
    with RunReader.open(folder) as reader:
        return Run(reader.folder)


async def launch(request: Request, progress: Progress | None = None) -> Run:
    """Start or resume a run. `progress` is kept up to date meanwhile."""
    async with load_suite(request.suite, request.options) as suite:
        job = job_for(request, suite)
        stopped = await carry_out(job, suite, request.resources, progress or Progress())
    return Run(job.folder, stopped)


def run(
    suite: str | Path,
    agent: str | Agent | Callable[[Turn], object],
    *,
    k: int | None = None,
    tasks: str | Sequence[str] = (),
    user: str | None = None,
    judge: str | None = None,
    rubrics: bool = True,
    base_url: str | None = None,
    options: Mapping[str, Mapping[str, Json]] | None = None,
    claims: bool = False,
    seed: int = 0,
    faults: str | Sequence[str] = (),
    concurrency: int | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    out: str | Path | None = None,
) -> Run:
    """Do what `doneness run` does, and print nothing.

    `options` holds each role's model options, as in `{"agent": {"temperature": 0}}`.
    Raises `InputError` for bad input, and `HarnessError` when the run cannot go on.
    """
    roles = Roles.of(user=user, judge=judge, rubrics=rubrics, base_url=base_url, options=options)
    request = Request(
        str(suite),
        agent,
        k,
        [tasks] if isinstance(tasks, str) else tasks,
        None if out is None else Path(out),
        roles=roles,
        claims=claims,
        seed=seed,
        faults=[faults] if isinstance(faults, str) else faults,
        resources=Resources(concurrency, budget=Budget(max_cost, max_tokens)),
    )
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _launch_beside_a_loop(request)
    return asyncio.run(launch(request))


def _launch_beside_a_loop(request: Request) -> Run:
    """A notebook's thread already runs an event loop, so the run gets a thread of its own."""
    loop = asyncio.new_event_loop()
    running = loop.create_task(launch(request))
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, running).result()
            finally:
                loop.call_soon_threadsafe(running.cancel)
    finally:
        loop.close()
