"""One sitting of a run: validate, open the store, play, tidy up."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from doneness.core.suite import Suite
from doneness.core.task import TaskInfo
from doneness.runner.budget import Budget
from doneness.runner.commands import Link
from doneness.runner.coordinator import Coordinator, Pace
from doneness.runner.local import LocalLink
from doneness.runner.plan import Plan
from doneness.runner.process import ProcessLink
from doneness.runner.progress import Progress
from doneness.runner.validation import validate
from doneness.runner.worker_pool import WorkerPool
from doneness.store import Provenance, RunWriter, is_run
from doneness.system import cores, make_room_for, workers_worth_starting

CONCURRENCY = 16
RETRIES = 2


@dataclass(frozen=True, slots=True)
class Resources:
    """What a run may use. None of it moves a verdict, so it may differ when the run resumes."""

    concurrency: int | None = None
    processes: int | None = None
    ray: str | None = None
    retries: int = RETRIES
    budget: Budget = field(default_factory=Budget)


@dataclass(frozen=True, slots=True)
class Job:
    plan: Plan
    provenance: Provenance
    tasks: Sequence[TaskInfo]
    planned: Mapping[str, int]
    folder: Path
    portable: bool = True
    """Whether the plan can be sent to other processes."""


async def carry_out(job: Job, suite: Suite, resources: Resources, progress: Progress) -> str | None:
    """Play every attempt that is not graded yet. Returns why it stopped, if for the budget."""

    def open_store() -> RunWriter:
        run = RunWriter.start(job.folder, job.provenance, job.tasks, job.planned)
        progress.folder = job.folder
        return run

    async with AsyncExitStack() as stack:
        # An old run is opened first, to refuse at once; a new one last, so bad input leaves none.
        run = stack.enter_context(open_store()) if is_run(job.folder) else None
        left = dict(job.planned)
        for result in run.results() if run else ():
            left[result.task] -= result.status != "error"
        tasks = [info for info in job.tasks if left[info.id] > 0]
        if not tasks:
            return None
        hired = _hire(job, suite, resources, sum(left.values()))
        pool, concurrency = await stack.enter_async_context(hired)
        faults = job.plan.faults if len(tasks) == len(job.tasks) else ()
        await validate(pool, tasks, faults, progress)
        run = run or stack.enter_context(open_store())
        pace = Pace(concurrency, resources.retries, resources.budget)
        return await Coordinator(run, pool, pace, progress).play()


@asynccontextmanager
async def _hire(
    job: Job, suite: Suite, resources: Resources, attempts: int
) -> AsyncIterator[tuple[WorkerPool, int]]:
    origin = job.provenance
    waits = not (origin.agent.scripted and origin.user.scripted and origin.judge is None)
    concurrency = resources.concurrency or (CONCURRENCY if waits else None)
    worthwhile = workers_worth_starting(attempts, concurrency, waits=waits)
    make_room_for(concurrency or CONCURRENCY)
    new_link: Callable[[], Link]
    async with AsyncExitStack() as stack:
        if resources.ray:
            from doneness.runner.ray_cluster import cluster_at

            joined = cluster_at(resources.ray, job.plan, concurrency or CONCURRENCY)
            cluster = await stack.enter_async_context(joined)
            size = resources.processes or min(max(worthwhile, cluster.nodes), cluster.cores)
            new_link = cluster.new_link
        else:
            size = resources.processes or min(worthwhile, cores() if job.portable else 1)
            here = partial(LocalLink, job.plan, suite)
            new_link = partial(ProcessLink, job.plan) if size > 1 else here
        concurrency = concurrency or max(CONCURRENCY, 4 * size)
        yield (
            await stack.enter_async_context(WorkerPool(new_link, min(size, concurrency))),
            concurrency,
        )
